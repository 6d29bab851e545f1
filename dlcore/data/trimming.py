"""A study without its wildest rows, to test that no finding rests on them."""

from contextlib import suppress

import numpy as np

from dlcore.base.derived import derived
from dlcore.base.errors import InputError
from dlcore.data.checking import checked_sizes
from dlcore.data.study import Study, study_of_arrays
from dlcore.model.thresholds import WILD_DEVIATIONS

_LEAST_ROWS, _ROWS_FOR_QUANTILES = 20, 5000
_MANY_FAR = 20
"""So many far values, found in most conditions, are the way of their variable and no accident."""


def without_wild_rows(study: Study) -> Study | None:
    """The covariances without the rows that hold a wild value, or None if there is no such row."""
    return derived(study, "without wild rows", lambda: _trim(study))


def _trim(study: Study) -> Study | None:
    if study.samples is None:
        return None
    # Where nine counts in ten are zero, the middle of the values shows none of their spread.
    far = np.array([_far(rows, 0.0).sum(axis=0) for rows in study.samples])
    least = study.scales * ((far.sum(axis=0) >= _MANY_FAR) & ((far > 0).mean(axis=0) > 0.5))
    samples = dict(zip(study.conditions, study.samples, strict=True))
    tame = {name: ~_far(rows, least).any(axis=1) for name, rows in samples.items()}
    if all(each.all() for each in tame.values()):
        return None
    kept = {name: rows[tame[name]] for name, rows in samples.items()}
    wells = {name: labels[tame[name]] for name, labels in study.well_labels.items()}
    with suppress(InputError):  # what is left may be too little to fit
        checked_sizes(kept, map(len, kept.values()), least=1)
        return study_of_arrays(study.variables, kept, study.do, study.targets, wells).without_rows()
    return None


def _far(rows: np.ndarray, least_spread: np.ndarray | float) -> np.ndarray:
    """True for each value that lies far beyond the middle of its column."""
    if len(rows) < _LEAST_ROWS:
        return np.zeros(rows.shape, dtype=bool)
    low, middle, high = np.quantile(
        rows[:: 1 + len(rows) // _ROWS_FOR_QUANTILES], [0.1, 0.5, 0.9], axis=0
    )
    # The middle 80% of normal values span 2.56 standard deviations.
    spread = np.maximum((high - low) / 2.56, least_spread)
    reach = np.where(high > low, WILD_DEVIATIONS * spread, np.inf)
    return np.asarray((rows < middle - reach) | (rows > middle + reach))
