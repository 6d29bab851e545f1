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


def ranked_with_noise(noise, seed):
    """The paper's graph alone, on data in which all noise of a condition has one variance."""
    truth = dl.simulate(dl.Design(hidden=0, conditions=len(noise)))
    model = dataclasses.replace(truth.model, noise=np.outer(noise, np.ones(10)))
    study = sample(model, [1000] * len(noise), seed).study
    return dl.rank(study, [truth.dag], dl.Settings(0, 1.0, "shift"))


@pytest.mark.parametrize("conditions", [1, 7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_conditions_that_change_nothing_show_no_edge(conditions, seed):
    assert set(ranked_with_noise([0.5] * conditions, seed).edge_table().status) == {"uncertain"}


@pytest.mark.parametrize("conditions", [2, 7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_conditions_that_scale_all_noise_alike_leave_directions_open(conditions, seed):
    # One candidate only: the equivalent graphs must be found, some of them far from this one.
    ranking = ranked_with_noise(np.linspace(0.5, 2, conditions), seed)
    open_links = set(map(frozenset, edges_with(ranking, "direction_open")))
    assert open_links >= set(map(frozenset, dl.cpdag(ranking.best.dag).pairs("--")))


def test_a_false_edge_is_uncertain_and_a_reversed_one_is_not_supported():
    simulation = dl.simulate(dl.Design(shifts="uneven"), 1)
    extra = {*simulation.dag.edges, ("X4", "X5")}
    turned = {*simulation.dag.edges, ("X1", "X2")} - {("X2", "X1")}
    with_extra, with_turned = (
        dl.rank(simulation.study, [dl.Dag(simulation.dag.variables, edges)])
        for edges in (extra, turned)
    )
    assert edges_with(with_extra, "uncertain") == {("X4", "X5")}
    assert edges_with(with_extra, "supported") == set(simulation.dag.edges)
    assert with_turned.best.misfit > 1
    assert ("X1", "X2") in edges_with(with_turned, "uncertain")


@pytest.mark.parametrize("variables", [10, 25])
def test_too_few_hidden_causes_do_not_make_false_edges_supported(variables):
    simulation = dl.simulate(dataclasses.replace(UNEVEN, variables=variables), 301)
    ranking = dl.discover(simulation.study, dl.Settings(0, 1.0, "shift"))
    assert len(set(ranking.best.dag.edges) - set(simulation.dag.edges)) > 3
    assert edges_with(ranking, "supported") <= set(simulation.dag.edges)


def test_five_rows_a_condition_decide_nothing():
    study = dl.simulate(dataclasses.replace(UNEVEN, condition_size=5), 302).study
    assert edges_with(dl.discover(study), "supported") == set()


def test_under_the_misfit_of_sachs_a_lead_in_the_score_supports_nothing():
    candidates = dl.equivalent_dags(dl.datasets.sachs_networks()["Reconstructed"])
    ranking = dl.rank(dl.datasets.sachs(), candidates, dl.Settings(1, 0.5, "shift"))
    table = ranking.edge_table()
    assert ranking.best.misfit > 5
    assert (table.status[table.standardized.abs() < 0.05] == "uncertain").all()
    assert table.reason.str.contains("fits too badly").any()
    assert table.reason[table.status == "supported"].str.contains("where the edge predicts").all()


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
    ranking = dl.discover(study, dl.Settings(noise="free"))
    plain = dl.fit(study, ranking.best.dag, dataclasses.replace(ranking.settings, hidden=0)).effects
    turned = {
        e
        for e in ranking.best.dag.edges
        if plain.loc[e[::-1]] * ranking.best.effects.loc[e[::-1]] < 0
    }
    assert turned
    assert not turned & edges_with(ranking, "supported")
