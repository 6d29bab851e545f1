"""How names are tidied, matched, ordered and kept from being read as formulas."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(name: str) -> str:
    """Guard a CSV cell with the apostrophe that stops a spreadsheet from running it."""
    return "'" + name if _FORMULA.match(name) else name


def tidy(name: str) -> str:
    """Without outer spaces or the guard of `as_text`, and with accents composed."""
    name = unicodedata.normalize("NFC", name.strip().strip("\0\u200b\ufeff"))
    return name[1:] if name.startswith("'") and _FORMULA.match(name) else name


def folded(name: str) -> str:
    """What is left of a name when case, spacing and character width do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> str:
    """'CellID', 'cell_id' and 'Cell ID' all give 'cell id'."""
    return " ".join(re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def natural_order(name: str) -> list[str | tuple[int, str]]:
    """A sort key that puts 'dose 2' before 'dose 10'."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(n := part.lstrip("0")), n) if k % 2 else part for k, part in enumerate(parts)]


def except_for(names: Iterable[str], others: Iterable[str]) -> list[str]:
    unwanted = set(others)
    return [name for name in names if name not in unwanted]


class Names:
    """Finds a name as it is spelt or, if that is unambiguous, whatever its case and spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        counts = Counter(map(folded, self._exact))
        self._folded = {key: name for name in self._exact if counts[key := folded(name)] == 1}

    def __iter__(self) -> Iterator[str]:
        return iter(self._exact)

    def find(self, name: str) -> str | None:
        return name if name in self._exact else self._folded.get(folded(name))

    def require(self, name: object, kind: str) -> str:
        if (found := self.find(str(name))) is None:
            many = len(self._exact) > 20
            close = difflib.get_close_matches(str(name)[:100], self._exact, 5) if many else ()
            advice = (
                f"The nearest are {listed(close)}" if close else f"Choose from {listed(self, 20)}"
            )
            raise InputError(f"There is no {kind} '{name}'. {advice}.")
        return found
