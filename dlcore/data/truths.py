"""The true model of a design, drawn at random."""

from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.design import Design
from dlcore.graph import reachable
from dlcore.model import Model

_PAPER_EDGES = ((2, 1), (10, 2), (10, 3), (7, 5), (9, 6), (6, 7), (4, 8), (5, 8), (3, 9), (4, 10))
# A knocked-out variable keeps this share of its spread, and an inhibited one of its effects.
_KNOCKED_OUT, _INHIBITED = 0.3, 0.1
_DRUG_WANDER = 0.5**2
# A new loop uses at most this share of the room that is left under the radius.
_MOST_RADIUS, _MOST_USED = 0.95, 0.7


def draw_model(design: Design, rng: np.random.Generator) -> tuple[Model, np.ndarray]:
    """The model, and by condition and variable whether a targeted perturbation hit it."""
    model = _draw_broad(design, rng)
    if design.loops:
        model = replace(model, effects=_with_loops(model.effects, design.loops, rng.spawn(1)[0]))
    hit = np.zeros_like(model.held)
    if design.perturbation != "broad":
        model, hit = _draw_targeted(design, model, rng)
    variances, share = np.diag(model.at_rest().covariances()[0]), design.measurement_error
    errors = variances[None] * share / (1 - share)
    return replace(model, errors=errors, offsets=variances * design.offsets**2), hit


def _draw_targeted(
    design: Design, broad: Model, rng: np.random.Generator
) -> tuple[Model, np.ndarray]:
    (m, p), kind = broad.noise.shape, design.perturbation
    is_broad = (np.arange(m) % 3 == 0) & (kind == "mixed")
    aimed = np.flatnonzero(~is_broad[1:]) + 1
    hit = np.zeros((m, p), dtype=bool)
    hit[aimed, np.resize(rng.permutation(p), len(aimed))] = True
    if kind == "drug":
        hit[1:] = rng.uniform(size=(m - 1, p)).argsort(axis=1) < rng.integers(1, 4, (m - 1, 1))
    own = rng.uniform(0.3, 1, p)
    spread = np.sqrt(own + (broad.loadings**2).sum(axis=1))
    signs = rng.choice([-1, 1], (m, p)) if kind == "drug" else -1
    cut, inhibited = hit & (kind == "knockout"), hit & (kind == "inhibitor")
    noise = own + is_broad[:, None] * (broad.noise - broad.noise[0])
    model = replace(
        broad,
        noise=np.where(cut, (_KNOCKED_OUT * spread) ** 2, noise),
        hidden=np.where(is_broad[:, None, None], broad.hidden, broad.hidden[0]),
        intercepts=(hit & ~inhibited) * signs * rng.uniform(1, 2, (m, p)) * spread,
        input_gains=1.0 - cut,
        output_gains=np.where(inhibited, _INHIBITED, 1.0),
        wander=_DRUG_WANDER * (kind == "drug"),
    )
    return model.rescaled(np.ones(p), rng.uniform(5, 15, size=(p,))), hit


def _draw_broad(design: Design, rng: np.random.Generator) -> Model:
    p, h, m = design.variables, design.hidden, design.conditions
    effects = _draw_effects(design, rng)
    draws = rng.uniform(size=(p, h))
    size = np.sqrt(2 if design.strength == "strong" else 0.3 / np.sqrt(max(h, 1)))
    noise = 0.5 + np.vstack([np.zeros(p), _draw_shifts(design, rng)])
    hidden = _draw_hidden_covariances(design, rng)
    held = np.zeros((m, p), dtype=bool)
    for e in range(2, m):
        held[e, rng.choice(p, design.do_targets, replace=False)] = True
    return Model(effects, size * draws * (draws >= 0.5), noise * ~held, hidden, held)


def _draw_effects(design: Design, rng: np.random.Generator) -> np.ndarray:
    p = design.variables
    effects = np.zeros((p, p))
    if design.graph == "paper":
        for cause, effect in _PAPER_EDGES:
            effects[effect - 1, cause - 1] = -0.7
        return effects
    later, earlier = np.tril_indices(p, -1)
    count = min(round(1.2 * p), len(later))
    chosen, shuffle = rng.choice(len(later), count, replace=False), rng.permutation(p)
    weights = rng.uniform(0.5, 0.9, count) * rng.choice([-1, 1], count)
    effects[shuffle[later[chosen]], shuffle[earlier[chosen]]] = weights
    return effects


def _with_loops(effects: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """With edges back from a variable to one of its causes, direct or not, each against its sign.

    The weights' sizes alone keep a spectral radius under 1, so no knock-out can unsettle a loop.
    """
    effects, identity = effects.copy(), np.eye(len(effects))
    total = np.linalg.inv(identity - effects)
    bound = np.linalg.inv(_MOST_RADIUS * identity - np.abs(effects))
    downstream = reachable(effects != 0)
    for made in range(count):
        size = rng.uniform(0.5, 0.9)
        while not len(pairs := np.argwhere(downstream & (size * bound < _MOST_USED))):
            if (size := 0.8 * size) < 0.1:
                raise InputError(f"This graph has room for {made} stable loops. Ask for no more.")
        cause, effect = rng.choice(pairs)
        effects[effect, cause] = weight = -np.copysign(size, total[cause, effect])
        downstream[cause, effect] = False
        for inverse, change in ((total, weight), (bound, size)):  # Sherman and Morrison
            growth = change / (1 - change * inverse[cause, effect])
            inverse += growth * np.outer(inverse[:, effect], inverse[cause])
    return effects


def _draw_shifts(design: Design, rng: np.random.Generator) -> np.ndarray:
    shape = (design.conditions - 1, design.variables)
    if design.shifts == "even":
        return design.shift_size + rng.uniform(size=shape)
    if design.shifts == "uneven":
        return rng.uniform(0, 6, shape)
    hit = rng.uniform(size=shape).argsort(axis=1) < max(1, round(0.3 * design.variables))
    return rng.uniform(3, 8, shape) * hit


def _draw_hidden_covariances(design: Design, rng: np.random.Generator) -> np.ndarray:
    h, correlation = design.hidden, design.hidden_correlation
    low, high = (0, 0.5) if design.strength == "strong" else (0.5, 1)
    shifts = rng.uniform(low, high, (design.conditions, h if correlation else 1))
    shifts[0] = 0
    return correlation + (1 - correlation + shifts[:, :, None]) * np.eye(h)
