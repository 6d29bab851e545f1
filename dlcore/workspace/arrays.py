"""A study as the arrays of a saved analysis."""

import zipfile
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.errors import LARGEST
from dlcore.data.checking import (
    as_names,
    check_shape,
    checked_covariance,
    checked_sizes,
    checked_targets,
    checked_wells,
)
from dlcore.data.study import Study
from dlcore.data.summaries import mean_squares, summary_of
from dlcore.data.wells import Wells
from dlcore.data.within import Pooled, Within, kept_apart, variances_in
from dlcore.files.sources import Flaw


def arrays_of(study: Study) -> dict[str, np.ndarray]:
    """By the name of their member in the zip."""
    names = ("pooled.npy", "variances.npy") if study.is_pooled else ("covariances.npy",)
    arrays = dict(zip(names, study.within_arrays, strict=True))
    arrays |= {f"samples/{e}.npy": rows for e, rows in enumerate(study.samples or ())}
    if study.means is not None:
        arrays["means.npy"] = study.means
    for e, name in enumerate(study.conditions):
        if wells := study.wells.get(name):
            arrays[f"wells/{e}.npy"] = wells.shifts if wells.of_rows is None else wells.of_rows
    return arrays


def write_arrays(arrays: dict[str, np.ndarray], archive: zipfile.ZipFile) -> None:
    # Measurements hardly compress, and trying is slow.
    for name, array in arrays.items():
        with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as stream:
            np.lib.format.write_array(stream, array.astype("<f8", copy=False), (1, 0), False)


def study_in(archive: zipfile.ZipFile, saved: dict[str, Any]) -> Study:
    """`saved` is the index's entry on the study."""
    variables, conditions = as_names(saved["variables"]), as_names(saved["conditions"])
    p, m = len(variables), len(conditions)
    check_shape(p, m)
    sizes = dict(zip(conditions, checked_sizes(conditions, saved["sizes"], 1), strict=True))
    do, targets = (checked_targets(saved[key], conditions, variables) for key in ("do", "targets"))
    entries = {name: f"wells/{conditions.index(name)}.npy" for name in saved["wells"]}

    def numbers(member: str, rows: int) -> np.ndarray:
        if not (np.abs(array := _array(archive, member, (rows, p))) < LARGEST).all():
            raise Flaw(f"{member} holds what is not a usable number")
        return array

    within: Within
    if "pooled.npy" in archive.namelist():
        within = Pooled(_array(archive, "pooled.npy", (p, p)), numbers("variances.npy", m))
    elif kept_apart(p, m):
        within = _array(archive, "covariances.npy", (m, p, p))
    else:
        raise Flaw("it lacks its pooled covariance")
    for matrix in [within.covariance] if isinstance(within, Pooled) else within:
        checked_covariance(pd.DataFrame(matrix, columns=variables), variables, "as saved")
    means = numbers("means.npy", m) if saved["has_means"] else None
    rows = None
    wells: dict[str, Wells] = {}
    if saved["has_samples"]:
        rows = tuple(numbers(f"samples/{e}.npy", n) for e, n in enumerate(sizes.values()))
        labels = {name: _array(archive, entry, (sizes[name],)) for name, entry in entries.items()}
        named = dict(zip(conditions, rows, strict=True))
        own, wells = _means_and_wells(named, checked_wells(labels, sizes), variances_in(within))
        # The saved moments are kept, because another machine may round its sums differently.
        means = own if means is None else means
    else:
        for name, counts in saved["wells"].items():
            if len(counts) < 2 or min(counts) < 1 or sum(counts) != sizes[name]:
                raise Flaw("its wells do not hold its rows")
            wells[name] = Wells(np.array(counts), numbers(entries[name], len(counts)))
    return Study(variables, conditions, (*sizes.values(),), within, do, means, rows, targets, wells)


def _means_and_wells(
    samples: dict[str, np.ndarray], labels: dict[str, np.ndarray], variances: np.ndarray
) -> tuple[np.ndarray, dict[str, Wells]]:
    """Of rows that must bear out the saved `variances`."""
    means, rounding = [], 1e-6 * variances.max(axis=0)
    wells: dict[str, Wells] = {}
    for (name, rows), expected in zip(samples.items(), variances, strict=True):
        mean, left, freedom, its_wells = summary_of(rows, labels.get(name))
        if (np.abs(mean_squares(left, freedom) - expected) > rounding).any():
            raise Flaw("its covariances are not those of its rows")
        means.append(mean)
        wells |= {name: its_wells} if its_wells else {}
    return np.array(means), wells


def _array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Read by the header alone, so that no pickle is loaded and no claimed size is allocated."""
    with archive.open(name) as stream:
        np.lib.format.read_magic(stream)
        found, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if (found, dtype) != (shape, "<f8") or 8 * prod(shape) > archive.getinfo(name).file_size:
            raise Flaw(f"{name} has the wrong shape or type")
        values = np.frombuffer(stream.read(8 * prod(shape)), dtype)
    return values.reshape(shape, order="F" if fortran else "C")
