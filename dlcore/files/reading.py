"""The second stage of reading data: from parsed tables and choices to a study."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.base.progress import Progress, silent
from dlcore.data.study import MAX_VARIABLES, DoTargets, Study, check_shape
from dlcore.files.choices import Choices, Options, Reading, Transform
from dlcore.files.grouping import group_rows
from dlcore.files.loading import load_tables
from dlcore.files.numbers import DecimalMark
from dlcore.files.roles import guess_grouping, is_own
from dlcore.files.samples import collect_samples, study_of
from dlcore.files.sources import Files
from dlcore.files.steps import (
    choose_conditions,
    choose_do,
    choose_tables,
    choose_variables,
    chosen,
    offer_columns,
    offer_conditions,
)
from dlcore.files.table import EMPTY, NOT_CHOSEN, Table, Tables
from dlcore.files.transforms import apply_transform, choose_transform
from dlcore.files.wide import most_changing


def read_study(
    files: Files,
    condition: str | None = None,
    control: Any = None,
    transform: Transform | Literal["auto"] | None = None,
    *,
    variables: Sequence[str] | None = None,
    conditions: Sequence[Any] | None = None,
    indicators: Sequence[str] | None = None,
    targets: str | None = None,
    tables: Sequence[str] | None = None,
    do: DoTargets | None = None,
    cofactor: float | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    progress: Progress = silent,
) -> Study:
    """Read a file, a folder, a zip or a list of them. See `Choices` for the options.

    What was left out or transformed is logged; `interpret` tells all that was understood.
    """
    given: dict[str, Any] = {
        "tables": tables,
        "indicators": indicators,
        "conditions": conditions,
        "variables": variables,
        "do": do,
    }
    choices = Choices(
        condition=condition,
        targets=targets,
        control=control,
        transform=transform,
        cofactor=cofactor,
        **given,
    )
    reading = interpret(load_tables(files, decimal, header, progress), choices)
    study = reading.require_study()
    warn = logging.getLogger("dlcore").warning
    for item in reading.left_out:
        if item.reason not in (EMPTY, NOT_CHOSEN):
            warn("%s", item)
    if transform is None and reading.choices.transform != "none":
        warn("%s", reading.notes[-1])
    return study


def interpret(parsed: Tables, choices: Choices | None = None) -> Reading:
    """Make a study of the tables, or get as far as possible and report the problem."""
    reading = Reading(choices or Choices(), left_out=parsed.left_out)
    try:
        for step in _steps(parsed.tables, reading):
            reading = step
    except InputError as error:
        return replace(reading, problem=str(error))
    return reading


def _steps(found: Sequence[Table], reading: Reading) -> Iterator[Reading]:
    """Yield the reading so far before each step that can fail."""
    yield (reading := replace(reading, options=Options(tuple(table.name for table in found))))
    tables, reading = choose_tables(found, reading)
    yield (reading := offer_columns(tables, reading))
    yield (reading := replace(reading, choices=guess_grouping(tables, reading.choices)))
    groups = group_rows(tables, reading.choices)
    yield (reading := offer_conditions(groups, reading))
    yield (reading := choose_conditions(groups, reading))
    kept = {name: groups.rows[name] for name in reading.choices.conditions or ()}
    guessed = reading.choices.variables is None
    yield (reading := choose_variables(tables, reading))
    variables = reading.choices.variables or ()
    check_shape(2, len(kept))
    if guessed and len(variables) > MAX_VARIABLES:
        best = most_changing(variables, kept)
        yield replace(chosen(reading, variables=()), suggested_variables=best)
        raise InputError(
            f"The data have {len(variables):,} variables, and at most {MAX_VARIABLES} can be "
            f"fitted. Choose the variables to analyse. Variance changes most in {listed(best, 10)}."
        )
    if guessed and len(variables) < 2:
        skipped = [str(item) for item in reading.left_out if item.kind == "column"]
        raise InputError(
            f"The data have {counted(len(variables), 'column')} of measurements, and a study needs "
            f"at least 2. Check the file, or choose the variables. {' '.join(skipped[:4])}".strip()
        )
    check_shape(len(variables), len(kept))
    samples, reading = collect_samples(kept, reading, drop_constant=guessed)
    yield reading
    variables = reading.choices.variables or ()
    check_shape(len(variables), len(kept))
    yield (reading := choose_do(groups, samples, reading))
    if small := [name for name, rows in samples.items() if len(rows) < 2]:
        raise InputError(
            f"Condition {listed(small)} has {counted(len(samples[small[0]]), 'complete row')}, and "
            "a covariance needs at least 2. Check its spelling and its gaps, or leave it out."
        )
    yield (reading := choose_transform(samples, reading, to_the_letter=is_own(tables)))
    apply_transform(samples, reading.choices)
    yield replace(reading, study=study_of(samples, reading.choices))
