from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.data import resampling
from dlcore.data.resampling import Resampler, gaussian_covariances, square_roots

DESIGN = dl.Design("random", 5, shifts="uneven", conditions=4)
SIMULATION = dl.simulate(replace(DESIGN, control_size=2000, condition_size=2000), 1)


@pytest.fixture(scope="module")
def ranking():
    return dl.discover(SIMULATION.study, dl.Settings(1, 1.0, "shift"))


@pytest.mark.parametrize("size", [3, 50])
def test_gaussian_covariances_have_the_wishart_moments_and_rank(size):
    truth = SIMULATION.model.covariances()[1]
    roots = np.repeat(square_roots(truth)[None], 20_000, axis=0)
    drawn = gaussian_covariances(roots, [size] * len(roots), np.random.default_rng(0))
    variances = (truth**2 + np.outer(np.diag(truth), np.diag(truth))) / (size - 1)
    assert (np.abs(drawn.mean(axis=0) - truth) < 4 * np.sqrt(variances / len(roots))).all()
    assert drawn.var(axis=0) == pytest.approx(variances, rel=0.12)
    assert np.linalg.matrix_rank(drawn[0]) == min(size - 1, 5)


@pytest.mark.parametrize("most", [4000, 500])
def test_resamples_vary_as_samples_do_even_from_a_subset(monkeypatch, most):
    monkeypatch.setattr(resampling, "MOST_ROWS", most)
    design = replace(DESIGN, conditions=1, control_size=4000, arbitrary_units=True)
    study, rng = dl.simulate(design, 2).study, np.random.default_rng(0)
    resampler = Resampler.of(study)
    ratios = [np.diag(resampler.draw(rng).pooled) / study.scales**2 for _ in range(300)]
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.006)
    assert np.std(ratios, axis=0) == pytest.approx(np.sqrt(2 / 4000), rel=0.25)


@pytest.mark.parametrize("search", [True, False])
def test_the_seed_decides_and_the_workers_do_not(search):
    weak = dl.discover(
        dl.simulate(replace(DESIGN, condition_size=8), 1).study, dl.Settings(1, 1.0, "shift")
    )
    one, three = (dl.bootstrap(weak, 15, 4, search=search, workers=n).winners for n in (1, 3))
    assert one == three != dl.bootstrap(weak, 15, 5, search=search).winners


def test_true_edges_are_stable_with_rows_or_covariances(ranking):
    bare = replace(SIMULATION.study, samples=None, means=None)
    for each in (ranking, dl.discover(bare, dl.Settings(1, 1.0, "shift"))):
        table = dl.bootstrap(each, 20).edge_table(least=0.3)
        assert set(zip(table.cause, table.effect, strict=True)) == set(SIMULATION.dag.edges)
        assert table.frequency.min() >= 0.8


@pytest.mark.parametrize("search", [True, False])
def test_equivalent_graphs_share_the_wins(search):
    study = dl.simulate(dl.Design("random", 2, hidden=0, conditions=1), 0).study
    both = dl.equivalent_dags(dl.Dag(study.variables, [study.variables]))
    stability = dl.bootstrap(dl.rank(study, both, dl.Settings(0, 1.0, "shift")), 60, search=search)
    assert 0.25 < stability.edge_table().frequency[0] < 0.75


@pytest.mark.parametrize(("variables", "seed"), [(4, 1), (5, 2)])
def test_graphs_that_tie_beside_a_hidden_cause_share_the_wins(variables, seed):
    """One condition cannot orient a chain, and a hidden cause can trade links."""
    study = dl.simulate(dl.Design("random", variables, conditions=1, control_size=3000), seed).study
    ranking = dl.discover(study, dl.Settings(1, 1.0, "shift"))
    lags = [(fit.score - ranking.best.score) * study.total_size for fit in ranking.fits]
    ties = [fit.dag for fit, lag in zip(ranking.fits, lags, strict=True) if lag < 0.05]
    winners = list(dl.bootstrap(ranking, 120).winners.values())
    assert len(ties) >= 4
    assert all(0.04 < winners.count(dag) / len(winners) < 0.45 for dag in ties)


def drawn_means(study, model, count=600):
    resampler, rng = Resampler.of(study, model), np.random.default_rng(0)
    return np.array([resampler.draw(rng).means for _ in range(count)])


@pytest.mark.parametrize("rows", [1, 3, 100])
@pytest.mark.parametrize("offsets", [0, 0.5])
def test_resampled_means_vary_as_those_of_repeated_experiments(rows, offsets):
    made = dl.simulate(dl.Design.screen("drug", 4, condition_size=rows, offsets=offsets), 3)
    study = made.study
    means = drawn_means(study, made.model.rescaled(1 / study.scales))
    errors = np.sqrt(np.einsum("eii->ei", made.model.mean_covariances(study.sizes)))
    assert (np.abs(means.mean(axis=0) - study.means) < 0.2 * errors).all()
    assert means.std(axis=0)[1:] == pytest.approx(errors[1:], rel=0.25)
    assert np.mean(means.std(axis=0) / errors) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("rows", [3, 40, 5000])
