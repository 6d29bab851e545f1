"""The order-independent PC algorithm, as a result or step by step with its reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from dlcore.base.errors import typed
from dlcore.base.progress import Progress, silent
from dlcore.baselines.pooling import Pooled, d_separated, require_few, require_level
from dlcore.baselines.skeleton import PairTests, remove_independent_links
from dlcore.data.study import Study
from dlcore.graph import Dag, Edge, Link, MixedGraph, meek_steps

_RULES = {
    1: "an arrow enters {a} from a variable with no link to {b}, so the reverse would make a "
    "collider that the tests did not find",
    2: "arrows already lead from {a} to {b}, so the reverse would close a cycle",
    3: "two unlinked neighbours of {a} point at {b}, so the reverse would force a cycle or a new "
    "collider",
    4: "arrows lead to {b} from a neighbour of {a} with no link to {b}, so the reverse would force "
    "a cycle or a new collider",
}


@dataclass(frozen=True)
class PCStep:
    """One thing that PC does, and the graph after it.

    Attributes
    ----------
    kind : str
        "start", "test", "removal", "collider", "rule" or "end".
    reason : str
        The step in words.
    graph : MixedGraph
        The graph after it.
    pairs : tuple of (str, str)
        The links that are tested, removed or directed.
    given : tuple of str
        The variables that a test holds fixed.
    p_value : float or None
        Of a test on samples.

    Examples
    --------
    >>> import dlcore as dl
    >>> next(dl.baselines.pc_steps(dl.Dag(["A", "B"]))).reason
    'Start with every pair linked.'
    """

    kind: Literal["start", "test", "removal", "collider", "rule", "end"]
    reason: str
    graph: MixedGraph
    pairs: tuple[Edge, ...] = ()
    given: tuple[str, ...] = ()
    p_value: float | None = None


class _Collider(NamedTuple):
    a: int
    child: int
    b: int


class _Forced(NamedTuple):
    cause: int
    effect: int
    rule: int


class _Run:
    """PC's state. Variables are numbered in order of name, so column order decides nothing."""

    def __init__(self, source: Study | Dag, alpha: float) -> None:
        require_level(alpha)
        require_few(len(source.variables), "PC")
        self.source, self.alpha, self.names = source, alpha, sorted(source.variables)
        self.pooled = Pooled.of(source) if isinstance(source, Study) else None
        self.columns = np.array([source.variables.index(name) for name in self.names])
        self.linked = ~np.eye(len(self.names), dtype=bool)
        self.heads = np.zeros_like(self.linked)  # [a, b]: an arrowhead at b

    def test(self, queries: np.ndarray) -> np.ndarray:
        if self.pooled:
            return self.pooled.p_values(self.columns[queries])
        assert isinstance(self.source, Dag)
        named = map(self.named, queries.tolist())
        return np.array([float(d_separated(self.source, a, b, given)) for a, b, *given in named])

    def events(self, progress: Progress) -> Iterator[PairTests | _Collider | _Forced]:
        separators = {}
        for tests in remove_independent_links(self.linked, self.test, self.alpha, progress):
            if tests.separator is not None:
                separators[tests.a, tests.b] = tests.separator
            yield tests
        for child, neighbours in enumerate(self.linked):
            for a, b in combinations(np.flatnonzero(neighbours).tolist(), 2):
                if not self.linked[a, b] and child not in separators[a, b]:
                    self.heads[[a, b], child] = True
                    yield _Collider(a, child, b)
        for cause, effect, rule in meek_steps(self.linked & ~self.heads.T, self.linked):
            self.heads[cause, effect] = True
            yield _Forced(cause, effect, rule)

    def named(self, numbers: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.names[k] for k in numbers)

    def graph(self) -> MixedGraph:
        links = []
        for a, b in np.argwhere(np.triu(self.linked)).tolist():
            first, second = self.named((a, b))
            if self.heads[a, b] == self.heads[b, a]:
                links.append(Link(first, second, "<->" if self.heads[a, b] else "--"))
            else:
                links.append(Link(first, second) if self.heads[a, b] else Link(second, first))
        return MixedGraph(self.source.variables, tuple(sorted(links)))


