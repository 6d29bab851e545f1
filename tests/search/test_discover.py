import dataclasses
from itertools import product

import networkx as nx
import numpy as np
import pytest

import dlcore as dl
from dlcore.data.simulation import sample
from dlcore.graph.equivalence import class_pattern, equivalent_with
from dlcore.graph.metrics import wrong_edges
from dlcore.search import search_again

UNEVEN = dl.Design(graph="random", hidden=2, shifts="uneven", arbitrary_units=True)


@pytest.mark.parametrize(
    ("design", "noise"),
    [
        (dl.Design(), "equal"),
        (UNEVEN, "shift"),
        (dataclasses.replace(UNEVEN, do_targets=2), "shift"),
        (dataclasses.replace(UNEVEN, variables=20), "shift"),
        (dataclasses.replace(UNEVEN, hidden=0), "shift"),
    ],
)
def test_it_finds_the_graph_and_the_settings(design, noise):
    for seed in (200, 201):
        simulation = dl.simulate(design, seed)
        ranking = dl.discover(simulation.study)
        assert wrong_edges(ranking.best.dag, simulation.dag) <= 1
        assert (ranking.settings.hidden, ranking.settings.noise) == (design.hidden, noise)
        assert set(ranking.reasons) == {"hidden", "noise", "max_hidden_shift"}
        assert len(ranking.fits) > 3


def test_inhibitors_lead_to_free_noise():
    simulation = dl.simulate(UNEVEN, 7)
    factors = np.random.default_rng(0).choice([0.15, 1, 6], (7, 10))
    factors[0] = 1
    model = dataclasses.replace(simulation.model, noise=simulation.model.noise[0] * factors)
    ranking = dl.discover(sample(model, [400] * 7).study)
    assert ranking.settings.noise == "free"
    assert "fall below" in ranking.reasons["noise"]
    assert ranking.best.dag == simulation.dag


def test_strongly_perturbed_hidden_causes_widen_the_bound():
    simulation = dl.simulate(UNEVEN, 8)
    hidden = np.array([1, 4, 1, 2, 4.5, 3, 1])[:, None, None] * np.eye(2)
    ranking = dl.discover(
        sample(dataclasses.replace(simulation.model, hidden=hidden), [400] * 7).study
    )
    assert ranking.settings.max_hidden_shift == 4
    assert wrong_edges(ranking.best.dag, simulation.dag) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_it_ties_with_the_best_of_all_four_node_graphs(seed):
    design = dl.Design(graph="random", variables=4, shifts="sparse", condition_size=60)
    study, graphs = dl.simulate(design, seed).study, []
    for marks in product(range(3), repeat=6):
        upper = np.zeros((4, 4), dtype=int)
        upper[np.triu_indices(4, 1)] = marks
        adjacency = (upper == 1) | (upper == 2).T
        if nx.is_directed_acyclic_graph(nx.DiGraph(adjacency)):
            graphs.append(dl.Dag.from_adjacency(study.variables, adjacency))
    exhaustive = dl.rank(study, graphs, dl.Settings(1, 1.0, "shift"))
    assert len(graphs) == 543
    assert dl.discover(study, dl.Settings(1, 1.0, "shift")).best.dag in [
        fit.dag for fit in exhaustive.ties
    ]


@pytest.mark.parametrize("changes", [{"shifts": "even"}, {"condition_size": 10}, {"conditions": 1}])
def test_the_result_depends_on_neither_order_nor_units(changes):
    study = dl.simulate(dataclasses.replace(UNEVEN, **changes), 3).study
    rng = np.random.default_rng(0)
    units, order = 10 ** rng.uniform(-3, 3, 10), rng.permutation(study.variables)
    other = dl.Study.from_samples({c: (study.rows(c) * units)[order] for c in study.conditions})
    first, again, second = (dl.discover(each, seed=5) for each in (study, study, other))
    assert [fit.dag for fit in first.fits] == [fit.dag for fit in again.fits]
    assert (first.best.dag, first.settings) == (second.best.dag, second.settings)


