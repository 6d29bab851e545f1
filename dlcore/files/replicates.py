"""Names that differ only in the number of a replicate, as 'ctrl_rep1' and 'ctrl_rep2' do."""

import re
from collections import Counter
from collections.abc import Collection

from dlcore.files.control import names_control
from dlcore.files.names import folded

_GAP = r"[ _./:#-]"
_WORD = rf"(bio(logical)?|tech(nical)?)?{_GAP}?(replicate|repeat|repl?)"
_NUMBER = rf"({_WORD}({_GAP}*\d+|{_GAP}+[a-h])|well{_GAP}*[a-p]?\d+)"
# It may follow a name without a gap only as in 'ctrlRep1': 'prep1' is a name of its own.
_SPELT = re.compile(
    rf"(({_GAP}+|^)\(?|\(|(?-i:(?<=[a-z])(?=[RW])|(?<=[A-Z])(?=[rw]))){_NUMBER}\)?(?={_GAP}|$)",
    re.IGNORECASE,
)
_BARE = re.compile(rf"({_GAP}+r?\d+| ?\(\d+\))$", re.IGNORECASE)
_NAMELESS = "all replicates"


def without_numbers(names: Collection[str]) -> dict[str, str]:
    """Each name's condition, or nothing if no two names would share one."""
    return _stems(names, _SPELT) or _stems(names, _BARE)


def look_replicated(names: Collection[str], are_files: bool) -> bool:
    """A bare number may be a dose or a guide, so it counts only in files numbered all alike."""
    if _stems(names, _SPELT):
        return True
    stems = _stems(names, _BARE) if are_files else {}
    endings = Counter(folded(name[len(stem) :]) for name, stem in stems.items())
    numbers = sorted(int(re.sub(r"\D", "", ending)[:9] or 0) for ending in endings)
    conditions = set(stems.values())
    return (
        len(conditions) > 1
        and any(map(names_control, conditions))
        and numbers == list(range(1, len(numbers) + 1))
        and min(endings.values()) == len(conditions)
    )


def _stems(names: Collection[str], number: re.Pattern[str]) -> dict[str, str]:
    stems = {}
    for name in names:
        stem, found = number.subn("", name)
        stems[name] = (stem.strip(" _./:#-") or _NAMELESS) if found else name
    return stems if len(set(map(folded, stems.values()))) < len(set(map(folded, names))) else {}
