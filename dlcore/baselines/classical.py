"""GES, BOSS and FCI on the pooled data, by causal-learn.

Its searches run as published. The helpers that they call are swapped where these would print,
need the rows, or take exponential time over a simple question. `_calling` does that on a copy of
the function, so other threads and other users of causal-learn see no change.
"""

from collections.abc import Callable, Sequence
from math import inf, log
from types import FunctionType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf

from dlcore.base.errors import require_amount, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.base.seeds import generator
from dlcore.baselines.pooling import Pooled, require_level
from dlcore.baselines.skeleton import queries_for, thin
from dlcore.data.study import Study
from dlcore.graph import Dag, Link, LinkKind, MixedGraph, cpdag, orientations

_Separators: TypeAlias = dict[tuple[int, int], set[int]]

_TAIL, _ARROW, _CIRCLE = -1, 1, 2
_KINDS: dict[tuple[int, int], LinkKind] = {
    (_TAIL, _ARROW): "->",
    (_TAIL, _TAIL): "--",
    (_ARROW, _ARROW): "<->",
    (_CIRCLE, _ARROW): "o->",
    (_CIRCLE, _CIRCLE): "o-o",
    # A tail facing a circle would mean selection bias, which no model here allows: left open.
    (_TAIL, _CIRCLE): "o-o",
}


@typed
def ges(study: Study, bic_multiple: float = 2.0, progress: Progress = silent) -> MixedGraph:
    """Greedy equivalence search (Chickering 2002). Twice BIC is the paper's Algorithm 2."""
    from causallearn.search.ScoreBased import GES

    pooled, score = Pooled.of(study), _bic(study, bic_multiple)

    def completed(graph: Any) -> Any:
        progress(0.0, "GES is adding and removing edges")
        dag = next(orientations(_mixed(study.variables, graph.graph)))
        graph.graph = _marks(cpdag(dag))
        return graph

    search = _calling(
        GES.ges,
        LocalScoreClass=lambda **_: score,
        insert_vc2_fast=_blocks_all_paths,
        pdag2dag=lambda graph: graph,
        dag2cpdag=completed,
    )
    return _mixed(study.variables, search(cov=pooled.correlation, n=pooled.size)["G"].graph)


@typed
def boss(
    study: Study, bic_multiple: float = 4.0, seed: int = 0, progress: Progress = silent
) -> MixedGraph:
    """Best order score search (Andrews et al. 2023), with causal-learn's default penalty."""
    from causallearn.search.PermutationBased.BOSS import better_mutation
    from causallearn.search.PermutationBased.gst import GST

    names, score, rng = study.variables, _bic(study, bic_multiple), generator(seed)
    order = list(range(len(names)))
    trees = [GST(k, score) for k in order]
    total, before = -inf, None
    # It takes a gain of 1e-6 for progress, which in a huge sample is rounding error.
    while before is None or total > before + 1e-6:
        for k in rng.permutation(len(names)).tolist():
            progress(0.0, "BOSS is reordering the variables")
            better_mutation(k, order, trees)
        before, total = total, sum(trees[k].trace(order[:i]) for i, k in enumerate(order))
    edges = []
    for position, k in enumerate(order):
        parents: list[int] = []
        trees[k].trace(order[:position], parents)
        edges += [(names[j], names[k]) for j in parents]
    return cpdag(Dag(names, edges))