@typed
def pc(source: Study | Dag, alpha: float = 0.01, progress: Progress = silent) -> MixedGraph:
    """The order-independent PC algorithm (Spirtes et al. 2000; Colombo and Maathuis 2014).

    Parameters
    ----------
    source : Study or Dag
        A study's pooled rows answer the tests by Fisher's z, and a graph by d-separation.
    alpha : float
        The level of each test of independence.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        Where two colliders claim both ends of a link, it is `<->`.

    Examples
    --------
    >>> import dlcore as dl
    >>> collider = dl.Dag(["A", "B", "C"], [("A", "C"), ("B", "C")])
    >>> dl.baselines.pc(collider).pairs("->")
    (('A', 'C'), ('B', 'C'))
    """
    run = _Run(source, alpha)
    for _ in run.events(progress):
        pass
    return run.graph()


def pc_steps(source: Study | Dag, alpha: float = 0.01) -> Iterator[PCStep]:
    """Each test, removal and orientation of `pc`, from the complete graph to its answer.

    Parameters
    ----------
    source : Study or Dag
        A study's pooled rows answer the tests by Fisher's z, and a graph by d-separation.
    alpha : float
        The level of each test of independence.

    Yields
    ------
    PCStep

    Examples
    --------
    >>> import dlcore as dl
    >>> collider = dl.Dag(["A", "B", "C"], [("A", "C"), ("B", "C")])
    >>> [step.kind for step in dl.baselines.pc_steps(collider) if step.kind != "test"]
    ['start', 'removal', 'collider', 'end']
    """
    run = _Run(source, alpha)
    graph = run.graph()
    yield PCStep("start", "Start with every pair linked.", graph)
    for event in run.events(silent):
        if isinstance(event, PairTests):
            yield from _test_steps(run, event, graph)
            if event.separator is None:
                continue
        graph = run.graph()
        yield _change_step(run, event, graph)
    reason = "No rule directs another link."
    if graph.pairs("--"):
        reason += " Independence tests cannot direct those that are left."
    yield PCStep("end", reason, graph)


def _test_steps(run: _Run, tests: PairTests, graph: MixedGraph) -> Iterator[PCStep]:
    for query, p_value in zip(tests.queries.tolist(), tests.p_values.tolist(), strict=True):
        a, b, *given = run.named(query)
        independent = p_value > run.alpha
        if run.pooled:
            r = run.pooled.partial_correlations(run.columns[[query]])[0]
            finding = "look independent" if independent else "are dependent"
            odds = "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"
            evidence = f"{'partial ' if given else ''}correlation {r:.2f}, {odds}"
        else:
            finding = "are independent" if independent else "are dependent"
            evidence = "every path between them is blocked" if independent else "a path is open"
        condition = f" given {', '.join(given)}" if given else ""
        reason = f"{a} and {b} {finding}{condition}: {evidence}."
        yield PCStep(
            "test", reason, graph, ((a, b),), tuple(given), p_value if run.pooled else None
        )


def _change_step(run: _Run, event: PairTests | _Collider | _Forced, graph: MixedGraph) -> PCStep:
    if isinstance(event, PairTests):
        a, b, *given = run.named(event.queries[event.p_values.argmax()])
        condition = f" once {', '.join(given)} {'is' if len(given) == 1 else 'are'} known"
        reason = f"Remove {a} – {b}: neither tells about the other{condition if given else ''}."
        return PCStep("removal", reason, graph, ((a, b),), tuple(given))
    if isinstance(event, _Collider):
        a, child, b = run.named(event)
        reason = (
            f"Direct {a} → {child} ← {b}: {a} and {b} were separated without {child}, "
            "so it is a collider."
        )
        if run.heads[event.child, [event.a, event.b]].any():
            reason += (
                " An earlier collider points the other way, so the link gets two heads: "
                "a test erred, or a cause is hidden."
            )
        return PCStep("collider", reason, graph, ((a, child), (b, child)))
    a, b = run.named(event[:2])
    reason = f"Direct {a} → {b} (Meek's rule {event.rule}): {_RULES[event.rule].format(a=a, b=b)}."
    return PCStep("rule", reason, graph, ((a, b),))
