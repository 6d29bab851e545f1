"""The second stage of reading data: from parsed tables and choices to a study."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.base.progress import Progress, silent
from dlcore.data.checking import MAX_VARIABLES, DoTargets, check_shape
from dlcore.data.study import Study
from dlcore.files.choices import Choices, Options, Reading, Transform, chosen
from dlcore.files.conditions import (
    choose_conditions,
    note_small_conditions,
    offer_conditions,
    settle_control,
)
from dlcore.files.designs import looks_transposed
from dlcore.files.grouping import group_rows
from dlcore.files.loading import load_tables
from dlcore.files.numbers import DecimalMark
from dlcore.files.roles import guess_grouping, is_own
from dlcore.files.samples import collect_samples, study_of
from dlcore.files.sources import Files
from dlcore.files.steps import choose_layer, choose_tables, offer_columns
from dlcore.files.table import EMPTY, NOT_CHOSEN, Table, Tables, sentences
from dlcore.files.targets import choose_targets, suggest_targets
from dlcore.files.transforms import apply_transform, choose_transform
from dlcore.files.variables import check_guessed_variables, choose_variables, note_dates
from dlcore.files.wells import choose_wells, note_wells, well_labels
from dlcore.files.wide import suggest_variables


def read_study(
    files: Files,
    condition: str | None = None,
    control: Any = None,
    transform: Transform | Literal["auto"] | None = None,
    *,
    variables: Sequence[str] | None = None,
    conditions: Sequence[Any] | None = None,
    indicators: Sequence[str] | None = None,
    without: Sequence[str] | None = None,
    targets: str | DoTargets | None = None,
    aimed_at: DoTargets | None = None,
    tables: Sequence[str] | None = None,
    do: DoTargets | None = None,
    do_column: str | None = None,
    layer: str | None = None,
    transpose: bool | None = None,
    wells: str | Sequence[str] | None = None,
    cofactor: float | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    progress: Progress = silent,
) -> Study:
    """Read a study from files. Whatever is left out is chosen as the app and the commands do.

    What was guessed or left out is logged as a warning. `files.interpret` tells all of it.

    Parameters
    ----------
    files : path, (name, bytes), or a list of them
        Text tables, workbooks, Parquet, FCS or h5ad files, or folders or zips of them.
    condition : str, optional
        The column that names each row's condition. "" makes each file or sheet a condition.
    control : str, optional
        The unperturbed condition.
    transform : {"none", "log", "arcsinh"}, optional
        By default clearly skewed values are transformed. "none" keeps them as they are.
    variables, without, conditions, tables : list of str, optional
        The variables to keep or to leave out, and the conditions and the files or sheets to keep.
    targets : str or dict, optional
        The column that says what each condition was aimed at, or a dict as for `aimed_at`.
    aimed_at : dict, optional
        Corrects the targets that names such as 'siTP53' suggest. `{}` clears them all.
    wells : str or list of str, optional
        The columns that tell wells or replicates apart, as in `files.Choices`. "" for none.
    indicators, do, do_column, layer, transpose, cofactor : optional
        As in `files.Choices`.
    decimal, header, progress : optional
        As in `files.load_tables`.

    Returns
    -------
    Study

    Examples
    --------
    >>> import dlcore as dl
    >>> rest = ("control.csv", b"Raf,Mek\\n5,7\\n6,9\\n7,8\\n")
    >>> silenced = ("siRaf.csv", b"Raf,Mek\\n1,4\\n2,3\\n3,5\\n")
    >>> study = dl.read_study([rest, silenced])
    >>> study.control, study.targets
    ('control', {'siRaf': ('Raf',)})
    """
    given: dict[str, Any] = {
        "tables": tables,
        "indicators": indicators,
        "targets": targets,
        "conditions": conditions,
        "variables": variables,
        "without": without,
        "aimed_at": aimed_at,
        "do": do,
        "wells": wells,
    }
    choices = Choices(
        condition=condition,
        control=control,
        transform=transform,
        cofactor=cofactor,
        do_column=do_column,
        layer=layer,
        transpose=transpose,
        **given,
    )
    reading = interpret(load_tables(files, decimal, header, progress), choices)
    study = reading.require_study()
    left_out = [item for item in reading.left_out if item.reason not in (EMPTY, NOT_CHOSEN)]
    for line in (*reading.notes, *sentences(left_out)):
        logging.getLogger("dlcore").warning("%s", line)
    return study


def interpret(parsed: Tables, choices: Choices | None = None) -> Reading:
    """Make a study of parsed tables, or get as far as possible and report the problem.

    Parameters
    ----------
    parsed : Tables
        From `load_tables`.
    choices : Choices, optional
        The user's corrections. Everything else is guessed.

    Returns
    -------
    Reading

    Examples
    --------
    >>> import dlcore as dl
    >>> parsed = dl.files.load_tables(("a.csv", b"A,B\\n1,2\\n3,5\\n4,4\\n"))
    >>> dl.files.interpret(parsed).study.variables
    ('A', 'B')
    >>> dl.files.interpret(parsed, dl.files.Choices(variables=["A", "C"])).problem
    "There is no column of numbers 'C'. Choose from 'A' and 'B'."
    """
    reading = Reading(choices or Choices(), left_out=parsed.left_out)
    try:
        for step in _steps(parsed.tables, reading):
            reading = step
    except InputError as error:
        return replace(reading, problem=str(error))
    return reading


def _steps(found: Sequence[Table], reading: Reading) -> Iterator[Reading]:
    """Yield the reading so far before each step that can fail."""
    layers = tuple(dict.fromkeys(layer for table in found for layer in table.layers))
    options = Options(tuple(table.name for table in found), layer=layers)
    yield (reading := replace(reading, options=options))
    given = reading.choices
    tables, reading = choose_layer(found, reading)
    tables, reading = choose_tables(tables, reading)
    yield (reading := offer_columns(tables, reading))
    yield (reading := replace(reading, choices=guess_grouping(tables, reading.choices)))
    groups = group_rows(tables, reading.choices)
    yield (reading := choose_wells(tables, groups, offer_conditions(groups, reading)))
    yield (reading := choose_variables(tables, reading))
    variables, guessed = reading.choices.variables or (), given.variables is None
    # Too many variables to show as chosen.
    yield chosen(reading, variables=()) if len(variables) > MAX_VARIABLES else reading
    yield (reading := choose_conditions(groups, reading))
    kept = {name: groups.rows[name] for name in reading.choices.conditions or ()}
    check_shape(2, len(kept))
    if guessed and not (given.transpose or is_own(tables) or tables[0].genes):
        turned = not reading.choices.condition and looks_transposed(tables[0], variables)
        yield (reading := replace(reading, suggested_transpose=turned))
        check_guessed_variables(tables[0], reading)
    if guessed and len(variables) > MAX_VARIABLES:
        aimed = suggest_targets(groups, list(kept), reading)
        best, why = suggest_variables(variables, kept, aimed)
        yield replace(chosen(reading, variables=()), suggested_variables=best)
        raise InputError(
            f"The data have {len(variables):,} variables, and at most {MAX_VARIABLES} can be "
            f"fitted. Choose the variables to analyse. {why} {listed(best, 10)}."
        )
    _check_count(reading, guessed)
    wells = well_labels(groups, kept, reading.choices.wells or ())
    samples, wells, reading = collect_samples(kept, wells, reading, drop_constant=guessed)
    yield reading
    _check_count(reading, guessed)
    yield (reading := note_small_conditions(reading))
    yield (reading := note_dates(choose_targets(groups, samples, reading)))
    yield (reading := choose_transform(samples, reading, to_the_letter=is_own(tables)))
    apply_transform(samples, reading.choices)
    if given.control is None:
        yield (reading := settle_control(groups, samples, reading))
    reading = chosen(reading, conditions=[reading.choices.control, *kept])
    study = study_of(samples, wells, reading.choices)
    yield replace(note_wells(study, reading), study=study)


def _check_count(reading: Reading, guessed: bool) -> None:
    count = len(reading.choices.variables or ())
    if guessed and count < 2:
        skipped = [str(item) for item in reading.left_out if item.kind == "column"]
        raise InputError(
            f"The data have {counted(count, 'column')} of measurements, and a study needs at least "
            f"2. Check the file, or choose the variables. {' '.join(skipped[-4:])}".strip()
        )
    check_shape(count, len(reading.choices.conditions or ()))
