"""The analyses that need no upload: the Sachs data and simulations."""

from typing import NamedTuple

import numpy as np

from dlcore import datasets
from dlcore.base.errors import InputError
from dlcore.data.design import Design, Perturbation
from dlcore.data.simulation import simulate
from dlcore.data.study import Study
from dlcore.graph import Dag, MixedGraph, graph_with
from dlcore.workspace.analysis import TRUE_GRAPH, Analysis, Candidate
from dlcore.workspace.cache import cached
from dlcore.workspace.origins import ExampleSource, SachsSource, SimulatedSource

MAX_SIMULATED_VALUES = 5_000_000
"""Below the library's limit, because anyone with a link can ask a shared server for one."""
_ORIGINAL_NAMES = {"praf": "raf", "pmek": "mek", "p44/42": "erk", "pakts473": "akt", "pjnk": "jnk"}
"""As in the workbooks that Sachs et al. published."""


class Offer(NamedTuple):
    source: SachsSource | SimulatedSource
    about: str


def _screen(perturbation: Perturbation, variables: int, **changes: int) -> SimulatedSource:
    """In like units, so that a weight can be read as it stands."""
    return SimulatedSource(Design.screen(perturbation, variables, arbitrary_units=False, **changes))


FIRST_EXAMPLE = "A knock-down screen"
"""The one for a newcomer: its data decide every edge."""
GALLERY = {
    "Sachs data": Offer(SachsSource(), "Real: 11 signalling molecules in T cells, under 7 drugs."),
    FIRST_EXAMPLE: Offer(_screen("knockdown", 8), "Simulated: 8 genes, each knocked down in turn."),
    "A drug panel": Offer(
        _screen("drug", 8, conditions=17, hidden=1),
        "Simulated: 8 proteins under 16 drugs of up to 3 targets.",
    ),
    "A whole screen": Offer(
        _screen("knockdown", 100, loops=5, condition_size=100, control_size=2000),
        "Simulated: 100 genes, with feedback loops.",
    ),
    "The paper's simulation": Offer(
        SimulatedSource(), "10 variables, and 6 conditions that add noise to all."
    ),
}
"""The examples that Data offers, by name."""


def example(source: SachsSource | SimulatedSource) -> Analysis:
    if isinstance(source, SachsSource):
        return cached(_sachs, source)
    if sum(source.design.sizes) * source.design.variables > MAX_SIMULATED_VALUES:
        raise InputError(
            f"The app simulates at most {MAX_SIMULATED_VALUES:,} values. Use fewer rows, "
            "or the command `dlcore simulate`."
        )
    return cached(_simulated, source)


def _sachs(source: SachsSource) -> Analysis:
    return Analysis.of_sachs(source.conditions, source.log)


def _simulated(source: SimulatedSource) -> Analysis:
    return Analysis.of_simulation(source.design, source.seed)


def same_rows(one: Study, other: Study) -> bool:
    """Whether they hold the same measurements, whatever their targets and their rounding."""
    if any(getattr(one, k) != getattr(other, k) for k in ("variables", "conditions", "sizes")):
        return False
    if one.is_pooled:
        return np.allclose(one.standardize(one.pooled - other.pooled), 0, atol=1e-9)
    return np.allclose(one.standardize(one.covariances - other.covariances), 0, atol=1e-9)


def rankable(name: str, graph: MixedGraph) -> Candidate:
    """Another method's answer as a candidate, if some DAG agrees with it."""
    try:
        directed = len(graph.pairs("->")) == len(graph.links)
        candidate = Candidate(
            name, graph_with(graph.variables, graph.pairs("->")) if directed else graph
        )
        if candidate.dags:
            return candidate
    except InputError as error:
        raise InputError(f"{name}'s answer cannot be fitted as it is. {error}") from None
    raise InputError(f"No graph without a cycle agrees with {name}'s answer. Choose another.")


def known_graphs(analysis: Analysis) -> dict[str, Candidate]:
    """The true graph, or the published networks if the data hold the Sachs proteins."""
    source = analysis.source
    if isinstance(source, SimulatedSource):
        return {TRUE_GRAPH: cached(_truth, source)}
    if isinstance(source, ExampleSource) and source.truth is not None:
        return {
            TRUE_GRAPH: Candidate(TRUE_GRAPH, graph_with(analysis.study.variables, source.truth))
        }
    return cached(_published, analysis.study.variables)


def _truth(source: SimulatedSource) -> Candidate:
    return Candidate(TRUE_GRAPH, simulate(source.design, source.seed).graph)


def _published(variables: tuple[str, ...]) -> dict[str, Candidate]:
    spelling = {_ORIGINAL_NAMES.get(name.casefold(), name.casefold()): name for name in variables}
    if not all(name.casefold() in spelling for name in datasets.SACHS_VARIABLES):
        return {}
    return {
        name: Candidate(
            name, Dag(variables, [[spelling[v.casefold()] for v in edge] for edge in dag.edges])
        )
        for name, dag in datasets.sachs_networks().items()
    }