def test_cancelling_keeps_the_best_graph_so_far():
    seen = []

    def progress(share, text):
        if len(seen) >= 2:
            raise dl.Cancelled

    ranking = dl.discover(dl.simulate(UNEVEN).study, progress=progress, on_best=seen.append)
    assert not ranking.complete
    assert ranking.best.dag == seen[-1]
    assert set(ranking.edge_table().status) == {"uncertain"}


def test_progress_rises_to_one():
    shares = []
    assert dl.discover(dl.simulate().study, progress=lambda share, _: shares.append(share)).complete
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_every_graph_found_obeys_knowledge_that_the_data_contradict(seed):
    simulation = dl.simulate(seed=seed)
    knowledge = dl.Knowledge(
        required=[("X1", "X2"), ("X5", "X6")],
        forbidden=[("X10", "X3")],
        no_link=[("X8", "X4")],
        tiers=[["X7"], ["X9", "X3"]],
    )
    ranking = dl.discover(simulation.study, knowledge=knowledge, seed=seed)
    again = search_again(simulation.study, ranking.best, knowledge)
    for dag in [again, *(fit.dag for fit in ranking.fits)]:
        assert set(knowledge.required) <= set(dag.edges)
        assert not {("X10", "X3"), ("X8", "X4"), ("X4", "X8")} & set(dag.edges)
        assert not {"X9", "X3"} & nx.ancestors(dag.to_networkx(), "X7")
    table = ranking.edge_table().set_index(["cause", "effect"])
    # Forbidding a true edge may impose its reverse.
    assert set(table.index[table.imposed]) - {("X3", "X10")} == set(knowledge.required)
    assert (table.status[table.imposed] != "supported").all()


@pytest.mark.parametrize(
    ("knowledge", "named"),
    [
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "A → B is both"),
        ({"required": [("A", "B")], "no_link": [("B", "A")]}, "no link"),
        ({"required": [("A", "B"), ("B", "A")]}, "cycle"),
        ({"required": [("A", "B"), ("B", "C")], "tiers": [["C"], ["A"]]}, "from A .* back to C"),
        ({"tiers": [["A"], ["B", "A"]]}, "'A' is in tiers 1 and 2"),
        ({"no_link": [("X1", "Ras")]}, "Ras"),
    ],
)
def test_contradictions_are_named(knowledge, named):
    with pytest.raises(dl.InputError, match=named):
        dl.discover(dl.simulate().study, knowledge=dl.Knowledge(**knowledge))


@pytest.mark.parametrize("seed", range(20))
def test_equivalent_with_reverses_any_open_link_inside_the_class(seed):
    rng = np.random.default_rng(seed)
    dag = dl.Dag.from_adjacency(
        "ABCDEF", np.triu(rng.random((6, 6)) < 0.7, 1) | np.eye(6, k=1, dtype=bool)
    )
    pattern, members = class_pattern(dag.adjacency), set(dl.equivalent_dags(dag))
    for cause, effect in np.argwhere(pattern & pattern.T):
        twin = equivalent_with(dag.adjacency, pattern, cause, effect)
        assert twin[cause, effect]
        assert dl.Dag.from_adjacency("ABCDEF", twin) in members


@pytest.mark.parametrize("seed", range(24))
def test_awkward_studies_give_a_finite_graph(seed):
    rng = np.random.default_rng(seed)
    p, conditions = int(rng.integers(2, 7)), int(rng.integers(1, 5))
    tables = {}
    for condition in range(conditions):
        rows = rng.standard_t(3, (12 if condition == conditions - 1 else rng.choice([2, 3, 30]), p))
        rows[:, 1] = rows[:, 0] + rows[:, 1] * rng.choice([1e-3, 1])
        tables[condition] = rows * np.logspace(-9, 9, p)
    do = {rng.integers(conditions): ["X1"]} if seed % 3 == 0 else None
    ranking = dl.discover(dl.Study.from_samples(tables, do=do))
    assert np.isfinite(ranking.table().score).all()
    assert np.isfinite(ranking.edge_table().select_dtypes(float)).all(axis=None)
