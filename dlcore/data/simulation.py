"""Data with a known answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.seeds import generator
from dlcore.data.design import Design, Distribution
from dlcore.data.study import Study
from dlcore.data.truths import draw_model
from dlcore.data.within import kept_apart
from dlcore.graph import Dag, Graph, graph_of
from dlcore.model import Model

_HELD_VALUE = 5.0
_Settle: TypeAlias = Callable[[Model, np.ndarray, np.ndarray], np.ndarray]
"""From one condition's model, noise (p × n) and hidden causes (n × h) to its values (p × n)."""
_AIMED = {"knockdown": "knock-down", "knockout": "knock-out", "inhibitor": "inhibitor"}


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated data beside the graph and the parameters that made them.

    Examples
    --------
    >>> import dlcore as dl
    >>> len(dl.simulate().dag.edges)
    10
    """

    study: Study
    graph: Graph
    model: Model
    hits: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What each targeted condition really hit, declared or not."""

    @property
    def dag(self) -> Dag:
        """The `graph`, if it has no loop."""
        return self.graph.as_dag()

    def population(self) -> Study:
        """The same study with the linear model's exact covariances, and a screen's means."""
        if self.study.is_pooled:
            raise InputError(
                "This study is too large for exact covariances. Simulate a smaller one."
            )
        means = self.model.means() if self.hits else None
        exact = self.model.covariances()
        return replace(self.study, within=exact, means=means, samples=None, wells={})


@typed
def simulate(design: Design | None = None, seed: int = 0) -> Simulation:
    """Draw a model and its data. The model does not depend on the sample sizes.

    Parameters
    ----------
    design
        The experiment. By default the paper's first setting.
    seed
        The same seed gives the same model and data.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design.screen(variables=4), seed=1)
    >>> made.study.targets == made.hits
    True
    """
    design = design or Design()
    model_rng, data_rng = generator(seed).spawn(2)
    model, hit = draw_model(design, model_rng)
    exponents = model_rng.uniform(-2, 2, design.variables)
    made = sample(
        model,
        design.sizes,
        data_rng,
        conditions=_screen_names(design, hit),
        distribution=design.distribution,
        nonlinearity=design.nonlinearity,
        units=10**exponents if design.arbitrary_units else None,
        wells=design.wells,
        well_offsets=design.well_offsets,
    )
    study, hits = made.study, made.study.names_of(hit)
    return replace(
        made, study=study.with_targets(hits) if hits and design.declared else study, hits=hits
    )


def _screen_names(design: Design, hit: np.ndarray) -> list[str] | None:
    """Conditions are named after their targets, if these are declared and tell them apart."""
    kind = _AIMED.get(design.perturbation)
    if not (kind and design.declared) or hit.sum(axis=0).max() > 1:
        return None
    return ["control", *(f"X{k + 1} {kind}" for k in hit[1:].argmax(axis=1))]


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
    wells: int = 1,
    well_offsets: float = 0.0,
) -> Simulation:
    """Draw `sizes[e]` rows from each condition of any model.

    The offsets of its `wells` are part of the condition's offset in the model that comes back.
    """
    rng, (p, h) = generator(seed), model.loadings.shape
    variables = variables or [f"X{k + 1}" for k in range(p)]
    conditions = conditions or ["control", *(f"perturbed {e}" for e in range(1, len(sizes)))]
    units = np.ones(p) if units is None else units
    graph = graph_of(variables, model.effects.T != 0)
    in_order = nonlinearity or (isinstance(graph, Dag) and kept_apart(p, len(sizes)))
    settle = _in_causal_order(model, graph.as_dag(), nonlinearity) if in_order else _solved(model)
    tables, do, labels = {}, {}, {}
    between = well_offsets**2 * np.diag(model.at_rest().covariances()[0]) if well_offsets else 0
    errors = model.errors * ~model.held
    for e, (condition, size) in enumerate(zip(conditions, sizes, strict=True)):
        hidden = (
            rng.multivariate_normal(np.zeros(h), model.hidden[e], size)
            if h
            else np.empty((size, 0))
        )
        if model.wander:
            hidden = hidden + rng.normal(0, np.sqrt(model.wander), h)
        columns = _unit_noise(rng, distribution, (p, size)) * np.sqrt(model.noise[e])[:, None]
        columns = settle(model.select([e]), columns, hidden)
        if model.offsets.any():
            columns += rng.normal(0, np.sqrt(model.offsets))[:, None]
        if model.errors.any():
            columns += rng.standard_normal((p, size)) * np.sqrt(errors[e])[:, None]
        labels[condition] = np.arange(size) * min(wells, size) // size
        if well_offsets:
            shifts = rng.normal(0, np.sqrt(between), (wells, p)) * ~model.held[e]
            columns += shifts[labels[condition]].T
        columns *= units[:, None]
        tables[condition] = pd.DataFrame(columns.T, columns=list(variables), copy=False)
        do[condition] = [variables[k] for k in np.flatnonzero(model.held[e]).tolist()]
    study = Study.from_samples(tables, do=do, wells=labels if wells > 1 else None)
    model = replace(model, offsets=model.offsets + between / wells)
    return Simulation(study, graph, model.rescaled(units))


def _in_causal_order(model: Model, dag: Dag, nonlinearity: float) -> _Settle:
    order = map(dag.variables.index, dag.causal_order())
    steps = [(k, np.flatnonzero(model.effects[k])) for k in order]

    def settle(one: Model, columns: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        effects, loadings = one.effects_by_condition()[0], one.loadings_by_condition()[0]
        for k, parents in steps:
            linear = effects[k, parents] @ columns[parents] + hidden @ loadings[k]
            bend = nonlinearity * np.tanh(linear) if nonlinearity else 0
            columns[k] += _HELD_VALUE if one.held[0, k] else linear + bend
        return columns + one.means().T

    return settle


def _solved(model: Model) -> _Settle:
    """At the linear equilibrium, which takes loops, and a thousand variables."""
    from scipy.sparse import csr_array, eye_array, linalg  # slow to import

    effects, identity = csr_array(model.effects), eye_array(len(model.effects))

    def settle(one: Model, columns: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        kept = one.input_gains * ~one.held
        columns += one.loadings_by_condition()[0] @ hidden.T
        columns += (one.intercepts + _HELD_VALUE * one.held).T
        maps = identity - effects * kept.T * one.output_gains
        return np.asarray(linalg.splu(maps.tocsc()).solve(columns))

    return settle


def _unit_noise(
    rng: np.random.Generator, distribution: Distribution, shape: tuple[int, int]
) -> np.ndarray:
    if distribution == "uniform":
        return rng.uniform(-np.sqrt(3), np.sqrt(3), shape)
    if distribution == "laplace":
        return rng.laplace(0, np.sqrt(0.5), shape)
    return rng.standard_normal(shape)
