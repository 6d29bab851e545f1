from itertools import pairwise, permutations
from math import prod

import networkx as nx
import numpy as np
import pytest

import dlcore as dl
from dlcore.graph import reachable
from dlcore.graph.web import Web
from dlcore.inference.totals import measured_margins


@pytest.fixture(scope="module")
def ranking(looped):
    return looped.rank()


@pytest.mark.parametrize("seed", range(8))
def test_walks_agree_with_networkx(seed):
    rng = np.random.default_rng(seed)
    strengths = {e: rng.uniform(-1, 1) for e in permutations("ABCDEFGH", 2) if rng.random() < 0.25}
    web, graph = Web(strengths), dl.Graph("ABCDEFGH", strengths)
    network = graph.to_networkx()
    for upstream, walked in ((False, network), (True, network.reverse())):
        steps = {name: way.steps for name, way in web.walk("A", 2, upstream)[0].items()}
        assert steps | {"A": 0} == nx.single_source_shortest_path_length(walked, "A", 2)
    every = sorted(
        map(tuple, nx.all_simple_paths(network, "A", "B")),
        key=lambda path: -abs(prod(strengths[edge] for edge in pairwise(path))),
    )
    assert web.paths("A", "B", 3) == every[:3]
    for group in graph.loops:
        loop = web.shortest_loop(group)
        assert len(loop) == min(map(len, nx.simple_cycles(network.subgraph(group))))
        assert set(pairwise((*loop, loop[0]))) <= strengths.keys()


def test_reach_in_a_large_graph_agrees_with_networkx():
    adjacency = np.random.default_rng(0).random((203, 203)) < 0.006
    closure = nx.transitive_closure(nx.from_numpy_array(adjacency, create_using=nx.DiGraph))
    assert (reachable(adjacency) == nx.to_numpy_array(closure, weight=None)).all()


def test_total_effects_are_the_equilibrium_and_match_the_measured(ranking):
    totals, measured = dl.total_effects(ranking.best), dl.measured_effects(ranking.best)
    # Holding A cuts its loop with B, and C's loop damps what reaches it.
    true = {"B": 0.7, "C": 0.7 * 0.6 / (1 + 0.6 * 0.5 * 0.5), "F": 0.7 * 0.4}
    assert totals["A"][list(true)].to_dict() == pytest.approx(true, abs=0.04)
    assert totals.loc["A", "C"] == 0 and np.isnan(totals.loc["A", "A"])
    assert measured["F"].isna().all() and measured.count().sum() == 25
    assert (totals - measured).abs().max().max() < 0.1
    # The difference of two means of 400 rows each, over the shift of A.
    shift = abs(ranking.study.moments.means[1, 0])
    assert measured_margins(ranking.best)["A"] == pytest.approx(1.96 * 200**-0.5 / shift, 1e-3)


def test_regulators_neighbours_and_paths(ranking):
    table = dl.regulators(ranking).set_index("variable")
    assert table.index[0] == "B" and "F" not in table.index
    assert table.loc["B"].drop("influence").tolist() == [3, 3, 2, 1, 5, 1, True]
    near = dl.neighbourhood(ranking, "A", 2).set_index(["cause", "effect"])
    assert near.side.to_dict() == {
        ("A", "B"): "both",
        ("B", "A"): "both",
        ("B", "C"): "downstream",
        ("B", "F"): "downstream",
    }
    ((path, steps, weight, _, status),) = dl.paths_between(ranking, "A", "D").to_numpy()
    assert (path, steps, status) == (tuple("ABCD"), 3, "supported")
    assert weight == pytest.approx(0.7 * 0.6 * 0.6, abs=0.03)
    assert dl.paths_between(ranking, "D", "A").empty
    for wrong in (("A", "A"), ("A", "Z"), ("A", "B", 0)):
        with pytest.raises(dl.InputError):
            dl.paths_between(ranking, *wrong)


def test_the_verdict_names_only_loops_that_supported_edges_close(looped, ranking):
    assert dl.report.verdict(ranking).endswith("C, D and E form a feedback loop, as do A and B.")
    edges = [*ranking.best.graph.edges, ("F", "A")]
    wider = dl.rank(looped.study, [dl.Graph("ABCDEF", edges)], looped.settings)
    loops = dl.feedback_loops(wider)
    assert loops["count"][loops.status == "uncertain"].tolist() == [3]
    assert dl.report.verdict(wider).endswith("C, D and E form a feedback loop, as do A and B.")
    ruled = dl.Knowledge(required=[("A", "B"), ("C", "D")])
    assert "loop" not in dl.report.verdict(
        dl.rank(looped.study, [ranking.best.graph], looped.settings, ruled)
    )
