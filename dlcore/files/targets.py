"""Which variables each condition was aimed at, and which it held fixed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from dlcore.base.phrases import counted, joined, listed
from dlcore.files.choices import ByCondition, Reading, chosen, told
from dlcore.files.control import names_control
from dlcore.files.grouping import UNLABELLED, ConditionNames, Groups
from dlcore.files.names import Names

# Case tells 'shMT2' from the genes SHMT2 and Shmt2.
_BEFORE = re.compile(
    r"^([Ss][ihg](RNA)?(?=[A-Z])|s[ihg](?=[a-z]\w\w)|(g|ko|kd|oe)(?=[A-Z])|anti|[Δ∆])"
)
_AFTER = re.compile(r"((?<=[A-Z\d])|(?<=\w\w\w))(i|inh|inhib|inhibitor|ko|KO|kd|KD|oe|OE|null|Δ)$")
_ACTION = re.compile(
    r"do|s[ihg](rna)?|ko|kd|oe|knock(ed)?|(knock)?(out|down)s?|inhib\w*|clamp\w*|held|ctrl|control"
)
_MOST_TOKENS = 8


class TargetFinder:
    """Finds the variables in a name such as 'sgTP53_2', 'MEKi + AKTi' or 'uniform_ir_1_strong'.

    A variable is a run of whole tokens, with or without a usual affix. Longer runs come first.
    """

    def __init__(self, variables: Iterable[str]) -> None:
        self._exact = Names(variables := list(variables))
        self._by_tokens: dict[str, list[str]] = {}
        self._loosely: dict[str, list[str]] = {}
        for name in variables:
            self._by_tokens.setdefault(" ".join(_tokens(name)).casefold(), []).append(name)
            # 'p-Akt (S473)' measures Akt.
            protein = re.sub(r"^(p-?|[Pp]hospho[- ]?)(?=[A-Z]|p\d)|\s*\(.*\)$", "", name)
            for key in dict.fromkeys(_squeezed(_tokens(each)) for each in (name, protein)):
                self._loosely.setdefault(key, []).append(name)

    def within(self, name: str) -> tuple[str, ...]:
        tokens, found = _tokens(name)[: 4 * _MOST_TOKENS], {}
        # The 'A' of 'drug A' and the '1' of 'dose 1' only count things, unlike those of 'A KO'.
        acts = all(_ACTION.fullmatch(t.casefold()) or self._exact.find(t) for t in tokens)
        for loose in (False, True):
            for start, end in _runs(len(tokens)):
                if all(run := tokens[start:end]) and (hits := self._named(run, loose, acts)):
                    found[start], tokens[start:end] = hits, [""] * len(run)
        return tuple(dict.fromkeys(hit for start in sorted(found) for hit in found[start]))

    def in_cell(self, cell: str) -> dict[str, tuple[str, ...]]:
        """The variables for each entry of a cell such as 'A;B', 'A, B' or 'sgA_1'."""
        entries = [cell] if self._exact.find(cell) else cell.split(";")
        parts = [[e] if self._exact.find(e.strip()) else re.split(r"[,+|]", e) for e in entries]
        names = [name.strip() for part in parts for name in part if name.strip()]
        return {n: (found,) if (found := self._exact.find(n)) else self.within(n) for n in names}

    def _named(self, run: list[str], loose: bool, acts: bool) -> list[str]:
        text = " ".join(run)
        for stem in (text, _BEFORE.sub("", text), _AFTER.sub("", text)):
            key = _squeezed(stem.split()) if loose else stem.casefold()
            hits = (self._loosely if loose else self._by_tokens).get(key, []) if key else []
            if len(stem) == 1 or stem.isdigit():
                hits = (
                    [stem] if stem in hits and (stem != text or (acts and stem.isalpha())) else []
                )
            if hits:
                return [stem] if stem in hits else hits
        return []


def _tokens(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name.replace("∆", "Δ")))


def _squeezed(tokens: Sequence[str]) -> str:
    """'IL-6' is 'IL6', but 'G1_2' is not 'G12'."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(tokens)).casefold()


def _runs(count: int) -> Iterator[tuple[int, int]]:
    for length in range(min(count, _MOST_TOKENS), 0, -1):
        yield from ((start, start + length) for start in range(count - length + 1))


