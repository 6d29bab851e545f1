from collections import defaultdict
from itertools import combinations, islice, product
from math import factorial

import numpy as np
import pytest

from dlcore import Dag, InputError, MixedGraph, class_size, cpdag, equivalent_dags
from dlcore.graph import Link, meek_steps, orientations


def acyclic(variables, choices):
    for edges in product(*choices):
        try:
            yield Dag(variables, filter(None, edges))
        except InputError:
            continue


def colliders(edges, skeleton):
    return {
        (frozenset((a, b)), child)
        for (a, child), (b, other) in combinations(edges, 2)
        if child == other and frozenset((a, b)) not in skeleton
    }


@pytest.fixture(scope="module")
def classes():
    groups = defaultdict(set)
    for dag in acyclic("ABCD", [(None, e, e[::-1]) for e in combinations("ABCD", 2)]):
        groups[frozenset(dag.skeleton()), frozenset(colliders(dag.edges, dag.skeleton()))].add(dag)
    return list(groups.values())


def test_four_variables_have_543_dags_in_185_classes(classes):
    assert (sum(map(len, classes)), len(classes)) == (543, 185)
    assert len({cpdag(dag) for members in classes for dag in members}) == 185


def test_every_class_is_listed_and_counted(classes):
    for members in classes:
        for dag in members:
            found = list(equivalent_dags(dag))
            assert found[0] == dag
            assert set(found) == members
            assert len(found) == class_size(dag) == len(members)


def test_cpdag_directs_what_the_class_agrees_on(classes):
    for members in classes:
        dag = next(iter(members))
        pattern = cpdag(dag)
        assert set(pattern.pairs("->")) == set.intersection(*(set(d.edges) for d in members))
        assert set(map(frozenset, pattern.pairs("->", "--"))) == dag.skeleton()


def test_a_class_of_millions_is_listed_lazily():
    names = "ABCDEFGHIJKL"
    complete = Dag(names, combinations(names, 2))
    assert class_size(complete) == factorial(12)
    assert len(set(islice(equivalent_dags(complete), 20))) == 20


@pytest.mark.parametrize("names", ["ABCD", "ABCDE", "ABCDEF"])
def test_orientations_of_any_partly_directed_graph(names):
    rng, outcomes = np.random.default_rng(len(names)), set()
    for _ in range(150):
        links = [
            Link(
                *(pair if rng.random() < 0.7 else pair[::-1]), "->" if rng.random() < 0.4 else "--"
            )
            for pair in combinations(names, 2)
            if rng.random() < 0.6
        ]
        graph = MixedGraph(tuple(names), tuple(links))
        skeleton = {frozenset(link[:2]) for link in links}
        choices = [[(a, b)] if kind == "->" else [(a, b), (b, a)] for a, b, kind in links]
        expected = {
            dag
            for dag in acyclic(names, choices)
            if colliders(dag.edges, skeleton) == colliders(graph.pairs("->"), skeleton)
        }
        outcomes.add(bool(expected))
        if expected:
            found = list(orientations(graph))
            assert set(found) == expected and len(found) == len(expected)
        else:
            with pytest.raises(InputError, match="cycle"):
                list(orientations(graph))
    assert outcomes == {True, False}


def test_fci_marks_read_as_edges_but_hidden_causes_do_not():
    links = (Link("A", "B", "o->"), Link("B", "C", "o-o"), Link("C", "D", "<->"))
    (dag,) = orientations(MixedGraph(tuple("ABCD"), links))
    assert dag.edges == (("A", "B"), ("B", "C"))


def test_meek_respects_links_outside_the_pattern():
    pattern = np.array([[0, 1, 0], [0, 0, 1], [0, 1, 0]], dtype=bool)
    assert list(meek_steps(pattern.copy(), ~np.eye(3, dtype=bool))) == []
    assert list(meek_steps(pattern)) == [(1, 2, 1)]


def test_a_dag_describes_itself():
    dag = Dag("CBA", [("A", "C"), ("B", "C"), ("A", "C")])
    assert dag == Dag("ABC", [("B", "C"), ("A", "C")]) == Dag.from_adjacency("CBA", dag.adjacency)
    assert dag.adjacency[2, 0] and not dag.adjacency[0, 2]
    assert dag.causal_order()[-1] == "C"
    assert dag.immoralities() == [("B", "C", "A")]
    assert set(dag.to_networkx().edges) == set(dag.edges) == set(dag.over("ABCD").edges)


@pytest.mark.parametrize(
    ("variables", "edges", "message"),
    [
        ("ABC", [("A", "B"), ("B", "C"), ("C", "A")], "cycle: A → B → C → A"),
        ("AB", [("A", "A")], "cycle: A → A"),
        ("AB", [("A", "Z")], "Unknown variable 'Z'. The variables are 'A' and 'B'"),
        ("ABA", [], "'A' twice"),
        ("AB", ["AB"], "not an edge"),
        ("AB", [("A", "B", "A")], "not an edge"),
        ("AB", [3], "not an edge"),
    ],
)
def test_bad_graphs_are_named(variables, edges, message):
    with pytest.raises(InputError, match=message):
        Dag(variables, edges)
