"""All that a user has chosen: enough to compute every result again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from dlcore import datasets, figures
from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.base.progress import Progress, silent
from dlcore.data.design import Design
from dlcore.data.simulation import simulate
from dlcore.data.study import Study
from dlcore.graph import Graph, Knowledge, MixedGraph, equivalent_dags, orientations
from dlcore.graph.metrics import Comparison, compare_graphs
from dlcore.inference.ranking import Ranking, max_candidates, rank
from dlcore.model import Settings
from dlcore.workspace.cache import always_cached
from dlcore.workspace.origins import SachsSource, SimulatedSource, Source
from dlcore.workspace.searches import METHOD_NAMES, Method, Search

if TYPE_CHECKING:
    from dlcore.fitting import Fit

TRUE_GRAPH = "True graph"
CHOOSABLE = tuple(Settings().left_out)
"""The settings that can be chosen from the data."""


@dataclass(frozen=True)
class Candidate:
    """A named graph to rank or to compare with.

    Parameters
    ----------
    name : str
    graph : Graph or MixedGraph
        One with undirected links stands for all its orientations.
    whole_class : bool
        Whether a DAG stands for its whole equivalence class. A graph with a loop has none.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> len(dl.Candidate("chain", chain, whole_class=True).dags)
    3
    """

    name: str
    graph: Graph | MixedGraph
    whole_class: bool = False

    @cached_property
    def dags(self) -> tuple[Graph, ...]:
        """All the graphs that it stands for."""
        graph = self.graph
        if isinstance(graph, Graph) and (graph.loops or not self.whole_class):
            return (graph,)
        most = max_candidates(max(len(graph.variables), 1))
        members = (
            equivalent_dags(graph.as_dag()) if isinstance(graph, Graph) else orientations(graph)
        )
        if len(dags := tuple(islice(members, most + 1))) > most:
            raise InputError(
                f"'{self.name}' stands for more than {most:,} graphs, the limit for this many "
                "variables. Direct more of its edges, or let the search find a graph."
            )
        return dags

    def nearest(self, dag: Graph) -> Graph:
        """The one of its graphs that is most like `dag`."""
        edges = set(dag.edges)
        return max(self.dags, key=lambda own: len(edges.intersection(own.edges)))


@dataclass(frozen=True)
class Analysis:
    """Data, candidates and settings. It holds no fitted number; change it with `replace`.

    Parameters
    ----------
    study : Study
    source : SachsSource, SimulatedSource, FileSource, ExampleSource or None
        Where the study came from.
    candidates : tuple of Candidate
        The user's own graphs.
    found : tuple of Search
        What the searches found, the latest last.
    knowledge : Knowledge
    settings : Settings
        Those that are left out are chosen from the data.
    suggested : Settings or None
        The settings as they were when some were last chosen from the data.
    reasons : dict
        For each that was chosen then, a sentence on why.
    positions : dict
        Where nodes are drawn, as (x, y). Others are placed by `layout`.
    threshold : float
        The least standardized size of an edge that is shown.
    reference : Candidate or None
        The true graph, or another to compare with.
    compare : bool
        Whether the graph is drawn against `reference`.
    selected : Graph or None
        The candidate on show. None is the best.
    show_conditions : bool
        Whether the drawing has a small node for each condition, which points at what it hit.

    Examples
    --------
    >>> import dlcore as dl
    >>> truth = dl.simulate()
    >>> candidates = (dl.Candidate("mine", truth.dag, whole_class=True),)
    >>> analysis = dl.Analysis(truth.study, candidates=candidates)
    >>> analysis.graphs[analysis.rank().best.dag]
    'mine'
    """

    study: Study
    source: Source | None = None
    candidates: tuple[Candidate, ...] = ()
    found: tuple[Search, ...] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)
    settings: Settings = field(default_factory=Settings)
    suggested: Settings | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    threshold: float = 0.0
    reference: Candidate | None = None
    compare: bool = False
    selected: Graph | None = None
    show_conditions: bool = False

    @classmethod
    def of_sachs(
        cls, conditions: Sequence[str] = datasets.SACHS_PAPER_CONDITIONS, log: bool = True
    ) -> Analysis:
        """The Sachs data in these conditions, with the paper's candidates and settings."""
        study = datasets.sachs(conditions, log)
        source, settings = SachsSource(study.conditions, log), Settings(1, 0.5, "shift")
        return cls(study, source, _sachs_candidates(), settings=settings)

    @classmethod
    def of_simulation(cls, design: Design | None = None, seed: int = 0) -> Analysis:
        """`simulate(design, seed)`, with no candidate yet, and the true graph as the reference."""
        source = SimulatedSource(design or Design(), seed)
        simulation = simulate(source.design, seed)
        truth = Candidate(TRUE_GRAPH, simulation.graph)
        return cls(simulation.study, source, reference=truth, compare=True)

    def with_search(
        self,
        ranking: Ranking,
        seed: int = 0,
        method: Method = "discover",
        *,
        given: Settings | None = None,
        **options: float,
    ) -> Analysis:
        """With a search's graphs beside the earlier ones, and with its settings.

        `seed`, `method`, the settings that it was `given` and its `options` say how it was run.
        A cancelled search leaves settled settings alone.
        """
        given = given or leaving_out(ranking.settings, ranking.reasons)
        graphs, used = tuple(fit.graph for fit in ranking.fits), ranking.settings
        changed = self.with_found(
            Search(graphs, given, ranking.knowledge, seed, ranking.complete, method, options, used)
        )
        return changed.with_settings_of(ranking) if ranking.complete else changed

    def with_found(self, search: Search) -> Analysis:
        """With these graphs too. Past the limit of a ranking, old searches keep their winners."""
        found = [*self.found, search][: None if search not in self.found else -1]
        changed = replace(self, found=tuple(found))
        for k, old in enumerate(found[:-1]):
            if len(changed.graphs) > max_candidates(len(self.study.variables)):
                found[k] = replace(old, graphs=old.graphs[:1], release=None)
                changed = replace(changed, found=tuple(found))
        return replace(changed, settings=self.settings.filled_from(search.used or Settings()))

    def with_settings_of(self, ranking: Ranking) -> Analysis:
        """With the ranking's settings, and its reasons for those that it chose."""
        changed = replace(self, settings=ranking.settings, selected=None)
        if not ranking.reasons:
            return changed
        return replace(changed, suggested=ranking.settings, reasons=dict(ranking.reasons))

    @property
    def own_settings(self) -> Settings:
        """The user's own: those that stand as they were chosen from the data are left out."""
        chosen = [(self.suggested, name) for name in self.reasons]
        chosen += [(s.used, name) for s in self.found for name in s.settings.left_out]
        now = vars(self.settings)
        standing = [name for then, name in chosen if getattr(then, name, None) == now.get(name)]
        return leaving_out(self.settings, standing)

    @cached_property
    def search_names(self) -> tuple[str, ...]:
        """A name for each of `found`."""
        runs: Counter[str] = Counter()
        names = []
        for search in self.found:
            runs[name := METHOD_NAMES[search.method]] += 1
            names.append(name if runs[name] == 1 else f"{name} ({runs[name]})")
        return tuple(names)

    @cached_property
    def graphs(self) -> dict[Graph, str]:
        """Every distinct graph to rank, over the study's variables, with its name."""
        groups = [(candidate.name, candidate.dags) for candidate in self.candidates]
        groups += zip(self.search_names, (search.graphs for search in self.found), strict=True)
        names: dict[Graph, str] = {}
        for name, dags in groups:
            for k, dag in enumerate(dags):
                names.setdefault(
                    dag.over(self.study.variables), f"{name}, variant {k}" if k else name
                )
        # A graph that the user named keeps that name, even if it is another's variant.
        return names | {dags[0].over(self.study.variables): name for name, dags in groups[::-1]}

    @cached_property
    def fittable(self) -> dict[Graph, str]:
        """The `graphs` that the noise model can fit. The paper's models take no loop."""
        if self.settings.noise is None or self.settings.model.hits:
            return self.graphs
        return {graph: name for graph, name in self.graphs.items() if not graph.loops}

    @property
    def loops_left_out(self) -> str:
        """A sentence on the graphs that are not `fittable`, if there are any."""
        names = [name for graph, name in self.graphs.items() if graph not in self.fittable]
        if not names:
            return ""
        which = f"'{names[0]}' has a feedback loop, and is"
        if len(names) > 1:
            which = f"'{names[0]}' and {counted(len(names) - 1, 'other graph')} have loops, and are"
        return f"{which} left out of the ranking: only the targeted model can fit a loop."

    @property
    def repeats_search(self) -> bool:
        """Whether to do this again on other data is to search, and not to rank the candidates."""
        return bool(self.found) or len(self.graphs) < 2

    def rank(self, progress: Progress = silent) -> Ranking:
        """Fit and order the `fittable` graphs. With no noise model given, a loop decides it."""
        settings = self.settings
        if self.graphs and not self.fittable:
            raise InputError(f"{self.loops_left_out} Choose that model, or add another graph.")
        if settings.noise is None and any(graph.loops for graph in self.graphs):
            settings = replace(settings, noise="targeted")
        return self.annotated(
            rank(self.study, self.fittable, settings, self.knowledge, progress=progress)
        )

    def annotated(self, ranking: Ranking) -> Ranking:
        """A ranking of `graphs`, told of the reasons that hold, and if a cancelled search leads."""
        reasons = ranking.reasons
        if not self.settings.left_out:
            # Each setting was chosen with the others as they then were.
            hold = self.suggested and self.suggested.unscored() == ranking.settings.unscored()
            reasons = self.reasons if hold else {}
        best = ranking.best.graph
        finders = [search.complete for search in self.found if best in search.graphs]
        complete = any(finders) or not finders or any(best in c.dags for c in self.candidates)
        if (reasons, complete) == (ranking.reasons, ranking.complete):
            return ranking
        return replace(ranking, reasons=dict(reasons), complete=complete)

    def shown(self, ranking: Ranking) -> Fit:
        """The selected candidate's fit, or else the best."""
        return next((fit for fit in ranking.fits if fit.graph == self.selected), ranking.best)

    def compared_with(self, dag: Graph) -> Graph | None:
        """The graph to lay `dag` over, if any. Its undirected links side with `dag`."""
        return self.reference.nearest(dag) if self.compare and self.reference else None

    def comparison(self, ranking: Ranking) -> Comparison | None:
        """The graph on show against `reference`, if they are being compared."""
        reference = self.compared_with(dag := self.shown(ranking).graph)
        return None if reference is None else compare_graphs(dag, reference)

    def layout(self, ranking: Ranking) -> dict[str, tuple[float, float]]:
        """`positions`, or if they leave a variable out, a layout of the best fit under them.

        Store the answer as `positions`, and the nodes stay put when the best graph changes.
        """
        if all(name in self.positions for name in self.study.variables):
            return dict(self.positions)
        return figures.layout(ranking.best, self.positions)

    def drawing(
        self,
        ranking: Ranking,
        focus: figures.Focus | None = None,
        moved: figures.Positions | None = None,
    ) -> figures.Drawing:
        """The graph on show: whole, or the part in `focus`, which has a layout of its own.

        `moved` holds the nodes that were dragged within that part.
        """
        partial = focus is not None and focus.is_partial(self.study.variables)
        fit, positions = self.shown(ranking), moved if partial else self.layout(ranking)
        name = self.reference.name if self.reference else None
        return figures.draw_ranking(
            ranking,
            fit,
            positions,
            self.threshold,
            reference=self.compared_with(fit.graph),
            name=None if name == TRUE_GRAPH else name,
            conditions=self.show_conditions,
            focus=focus,
        )


def leaving_out(settings: Settings, names: Iterable[str] = CHOOSABLE) -> Settings:
    """The settings with these to be chosen from the data."""
    unset: dict[str, Any] = {name: None for name in names if name in CHOOSABLE}
    return replace(settings, **unset)


@always_cached
def _sachs_candidates() -> tuple[Candidate, ...]:
    networks = datasets.sachs_networks()
    names = ("Reconstructed", "Mooij and Heskes")
    return tuple(Candidate(name, networks[name], whole_class=True) for name in names)