def test_a_constant_stays_constant(rows):
    made = dl.simulate(dl.Design.screen(variables=4, condition_size=rows, offsets=0.3), 0)
    tables = {name: made.study.rows(name).copy() for name in made.study.conditions}
    tables[made.study.conditions[2]]["X3"] = 0.1
    study = dl.Study.from_samples(tables)
    resampler = Resampler.of(study, made.model.rescaled(1 / study.scales))
    drawn = resampler.draw(np.random.default_rng(0))
    assert (drawn.constant == study.constant).all() and study.constant.sum() == 1
    assert ((drawn.means == study.means) == study.constant).all()


@pytest.mark.parametrize("search", [True, False])
def test_a_screen_is_resampled_and_left_out_under_the_targeted_model(search):
    made = dl.simulate(dl.Design.screen(variables=8, hidden=1), 0)
    graphs = list(dl.equivalent_dags(made.dag))
    ranking = dl.rank(made.study, graphs, dl.Settings(1, 1.0, "targeted"))
    assert len(graphs) > 1
    table = dl.bootstrap(ranking, 10, search=search).edge_table(least=0.5)
    assert set(zip(table.cause, table.effect, strict=True)) == set(made.dag.edges)
    assert table.frequency.min() >= 0.8
    left = dl.leave_one_out(ranking, search=search)
    assert list(left.skipped) == ["control"] and tuple(left.winners) == made.study.conditions[1:]


@pytest.mark.parametrize("rows", [1, 3])
def test_a_screen_of_few_rows_is_less_sure(rows):
    design = dl.Design.screen(variables=5, hidden=0, condition_size=rows, control_size=rows)
    ranking = dl.discover(dl.simulate(design, 1).study, dl.Settings(0, 1.0, "targeted"))
    assert len(set(dl.bootstrap(ranking, 10).winners.values())) > 2


def test_tiny_conditions_and_do_targets_survive_resampling():
    design = replace(DESIGN, control_size=4, condition_size=2, do_targets=1)
    tiny = dl.discover(dl.simulate(design, 0).study, dl.Settings(1, 1.0, "free"))
    assert len(dl.bootstrap(tiny, 25).winners) == 25
    left = dl.leave_one_out(tiny)
    assert "too few" in left.skipped["control"] and len(left.winners) == 3


def test_knowledge_holds_in_every_resample():
    knowledge = dl.Knowledge(forbidden=SIMULATION.dag.edges[:1])
    stability = dl.bootstrap(
        dl.discover(SIMULATION.study, dl.Settings(1, 1.0, "shift"), knowledge), 5
    )
    assert all(SIMULATION.dag.edges[0] not in dag.edges for dag in stability.winners.values())


def test_leaving_out_equals_ranking_the_other_conditions(ranking):
    study, left = SIMULATION.study, dl.leave_one_out(ranking, search=False)
    assert list(left.skipped) == ["control"] and tuple(left.winners) == study.conditions[1:]
    rest = study.select(study.conditions[:-1])
    assert left.winners["perturbed 3"] == dl.rank(rest, [f.dag for f in ranking.fits]).best.dag


def test_dial_paths_agree_with_ranking_and_lose_edges_to_a_high_price(ranking):
    path = dl.dial_path(ranking, "hidden", search=False)
    for h, fit in path.fits.items():
        again = dl.rank(ranking.study, [f.dag for f in ranking.fits], dl.Settings(h, 1.0, "shift"))
        assert fit.score == pytest.approx(again.best.score)
    survival = dl.dial_path(ranking, "penalty", [50, 0.003]).survival()
    assert survival.sum().to_dict() == {0.003: len(SIMULATION.dag.edges), 50: 0}
    tight = dl.dial_path(ranking, "max_hidden_shift", [0.001, 9], search=False)
    assert tight.notices() == ["At 0.001, the hidden causes change as much as their bound allows."]


@pytest.mark.parametrize(
    "call", [dl.bootstrap, dl.leave_one_out, lambda r, **k: dl.dial_path(r, "hidden", **k)]
)
def test_long_calls_can_be_cancelled(ranking, call):
    def stop(share, text):
        if share > 0.05:
            raise dl.Cancelled

    with pytest.raises(dl.Cancelled):
        call(ranking, progress=stop)


def test_what_cannot_be_done_is_refused(ranking):
    alone = dl.rank(
        SIMULATION.study.select(["control"]), [SIMULATION.dag], dl.Settings(0, 1.0, "shift")
    )
    for call, words in (
        (lambda: dl.bootstrap(ranking, 0), "rounds"),
        (lambda: dl.bootstrap(ranking, workers=0), "workers"),
        (lambda: dl.bootstrap(alone, search=False), "always win"),
        (lambda: dl.leave_one_out(alone), "only one condition"),
        (lambda: dl.dial_path(alone, "max_hidden_shift"), "no hidden cause"),
        (lambda: dl.dial_path(alone, "noise"), "dial must be"),
    ):
        with pytest.raises(dl.InputError, match=words):
            call()
