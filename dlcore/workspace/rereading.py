"""Correcting how a reopened analysis was read, with only its saved rows to go on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.data.checking import check_shape
from dlcore.data.study import Study
from dlcore.data.within import part_of
from dlcore.files.choices import Choices, Options, Reading
from dlcore.files.transforms import choose_transform, transform_rows
from dlcore.workspace.analysis import Analysis
from dlcore.workspace.origins import FileSource, Source

_UNDONE = {
    "none": lambda rows, cofactor: rows.copy(),
    "log": lambda rows, cofactor: np.exp(rows),
    "arcsinh": lambda rows, cofactor: cofactor * np.sinh(rows),
}


def reread(saved: Analysis, corrections: Choices) -> Reading:
    """The control, conditions, variables, transform and targets can change, and nothing else."""
    study, was = saved.study, _choices_of(saved)
    given = {name: value for name, value in vars(corrections).items() if value is not None}
    choices = replace(was, **given)
    if "aimed_at" in given and corrections.aimed_at:
        choices = replace(choices, aimed_at=(*study.targets.items(), *corrections.aimed_at))
    wanted = set(choices.conditions or ())
    kept = [name for name in study.conditions if name in wanted]
    if kept:
        control = choices.control if choices.control in kept else kept[0]
        choices = replace(choices, control=control, conditions=(control, *kept))
    reading = Reading(
        choices,
        Options(conditions=study.conditions, variables=study.variables),
        sizes=dict(zip(study.conditions, study.sizes, strict=True)),
        control_reason="it was chosen"
        if "control" in given
        else "it comes first in the saved rows",
    )
    if choices == was:
        return replace(reading, study=study)
    try:
        return _with_study(study, was, reading)
    except InputError as error:
        return replace(reading, problem=str(error))


def source_after(saved: Analysis, reading: Reading) -> Source | None:
    source = saved.source
    if reading.study == saved.study:
        return source
    names = source.names if isinstance(source, FileSource) else ("the saved analysis",)
    notes = (*reading.summary(), "This reading was corrected from the rows of a saved analysis.")
    return FileSource(names, reading.choices, notes=notes, from_saved_rows=True)


def _choices_of(saved: Analysis) -> Choices:
    study, source = saved.study, saved.source
    read = source.choices if isinstance(source, FileSource) else Choices()
    return Choices(
        conditions=study.conditions,
        control=study.control,
        variables=study.variables,
        transform=read.transform or "none",
        cofactor=read.cofactor or 1.0,
        adjust=read.adjust,
        depth=read.depth,
        do=tuple(study.do.items()),
        aimed_at=tuple(study.targets.items()),
    )


def _with_study(whole: Study, was: Choices, reading: Reading) -> Reading:
    choices = reading.choices
    conditions, variables = choices.conditions or (), choices.variables or ()
    check_shape(len(variables), len(conditions))
    rows = pd.Index(whole.conditions).get_indexer(conditions).tolist()
    columns = pd.Index(whole.variables).get_indexer(variables).tolist()
    rescaled = (choices.transform, choices.cofactor) != (was.transform, was.cofactor)
    undoable = {was.transform, choices.transform} <= {*_UNDONE} and not was.adjust
    if rescaled and (whole.samples is None or not undoable):
        raise InputError(
            "The values as measured cannot be recovered from this saved analysis, so its "
            "transform cannot be changed. Upload the files again."
        )

    def among(targets: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        return {c: [v for v in targets.get(c, ()) if v in variables] for c in conditions}

    do, aimed = (among(dict(pairs or ())) for pairs in (choices.do, choices.aimed_at))
    if whole.samples is None:
        means = None if whole.means is None else whole.means[np.ix_(rows, columns)]
        sizes = tuple(whole.sizes[e] for e in rows)
        within = part_of(whole.within, np.array(rows), np.array(columns))
        held = {name: tuple(targets) for name, targets in do.items() if targets}
        wells = {c: w for c, w in whole.without_rows(columns).wells.items() if c in conditions}
        study = Study(variables, conditions, sizes, within, held, means, wells=wells)
    else:
        samples = {whole.conditions[e]: whole.samples[e][:, columns] for e in rows}
        if rescaled:
            undo = _UNDONE[str(was.transform)]
            samples = {name: undo(values, was.cofactor) for name, values in samples.items()}
        reading = choose_transform(samples, reading, to_the_letter=True)
        for name, values in samples.items() if rescaled else ():
            transform_rows(values, reading.choices, lambda _: name)  # noqa: B023
        tables = {c: pd.DataFrame(x, columns=variables, copy=False) for c, x in samples.items()}
        labels = {c: each for c, each in whole.well_labels.items() if c in conditions}
        study = Study.from_samples(tables, do=do, wells=labels)
    return replace(reading, study=study.with_targets(aimed))
