"""The steps of a reading. Each takes the reading so far and adds what it has settled."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.study import MAX_VARIABLES
from dlcore.files.choices import Reading
from dlcore.files.grouping import UNLABELLED, Groups, target_names
from dlcore.files.names import Names, folded
from dlcore.files.roles import (
    is_indicator,
    is_own,
    label_like,
    reason_to_skip,
    shared_columns,
)
from dlcore.files.table import NOT_CHOSEN, LeftOut, Table, row_list
from dlcore.files.vocabulary import guess_control, names_samples


def chosen(reading: Reading, **choices: Any) -> Reading:
    return replace(reading, choices=replace(reading.choices, **choices))


def told(reading: Reading, left_out: Iterable[LeftOut] = (), notes: Iterable[str] = ()) -> Reading:
    return replace(
        reading,
        left_out=(*reading.left_out, *left_out),
        notes=tuple(dict.fromkeys([*reading.notes, *notes])),
    )


def choose_tables(found: Sequence[Table], reading: Reading) -> tuple[list[Table], Reading]:
    if reading.choices.tables is not None:
        names = Names(reading.options.tables)
        wanted = {names.require(name, "file or sheet") for name in reading.choices.tables}
        odd, reason = [table for table in found if table.name not in wanted], NOT_CHOSEN
    else:
        odd, reason = _odd_tables(found), "its columns are not those of the other sheets"
    tables = [table for table in found if table not in odd]
    if not tables:
        raise InputError("No file or sheet is chosen. Choose at least one.")
    left_out = [LeftOut("sheet" if t.is_sheet else "file", t.name, reason) for t in odd]
    left_out += [item for table in tables for item in table.left_out]
    reading = told(reading, left_out, [note for table in tables for note in table.notes])
    return tables, chosen(reading, tables=[table.name for table in tables])


def _odd_tables(tables: Sequence[Table]) -> list[Table]:
    """Sheets of notes or summaries. A whole file that does not fit is more likely a mistake."""
    columns = {table: frozenset(folded(name) for name in _numeric_names(table)) for table in tables}
    uses = Counter(columns.values())
    usual = max(
        tables, key=lambda table: (len(columns[table]) > 1, uses[columns[table]], table.size)
    )
    odd = [t for t in tables if 2 * len(columns[t] & columns[usual]) < len(columns[usual])]
    if files := [table for table in odd if not table.is_sheet]:
        raise InputError(
            f"'{files[0].name}' has the columns {listed(c.name for c in files[0].columns)}, and "
            f"'{usual.name}' has {listed(c.name for c in usual.columns)}. Name them alike, or "
            "leave out the file that does not belong."
        )
    return odd


def _numeric_names(table: Table) -> list[str]:
    genes = table.genes.names if table.genes else ()
    return [*genes, *(column.name for column in table.columns if column.values is not None)]


def offer_columns(tables: Sequence[Table], reading: Reading) -> Reading:
    shared = shared_columns(tables)
    numeric = [Names(_numeric_names(table)) for table in tables[1:]]
    variables = [n for n in _numeric_names(tables[0]) if all(names.find(n) for names in numeric)]
    text = [name for name, parts in shared.items() if parts[0].cells is not None]
    labels = [name for name, parts in shared.items() if name in text or parts[0].repeats]
    options = replace(
        reading.options,
        condition=tuple(labels),
        indicators=tuple(name for name in labels if is_indicator(shared[name])),
        targets=tuple(text),
        variables=tuple(variables),
    )
    return replace(reading, options=options)


def offer_conditions(groups: Groups, reading: Reading) -> Reading:
    sizes = {name: sum(len(rows) for _, rows in parts) for name, parts in groups.rows.items()}
    blank = []
    for table, rows in groups.rows.get(UNLABELLED, ()):
        if all(np.isnan(c.numbers()[rows]).all() for c in table.columns if c.values is not None):
            sizes[UNLABELLED] -= len(rows)
            blank.append(
                LeftOut("rows", row_list(rows + table.first_row, f"'{table.name}'"), "no values")
            )
    sizes = {name: size for name, size in sizes.items() if size}
    options = replace(reading.options, conditions=tuple(sizes))
    return told(replace(reading, sizes=sizes, options=options), blank, groups.notes)


def choose_conditions(groups: Groups, reading: Reading) -> Reading:
    choices, found = reading.choices, reading.options.conditions
    if choices.conditions is None:
        kept = [name for name in found if name != UNLABELLED]
    else:
        kept = list(dict.fromkeys(_condition(name, found) for name in choices.conditions))
    if not kept:
        raise InputError("No condition is chosen, or none has rows. Choose at least one.")
    if choices.control is not None:
        control, reason = _condition(choices.control, kept), "it was chosen"
    elif marked := [name for name in groups.marked if name in kept]:
        control, reason = marked[0], "the is_control column marks it"
    else:
        control, reason = guess_control(kept, [name for name in groups.untouched if name in kept])
    left_out = [
        LeftOut(
            "condition",
            name,
            f"{counted(reading.sizes[name], 'row')} with no condition"
            if name == UNLABELLED
            else NOT_CHOSEN,
        )
        for name in found
        if name not in kept
    ]
    reading = chosen(reading, conditions=[control, *kept], control=control)
    return told(replace(reading, control_reason=reason), left_out)


def _condition(name: str, conditions: Sequence[str]) -> str:
    """The condition of this name. '8. pma' answers to 'pma' and to '8. pma.xls', '1' to '1.0'."""
    names = Names(conditions)
    bare = [
        c
        for c in conditions
        if folded(name) in (folded(re.sub(r"^\d+[.)_ -]+", "", c)), c.removesuffix(".0"))
    ]
    if not names.find(name) and len(bare) == 1:
        return bare[0]
    return (
        names.find(name)
        or names.find(re.sub(r"\.([A-Za-z]\w*|0)$", "", name))
        or names.require(name, "condition")
    )


def choose_variables(tables: Sequence[Table], reading: Reading) -> Reading:
    choices, shared = reading.choices, shared_columns(tables)
    used = {choices.condition, choices.targets, *(choices.indicators or ()), "is_control"}
    offered = [name for name in reading.options.variables if name not in used]
    numeric = set(offered)
    reasons = _unusable_columns(tables, numeric | used)
    if choices.variables is not None:
        names, unusable = Names(offered), Names(reasons)
        for name in choices.variables:
            if not names.find(name) and (column := unusable.find(name)):
                raise InputError(
                    f"Column '{column}' cannot be a variable: {reasons[column]}. Choose another."
                )
        variables = [names.require(name, "column of numbers") for name in choices.variables]
        if len(offered) <= MAX_VARIABLES:
            reasons |= {name: NOT_CHOSEN for name in offered if name not in variables}
    else:
        columns = {name: parts for name, parts in shared.items() if name in numeric}
        if not is_own(tables):
            coded = label_like(columns)
            reasons |= {
                n: why
                for n, parts in columns.items()
                if (why := reason_to_skip(n, parts, n in coded))
            }
        variables = [name for name in offered if name not in reasons]
        if len(choices.conditions or ()) == 1 and names_samples(variables):
            raise InputError(
                f"The columns {listed(variables, 4)} look like samples. Transpose the table, so "
                "that each row is a sample and each column a variable, and add a condition "
                "column. If they are the variables, choose them."
            )
        twice = [name for name in variables if f"{name} (2)" in numeric]
        if twice and len(variables) <= MAX_VARIABLES and not is_own(tables):
            raise InputError(
                f"Several columns are named {listed(twice)}. Choose the variables. If conditions "
                "stand side by side, give each its own sheet or file."
            )
    reading = replace(reading, options=replace(reading.options, variables=tuple(offered)))
    left_out = [LeftOut("column", name, reason) for name, reason in reasons.items()]
    return told(chosen(reading, variables=variables), left_out)


def _unusable_columns(tables: Sequence[Table], usable: set[Any]) -> dict[str, str]:
    """Why each of the other columns cannot be a variable."""
    reasons, seen = {}, {folded(name) for name in usable if name}
    for column in (column for table in tables for column in table.columns):
        if folded(name := column.name) in seen:
            continue
        seen.add(folded(name))
        if missing := [table.name for table in tables if not table.find(name)]:
            reasons[name] = f"it is missing from {listed(missing)}"
            continue
        table = next((table for table in tables if table[name].values is None), tables[0])
        where = f" in '{table.name}'" if len(tables) > 1 else ""
        cells = table[name].cells
        example = next(filter(str.strip, [] if cells is None else cells[:1000].to_pylist()), "")
        reasons[name] = (
            f"it holds text{where}, such as '{example[:40]}'"
            if example
            else f"it has no values{where}"
        )
    return reasons


def choose_do(groups: Groups, samples: dict[str, np.ndarray], reading: Reading) -> Reading:
    variables = reading.choices.variables or ()
    names, notes = Names(variables), []
    if reading.choices.do is None:
        cells = {name: target_names(groups.targets[name], names) for name in samples}
        do = {
            name: [found for n in held if (found := names.find(n))] for name, held in cells.items()
        }
        if unknown := sorted({n for held in cells.values() for n in held if not names.find(n)}):
            notes.append(f"The targets {listed(unknown)} are not among the variables.")
        if any(do.values()):
            notes.append(f"Column '{reading.choices.targets}' gives the do-targets.")
    else:
        # Do-targets outlive the choice of conditions and variables, but a misspelt one is refused.
        offered = Names(reading.options.variables)
        do = {
            _condition(name, reading.options.conditions): [
                v for n in held if (v := offered.require(n, "variable")) in variables
            ]
            for name, held in reading.choices.do
        }
    do = {name: held for name, held in do.items() if held and name in samples}
    constant = {
        name: tuple(
            v
            for v, flat in zip(variables, np.ptp(rows, axis=0) == 0, strict=True)
            if flat and v not in do.get(name, ())
        )
        for name, rows in samples.items()
        if len(rows) > 1
    }
    suggested = {name: held for name, held in constant.items() if held}
    return told(replace(chosen(reading, do=do), suggested_do=suggested), notes=notes)
