import dataclasses

import numpy as np
import pytest

import dlcore as dl
from dlcore.data.simulation import sample

UNEVEN = dl.Design(graph="random", hidden=2, shifts="uneven", arbitrary_units=True)


def edges_with(ranking, status):
    table = ranking.edge_table()
    chosen = table[table.status == status]
    return set(zip(chosen.cause, chosen.effect, strict=True))


def test_rich_data_support_the_true_edges():
    simulation = dl.simulate(UNEVEN, 300)
    assert edges_with(dl.discover(simulation.study), "supported") == set(simulation.dag.edges)


@pytest.mark.parametrize("conditions", [1, 7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_conditions_that_change_no_variance_leave_directions_open(conditions, seed):
    truth = dl.simulate(dl.Design(hidden=0, conditions=conditions))
    model = dataclasses.replace(truth.model, noise=np.full((conditions, 10), 0.5))
    study = sample(model, [1000] * conditions, seed).study
    # One candidate only: the equivalent graphs must be found, some of them far from this one.
    ranking = dl.rank(study, [truth.dag], dl.Settings(0, 1.0, "shift"))
    open_links = set(map(frozenset, edges_with(ranking, "direction_open")))
    assert open_links >= set(map(frozenset, dl.cpdag(truth.dag).pairs("--")))


def test_a_false_edge_is_uncertain_and_a_reversed_one_is_not_supported():
    simulation = dl.simulate(dl.Design(shifts="uneven"), 1)
    edges = {*simulation.dag.edges, ("X4", "X5"), ("X1", "X2")} - {("X2", "X1")}
    ranking = dl.rank(simulation.study, [dl.Dag(simulation.dag.variables, edges)])
    assert edges_with(ranking, "uncertain") == {("X4", "X5")}
    assert edges_with(ranking, "direction_open") == {("X1", "X2")}


@pytest.mark.parametrize("variables", [10, 25])
def test_too_few_hidden_causes_do_not_make_false_edges_supported(variables):
    simulation = dl.simulate(dataclasses.replace(UNEVEN, variables=variables), 301)
    ranking = dl.discover(simulation.study, dl.Settings(0, 1.0, "shift"))
    assert len(set(ranking.best.dag.edges) - set(simulation.dag.edges)) > 3
    assert edges_with(ranking, "supported") <= set(simulation.dag.edges)


def test_five_rows_a_condition_decide_nothing():
    study = dl.simulate(dataclasses.replace(UNEVEN, condition_size=5), 302).study
    assert edges_with(dl.discover(study), "supported") == set()


def test_misfit_on_sachs_raises_the_bar_and_brings_in_resampling():
    candidates = dl.equivalent_dags(dl.datasets.sachs_networks()["Reconstructed"])
    ranking = dl.rank(dl.datasets.sachs(), candidates, dl.Settings(1, 0.5, "shift"))
    table = ranking.edge_table()
    assert ("Mek", "Raf") in edges_with(ranking, "supported")
    assert (table.status[table.standardized.abs() < 0.05] == "uncertain").all()
    assert table.reason.str.contains("resamples").any()


@pytest.mark.parametrize("seed", range(4))
def test_a_wild_value_in_each_condition_makes_no_false_edge_supported(seed):
    simulation, rng = (
        dl.simulate(dl.Design("random", 6, shifts="uneven"), seed),
        np.random.default_rng(seed),
    )
    tables = {name: simulation.study.rows(name).copy() for name in simulation.study.conditions}
    for table in tables.values():
        table.iloc[rng.integers(300), rng.integers(6)] = 999
    ranking = dl.discover(dl.Study.from_samples(tables))
    assert edges_with(ranking, "supported") <= set(simulation.dag.edges)


def test_a_weight_that_a_hidden_cause_turns_around_is_not_supported_under_misfit():
    study = dl.datasets.sachs(list(dl.datasets.SACHS_REAGENTS))
    ranking = dl.discover(study)
    plain = dl.fit(study, ranking.best.dag, dataclasses.replace(ranking.settings, hidden=0)).effects
    turned = {
        e
        for e in ranking.best.dag.edges
        if plain.loc[e[::-1]] * ranking.best.effects.loc[e[::-1]] < 0
    }
    assert turned
    assert not turned & edges_with(ranking, "supported")