@typed
def fci(study: Study, alpha: float = 0.01, progress: Progress = silent) -> MixedGraph:
    """Fast causal inference (Spirtes et al. 2000; Zhang 2008), with Fisher's z test."""
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.search.ConstraintBased import FCI

    require_level(alpha)
    pooled, count = Pooled.of(study), len(study.variables)

    def test(a: int, b: int, given: Sequence[int]) -> float:
        return float(pooled.p_values(np.array([[a, b, *given]]))[0])

    def skeleton(data: np.ndarray, nodes: list[Any], **_: Any) -> tuple[Any, _Separators, None]:
        linked, separators = ~np.eye(count, dtype=bool), {}
        for pair in thin(linked, pooled.p_values, alpha, portion(progress, 0, 0.5)):
            if pair.separator is not None:
                separators[pair.a, pair.b] = separators[pair.b, pair.a] = pair.separator
        graph = GeneralGraph(nodes)
        graph.graph = _TAIL * linked
        return graph, separators, None

    def thin_further(graph: Any, _: Any, __: float, separators: _Separators) -> None:
        nodes, pairs = graph.nodes, np.argwhere(np.triu(graph.graph)).tolist()
        for done, (a, b) in enumerate(pairs):
            progress(0.5 + done / len(pairs) / 2, "Testing pairs given distant variables")
            for x, y in ((a, b), (b, a)):
                pool = [node.name for node in FCI.getPossibleDsep(nodes[x], nodes[y], graph, -1)]
                if separator := _first_separator(pooled, a, b, pool, alpha):
                    graph.graph[a, b] = graph.graph[b, a] = 0
                    separators[a, b] = separators[b, a] = separator
                    break

    search = _calling(
        FCI.fci,
        CIT=lambda *_, **__: test,
        fas=skeleton,
        removeByPossibleDsep=thin_further,
        get_color_edges=lambda _: [],
    )
    # Numbers as names: it walks sets of nodes, whose order under text names varies by process.
    graph, _ = search(pooled.correlation, alpha=alpha, node_names=range(count))
    return _mixed(study.variables, graph.graph)


def _first_separator(pooled: Pooled, a: int, b: int, pool: list[int], alpha: float) -> set[int]:
    for size in range(2, len(pool) + 1):
        queries = queries_for(a, b, [pool], size)
        if len(separating := queries[pooled.p_values(queries) > alpha]):
            return set(separating[0, 2:].tolist())
    return set()


def _calling(function: Any, **helpers: Any) -> Callable[..., Any]:
    """A copy of `function` that finds these helpers in place of its module's."""
    scope = function.__globals__ | helpers
    return FunctionType(function.__code__, scope, argdefs=function.__defaults__)


def _bic(study: Study, multiple: float) -> SimpleNamespace:
    """causal-learn's Gaussian score of a variable given its parents, by one Cholesky factor."""
    require_amount("bic_multiple", multiple)
    pooled = Pooled.of(study)
    price = multiple * log(pooled.size) / 2

    def score(k: int, parents: Sequence[int]) -> float:
        family = [*parents, k]
        factor, _ = dpotrf(pooled.correlation.take(family, 0).take(family, 1))
        return -pooled.size * log(factor[-1, -1]) - price * len(parents)

    return SimpleNamespace(score=score, score_nocache=score, data=pooled.correlation)


def _blocks_all_paths(
    start: int, end: int, blockers: set[int], onward: dict[int, set[int]]
) -> bool:
    seen, frontier = {start} | blockers, [start]
    while frontier:
        reached = onward[frontier.pop()] - seen
        if end in reached:
            return False
        seen |= reached
        frontier += reached
    return True


def _mixed(variables: tuple[str, ...], marks: np.ndarray) -> MixedGraph:
    """From causal-learn's matrix, where `marks[a, b]` is the mark at a's end of a link."""
    links = []
    for a, b in np.argwhere(marks).tolist():
        kind = _KINDS.get((marks[a, b], marks[b, a]))
        if kind and (marks[a, b] != marks[b, a] or variables[a] < variables[b]):
            links.append(Link(variables[a], variables[b], kind))
    return MixedGraph(variables, tuple(sorted(links)))


def _marks(graph: MixedGraph) -> np.ndarray:
    index = graph.variables.index
    marks = np.zeros((len(graph.variables),) * 2, dtype=int)
    for source, target, kind in graph.links:
        a, b = index(source), index(target)
        marks[a, b], marks[b, a] = _TAIL, _ARROW if kind == "->" else _TAIL
    return marks
