"""All that a user has chosen: enough to compute every result again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Literal

from dlcore import datasets, figures
from dlcore.base.errors import InputError
from dlcore.base.progress import Progress, silent
from dlcore.data.simulation import Design, simulate
from dlcore.data.study import Study
from dlcore.graph import Dag, Knowledge, MixedGraph, equivalent_dags, orientations
from dlcore.graph.metrics import Comparison, compare_graphs
from dlcore.inference.ranking import Ranking, max_candidates, rank
from dlcore.model import Settings
from dlcore.workspace.cache import always_cached
from dlcore.workspace.origins import SachsSource, SimulatedSource, Source

if TYPE_CHECKING:
    from dlcore.fitting import Fit

TRUE_GRAPH = "True graph"
Method = Literal["discover", "algorithm_2"]
METHOD_NAMES = {"discover": "Search", "algorithm_2": "Algorithm 2"}


@dataclass(frozen=True)
class Candidate:
    """A named graph. One with undirected links stands for all its orientations."""

    name: str
    graph: Dag | MixedGraph
    whole_class: bool = False
    """Whether a DAG stands for its whole equivalence class."""

    @cached_property
    def dags(self) -> tuple[Dag, ...]:
        graph = self.graph
        if isinstance(graph, Dag) and not self.whole_class:
            return (graph,)
        most = max_candidates(max(len(graph.variables), 1))
        members = equivalent_dags(graph) if isinstance(graph, Dag) else orientations(graph)
        if len(dags := tuple(islice(members, most + 1))) > most:
            raise InputError(
                f"'{self.name}' stands for more than {most:,} graphs, the limit for this many "
                "variables. Direct more of its edges, or let the search find a graph."
            )
        return dags


@dataclass(frozen=True)
class Search:
    """The graphs that one search found, the best first, and how it was run."""

    graphs: tuple[Dag, ...]
    settings: Settings | None = None
    """None if the search chose them."""
    knowledge: Knowledge = field(default_factory=Knowledge)
    seed: int = 0
    complete: bool = True
    method: Method = "discover"
    options: Mapping[str, float] = field(default_factory=dict)
    """The method's other keyword arguments, such as `prune`."""


@dataclass(frozen=True)
class Analysis:
    """Data, candidates and settings. Change one with `dataclasses.replace`."""

    study: Study
    source: Source | None = None
    candidates: tuple[Candidate, ...] = ()
    found: tuple[Search, ...] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)
    settings: Settings = field(default_factory=Settings)
    suggested: Settings | None = None
    """The settings that were chosen from the data, which `reasons` explains."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Where nodes are drawn. Others are placed by `layout`."""
    threshold: float = 0.0
    """The least standardized size of an edge that is shown."""
    reference: Candidate | None = None
    """The true graph, or a named DAG to compare with."""
    compare: bool = False
    """Whether the graph is drawn against `reference`."""
    selected: Dag | None = None
    """The candidate on show. None is the best."""

    @classmethod
    def of_sachs(
        cls, conditions: Sequence[str] = datasets.SACHS_PAPER_CONDITIONS, log: bool = True
    ) -> Analysis:
        """The Sachs data, with the paper's candidates and its bound on the hidden shifts."""
        study = datasets.sachs(conditions, log)
        source, settings = SachsSource(study.conditions, log), Settings(1, 0.5, "shift")
        return cls(study, source, _sachs_candidates(), settings=settings)

    @classmethod
    def of_simulation(cls, design: Design | None = None, seed: int = 0) -> Analysis:
        """Simulated data, with no candidate yet, and the true graph as the reference."""
        source = SimulatedSource(design or Design(), seed)
        simulation = simulate(source.design, seed)
        truth = Candidate(TRUE_GRAPH, simulation.dag)
        return cls(simulation.study, source, reference=truth, compare=True)

    def with_search(
        self, ranking: Ranking, seed: int = 0, method: Method = "discover", **options: float
    ) -> Analysis:
        """With these results in place of the method's last ones, and with their settings."""
        graphs = tuple(fit.dag for fit in ranking.fits)
        given = None if ranking.reasons else ranking.settings
        search = Search(graphs, given, ranking.knowledge, seed, ranking.complete, method, options)
        found = (*(other for other in self.found if other.method != method), search)
        changed = replace(self, found=found, settings=ranking.settings, selected=None)
        if not ranking.reasons:
            return changed
        return replace(changed, suggested=ranking.settings, reasons=dict(ranking.reasons))

    @cached_property
    def graphs(self) -> dict[Dag, str]:
        """Every distinct graph to rank, over the study's variables, with its name."""
        groups = [(candidate.name, candidate.dags) for candidate in self.candidates]
        groups += [(METHOD_NAMES[search.method], search.graphs) for search in self.found]
        names: dict[Dag, str] = {}
        for name, dags in groups:
            for k, dag in enumerate(dags):
                names.setdefault(
                    dag.over(self.study.variables), f"{name}, variant {k}" if k else name
                )
        # A graph that the user named keeps that name, even if it is another's variant.
        return names | {dags[0].over(self.study.variables): name for name, dags in groups[::-1]}

    @property
    def repeats_search(self) -> bool:
        """Whether to do this again on other data is to search, and not to rank the candidates."""
        return bool(self.found) or len(self.graphs) < 2

    def rank(self, progress: Progress = silent) -> Ranking:
        """Fit and order `graphs`."""
        return self.annotated(
            rank(self.study, self.graphs, self.settings, self.knowledge, progress=progress)
        )

    def annotated(self, ranking: Ranking) -> Ranking:
        """A ranking of `graphs`, told of the reasons that hold, and if a cancelled search leads."""
        reasons = {
            name: reason
            for name, reason in self.reasons.items()
            if getattr(self.suggested, name, None) == getattr(ranking.settings, name, None)
        }
        complete = all(s.complete or ranking.best.dag not in s.graphs for s in self.found)
        if (reasons, complete) == (ranking.reasons, ranking.complete):
            return ranking
        return replace(ranking, reasons=reasons, complete=complete)

    def shown(self, ranking: Ranking) -> Fit:
        """The selected candidate's fit, or else the best."""
        return next((fit for fit in ranking.fits if fit.dag == self.selected), ranking.best)

    def comparison(self, ranking: Ranking) -> Comparison | None:
        """The graph on show against `reference`, if they are being compared."""
        if not (self.compare and self.reference):
            return None
        return compare_graphs(self.shown(ranking).dag, self.reference.dags[0])

    def layout(self, ranking: Ranking) -> dict[str, tuple[float, float]]:
        """`positions`, or if they leave a variable out, a layout of the best fit under them.

        Store the answer as `positions`, and the nodes stay put when the best graph changes.
        """
        if all(name in self.positions for name in self.study.variables):
            return dict(self.positions)
        return figures.layout(ranking.best, self.positions)

    def drawing(self, ranking: Ranking) -> figures.Drawing:
        """The graph as it is on screen."""
        fit, positions = self.shown(ranking), self.layout(ranking)
        if not (self.compare and self.reference):
            return figures.draw_ranking(ranking, fit, positions, self.threshold)
        name = None if self.reference.name == TRUE_GRAPH else self.reference.name
        reference = self.reference.dags[0]
        return figures.draw_ranking(
            ranking, fit, positions, self.threshold, reference=reference, name=name
        )


@always_cached
def _sachs_candidates() -> tuple[Candidate, ...]:
    networks = datasets.sachs_networks()
    names = ("Reconstructed", "Mooij and Heskes")
    return tuple(Candidate(name, networks[name], whole_class=True) for name in names)
