"""Which condition each row belongs to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.choices import Choices
from dlcore.files.guides import guide_genes
from dlcore.files.names import Names, folded, natural_order
from dlcore.files.numbers import is_number
from dlcore.files.replicates import look_replicated, without_numbers
from dlcore.files.roles import ON, is_indicator, is_own
from dlcore.files.table import Table
from dlcore.files.vocabulary import BY_NAME, names_guides

UNLABELLED = "(no label)"
MAX_LABELS = 100_000
"""Room for every guide of a genome-wide screen, of which some are then chosen."""
_NO_LABEL = ("", "NA", "N/A", "NaN", "nan", "#N/A", "<NA>")

Parts: TypeAlias = Sequence[tuple[Table, np.ndarray]]
"""The rows of one condition, table by table."""


@dataclass
class Groups:
    tables: Sequence[Table]
    rows: dict[str, list[tuple[Table, np.ndarray]]] = field(default_factory=dict)
    """Each condition's rows, table by table."""
    targets: dict[str, str] = field(default_factory=dict)
    """The cell of the targets column, for each condition."""
    held: dict[str, str] = field(default_factory=dict)
    """The cell of the do column, for each condition."""
    untouched: set[str] = field(default_factory=set)
    """The conditions with no target and no indicator on."""
    marked: set[str] = field(default_factory=set)
    """The conditions that an is_control column marks."""
    replicates: dict[Table, tuple[list[str], np.ndarray]] = field(default_factory=dict)
    """Where names lost their replicates' numbers: the whole names, and each row's among them."""
    are_guides: bool = False
    """Whether those replicates are guides."""
    notes: list[str] = field(default_factory=list)


class _Part(NamedTuple):
    """The rows of one table that agree in every column that makes conditions."""

    label: str
    targets: str
    held: str
    on: str
    table: Table
    rows: np.ndarray


def group_rows(tables: Sequence[Table], choices: Choices, genes: Sequence[str]) -> Groups:
    for name in choices.indicators or ():
        if not is_indicator([table[name] for table in tables]):
            raise InputError(
                f"Column '{name}' holds more than 0 and 1. Do not use it as an indicator."
            )
    own = is_own(tables)
    parts = [part for table in tables for part in _parts(table, choices, own, len(tables) == 1)]
    stems, are_guides = _without_replicates(parts, choices, own, genes)
    if not stems:
        return _merged(parts, choices, own)
    joined = [
        part._replace(label=stems[part.label], targets=stems.get(part.targets, part.targets))
        for part in parts
    ]
    groups = _merged(joined, choices, own)
    groups.are_guides = are_guides
    groups.replicates = {table: ([], np.zeros(table.size, dtype=np.int64)) for table in tables}
    for part in parts:
        names, positions = groups.replicates[part.table]
        positions[part.rows] = len(names)
        names.append(part.label)
    return groups


def _without_replicates(
    parts: Sequence[_Part], choices: Choices, own: bool, genes: Sequence[str]
) -> tuple[dict[str, str], bool]:
    """The condition of each label, if those are of replicates; and whether they are of guides."""
    labels, asked_for = {part.label for part in parts}, BY_NAME in (choices.wells or ())
    if not asked_for and (own or choices.wells is not None):
        return {}, False
    are_files = all(part.label == part.table.name for part in parts)
    stems = without_numbers(labels) if look_replicated(labels, are_files) else {}
    guides = guide_genes(
        {*(stems.values() or labels)}, Names(genes), names_guides(choices.condition or "")
    )
    if guides:
        stems = {label: guides[stems.get(label, label)] for label in labels}
    if asked_for:
        return stems or without_numbers(labels), bool(guides)
    # Whoever names a replicate as a condition means it to stay one.
    asked = [choices.control, *(choices.conditions or ()), *dict(choices.do or ())]
    names = ConditionNames(stems)
    found = [names.find(name) for name in (*asked, *dict(choices.aimed_at or ())) if name]
    return {} if any(name and stems[name] != name for name in found) else stems, bool(guides)


def _parts(table: Table, choices: Choices, own: bool, alone: bool) -> Iterator[_Part]:
    indicators = sorted(choices.indicators or (), key=natural_order)
    keys = list(filter(None, (choices.condition, *indicators, choices.targets, choices.do_column)))
    labels = {key: table[key].labels for key in keys}
    # In a table that only ticks what is on, an empty cell is no gap.
    blank_is_off = not any("0" in labels[name][0] for name in indicators)
    for rows in _patterns(table, keys):
        cell = {key: texts[positions[rows[0]]] for key, (texts, positions) in labels.items()}
        cell = {key: "" if text in _NO_LABEL and not own else text for key, text in cell.items()}
        on = "+".join(name for name in indicators if folded(cell[name]) in ON)
        targets, held = (
            "" if folded(text := cell.get(key or "", "")) in ("none", "-") and not own else text
            for key in (choices.targets, choices.do_column)
        )
        if choices.condition:
            label = cell[choices.condition]
            label = f"{label}: {on}" if label and on else label
        elif indicators:
            label = (on or "control") if blank_is_off or all(map(cell.get, indicators)) else ""
        elif (choices.targets or choices.do_column) and alone:
            label = _described(targets, held, choices) or "control"
        else:
            label = table.name
        yield _Part(label or UNLABELLED, targets, held, on, table, rows)


