"""A study as one long CSV table, which reads back as the same study."""

import io
import os
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dlcore.base.errors import InputError, typed
from dlcore.data.study import Study, required_rows
from dlcore.files.loading import load_tables
from dlcore.files.reading import interpret
from dlcore.files.replacing import write_file
from dlcore.files.text import csv_text, text_bytes
from dlcore.files.vocabulary import OWN_COLUMNS, OWN_WELLS


@typed
def study_csv(study: Study) -> bytes:
    """One long table that reads back as the same study.

    It begins with the columns `condition` and `targets`, then `do` and `well` if it has those.
    With `is_control` it is read to the letter, so that is added where a guess would change it.

    Parameters
    ----------
    study : Study
        It must hold its rows.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.datasets.sachs()
    >>> dl.read_study(("sachs.csv", dl.files.study_csv(study))) == study
    True
    """
    for first in (OWN_COLUMNS[:2], OWN_COLUMNS):
        labels = [*first, *["do"] * bool(study.do), *[OWN_WELLS] * bool(study.wells)]
        content = _long_table(study, labels)
        back = interpret(load_tables(("study.csv", content), ".", header=True)).study
        if back and _is_same(back, study):
            return content
    raise InputError(
        "These names would not read back from a CSV file as they are. Rename any variable called "
        "'condition', 'targets', 'do', 'well' or 'is_control', and any name with outer spaces, "
        "' ::' or ';'."
    )


def _is_same(one: Study, other: Study) -> bool:
    """In names and rows. Their moments may have been summed in another order."""

    def names(study: Study) -> tuple[object, ...]:
        wells = {name: labels.tolist() for name, labels in study.well_labels.items()}
        return study.variables, study.conditions, study.do, study.targets, wells

    rows = required_rows(one), required_rows(other)
    return names(one) == names(other) and all(map(np.array_equal, *rows))


@typed
def write_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Save a study as one CSV file, which `read_study` reads back as the same study.

    Parameters
    ----------
    study : Study
        It must hold its rows.
    path : str or path

    Examples
    --------
    >>> import tempfile
    >>> import dlcore as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dl.write_study(dl.datasets.sachs(), f"{folder}/sachs.csv")
    ...     dl.read_study(f"{folder}/sachs.csv").control
    'cd3cd28'
    """
    write_file(path, study_csv(study))


def _long_table(study: Study, labels: Sequence[str]) -> bytes:
    output = io.BytesIO()
    output.write(
        text_bytes(csv_text([[*labels, *study.variables]]), all(map(str.isascii, study.conditions)))
    )
    for name in study.conditions:
        rows = study.rows(name).to_numpy()
        numbers = io.BytesIO()
        columns = list(rows.T)
        if study.wells:
            wells = study.well_labels.get(name, np.zeros(len(rows), dtype=int))
            columns.insert(0, np.char.add("w", (wells + 1).astype(str)))
        table = pa.table({str(k): column for k, column in enumerate(columns)})
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(table, numbers, options)
        cells = {
            "condition": name,
            "targets": ";".join(study.targets.get(name, ())),
            "is_control": int(name == study.control),
            "do": ";".join(study.do.get(name, ())),
        }
        lead = (
            csv_text([[cells[label] for label in labels if label in cells]])
            .removesuffix("\n")
            .encode()
            + b","
        )
        output.write(lead + numbers.getvalue()[:-1].replace(b"\n", b"\n" + lead) + b"\n")
    return output.getvalue()
