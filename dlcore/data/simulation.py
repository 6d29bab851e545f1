"""Data with a known answer: the paper's graph or a random one, under chosen perturbations."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_amount, require_choice, typed
from dlcore.base.seeds import generator
from dlcore.data.study import MAX_CONDITIONS, MAX_VARIABLES, Study
from dlcore.graph import Dag
from dlcore.model import MAX_HIDDEN, Model

GraphKind: TypeAlias = Literal["paper", "random"]
Strength: TypeAlias = Literal["mild", "strong"]
Shifts: TypeAlias = Literal["even", "uneven", "sparse"]
Distribution: TypeAlias = Literal["gaussian", "uniform", "laplace"]

MAX_SIMULATED_VALUES = 100_000_000
_HELD_VALUE = 5.0
_PAPER_EDGES = ((2, 1), (10, 2), (10, 3), (7, 5), (9, 6), (6, 7), (4, 8), (5, 8), (3, 9), (4, 10))


@dataclass(frozen=True)
class Design:
    """A simulated experiment. The defaults are the paper's first setting."""

    graph: GraphKind = "paper"
    variables: int = 10
    """The size of a random graph, which has 1.2 edges a variable. The paper's graph has 10."""
    hidden: int = 1
    strength: Strength = "strong"
    """Hidden effects as in the authors' scripts (mild) or in the paper's text (strong)."""
    shifts: Shifts = "even"
    """Added variance: ζ + U(0, 1) (even), U(0, 6) (uneven), or U(3, 8) on 30% (sparse)."""
    shift_size: float = 5.0
    """ζ, for even shifts."""
    conditions: int = 7
    """The control included."""
    control_size: int = 300
    condition_size: int = 320
    """Rows in each perturbed condition: the paper's 5 t."""
    do_targets: int = 0
    """Random variables held constant in each condition after the first perturbed one."""
    arbitrary_units: bool = False
    """Multiply each column by 10^U(−2, 2)."""
    distribution: Distribution = "gaussian"
    """The shape of the noise and the shifts."""
    hidden_correlation: float = 0.0
    """Above 0, hidden causes are correlated and each is shifted by its own amount."""
    nonlinearity: float = 0.0
    """ξ in X = u + ξ tanh(u) + noise, where u is the linear part."""

    def __post_init__(self) -> None:
        require_choice("graph", self.graph, GraphKind)
        require_choice("strength", self.strength, Strength)
        require_choice("shifts", self.shifts, Shifts)
        require_choice("distribution", self.distribution, Distribution)
        for name in ("shift_size", "hidden_correlation", "nonlinearity"):
            require_amount(name, getattr(self, name))
        if self.graph == "paper" and self.variables != 10:
            raise InputError(
                "The paper's graph has 10 variables. Choose a random graph for others."
            )
        if self.hidden_correlation >= 1:
            raise InputError("hidden_correlation must be below 1.")
        self._require_count("variables", 2, MAX_VARIABLES)
        self._require_count("hidden", 0, MAX_HIDDEN)
        self._require_count("conditions", 1, MAX_CONDITIONS)
        self._require_count("do_targets", 0, self.variables - 1)
        self._require_count("control_size", 2, MAX_SIMULATED_VALUES)
        self._require_count("condition_size", 2, MAX_SIMULATED_VALUES)
        if sum(self.sizes) * self.variables > MAX_SIMULATED_VALUES:
            raise InputError(
                f"A simulation is limited to {MAX_SIMULATED_VALUES:,} values. Use fewer rows."
            )

    def _require_count(self, name: str, least: int, most: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            raise InputError(
                f"{name} must be a whole number from {least} to {most:,}, not {value!r}."
            )

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.control_size, *[self.condition_size] * (self.conditions - 1))


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated data beside the graph and the parameters that made them."""

    study: Study
    dag: Dag
    model: Model

    def population(self) -> Study:
        """The same study with the linear model's exact covariances."""
        study = self.study
        return Study(
            study.variables, study.conditions, study.sizes, self.model.covariances(), study.do
        )


@typed
def simulate(design: Design | None = None, seed: int = 0) -> Simulation:
    """Draw a model and its data. The model does not depend on the sample sizes."""
    design = design or Design()
    model_rng, data_rng = generator(seed).spawn(2)
    model = _draw_model(design, model_rng)
    exponents = model_rng.uniform(-2, 2, design.variables)
    return sample(
        model,
        design.sizes,
        data_rng,
        distribution=design.distribution,
        nonlinearity=design.nonlinearity,
        units=10**exponents if design.arbitrary_units else None,
    )


def sample(
    model: Model,
    sizes: Sequence[int],
    seed: int | np.random.Generator = 0,
    *,
    variables: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
    distribution: Distribution = "gaussian",
    nonlinearity: float = 0.0,
    units: np.ndarray | None = None,
) -> Simulation:
    """Draw `sizes[e]` rows from each condition of any model."""
    rng, (p, h) = generator(seed), model.loadings.shape
    variables = variables or [f"X{k + 1}" for k in range(p)]
    conditions = conditions or ["control", *(f"perturbed {e}" for e in range(1, len(sizes)))]
    units = np.ones(p) if units is None else units
    dag = Dag.from_adjacency(variables, model.effects.T != 0)
    order = [dag.variables.index(name) for name in dag.causal_order()]
    tables, do = {}, {}
    for e, (condition, size) in enumerate(zip(conditions, sizes, strict=True)):
        hidden = (
            rng.multivariate_normal(np.zeros(h), model.hidden[e], size)
            if h
            else np.empty((size, 0))
        )
        columns = _unit_noise(rng, distribution, (p, size)) * np.sqrt(model.noise[e])[:, None]
        for k in order:
            parents = np.flatnonzero(model.effects[k])
            linear = model.effects[k, parents] @ columns[parents] + hidden @ model.loadings[k]
            bend = nonlinearity * np.tanh(linear) if nonlinearity else 0
            columns[k] += _HELD_VALUE if model.held[e, k] else linear + bend
        columns *= units[:, None]
        tables[condition] = pd.DataFrame(columns.T, columns=list(variables), copy=False)
        do[condition] = [variables[k] for k in np.flatnonzero(model.held[e]).tolist()]
    return Simulation(Study.from_samples(tables, do=do), dag, model.rescaled(units))


def _unit_noise(
    rng: np.random.Generator, distribution: Distribution, shape: tuple[int, int]
) -> np.ndarray:
    if distribution == "uniform":
        return rng.uniform(-np.sqrt(3), np.sqrt(3), shape)
    if distribution == "laplace":
        return rng.laplace(0, np.sqrt(0.5), shape)
    return rng.standard_normal(shape)


def _draw_model(design: Design, rng: np.random.Generator) -> Model:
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
