"""The steps of a reading that settle the conditions and the control."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.checking import MAX_CONDITIONS, MAX_VARIABLES
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.control import likely_controls, most_typical, names_control
from dlcore.files.grouping import UNLABELLED, ConditionNames, Groups
from dlcore.files.names import Names, except_for
from dlcore.files.roles import is_own
from dlcore.files.table import FEW_LABELS, NOT_CHOSEN, LeftOut, row_list
from dlcore.files.targets import targets_of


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
    names, kept = ConditionNames(found), [name for name in found if name != UNLABELLED]
    control = None if choices.control is None else names.require(choices.control, "condition")
    if choices.conditions is not None:
        kept = list(dict.fromkeys(names.require(name, "condition") for name in choices.conditions))
    elif choices.is_screen or (len(kept) > FEW_LABELS and not is_own(groups.tables)):
        kept = _aimed_at_variables(groups, kept, control, reading)
    if found == (UNLABELLED,) and not kept:
        columns = listed(choices.indicators or [choices.condition])
        raise InputError(f"No row has a label in {columns}. Add them, or choose another column.")
    if not kept:
        raise InputError("No condition is chosen, or none has rows. Choose at least one.")
    if control is not None:
        Names(kept).require(control, "chosen condition")
    dropped = [name for name in except_for(found, kept) if name != UNLABELLED]
    left_out = left_out_conditions(dropped, aimless=choices.conditions is None)
    if UNLABELLED in found and UNLABELLED not in kept:
        rows = counted(reading.sizes[UNLABELLED], "row")
        left_out.append(LeftOut("condition", UNLABELLED, f"{rows} with no condition"))
    (control, *_), why = ([control], "it was chosen") if control else _controls(groups, kept)
    reading = chosen(reading, conditions=kept, control=control)
    return told(replace(reading, control_reason=why or "no label marks a control"), left_out)


def left_out_conditions(names: Sequence[str], aimless: bool) -> list[LeftOut]:
    if len(names) <= 10:
        why = "it aims at none of the variables" if aimless else NOT_CHOSEN
        return [LeftOut("condition", name, why) for name in names]
    why = "they aim at none of the variables" if aimless else "they were not chosen"
    return [LeftOut("conditions", counted(len(names), "condition"), why)]


def _controls(groups: Groups, kept: Sequence[str]) -> tuple[list[str], str]:
    if marked := [name for name in kept if name in groups.marked]:
        return marked, "the is_control column marks it"
    return likely_controls(kept, [name for name in kept if name in groups.untouched])


def _aimed_at_variables(
    groups: Groups, found: Sequence[str], control: str | None, reading: Reading
) -> list[str]:
    """Of a whole screen, the controls and the conditions that are aimed at a chosen variable."""
    fits = len(reading.choices.variables or ()) <= MAX_VARIABLES
    aimed = targets_of(groups, reading)
    controls = {control, *groups.marked} - {None} or {n for n in found if names_control(n)}
    if not controls and (likely := _controls(groups, found))[1]:
        controls = set(likely[0])
    kept = [name for name in found if name in aimed or name in controls or not aimed]
    if len(kept) > MAX_CONDITIONS:
        other = "" if fits else ", or choose the variables to keep the conditions aimed at them"
        raise InputError(
            f"The data have {len(found):,} conditions, and at most {MAX_CONDITIONS:,} can be "
            f"fitted. Choose the conditions to keep{other}."
        )
    return kept


def settle_control(
    groups: Groups, samples: Callable[[], Mapping[str, np.ndarray]], reading: Reading
) -> Reading:
    """Where the labels leave several conditions, let the values decide, and not their order."""
    candidates, reason = _controls(groups, reading.choices.conditions or ())
    if len(candidates) == 1:
        return reading
    aimed = {
        n for n, names in (*(reading.choices.aimed_at or ()), *(reading.choices.do or ())) if names
    }
    control = most_typical(samples(), except_for(candidates, list(aimed)) or candidates)
    if reason:
        reason = f"{reason}, and it is the most typical of {len(candidates)} such conditions"
    else:
        reason = "nothing marks a control, and its values are the most typical"
        note = f"No label marks a control, so '{control}' stands in. If there is one, choose it."
        reading = told(reading, notes=[note])
    return replace(chosen(reading, control=control), control_reason=reason)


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
