from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import dlcore as dl


def test_rank_equals_a_fit_of_every_candidate():
    study, settings = dl.datasets.sachs(), dl.Settings(1, 0.5, "shift")
    candidates = list(dl.equivalent_dags(dl.datasets.sachs_networks()["Mooij and Heskes"]))
    ranking = dl.rank(study, candidates * 2, settings)
    scores = sorted(dl.fit(study, dag, settings).score for dag in candidates)
    assert [fit.score for fit in ranking.fits] == pytest.approx(scores, abs=1e-9)
    assert ranking.table().tied.sum() == len(ranking.ties)


@pytest.mark.parametrize("seed", range(5))
def test_complexity_counts_match_networkx(seed):
    simulation = dl.simulate(dl.Design(graph="random"), seed)
    moral = nx.moral_graph(simulation.dag.to_networkx()).number_of_edges()
    for kind, count in (("moral", moral), ("balanced", (moral + 12) / 2)):
        fit = dl.fit(
            simulation.study, simulation.dag, dl.Settings(0, 1.0, "shift", complexity=kind)
        )
        assert fit.score - fit.loss == pytest.approx(count * 2 * np.log(2220) / 2220)


def test_one_condition_leaves_the_whole_class_tied():
    simulation = dl.simulate(dl.Design(hidden=0, conditions=1))
    ranking = dl.rank(
        simulation.study, dl.equivalent_dags(simulation.dag), dl.Settings(0, 1.0, "shift")
    )
    assert len(ranking.ties) == 9


def test_a_new_penalty_reorders_without_refitting():
    simulation = dl.simulate()
    empty = dl.Dag(simulation.dag.variables)
    ranking = dl.rank(simulation.study, [simulation.dag, empty], dl.Settings(1, 1.0, "shift"))
    harsh = dl.Ranking.of(ranking.fits, dl.Settings(1, 1.0, "shift", penalty=10))
    assert (ranking.best.dag, harsh.best.dag) == (simulation.dag, empty)
    assert harsh.best.solution is ranking.fits[1].solution
    with pytest.raises(dl.InputError, match="new fit"):
        dl.Ranking.of(ranking.fits, dl.Settings(2, 1.0, "shift"))


def test_a_class_of_millions_is_refused_and_so_is_none():
    study = dl.simulate(dl.Design(graph="random", variables=100)).study
    complete = dl.Dag(study.variables, combinations(study.variables[:12], 2))
    with pytest.raises(dl.InputError, match="more than 2,000"):
        dl.rank(study, dl.equivalent_dags(complete))
    with pytest.raises(dl.InputError, match="no graph"):
        dl.rank(study, [])


def test_rank_can_be_cancelled():
    def cancel(share, text):
        raise dl.Cancelled

    simulation = dl.simulate()
    with pytest.raises(dl.Cancelled):
        dl.rank(simulation.study, dl.equivalent_dags(simulation.dag), progress=cancel)


def test_algorithm_2_scores_the_ges_class_and_prunes_it():
    study, settings = dl.simulate(seed=1).study, dl.Settings(2, 0.5, "shift")
    plain = dl.algorithm_2(study, settings)
    assert {fit.dag for fit in plain.fits} == set(dl.equivalent_dags(plain.best.dag))
    assert dl.cpdag(plain.best.dag).pairs("->") and len(plain.best.dag.edges) > 10
    pruned = dl.algorithm_2(study, settings, prune=True).best
    assert set(pruned.dag.edges) < set(plain.best.dag.edges)
    assert pruned.score < plain.best.score
    assert len(dl.algorithm_2(study, settings, threshold=0.1).best.dag.edges) < len(
        plain.best.dag.edges
    )