def _suggested(
    groups: Groups, finder: TargetFinder, reading: Reading
) -> dict[str, tuple[str, ...]]:
    """The targets that the targets column gives or, without one, that the names suggest."""
    conditions = reading.choices.conditions or ()
    if reading.choices.targets:
        return _from_cells({name: groups.targets[name] for name in conditions}, finder)
    found = {name: () if groups.held[name] else finder.within(name) for name in conditions}
    # What every name has, as 'CD4' in 'CD4 rest' and 'CD4 drug', describes the cells.
    shared = set.intersection(*map(set, found.values() or [()]))
    if (control := reading.choices.control) and names_control(control):
        found.pop(control, None)
    return {
        name: own
        for name, hits in found.items()
        if (own := tuple(hit for hit in hits if hit not in shared))
    }


def targets_of(groups: Groups, reading: Reading) -> dict[str, tuple[str, ...]]:
    """What the conditions that may be kept were aimed at or held fixed, corrections included."""
    choices, names = reading.choices, ConditionNames(reading.options.conditions)
    kept = [names.require(name, "condition") for name in choices.conditions or names]
    reading = chosen(reading, conditions=[name for name in kept if name != UNLABELLED])
    choices = choose_targets(groups, reading).choices
    aimed, held = dict(choices.aimed_at or ()), dict(choices.do or ())
    found = {name: (*aimed.get(name, ()), *held.get(name, ())) for name in kept}
    return {name: tuple(dict.fromkeys(hits)) for name, hits in found.items() if hits}


def choose_targets(groups: Groups, reading: Reading) -> Reading:
    """Fill in `aimed_at` and `do`."""
    choices, variables = reading.choices, reading.choices.variables or ()
    finder, notes, kept = TargetFinder(variables), [], choices.conditions or ()
    suggested = _suggested(groups, finder, reading)
    corrected = _checked(choices.aimed_at or (), reading)
    used = {
        n: hits for n, hits in suggested.items() if n not in corrected and choices.aimed_at != ()
    }
    if used:
        source = f"Column '{choices.targets}' gives" if choices.targets else "The names suggest"
        notes.append(
            f"{source} the targets of {counted(len(used), 'condition')}: {_examples(used)}."
        )
    if choices.do is None:
        do = _from_cells({name: groups.held[name] for name in kept}, finder)
        notes += [f"Column '{choices.do_column}' gives what was held fixed."] * bool(do)
    else:
        do = {name: held for name, held in _checked(choices.do, reading).items() if held}
    cells = {each[name] for each in (groups.targets, groups.held) for name in kept}
    unknown = {n for cell in cells for n, hits in finder.in_cell(cell).items() if not hits}
    if unmeasured := sorted(name for name in unknown if not names_control(name)):
        notes.append(f"The targets {listed(unmeasured)} are not among the variables.")
    # A cleared suggestion keeps its empty entry, so that these choices give this study again.
    aimed_at = dict.fromkeys(suggested, ()) | used | corrected
    reading = replace(
        chosen(reading, aimed_at=aimed_at if any(aimed_at.values()) else (), do=do),
        suggested_targets=suggested,
    )
    return told(reading, notes=notes)


def _from_cells(cells: Mapping[str, str], finder: TargetFinder) -> dict[str, tuple[str, ...]]:
    found = {name: sum(finder.in_cell(cell).values(), ()) for name, cell in cells.items()}
    return {name: tuple(dict.fromkeys(hits)) for name, hits in found.items() if hits}


def _checked(given: ByCondition, reading: Reading) -> dict[str, tuple[str, ...]]:
    """Entries outlive the choice of conditions and variables, but a misspelt one is refused."""
    choices, options = reading.choices, reading.options
    if not given:
        return {}
    variables, conditions = set(choices.variables or ()), ConditionNames(options.conditions)
    offered = Names([*options.variables, *variables])
    found = {
        conditions.require(name, "condition"): tuple(
            v for each in names if (v := offered.require(each, "variable")) in variables
        )
        for name, names in given
    }
    kept = set(choices.conditions or ())
    return {name: names for name, names in found.items() if name in kept}


def _examples(targets: Mapping[str, Sequence[str]]) -> str:
    return joined((f"'{name}' at {listed(hits, 3)}" for name, hits in targets.items()), 3)
