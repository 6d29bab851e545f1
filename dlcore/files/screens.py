"""The variables of a wide screen: the targeted genes whose knock-down worked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.checking import MAX_CONDITIONS, MAX_VARIABLES
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.conditions import left_out_conditions
from dlcore.files.grouping import Groups
from dlcore.files.knockdowns import Levels, knockdowns_in
from dlcore.files.names import except_for
from dlcore.files.rows import Rows, add_by
from dlcore.files.targets import targets_of
from dlcore.files.wide import FEWEST_TARGETS, WIDE

_BY_CHANCE = 0.02
"""Skewed values let up to this share of the targets seem to move where none does."""


def narrow_to_targets(
    groups: Groups, reading: Reading
) -> tuple[dict[str, tuple[str, ...]], Reading]:
    """If this is a wide screen: what its conditions were aimed at, and those genes as variables."""
    choices, variables = reading.choices, reading.choices.variables or ()
    if choices.genes == "all" or (choices.genes is None and len(variables) <= WIDE):
        return {}, reading
    aimed = targets_of(groups, reading)
    hit = {name for names in aimed.values() for name in names}
    if choices.genes and len(hit) < 2:
        raise InputError(
            f"The conditions are aimed at {counted(len(hit), 'variable')}, and a study needs at "
            "least 2. Name the column of targets, or keep all genes."
        )
    if (not choices.genes and len(hit) < FEWEST_TARGETS) or len(hit) >= MAX_CONDITIONS:
        return {}, reading
    targeted = [name for name in variables if name in hit]
    note = f"Of {counted(len(variables), 'gene')}, the conditions are aimed at {len(hit):,}."
    reading = chosen(reading, variables=targeted, genes=choices.genes or "worked")
    return aimed, told(reading, notes=[note])


def measure_knockdowns(
    rows: Rows, wells: np.ndarray | None, aimed: Mapping[str, Sequence[str]], reading: Reading
) -> Reading:
    sums, squares = np.zeros((2, len(rows.sizes), len(rows.variables)))
    origin = None
    for places, values in rows.blocks("Checking the knock-downs"):
        origin = values[0].copy() if origin is None else origin
        add_by(sums, rows.condition_at[places], left := values - origin)
        add_by(squares, rows.condition_at[places], np.square(left, out=left))
    sizes, names = rows.sizes[:, None], list(rows.places)
    variances = np.maximum(squares - sums**2 / sizes, 0) / np.maximum(sizes - 1, 1)
    order = sorted(range(len(names)), key=lambda e: names[e] != reading.choices.control)
    conditions = [names[e] for e in order]
    counts = [1 if wells is None else len(np.unique(wells[rows.places[c]])) for c in conditions]
    moments = (sums / sizes)[order], variances[order]
    levels = Levels(rows.variables, conditions, rows.sizes[order].tolist(), counts, *moments)
    return replace(reading, knockdowns=knockdowns_in(levels, aimed, reading.choices.is_log))


def keep_what_worked(
    aimed: Mapping[str, Sequence[str]], reading: Reading, keeps_conditions: bool
) -> Reading:
    """A condition whose gene is left out goes too: it would act as a cause that nobody sees."""
    choices, strength = reading.choices, {}
    for each in sorted(reading.knockdowns, key=lambda each: abs(each.z)):
        strength[each.target] = each
    targeted = [name for name in choices.variables or () if name in strength]
    worked = [name for name in targeted if strength[name].worked]
    failed, notes = except_for(targeted, worked), []
    kept = list(targeted) if choices.genes == "targeted" else worked
    if len(kept) < min(max(FEWEST_TARGETS, _BY_CHANCE * len(targeted)), len(targeted)):
        kept = list(targeted)
        notes.append(
            f"Only {len(worked)} of the targeted genes clearly changed, so all of them are the "
            "variables. Check the control and the targets."
        )
    elif failed and len(kept) < len(targeted):
        notes.append(
            f"The variables are the {len(kept):,} whose knock-down worked. It did not for "
            f"{listed(failed)}."
        )
    else:
        notes.append(f"Those are the variables. The knock-down worked for {len(worked):,}.")
    if len(kept) > MAX_VARIABLES:
        kept = except_for(kept, sorted(kept, key=lambda n: -abs(strength[n].z))[MAX_VARIABLES:])
        notes.append(f"At most {MAX_VARIABLES:,} can be fitted, so the clearest are kept.")
    variables, conditions = set(kept), choices.conditions or ()
    dropped = {
        name
        for name in conditions
        if name in aimed and variables.isdisjoint(aimed[name]) and not keeps_conditions
    } - {choices.control}
    left_out = left_out_conditions([name for name in conditions if name in dropped], aimless=True)
    reading = chosen(
        reading, variables=kept, conditions=[c for c in conditions if c not in dropped]
    )
    return told(reading, left_out, notes)
