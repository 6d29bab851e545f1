"""Sketches: quick, rough fits that find a graph or start an exact fit."""

from typing import NamedTuple

import numpy as np

from dlcore.data.suspects import Suspects
from dlcore.fitting.targeted.compiled import sketch as kernel
from dlcore.fitting.targeted.compiled.layout import (
    ACTIVITY,
    ERROR,
    INPUT,
    LEVEL,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    VARIANCE,
    WANDER,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.compiled.sketch import Pooled, Sketch, sketch_steps
from dlcore.fitting.targeted.problem import blank_state

Span = tuple[float, float]


class Recipe(NamedTuple):
    """How a sketch proceeds. Each span runs from the first step to the last.

    These only steer the search: the exact score judges whatever they find.
    """

    steps: int
    ridge: Span
    """The first in thousandths of the rows, and the last in multiples of log N."""
    softness: Span
    hit_ridge: Span
    hit_softness: Span
    most_wander: Span
    offset: Span
    momentum: float
    edge_spread: float = 0.0
    """Of the random weights and loadings that it starts from."""
    loading_spread: float = 0.0
    first_slack: float = 0.0
    trusts_means: bool = False
    """Whether it leaves out each edge whose cause once moved without its effect."""


# It holds the means stiff, which suits single targets.
_STIFF = Recipe(
    steps=80,
    ridge=(13, 1.75),
    softness=(6.5, 0.01),
    hit_ridge=(38, 11),
    hit_softness=(0.02, 1.5),
    most_wander=(0.0015, 0.3),
    offset=(5e-4, 1e-3),
    momentum=0.67,
    edge_spread=0.02,
    loading_spread=0.8,
    first_slack=0.1,
)
# Sparser, and readier to call a mean hit, which suits drugs.
_SUPPLE = _STIFF._replace(
    ridge=(28, 5),
    softness=(3.8, 0.014),
    hit_ridge=(27, 9),
    hit_softness=(0.56, 0.56),
    most_wander=(0.01, 0.06),
    momentum=0.77,
    loading_spread=0.4,
    first_slack=0.27,
)
# From further afield, and allowing for offsets.
_ROVING = _SUPPLE._replace(
    ridge=(28, 3.75),
    most_wander=(0.003, 0.2),
    offset=(1e-2, 3e-3),
    edge_spread=0.2,
    loading_spread=0.8,
)
FRESH = (_STIFF._replace(steps=50, trusts_means=True), _SUPPLE, _STIFF, _ROVING, _SUPPLE)
NEARBY = _STIFF._replace(steps=30, softness=(1, 0.01), most_wander=(0.1, 0.3), first_slack=0)
ON_GRAPH = _STIFF._replace(
    steps=15,
    hit_ridge=(20, 11),
    hit_softness=(0.5, 1.5),
    most_wander=(0.1, 9),
    momentum=0.5,
    edge_spread=0,
)
_FIRST_GAIN = 0.3
# A variable that keeps less of its inputs leaves the regressions, in that condition.
_CUT = 0.25


def pooled(data: Data, declared: np.ndarray, changed: np.ndarray, error: float = 0.0) -> Pooled:
    """With a group for each `changed` condition, and without this much measurement `error`."""
    p, freedoms = data.means.shape[1], data.sizes - 1
    covariances = data.covariances
    if error > 0:
        values, vectors = np.linalg.eigh(covariances)
        covariances = vectors * np.maximum(values - error, 0.1 * values)[:, None] @ vectors.mT
    scatters = freedoms[:, None, None] * covariances
    return Pooled(
        np.concatenate([scatters[~changed].sum(axis=0)[None], scatters[changed]]),
        np.append(freedoms[~changed].sum(), freedoms[changed]),
        np.cumsum(changed) * changed,
        data.means,
        data.sizes,
        declared | (data.varies == 0),
        data.least[NOISE, :p].copy(),
    )


def first_sketch(
    data: Data, groups: Pooled, state: State, recipe: Recipe, suspects: Suspects | None
) -> Sketch:
    """The sketch of a state. One that has no hits yet starts from the `suspects`."""
    (m, p), (shared, own, free) = data.means.shape, state
    leads = np.append(0, np.flatnonzero(groups.group_of))
    gains = np.ones((len(leads), shared.shape[1] + 1))
    cut, first_gains = own[:, INPUT, :p] < _CUT, np.where(groups.declared, 0.999, 1.0)
    if suspects:
        cut |= suspects.knocked_out
        first_gains[(groups.declared | suspects.inhibited) & ~cut] = _FIRST_GAIN
    gains[1:, :p] = first_gains[leads[1:]]
    gains[:, :p] = np.where(free[leads, OUTPUT, :p], own[leads, OUTPUT, :p], gains[:, :p])
    passed_on = np.ones((m, shared.shape[1] + 1))
    passed_on[:, :p] = data.means
    slacks = np.where(groups.declared, kernel.FREE_MEAN, recipe.first_slack + free[:, MEAN, :p])
    slacks[0] = 0
    ratios = np.where(cut | (data.varies == 0), np.inf, own[:, VARIANCE, :p].clip(0.5))[leads]
    ratios[0] = 1
    weights = np.column_stack([shared[WEIGHT:], shared[LEVEL, :p]])
    wander = np.array([max(shared[WANDER, 0], recipe.most_wander[0])])
    noise = shared[NOISE, :p].copy()
    return Sketch(weights, noise, ratios, gains, passed_on, slacks, np.zeros((m, p)), wander)


def run(groups: Pooled, sketch: Sketch, prices: np.ndarray, recipe: Recipe, offset: float) -> None:
    """Move a sketch in place. `prices` has row = cause: 1, infinite if forbidden, 0 if imposed."""
    rows = groups.sizes.sum()
    ridge = max(recipe.ridge[0] * rows / 1000, np.log(rows)), recipe.ridge[1] * np.log(rows)
    first, last = np.log([ridge, *recipe[2:7], (recipe.momentum,) * 2]).T
    schedule = np.exp(
        first + np.arange(recipe.steps)[:, None] / (recipe.steps - 1) * (last - first)
    )
    schedule[:, kernel.OFFSET] += offset / np.median(sketch.noise) if offset else 0
    schedule[:3, kernel.MOMENTUM] = schedule[-3:, kernel.MOMENTUM] = 0
    sketch_steps(groups, sketch, np.ascontiguousarray(prices.T), schedule)
    if not np.isfinite(sketch.weights).all():  # a loop can run away
        sketch.weights[:], sketch.noise[:], sketch.misses[:], sketch.wander[:] = 0, 1, 0, 0
        sketch.slacks[:], sketch.ratios[sketch.ratios != np.inf], sketch.gains[:] = 0, 1, 1
        sketch.passed_on[:, : len(prices)] = groups.means


def state_of(data: Data, groups: Pooled, sketch: Sketch, offset: float, error: float) -> State:
    """A start for the exact fit."""
    p, weights = len(sketch.noise), sketch.weights
    shared, own, free = state = blank_state(data, weights.shape[1] - 1 - p)
    shared[WEIGHT:], shared[LEVEL, :p], shared[NOISE, :p] = (
        weights[:, :-1],
        weights[:, -1],
        sketch.noise,
    )
    shared[WANDER, 0] = min(sketch.wander[0], data.most[WANDER, 0])
    shared[OFFSET, 0], shared[ERROR, 0] = offset, error
    ratios, gains = sketch.ratios[groups.group_of], sketch.gains[groups.group_of, :p]
    chance = ratios / data.sizes[:, None] + offset / sketch.noise + ON_GRAPH.offset[1]
    shifts = data.means - sketch.passed_on[:, :p] @ weights[:, :p].T - weights[:, -1]
    inhibited, varies = gains < kernel.INHIBITED, data.varies > 0
    shifted = sketch.misses > chance * (data.hit_price + data.place_prices)
    shifted &= sketch.misses * sketch.noise > data.least_changes[0] ** 2
    shifted[0] = False
    cut = (ratios == np.inf) & varies
    for kind, hit, values in (
        (MEAN, shifted & varies, shifts),
        (
            VARIANCE,
            (np.abs(np.log(ratios)) > np.log(data.least_changes[1])) & varies & ~data.steady,
            ratios,
        ),
        (MEAN, cut, data.means - weights[:, -1]),
        (VARIANCE, cut, np.einsum("eii->ei", data.covariances) / sketch.noise),
        (INPUT, cut, np.zeros(cut.shape)),
        (OUTPUT, inhibited, gains),
        (ACTIVITY, inhibited, sketch.passed_on[:, :p] - gains * data.means),
    ):
        own[:, kind, :p][hit], free[:, kind, :p][hit] = values[hit], True
    return state
