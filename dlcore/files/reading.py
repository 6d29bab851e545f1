"""The second stage of reading data: from parsed tables and choices to a study."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.base.progress import Progress, portion, silent
from dlcore.data.checking import MAX_VARIABLES, DoTargets, check_shape
from dlcore.data.study import Study
from dlcore.files.choices import Choices, KeptGenes, Options, Reading, Transform, chosen
from dlcore.files.conditions import choose_conditions, offer_conditions
from dlcore.files.designs import looks_transposed
from dlcore.files.grouping import Groups, group_rows
from dlcore.files.loading import Data, load_tables
from dlcore.files.numbers import DecimalMark
from dlcore.files.roles import guess_grouping, is_own
from dlcore.files.screens import narrow_to_targets
from dlcore.files.sequencing import choose_counts
from dlcore.files.steps import choose_layer, choose_tables, offer_columns
from dlcore.files.table import EMPTY, NOT_CHOSEN, Table, Tables, sentences
from dlcore.files.targets import targets_of
from dlcore.files.values import check_count, read_values, shown
from dlcore.files.variables import check_guessed_variables, choose_variables
from dlcore.files.wells import choose_wells
from dlcore.files.wide import WIDE, suggest_variables

_PARSING_SHARE = 0.1


def read_study(
    files: Data,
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
    adjust: str | Sequence[str] | None = None,
    depth: str | None = None,
    genes: KeptGenes | None = None,
    cofactor: float | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    progress: Progress = silent,
) -> Study:
    """Read a study from files. Whatever is left out is chosen as the app and the commands do.

    What was guessed or left out is logged as a warning. `files.interpret` tells all of it.

    Parameters
    ----------
    files : path, (name, bytes), or a list of them; or a DataFrame, an AnnData, or a dict of those
        Text tables, workbooks, Parquet, FCS or h5ad files, or folders or zips of them. An h5ad file
        or a backed AnnData may be larger than memory.
    condition : str, optional
        The column that names each row's condition. "" makes each file or sheet a condition.
    control : str, optional
        The unperturbed condition.
    transform : {"none", "log", "arcsinh", "counts"}, optional
        By default raw counts and clearly skewed values are transformed. "none" keeps them.
    variables, without, conditions, tables : list of str, optional
        The variables to keep or to leave out, and the conditions and the files or sheets to keep.
    targets : str or dict, optional
        The column that says what each condition was aimed at, or a dict as for `aimed_at`.
    aimed_at : dict, optional
        Corrects the targets that names such as 'siTP53' suggest. `{}` clears them all.
    wells : str or list of str, optional
        The columns that tell wells or replicates apart, as in `files.Choices`. "" for none.
    adjust : str or list of str, optional
        The columns to adjust for, such as a batch, a donor, a cell type or any number.
    indicators, do, do_column, layer, transpose, depth, genes, cofactor : optional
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
        "adjust": adjust,
    }
    choices = Choices(
        condition=condition,
        control=control,
        transform=transform,
        cofactor=cofactor,
        do_column=do_column,
        layer=layer,
        transpose=transpose,
        depth=depth,
        genes=genes,
        **given,
    )
    parsing, interpreting = stages(progress)
    reading = interpret(load_tables(files, decimal, header, parsing), choices, interpreting)
    study = reading.require_study()
    left_out = [item for item in reading.left_out if item.reason not in (EMPTY, NOT_CHOSEN)]
    for line in (*reading.notes, *sentences(left_out)):
        logging.getLogger("dlcore").warning("%s", line)
    return study


def stages(progress: Progress) -> tuple[Progress, Progress]:
    """The parts of one progress bar for `load_tables` and for `interpret`."""
    return portion(progress, 0, _PARSING_SHARE), portion(progress, _PARSING_SHARE, 1)


def interpret(
    parsed: Tables, choices: Choices | None = None, progress: Progress = silent
) -> Reading:
    """Make a study of parsed tables, or get as far as possible and report the problem.

    Parameters
    ----------
    parsed : Tables
        From `load_tables`.
    choices : Choices, optional
        The user's corrections. Everything else is guessed.
    progress : callable, optional
        Called with the share that is done and a message. Raise `Cancelled` in it to stop.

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
        for step in _steps(parsed.tables, reading, progress):
            reading = step
    except InputError as error:
        return replace(reading, problem=str(error))
    return reading


def _steps(found: Sequence[Table], reading: Reading, progress: Progress) -> Iterator[Reading]:
    """Yield the reading so far before each step that can fail."""
    layers = tuple(dict.fromkeys(layer for table in found for layer in table.layers))
    options = Options(tuple(table.name for table in found), layer=layers)
    yield (reading := replace(reading, options=options))
    given = reading.choices
    tables, reading = choose_layer(found, reading)
    tables, reading = choose_tables(tables, reading)
    yield (reading := offer_columns(tables, reading))
    yield (reading := replace(reading, choices=guess_grouping(tables, reading.choices)))
    groups = group_rows(tables, reading.choices, reading.options.variables)
    yield (reading := choose_wells(tables, groups, offer_conditions(groups, reading)))
    genes, reading = choose_counts(tables, reading)
    yield reading
    yield shown(reading := choose_variables(tables, genes, reading))
    guessed = given.variables is None
    aimed: Mapping[str, Sequence[str]] = {}
    if guessed and not is_own(tables):
        aimed, reading = narrow_to_targets(groups, reading)
    yield shown(reading := choose_conditions(groups, reading))
    variables, kept = reading.choices.variables or (), reading.choices.conditions or ()
    check_shape(2, len(kept))
    if guessed and not (given.transpose or is_own(tables) or tables[0].genes):
        turned = not reading.choices.condition and looks_transposed(tables[0], variables)
        yield shown(reading := replace(reading, suggested_transpose=turned))
        check_guessed_variables(tables[0], reading)
    if not aimed:
        if guessed:
            yield from _ask_if_too_wide(groups, reading, progress)
        check_count(reading, guessed)
    yield from read_values(tables, groups, genes, aimed, given, reading, progress)


def _ask_if_too_wide(groups: Groups, reading: Reading, progress: Progress) -> Iterator[Reading]:
    variables = reading.choices.variables or ()
    kept = {name: groups.rows[name] for name in reading.choices.conditions or ()}
    rows = sum(reading.sizes[name] for name in kept)
    if len(variables) <= max(WIDE, min(MAX_VARIABLES, rows)):
        return
    best, why = suggest_variables(variables, kept, targets_of(groups, reading), progress)
    yield replace(chosen(reading, variables=()), suggested_variables=best)
    limit = (
        f"at most {MAX_VARIABLES:,} can be fitted"
        if len(variables) > MAX_VARIABLES
        else f"only {counted(rows, 'row')}"
    )
    raise InputError(
        f"The data have {len(variables):,} variables, and {limit}. Choose the variables to "
        f"analyse. {why} {listed(best, 10)}."
    )