def _patterns(table: Table, keys: Sequence[str]) -> list[np.ndarray]:
    """The rows of each distinct combination of the key columns, in order of appearance."""
    codes = np.zeros(table.size, dtype=np.int64)
    for key in keys:
        labels, positions = table[key].labels
        codes, distinct = pd.factorize(codes * len(labels) + positions)
        if len(distinct) > MAX_LABELS:
            raise InputError(
                f"Column '{key}' has {len(distinct):,} different labels, and the limit is "
                f"{MAX_LABELS:,}. Choose another condition column."
            )
    counts = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    return np.split(order, np.cumsum(counts)[:-1]) if table.size else []


def _merged(parts: Sequence[_Part], choices: Choices, own: bool) -> Groups:
    """Join the spellings of one label, and part the rows of one label that differ in targets."""
    key = {part.label: part.label if own else same_label(part.label) for part in parts}
    # Spellings that the user lists side by side are meant to stay apart.
    asked = Counter(key[name] for name in choices.conditions or () if name in key)
    key = {label: label if asked[same] > 1 else same for label, same in key.items()}
    spellings: dict[str, Counter[str]] = {}
    target_sets: dict[str, set[str]] = {}
    for part in parts:
        spellings.setdefault(key[part.label], Counter())[part.label] += len(part.rows)
        described = folded(_described(part.targets, part.held, choices))
        target_sets.setdefault(key[part.label], set()).add(described)
    groups = Groups(list(dict.fromkeys(part.table for part in parts)))
    for label, targets, held, on, table, rows in parts:
        name, described = (
            spellings[key[label]].most_common(1)[0][0],
            _described(targets, held, choices),
        )
        if len(target_sets[key[label]]) > 1 and described and name != UNLABELLED:
            name = f"{name}: {described}"
        found = groups.rows.setdefault(name, [])
        if (choices.indicators or choices.targets or choices.do_column) and not (described or on):
            groups.untouched.add(name)
        flag = table.find("is_control")
        if flag and not found and folded(flag.labels[0][flag.labels[1][rows[0]]]) in ON:
            groups.marked.add(name)
        if found and found[-1][0] is table:
            rows = np.sort(np.concatenate([found.pop()[1], rows]))
        found.append((table, rows))
        groups.targets[name], groups.held[name] = targets, held
    if several := [labels for labels in spellings.values() if len(labels) > 1]:
        more = f" So are those of {len(several) - 1:,} more." * (len(several) > 1)
        groups.notes.append(f"The labels {listed(several[0])} are read as one condition.{more}")
    named = {name: found for name, found in groups.rows.items() if name != UNLABELLED}
    if pooled := [name for name, found in named.items() if len(found) > 1]:
        groups.notes.append(f"The rows of {listed(pooled)} come from several files or sheets.")
    # Conditions that come in blocks keep the file's order, and shuffled ones have none.
    spans = sorted((id(t), r[0], r[-1]) for found in named.values() for t, r in found)
    if any(a[0] == b[0] and a[2] > b[1] for a, b in pairwise(spans)):
        groups.rows = {name: groups.rows[name] for name in sorted(groups.rows, key=natural_order)}
    return groups


def same_label(label: str) -> str:
    """The same for '1' and '1.0', for 'A+B' and 'b + a', and for 'A+ctrl', 'ctrl+A' and 'A'."""
    if is_number(label):
        return re.sub(r"\.0+$", "", label)
    parts = [part.strip() for part in folded(label).split("+")]
    if not all(parts):  # as in 'CD4+'
        return folded(label)
    return "+".join(sorted(part for part in parts if part not in ("ctrl", "control"))) or parts[0]


def _described(targets: str, held: str, choices: Choices) -> str:
    aimed, fixed = (
        ";".join(sorted({name.strip() for name in cell.split(";")} - {""}))
        for cell in (targets, held)
    )
    return f"{aimed} do({fixed})".strip() if fixed and choices.targets else aimed or fixed


class ConditionNames(Names):
    """Here '8. pma' also answers to 'pma' and to '8. pma.xls', and '1' to '1.0'."""

    def find(self, name: str) -> str | None:
        if found := super().find(name):
            return found
        if len(alike := self._alike.get(same_label(name), [])) == 1:
            return alike[0]
        return super().find(re.sub(r"\.[A-Za-z]\w*$", "", name))

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self:
            for key in {same_label(name), folded(re.sub(r"^\d+[.)_ -]+", "", name))}:
                alike.setdefault(key, []).append(name)
        return alike
