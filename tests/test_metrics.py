from itertools import permutations

import gadjid
import networkx as nx
import numpy as np
import pytest

from dlcore.graph import Dag, Graph, Link, MixedGraph, cpdag, equivalent_dags, metrics

CHAIN = Dag("ABCD", [("A", "B"), ("B", "C"), ("C", "D")])


def mixed(*links):
    return MixedGraph(tuple("ABCD"), tuple(Link(*link) for link in links))


def random_dag(rng):
    return Dag.from_adjacency(rng.permutation(list("ABCDE")), np.triu(rng.random((5, 5)) < 0.4, 1))


def test_each_pair_gets_one_verdict():
    graph = mixed(("A", "B"), ("C", "B"), ("D", "A", "--"))
    assert set(metrics.compare_edges(graph, CHAIN)) == {
        ("A", "B", "right"),
        ("C", "B", "reversed"),
        ("C", "D", "missed"),
        ("A", "D", "extra"),
    }


@pytest.mark.parametrize(
    ("links", "verdict"),
    [
        ([("A", "B", "o->")], "right"),
        ([("B", "A", "--")], "undirected"),
        ([("A", "B", "o-o")], "undirected"),
        ([("A", "B"), ("B", "A")], "undirected"),
        ([("A", "B", "<->")], "missed"),
    ],
)
def test_marks(links, verdict):
    graph = mixed(*links, ("B", "C"), ("C", "D"), ("A", "D", "<->"))
    assert metrics.compare_edges(graph, CHAIN)[0] == ("A", "B", verdict)
    assert metrics.wrong_edges(graph, CHAIN) == (verdict != "right")


@pytest.mark.parametrize("seed", range(20))
def test_distances_agree_with_references(seed):
    rng = np.random.default_rng(seed)
    graph, truth = random_dag(rng), random_dag(rng)
    result = metrics.compare_graphs(graph, truth)
    matrices = [g.over(truth.variables).adjacency.astype(np.int8) for g in (truth, graph)]
    assert result.wrong_edges == gadjid.shd(*matrices)[1]
    assert result.wrong_edges == sum(edge.verdict != "right" for edge in result.edges)
    assert (result.class_distance == 0) == (graph in set(equivalent_dags(truth)))
    assert metrics.class_distance(cpdag(graph), truth) == result.class_distance
    assert result.adjustment_distance == sum(
        not adjusts_rightly(truth.to_networkx(), a, b, set(graph.parents(a)))
        for a, b in permutations(truth.variables, 2)
    )


@pytest.mark.parametrize(
    ("found", "true", "verdicts"),
    [
        ("AB BA", "AB BA", "right right"),
        ("AB", "AB BA", "right missed"),
        ("", "AB BA", "missed missed"),
        ("AB BA", "AB", "right extra"),
        ("AB BA", "", "extra extra"),
        ("AB BC CA", "AB BC AC", "right reversed right"),
    ],
)
def test_a_loop_of_two_is_two_edges(found, true, verdicts):
    graph, truth = (Graph("ABC", map(tuple, each.split())) for each in (found, true))
    compared = metrics.compare_graphs(graph, truth)
    assert [edge.verdict for edge in compared.edges] == verdicts.split()
    wrong = sum(verdict != "right" for verdict in verdicts.split())
    assert compared.wrong_edges == compared.class_distance == wrong
    assert metrics.wrong_edges(truth, graph) == wrong
    assert compared.adjustment_distance is None


def test_a_rival_finds_a_loop_with_two_arrows_and_not_with_a_line():
    truth = Graph("ABCD", [("A", "B"), ("B", "A")])
    assert metrics.wrong_edges(mixed(("A", "B"), ("B", "A")), truth) == 0
    assert metrics.wrong_edges(mixed(("A", "B", "--")), truth) == 2


def adjusts_rightly(truth, a, b, parents):
    if b in parents:
        return b not in nx.descendants(truth, a)
    on_paths = nx.descendants(truth, a) & (nx.ancestors(truth, b) | {b})
    forbidden = on_paths.union(*(nx.descendants(truth, v) for v in on_paths))
    truth.remove_edges_from((a, v) for v in on_paths)
    return not parents & forbidden and nx.is_d_separator(truth, {a}, {b}, parents)


def test_adjustment_distance_needs_a_dag_or_a_class():
    assert metrics.adjustment_distance(CHAIN, CHAIN) == 0
    assert metrics.adjustment_distance(cpdag(CHAIN), CHAIN) == 12
    assert metrics.adjustment_distance(mixed(("A", "B"), ("B", "A")), CHAIN) is None
    assert metrics.adjustment_distance(mixed(("A", "B"), ("B", "C", "--")), CHAIN) is None


def test_curve_counts_a_reversed_edge_as_false():
    curve = metrics.positives_curve({("C", "B"): 0.5, ("A", "B"): -2, ("C", "D"): 0.1}, CHAIN)
    assert list(curve.cause) == ["A", "C", "C"]
    assert list(curve.true_positives) == [1, 1, 2]
    assert list(curve.false_positives) == [0, 1, 1]
    assert metrics.positives_curve({}, CHAIN).empty
