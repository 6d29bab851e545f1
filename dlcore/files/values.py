"""The steps of a reading that touch every number, from the chosen rows to the study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.base.progress import Progress, portion
from dlcore.data.checking import MAX_VARIABLES, check_shape
from dlcore.data.study import Study
from dlcore.files.choices import Choices, Reading, chosen, told
from dlcore.files.collecting import collect_rows
from dlcore.files.conditions import note_small_conditions
from dlcore.files.grouping import Groups
from dlcore.files.knockdowns import knockdowns_in
from dlcore.files.moments import study_of
from dlcore.files.preparing import prepared, with_transform
from dlcore.files.roles import is_own
from dlcore.files.rows import Passes
from dlcore.files.samples import blank_codes, without_gaps, without_useless_columns
from dlcore.files.screens import keep_what_worked, measure_knockdowns
from dlcore.files.table import Table
from dlcore.files.targets import choose_targets
from dlcore.files.variables import note_dates
from dlcore.files.vocabulary import ALL_GENES
from dlcore.files.wells import note_wells, wells_at

_COLLECTING_SHARE = 0.6


def read_values(
    tables: Sequence[Table],
    groups: Groups,
    genes: Sequence[str],
    aimed: Mapping[str, Sequence[str]],
    given: Choices,
    reading: Reading,
    progress: Progress,
) -> Iterator[Reading]:
    """The steps that read numbers. There are `genes` for counts, and `aimed` for a wide screen."""
    choices, guessed, own = reading.choices, given.variables is None, is_own(tables)
    # Sums go in the file's order, so that the saved choices give the study again to the last digit.
    wanted = set(choices.conditions or ())
    kept = {name: parts for name, parts in groups.rows.items() if name in wanted}
    pooled = genes if choices.depth == ALL_GENES else ()
    collecting = portion(progress, 0, _COLLECTING_SHARE)
    rows = collect_rows(tables, kept, choices.variables or (), pooled, collecting)
    rows = replace(rows, passes=Passes(portion(progress, _COLLECTING_SHARE, 1)))
    wells, has_control = wells_at(rows, groups, choices.wells or ()), given.control is not None
    if not (own or genes or any(table.genes for table in tables)):
        reading = told(reading, notes=list(blank_codes(rows)))
    if guessed and not own:
        rows, reading = without_useless_columns(rows, wells, reading)
        yield shown(reading)
    if aimed and len(rows.variables) > 1:
        # The trial's notes and gaps are those of genes that may not stay.
        trial, tried = without_gaps(rows, reading)
        tried = with_transform(trial, genes, note_small_conditions(choose_targets(groups, tried)))
        trial, tried = prepared(trial, genes, groups, tried, has_control)
        tried = measure_knockdowns(trial, wells, aimed, tried)
        reading = replace(
            chosen(reading, control=tried.choices.control), knockdowns=tried.knockdowns
        )
        reading = keep_what_worked(aimed, reading, keeps_conditions=given.conditions is not None)
        del trial
        rows = rows.with_only(reading.choices.variables, reading.choices.conditions)
    check_count(reading, guessed)
    rows, reading = without_gaps(rows, reading)
    yield reading
    yield (reading := note_small_conditions(reading))
    yield (reading := note_dates(choose_targets(groups, reading)))
    yield (reading := with_transform(rows, genes, reading))
    rows, reading = prepared(rows, genes, groups, reading, has_control)
    control = reading.choices.control
    yield (reading := chosen(reading, conditions=[control, *(reading.choices.conditions or ())]))
    yield _completed(study_of(rows, wells, reading.choices), groups, reading)


def _completed(study: Study, groups: Groups, reading: Reading) -> Reading:
    choices = reading.choices
    knockdowns = reading.knockdowns or knockdowns_in(study, study.targets, choices.is_log)
    # A gene with no count in a condition is rare, and was not held fixed.
    unheld = {} if choices.transform == "counts" else study.names_of(study.constant & ~study.held)
    note = (
        "The rows are too many to keep, so the study holds their means and covariances. The fit is "
        "the same, but plots of rows and checks that resample them are not available."
    )
    reading = told(note_wells(study, groups, reading), notes=[note] * (study.samples is None))
    return replace(reading, study=study, knockdowns=knockdowns, suggested_do=unheld)


def check_count(reading: Reading, guessed: bool) -> None:
    count = len(reading.choices.variables or ())
    if guessed and count < 2:
        skipped = [str(item) for item in reading.left_out if item.kind == "column"]
        raise InputError(
            f"The data have {counted(count, 'column')} of measurements, and a study needs at least "
            f"2. Check the file, or choose the variables. {' '.join(skipped[-4:])}".strip()
        )
    check_shape(count, len(reading.choices.conditions or ()))


def shown(reading: Reading) -> Reading:
    """Without the variables, if they are too many to show as chosen."""
    too_many = len(reading.choices.variables or ()) > MAX_VARIABLES
    return chosen(reading, variables=()) if too_many else reading
