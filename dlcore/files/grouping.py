"""Which condition each row belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.data.study import MAX_CONDITIONS
from dlcore.files.choices import Choices
from dlcore.files.names import Names, folded, natural_order
from dlcore.files.numbers import is_number
from dlcore.files.roles import ON, is_indicator, is_own
from dlcore.files.table import Table

UNLABELLED = "(no label)"
_NO_LABEL = ("", "NA", "N/A", "NaN", "nan", "#N/A", "<NA>")


@dataclass
class Groups:
    rows: dict[str, list[tuple[Table, np.ndarray]]]
    """Each condition's rows, table by table."""
    targets: dict[str, str]
    """The cell of the targets column, for each condition."""
    untouched: list[str]
    """The conditions with no target and no indicator on."""
    marked: list[str]
    """The conditions that an is_control column marks."""
    notes: list[str]


def group_rows(tables: Sequence[Table], choices: Choices) -> Groups:
    own = is_own(tables)
    gaps = ("",) if own else _NO_LABEL
    indicators = sorted(choices.indicators or (), key=natural_order)
    for name in indicators:
        if not is_indicator([table[name] for table in tables]):
            raise InputError(
                f"Column '{name}' holds more than 0 and 1. Do not use it as an indicator."
            )
    keys = [name for name in (choices.condition, *indicators, choices.targets) if name]
    found = []
    for table in tables:
        for rows in _patterns(table, keys):
            cell = {key: table[key].labels[0][table[key].labels[1][rows[0]]] for key in keys}
            cell = {key: "" if text in gaps else text for key, text in cell.items()}
            on = "+".join(name for name in indicators if folded(cell[name]) in ON)
            held = cell.get(choices.targets or "", "")
            held = "" if folded(held) in ("none", "-") and not own else held
            if choices.condition:
                label = cell[choices.condition]
                label = f"{label}: {on}" if label and on else label
            elif indicators:
                known = all(cell[name] for name in indicators) or _blank_is_off(table, indicators)
                label = (on or "control") if known else ""
            elif choices.targets and len(tables) == 1:
                label = _as_set(held) or "control"
            else:
                label = table.name
            found.append((label or UNLABELLED, held, on, table, rows))
    return _merged(found, own, perturbs=bool(indicators or choices.targets))


def _blank_is_off(table: Table, indicators: Sequence[str]) -> bool:
    """In a table that only ticks what is on, an empty cell is no gap."""
    return not any("0" in table[name].labels[0] for name in indicators)


def _patterns(table: Table, keys: Sequence[str]) -> list[np.ndarray]:
    """The rows of each distinct combination of the key columns, in order of appearance."""
    codes = np.zeros(table.size, dtype=np.int64)
    for key in keys:
        labels, positions = table[key].labels
        codes, distinct = pd.factorize(codes * len(labels) + positions)
        if len(distinct) > 2 * MAX_CONDITIONS:
            raise InputError(
                f"Column '{key}' makes {len(distinct):,} conditions, and the limit is "
                f"{MAX_CONDITIONS}. Choose another condition column."
            )
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes))[:-1]) if table.size else []


def _merged(
    found: list[tuple[str, str, str, Table, np.ndarray]], own: bool, perturbs: bool
) -> Groups:
    """Join the spellings of one label, and part the rows of one label that differ in targets."""
    key = (lambda label: label) if own else _same_label
    spellings: dict[str, dict[str, int]] = {}
    target_sets: dict[str, set[str]] = {}
    for label, held, _, _, rows in found:
        counts = spellings.setdefault(key(label), {})
        counts[label] = counts.get(label, 0) + len(rows)
        target_sets.setdefault(key(label), set()).add(folded(_as_set(held)))
    usual = {k: max(counts, key=counts.__getitem__) for k, counts in spellings.items()}
    notes = [
        f"The labels {listed(c)} are read as one condition."
        for c in spellings.values()
        if len(c) > 1
    ]
    groups = Groups({}, {}, [], [], notes)
    for label, held, on, table, rows in found:
        name = usual[key(label)]
        if len(target_sets[key(label)]) > 1 and held and name != UNLABELLED:
            name = f"{name}: {_as_set(held)}"
        parts = groups.rows.setdefault(name, [])
        if not parts and perturbs and not held and not on:
            groups.untouched.append(name)
        if not parts and (flag := table.find("is_control")):
            groups.marked += [name] * (folded(flag.labels[0][flag.labels[1][rows[0]]]) in ON)
        if parts and parts[-1][0] is table:
            rows = np.sort(np.concatenate([parts.pop()[1], rows]))
        parts.append((table, rows))
        groups.targets[name] = held
    if pooled := [n for n, parts in groups.rows.items() if len(parts) > 1 and n != UNLABELLED]:
        notes.append(f"The rows of {listed(pooled)} are pooled from several files or sheets.")
    # Conditions that come in blocks keep the file's order, and shuffled ones have none.
    spans = sorted(
        (id(t), r[0], r[-1])
        for n, parts in groups.rows.items()
        if n != UNLABELLED
        for t, r in parts
    )
    if any(a[0] == b[0] and a[2] > b[1] for a, b in pairwise(spans)):
        groups.rows = {name: groups.rows[name] for name in sorted(groups.rows, key=natural_order)}
    return groups


def _same_label(label: str) -> str:
    if is_number(label):
        return re.sub(r"\.0+$", "", label)
    return folded(label)


def _as_set(cell: str) -> str:
    return ";".join(sorted({name.strip() for name in cell.split(";")} - {""}))


def target_names(cell: str, variables: Names) -> list[str]:
    """The names in a cell such as 'A;B'. A comma, '+' or '|' also parts them, outside a name."""
    if variables.find(cell):
        return [cell]
    parts = [
        [part] if variables.find(part) else re.split(r"[,+|]", part) for part in cell.split(";")
    ]
    return [name.strip() for names in parts for name in names if name.strip()]
