"""The steps of a reading that settle the variables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.names import Names, except_for, folded
from dlcore.files.roles import (
    holds_counts,
    is_own,
    reason_to_skip,
    reserved_columns,
    shared_columns,
)
from dlcore.files.table import NOT_CHOSEN, LeftOut, Table
from dlcore.files.vocabulary import FLAGGED, is_date
from dlcore.files.wide import WIDE


def choose_variables(tables: Sequence[Table], genes: Sequence[str], reading: Reading) -> Reading:
    """`genes` are the columns of counts, if the values are read as such."""
    choices = reading.choices
    used = reserved_columns(choices)
    offered = [name for name in reading.options.variables if name not in used]
    reasons = _unusable_columns(tables, {*offered, *used})
    names = Names([*offered, *(tables[0].genes.ids if tables[0].genes else ())])
    if choices.variables is None:
        settled = {*reasons, *used, *(genes if len(genes) > WIDE else ())}
        columns = {n: parts for n, parts in shared_columns(tables).items() if n not in settled}
        counts, counted = holds_counts(columns), set(genes)
        for name, parts in {} if is_own(tables) else columns.items():
            if why := reason_to_skip(name, parts, counts):
                reasons[name] = why
            elif genes and name not in counted:
                reasons[name] = "it is not a gene's count"
        variables = [name for name in offered if name not in reasons]
    else:
        variables = [_variable(name, names, reasons, tables[0]) for name in choices.variables]
        if len(offered) <= WIDE and set(variables) <= set(offered):
            reasons |= dict.fromkeys(except_for(offered, variables), NOT_CHOSEN)
    unwanted = [names.require(name, "column of numbers") for name in choices.without or ()]
    reasons |= dict.fromkeys(unwanted, NOT_CHOSEN)
    reading = replace(reading, options=replace(reading.options, variables=tuple(offered)))
    left_out = [LeftOut("column", name, reason) for name, reason in reasons.items()]
    # Once `variables` is filled in, it says all.
    return told(chosen(reading, variables=except_for(variables, unwanted), without=None), left_out)


def _variable(name: str, offered: Names, unusable: Mapping[str, str], table: Table) -> str:
    if found := offered.find(name):
        return found
    if column := Names(unusable).find(name):
        raise InputError(
            f"Column '{column}' cannot be a variable: {unusable[column]}. Choose another."
        )
    for layer, load in table.layers.items() if table.genes else ():
        if (genes := load().genes) and Names([*genes.names, *genes.ids]).find(name):
            raise InputError(
                f"The gene '{name}' is not in the chosen matrix of '{table.name}', but '{layer}' "
                f"has it. Choose the layer '{layer}'."
            )
    return offered.require(name, "gene" if table.genes else "column of numbers")


def check_guessed_variables(table: Table, reading: Reading) -> None:
    """Ask where the columns are unlikely to be variables."""
    variables = reading.choices.variables or ()
    if reading.suggested_transpose:
        raise InputError(
            f"The columns of '{table.name}', from '{variables[0]}' on, look like replicates of "
            "groups. Transpose the table if each column is one sample, in which every row was "
            "measured. If the columns are the variables, choose them."
        )
    twice = [name for name in variables if table.find(f"{name} (2)")]
    if twice and len(variables) <= WIDE and not table.find(FLAGGED):
        raise InputError(
            f"Several columns are named {listed(twice)}. Choose the variables. If conditions "
            "stand side by side, give each its own sheet or file."
        )


def note_dates(reading: Reading) -> Reading:
    """Excel turns SEPT2 into the 2nd of September, and 1-Mar may be MARCH1 or MARC1."""
    found: list[str] = []
    for names in (reading.choices.variables or (), reading.choices.conditions or ()):
        dates = list(filter(is_date, names))
        found += dates if len(dates) < len(names) else []
    note = (
        f"{listed(dict.fromkeys(found))} may be what Excel made of a gene's name: it turns SEPT2 "
        "and MARCH1 into dates. If so, restore the name in the file."
    )
    return told(reading, notes=[note] * bool(found))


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
        if column.aside and tables[0].genes:
            reasons[name] = f"it is {column.aside}"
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
