"""The steps of a reading. Each takes the reading so far and adds what it has settled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.study import MAX_CONDITIONS, MAX_VARIABLES
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.control import likely_controls, most_typical, names_control
from dlcore.files.designs import looks_transposed, transposed, with_implied_labels
from dlcore.files.grouping import UNLABELLED, Groups, find_condition
from dlcore.files.names import Names, folded
from dlcore.files.roles import holds_counts, is_indicator, is_own, reason_to_skip, shared_columns
from dlcore.files.table import NOT_CHOSEN, LeftOut, Table, row_list
from dlcore.files.targets import suggest_targets
from dlcore.files.vocabulary import FLAGGED, IMPLIED, is_date


def choose_layer(found: Sequence[Table], reading: Reading) -> tuple[list[Table], Reading]:
    """The tables with the chosen version of their values, the right way round."""
    layer, tables = reading.choices.layer, list(found)
    if layer and not reading.options.layer:
        raise InputError(f"These files have no layers. Leave out the choice of '{layer}'.")
    if layer:
        layer = Names(reading.options.layer).require(layer, "layer")
        for k, table in enumerate(found):
            if table.genes:
                Names(table.layers).require(layer, f"layer in '{table.name}' called")
            if layer in list(table.layers)[1:]:
                other = table.layers[layer]()
                tables[k] = replace(
                    table, columns=other.columns, genes=other.genes, notes=other.notes
                )
    if reading.choices.transpose:
        tables = list(map(transposed, tables))
    return tables, chosen(reading, layer=layer or next(iter(reading.options.layer), None))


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
    reading = chosen(reading, tables=[table.name for table in tables])
    return (tables if is_own(tables) else with_implied_labels(tables)), reading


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
    """Keep the chosen conditions, and name the control as far as the labels tell it."""
    choices, found = reading.choices, reading.options.conditions
    names, kept = Names(found), [name for name in found if name != UNLABELLED]
    control = None if choices.control is None else find_condition(choices.control, names)
    reason = NOT_CHOSEN
    if choices.conditions is not None:
        kept = list(dict.fromkeys(find_condition(name, names) for name in choices.conditions))
    elif len(kept) > MAX_CONDITIONS:
        kept, reason = (
            _aimed_at_variables(groups, kept, control, reading),
            "no variable is a target",
        )
    if found == (UNLABELLED,) and not kept:
        columns = listed(choices.indicators or [choices.condition])
        raise InputError(f"No row has a label in {columns}. Add them, or choose another column.")
    if not kept:
        raise InputError("No condition is chosen, or none has rows. Choose at least one.")
    if control is not None:
        Names(kept).require(control, "chosen condition")
    dropped = [name for name in _without(found, kept) if name != UNLABELLED]
    left_out = [LeftOut("condition", name, reason) for name in dropped]
    if len(dropped) > 10:
        why = (
            "they were not chosen" if reason == NOT_CHOSEN else "they aim at none of the variables"
        )
        left_out = [LeftOut("conditions", counted(len(dropped), "condition"), why)]
    if UNLABELLED in found and UNLABELLED not in kept:
        rows = counted(reading.sizes[UNLABELLED], "row")
        left_out.append(LeftOut("condition", UNLABELLED, f"{rows} with no condition"))
    (control, *_), why = ([control], "it was chosen") if control else _controls(groups, kept)
    reading = chosen(reading, conditions=kept, control=control)
    return told(replace(reading, control_reason=why or "no label marks a control"), left_out)


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    unwanted = set(others)
    return [name for name in names if name not in unwanted]


def _controls(groups: Groups, kept: Sequence[str]) -> tuple[list[str], str]:
    if marked := [name for name in kept if name in groups.marked]:
        return marked, "the is_control column marks it"
    return likely_controls(kept, [name for name in kept if name in groups.untouched])


def _aimed_at_variables(
    groups: Groups, found: Sequence[str], control: str | None, reading: Reading
) -> list[str]:
    """Of a whole screen, the controls and the conditions that are aimed at a chosen variable."""
    fits = len(reading.choices.variables or ()) <= MAX_VARIABLES
    aimed = suggest_targets(groups, found, reading) if fits else {}
    controls = {control, *groups.marked} - {None} or {n for n in found if names_control(n)}
    kept = [name for name in found if name in aimed or name in controls]
    if not aimed or len(kept) > MAX_CONDITIONS:
        other = "" if fits else ", or choose the variables to keep the conditions aimed at them"
        raise InputError(
            f"The data have {len(found):,} conditions, and at most {MAX_CONDITIONS} can be fitted. "
            f"Choose the conditions to keep{other}."
        )
    return kept


def settle_control(groups: Groups, samples: Mapping[str, np.ndarray], reading: Reading) -> Reading:
    """Where the labels leave several conditions, let the values decide, and not their order."""
    candidates, reason = _controls(groups, reading.choices.conditions or ())
    if len(candidates) == 1:
        return reading
    aimed = {
        n for n, names in (*(reading.choices.aimed_at or ()), *(reading.choices.do or ())) if names
    }
    control = most_typical(samples, _without(candidates, list(aimed)) or candidates)
    if reason:
        reason = f"{reason}, and it is the most typical of {len(candidates)} such conditions"
    else:
        reason = "nothing marks a control, and its values are the most typical"
        note = f"No label marks a control, so '{control}' stands in. If there is one, choose it."
        reading = told(reading, notes=[note])
    return replace(chosen(reading, control=control), control_reason=reason)


def choose_variables(tables: Sequence[Table], reading: Reading) -> Reading:
    choices = reading.choices
    used = {choices.condition, choices.targets, choices.do_column, *(choices.indicators or ())}
    used |= {"is_control", *IMPLIED}
    offered = [name for name in reading.options.variables if name not in used]
    reasons = _unusable_columns(tables, {*offered, *used})
    names = Names([*offered, *(tables[0].genes.ids if tables[0].genes else ())])
    if choices.variables is None:
        columns = {
            n: parts for n, parts in shared_columns(tables).items() if n not in {*reasons, *used}
        }
        counts = holds_counts(columns)
        for name, parts in {} if is_own(tables) else columns.items():
            if why := reason_to_skip(name, parts, counts):
                reasons[name] = why
        variables = [name for name in offered if name not in reasons]
    else:
        variables = [_variable(name, names, reasons, tables[0]) for name in choices.variables]
        if len(offered) <= MAX_VARIABLES and set(variables) <= set(offered):
            reasons |= dict.fromkeys(_without(offered, variables), NOT_CHOSEN)
    unwanted = [names.require(name, "column of numbers") for name in choices.without or ()]
    reasons |= dict.fromkeys(unwanted, NOT_CHOSEN)
    reading = replace(reading, options=replace(reading.options, variables=tuple(offered)))
    left_out = [LeftOut("column", name, reason) for name, reason in reasons.items()]
    # Once `variables` is filled in, it says all.
    return told(chosen(reading, variables=_without(variables, unwanted), without=None), left_out)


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


def check_guessed_variables(tables: Sequence[Table], reading: Reading) -> None:
    """Ask where the columns are unlikely to be variables."""
    variables = reading.choices.variables or ()
    if is_own(tables) or tables[0].genes:
        return
    if not reading.choices.condition and looks_transposed(tables[0], variables):
        raise InputError(
            f"The columns of '{tables[0].name}', from '{variables[0]}' on, look like replicates of "
            "groups. Transpose the table if each column is one sample, in which every row was "
            "measured. If the columns are the variables, choose them."
        )
    twice = [name for name in variables if tables[0].find(f"{name} (2)")]
    if twice and len(variables) <= MAX_VARIABLES and not tables[0].find(FLAGGED):
        raise InputError(
            f"Several columns are named {listed(twice)}. Choose the variables. If conditions "
            "stand side by side, give each its own sheet or file."
        )


def note_small_conditions(reading: Reading) -> Reading:
    """A single row is a condition in a bulk assay. Among large ones it is more likely a typo."""
    sizes = {name: reading.sizes[name] for name in reading.choices.conditions or ()}
    if empty := [name for name, size in sizes.items() if not size]:
        raise InputError(
            f"Every row of {listed(empty)} has a gap. Leave out that condition, or the variables "
            "with gaps."
        )
    single = [name for name, size in sizes.items() if size == 1]
    note = f"Unlike the other conditions, {listed(single)} has a single row. Check its spelling."
    is_odd = bool(single) and sum(sizes.values()) > 5 * len(single)
    return told(reading, notes=[note] * is_odd)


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
