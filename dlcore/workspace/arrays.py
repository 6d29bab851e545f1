"""A study as the arrays of a saved analysis."""

import zipfile
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from dlcore.data.checking import (
    as_names,
    check_shape,
    checked_covariance,
    checked_sizes,
    checked_targets,
    checked_wells,
)
from dlcore.data.study import Study, study_of_arrays
from dlcore.data.wells import Wells
from dlcore.data.within import Pooled, Within, in_units, kept_apart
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
        if not (np.abs(array := _array(archive, member, (rows, p))) < 1e100).all():
            raise Flaw(f"{member} holds what is not a usable number")
        return array

    within: Within
    if "pooled.npy" in archive.namelist():
        within = Pooled(_array(archive, "pooled.npy", (p, p)), numbers("variances.npy", m))
    elif kept_apart(p, m):
        within = _array(archive, "covariances.npy", (m, p, p))
    else:
        raise Flaw("it lacks its pooled covariance")
    means = numbers("means.npy", m) if saved["has_means"] else None
    if saved["has_samples"]:
        rows = {name: numbers(f"samples/{e}.npy", n) for e, (name, n) in enumerate(sizes.items())}
        labels = {name: _array(archive, entry, (sizes[name],)) for name, entry in entries.items()}
        study = study_of_arrays(variables, rows, do, targets, checked_wells(labels, sizes))
        _require_alike(in_units(study.within, study.scales), in_units(within, study.scales))
        # The saved moments are kept, because another machine may round its sums differently.
        return replace(study, within=within, means=study.means if means is None else means)
    for matrix in [within.covariance] if isinstance(within, Pooled) else within:
        checked_covariance(pd.DataFrame(matrix, columns=variables), variables, "as saved")
    wells = {}
    for name, counts in saved["wells"].items():
        if len(counts) < 2 or min(counts) < 1 or sum(counts) != sizes[name]:
            raise Flaw("its wells do not hold its rows")
        wells[name] = Wells(np.array(counts), numbers(entries[name], len(counts)))
    counts = tuple(sizes.values())
    return Study(variables, conditions, counts, within, do, means, None, targets, wells)


def _require_alike(computed: Within, saved: Within) -> None:
    pairs = zip(computed, saved, strict=True)
    if type(computed) is not type(saved) or not all(np.allclose(*p, atol=1e-6) for p in pairs):
        raise Flaw("its covariances are not those of its rows")


def _array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Read by the header alone, so that no pickle is loaded and no claimed size is allocated."""
    with archive.open(name) as stream:
        np.lib.format.read_magic(stream)
        found, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if (found, dtype) != (shape, "<f8") or 8 * prod(shape) > archive.getinfo(name).file_size:
            raise Flaw(f"{name} has the wrong shape or type")
        values = np.frombuffer(stream.read(8 * prod(shape)), dtype)
    return values.reshape(shape, order="F" if fortran else "C")
