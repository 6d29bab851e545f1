"""How many hidden causes the residuals call for."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import Data, State
from dlcore.model import MAX_SCREEN_HIDDEN
from dlcore.model.thresholds import HIDDEN_PRICE, LEAST_SPREAD_OF_LOADINGS

# While edges are missing, an eigenvalue must lie this many times as far out as they can put it.
_CAUTION = 1.5
_CLIPPINGS, _WILD = 8, 6.0


class Change(NamedTuple):
    kept: np.ndarray
    """By present hidden cause."""
    added: int

    def __bool__(self) -> bool:
        return bool(self.added or not self.kept.all())

    def applied_to(self, state: State, point: Point) -> State:
        """The noise takes over the variance of those that go."""
        freed = ((point.maps @ state.reach[:, ~self.kept]) ** 2).sum(axis=1)
        reach = np.pad(state.reach[:, self.kept], ((0, 0), (0, self.added)))
        return state._replace(noise=state.noise + np.diag(freed), reach=reach)


def most_chosen(variables: int) -> int:
    """The most hidden causes that a search takes up by itself."""
    return min(MAX_SCREEN_HIDDEN, variables // 4)


def hidden_price(data: Data) -> float:
    return HIDDEN_PRICE * data.hit_price * len(data.floors)


def hidden_gains(point: Point) -> np.ndarray:
    """Of each leading eigenvalue, less what is no sign of a hidden cause.

    Noise could mimic its two largest loadings, and the effects of one gene its few wild rows.
    """
    squares, values = point.spectrum.scores**2, point.spectrum.values
    for _ in range(_CLIPPINGS):
        wild = (squares - _WILD * values).clip(0).sum(axis=0)
        values = point.spectrum.values - wild / point.data.rows
    spread = 1 - np.sort(point.spectrum.axes**2, axis=0)[-2:].sum(axis=0)
    excess = (values - 1).clip(0) * spread * (spread > LEAST_SPREAD_OF_LOADINGS)
    return np.asarray(point.data.rows * (excess - np.log1p(excess)))


def hidden_change(point: Point, most: int, settled: bool) -> Change:
    """Drop those that do not pay. Or else add those that stand clear, and one if `settled`."""
    (p, h), pays = point.loadings.shape, hidden_gains(point) > hidden_price(point.data)
    values, good = point.spectrum.values[h:most], np.cumprod(pays[h:most]) > 0
    rest = (point.roughness - np.cumsum((values - 1) ** 2)).clip(0) / p
    clear = values > (1 + np.sqrt(rest) * (1 if settled else _CAUTION)) ** 2
    added = max(np.flatnonzero(good & clear).max(initial=-1) + 1, settled and good[:1].any())
    return Change(pays[:h], int(added * pays[:h].all()))
