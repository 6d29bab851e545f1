"""A study without its wildest rows, to test that no finding rests on them."""

from contextlib import suppress

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import InputError
from dlcore.data.study import Study
from dlcore.model.thresholds import WILD_DEVIATIONS

_LEAST_ROWS, _ROWS_FOR_QUANTILES = 20, 5000


def without_wild_rows(study: Study) -> Study | None:
    """The covariances without the rows that hold a wild value, or None if there is no such row."""
    return derived(study, "without wild rows", lambda: _trim(study))


def _trim(study: Study) -> Study | None:
    samples = study.samples or ()
    wild = [_wild_rows(rows) for rows in samples]
    if not any(rows.any() for rows in wild):
        return None
    tables = {
        condition: pd.DataFrame(rows[~dropped], columns=list(study.variables))
        for condition, rows, dropped in zip(study.conditions, samples, wild, strict=True)
    }
    wells = {c: labels[~wild[study.position_of(c)]] for c, labels in study.well_labels.items()}
    with suppress(InputError):  # what is left may be too little to fit
        return Study.from_samples(tables, None, study.do, study.targets, wells).without_rows()
    return None


def _wild_rows(rows: np.ndarray) -> np.ndarray:
    if len(rows) < _LEAST_ROWS:
        return np.zeros(len(rows), dtype=bool)
    low, middle, high = np.quantile(
        rows[:: 1 + len(rows) // _ROWS_FOR_QUANTILES], [0.1, 0.5, 0.9], axis=0
    )
    # The middle 80% of normal values span 2.56 standard deviations.
    reach = np.where(high > low, WILD_DEVIATIONS * (high - low) / 2.56, np.inf)
    return np.asarray(((rows < middle - reach) | (rows > middle + reach)).any(axis=1))
