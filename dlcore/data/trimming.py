"""A study without its wildest rows, to test that no finding rests on them."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.data.resampling import without_rows
from dlcore.data.study import Study

# In standard deviations, read off the middle 80% of the values: normal and Laplace data never
# get this far, and a lost decimal point does.
_WILD = 10
_LEAST_ROWS, _ROWS_FOR_QUANTILES = 20, 5000

_known: WeakKeyDictionary[Study, Study | None] = WeakKeyDictionary()


def without_wild_rows(study: Study) -> Study | None:
    """The covariances without the rows that hold a wild value, or None if there is no such row."""
    if study not in _known:
        _known[study] = _trim(study)
    return _known[study]


def _trim(study: Study) -> Study | None:
    samples = study.samples or ()
    wild = [_wild_rows(rows) for rows in samples]
    if not any(rows.any() for rows in wild):
        return None
    tables = {
        condition: pd.DataFrame(rows[~dropped], columns=list(study.variables))
        for condition, rows, dropped in zip(study.conditions, samples, wild, strict=True)
    }
    with suppress(InputError):  # what is left may be too little to fit
        return without_rows(Study.from_samples(tables, do=study.do))
    return None


def _wild_rows(rows: np.ndarray) -> np.ndarray:
    if len(rows) < _LEAST_ROWS:
        return np.zeros(len(rows), dtype=bool)
    low, middle, high = np.quantile(
        rows[:: 1 + len(rows) // _ROWS_FOR_QUANTILES], [0.1, 0.5, 0.9], axis=0
    )
    reach = np.where(high > low, _WILD * (high - low) / 2.56, np.inf)
    return np.asarray(((rows < middle - reach) | (rows > middle + reach)).any(axis=1))
