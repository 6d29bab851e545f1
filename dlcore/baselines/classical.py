"""BOSS and FCI on the pooled data, from causal-learn's steps.

Its own entry points will not do in a shared app: they print, draw on the global random generator,
need the rows, and cannot be cancelled. So the outer loops are here.
"""

from collections.abc import Sequence
from math import inf, log
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf

from dlcore.base.errors import require_amount, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.base.seeds import generator
from dlcore.baselines.pooling import Pooled, require_few, require_level
from dlcore.baselines.skeleton import conditioning_queries, remove_independent_links
from dlcore.data.study import Study
from dlcore.graph import Dag, Link, LinkKind, MixedGraph, cpdag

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
def boss(
    study: Study, bic_multiple: float = 4.0, seed: int = 0, progress: Progress = silent
) -> MixedGraph:
    """Best order score search (Andrews et al. 2023), on the pooled rows.

    Parameters
    ----------
    study : Study
        The data. Each condition is centred, and its targets are ignored.
    bic_multiple : float
        The price of an edge, in multiples of BIC's. Four is causal-learn's default.
    seed : int
        Draws the order in which the variables are moved.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        An equivalence class: `--` marks a link whose direction is open.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0))
    >>> dl.baselines.boss(made.study) == dl.cpdag(made.dag)
    True
    """
    from causallearn.search.PermutationBased.BOSS import better_mutation
    from causallearn.search.PermutationBased.gst import GST

    names, score, rng = study.variables, _bic_score(study, bic_multiple), generator(seed)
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
    """Fast causal inference (Spirtes et al. 2000; Zhang 2008), with Fisher's z test.

    Parameters
    ----------
    study : Study
        The data. Each condition is centred, and its targets are ignored.
    alpha : float
        The level of each test of independence.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        `<->` marks a hidden common cause, and a circle an undecided end.

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> study = dl.Study.from_samples({"control": {"A": a, "B": b, "C": a + b + noise}})
    >>> dl.baselines.fci(study).pairs("o->")
    (('A', 'C'), ('B', 'C'))
    """
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.search.ConstraintBased.FCI import getPossibleDsep, rule0

    require_level(alpha)
    require_few(len(study.variables), "FCI")
    pooled, count = Pooled.of(study), len(study.variables)
    linked, separators = ~np.eye(count, dtype=bool), {}
    for pair in remove_independent_links(linked, pooled.p_values, alpha, portion(progress, 0, 0.5)):
        if pair.separator is not None:
            separators[pair.a, pair.b] = separators[pair.b, pair.a] = pair.separator
    # Numbers as names: it walks sets of nodes, whose order under text names varies by process.
    nodes = [GraphNode(k) for k in range(count)]
    graph = GeneralGraph(nodes)
    graph.graph = _CIRCLE * linked
    rule0(graph, nodes, separators, None, False)
    pairs = np.argwhere(np.triu(linked)).tolist()
    for done, (a, b) in enumerate(pairs):
        progress(0.5 + done / len(pairs) / 2, "Testing pairs given distant variables")
        for x, y in ((a, b), (b, a)):
            pool = [node.name for node in getPossibleDsep(nodes[x], nodes[y], graph, -1)]
            if separator := _first_separator(pooled, a, b, pool, alpha):
                graph.graph[a, b] = graph.graph[b, a] = 0
                separators[a, b] = separators[b, a] = separator
                break
    _orient(graph, separators, pooled, alpha)
    return _from_marks(study.variables, graph.graph)


def _orient(graph: Any, separators: _Separators, pooled: Pooled, alpha: float) -> None:
    """Mark the colliders afresh, then apply Zhang's ten rules until none changes a mark."""
    from causallearn.search.ConstraintBased import FCI

    def test(a: int, b: int, given: Sequence[int]) -> float:
        return float(pooled.p_values(np.array([[a, b, *given]]))[0])

    FCI.rule0(graph, graph.nodes, separators, None, False)
    changed = True
    while changed:
        changed = FCI.rulesR1R2cycle(graph, None, False)
        if changed := FCI.ruleR3(graph, separators, None, changed):
            FCI.ruleR4B(graph, -1, None, test, alpha, separators, changed, None)
        for rule in (FCI.ruleR5, FCI.ruleR6, FCI.ruleR7):
            changed = rule(graph, changed)
        for rule in (FCI.rule8, FCI.rule9):
            changed = rule(graph, graph.nodes, changed)
        changed = FCI.rule10(graph, changed)


def _first_separator(pooled: Pooled, a: int, b: int, pool: list[int], alpha: float) -> set[int]:
    for size in range(2, len(pool) + 1):
        queries = conditioning_queries(a, b, [pool], size)
        if len(separating := queries[pooled.p_values(queries) > alpha]):
            return set(separating[0, 2:].tolist())
    return set()


def _bic_score(study: Study, multiple: float) -> SimpleNamespace:
    """causal-learn's Gaussian score of a variable given its parents, by one Cholesky factor."""
    require_amount("bic_multiple", multiple)
    require_few(len(study.variables), "BOSS")
    pooled = Pooled.of(study)
    price = multiple * log(pooled.size) / 2

    def score(k: int, parents: Sequence[int]) -> float:
        family = [*parents, k]
        factor, _ = dpotrf(pooled.correlation.take(family, 0).take(family, 1))
        return -pooled.size * log(factor[-1, -1]) - price * len(parents)

    return SimpleNamespace(score_nocache=score, data=pooled.correlation)


def _from_marks(variables: tuple[str, ...], marks: np.ndarray) -> MixedGraph:
    """From causal-learn's matrix, where `marks[a, b]` is the mark at a's end of a link."""
    links = []
    for a, b in np.argwhere(marks).tolist():
        kind = _KINDS.get((marks[a, b], marks[b, a]))
        if kind and (marks[a, b] != marks[b, a] or variables[a] < variables[b]):
            links.append(Link(variables[a], variables[b], kind))
    return MixedGraph(variables, tuple(sorted(links)))
