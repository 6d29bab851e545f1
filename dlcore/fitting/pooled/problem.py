"""What is fitted, and the parameters that are fitted to it."""

from typing import NamedTuple

import numpy as np

from dlcore.data.study import Study
from dlcore.data.within import Moments, average_of
from dlcore.fitting.targeted.problem import noise_floors, place_price
from dlcore.model import thresholds


class Data(NamedTuple):
    scatter: np.ndarray
    """Within conditions."""
    freedom: int
    means: np.ndarray
    sampling: np.ndarray
    """By condition, the share of a row's variance that its mean has from sampling."""
    spreads: np.ndarray
    """m × p: how many times the usual variance a condition shows, if more."""
    least_offset: float
    declared: np.ndarray
    floors: np.ndarray
    """Of each variable's noise and error together."""
    hit_price: float
    place_price: float
    """What an undeclared hit costs more."""

    @property
    def rows(self) -> int:
        return self.freedom + len(self.means)

    @property
    def edge_price(self) -> float:
        """At the default λ."""
        return 2 * self.hit_price

    @property
    def has_rows(self) -> bool:
        """Whether conditions are more than a few replicates, so that covariances tell most."""
        return self.freedom >= thresholds.MOST_REPLICATES * len(self.means)


class Rules(NamedTuple):
    """With row = effect."""

    allowed: np.ndarray
    required: np.ndarray
    price: float
    """Of an edge, in N · loss."""
    shown: np.ndarray
    """The edges that the means show by themselves."""
    surcharge: float = 0.0
    """On every other edge and on each pair, where the covariances misfit."""
    doubt: float = 0.0
    """On those edges alone, where hits do less than the edges predict."""
    pairs: bool = True
    """Whether two variables may share a hidden cause of their own."""


class State(NamedTuple):
    effects: np.ndarray
    """B: row = effect."""
    noise: np.ndarray
    """p × p."""
    errors: np.ndarray
    """Empty if none are fitted."""
    reach: np.ndarray
    """T Γ, which a change of the weights leaves nearly as it is."""
    hits: np.ndarray
    offset: np.ndarray
    """One number."""


def data_of(study: Study, moments: Moments) -> Data:
    assert moments.means is not None
    sizes, p = np.array(study.sizes), len(study.variables)
    declared = study.declared.copy()
    declared[0] = False
    return Data(
        scatter=study.freedom * average_of(moments.within, sizes - 1),
        freedom=study.freedom,
        means=np.ascontiguousarray(moments.means),
        sampling=1 / sizes,
        spreads=np.where(
            sizes[:, None] >= thresholds.LEAST_ROWS_FOR_SPREAD, moments.variances, 1
        ).clip(1),
        least_offset=float(study.well_errors.mean()),
        declared=declared,
        floors=noise_floors(study) * thresholds.LEAST_OWN_SHARE / thresholds.NOISE_FLOOR,
        hit_price=np.log(study.total_size),
        place_price=place_price(p),
    )


def least_noise(data: Data, errors: np.ndarray) -> np.ndarray:
    return np.maximum(data.floors - errors, data.floors / 20) if len(errors) else data.floors


def pair_count(state: State) -> int:
    return int(np.count_nonzero(state.noise) - len(state.noise)) // 2
