"""The checks on whole screens, which are fitted with one covariance."""

import json
from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.data.screen_resampling import ScreenResampler
from dlcore.data.within import Pooled
from dlcore.inference.screens import without_chance
from dlcore.inference.shuffling import shuffled
from dlcore.workspace.cache import MISSING, Cache
from dlcore.workspace.changes import after_search, first_step


def pooled(study):
    """As a study of over 200 variables is kept, so that nothing can read m × p × p numbers."""
    return replace(study, within=Pooled(study.pooled, study.variances))


@pytest.fixture(scope="module")
def ranking(large):
    return dl.discover(pooled(large.study))


def test_the_true_graph_passes(large, ranking):
    verdict = dl.check(ranking)
    assert verdict.fit_test.grade == "good" and verdict.fit_test.ratio == pytest.approx(1, abs=0.2)
    assert not verdict.notices and not str(verdict.culprits)
    assert dl.residual_correlations(ranking.best).p_value.min() > 0.01
    assert set(dl.condition_hits(ranking.best).table().variable) == set(large.study.variables[:-1])


def test_a_condition_from_another_batch_is_named(ranking):
    means = ranking.study.means.copy()
    means[5] += np.random.default_rng(0).choice([-0.25, 0.25], 32) * ranking.study.scales
    study = replace(ranking.study.without_rows(), means=means)
    fit = dl.fit(study, ranking.best.graph, ranking.settings)
    test = dl.goodness_of_fit(fit)
    assert test.grade == "imperfect"
    assert max(test.by_condition, key=test.by_condition.get) == study.conditions[5]
    assert f"Condition '{study.conditions[5]}'" in str(dl.culprits(fit))


@pytest.mark.parametrize("rows", [True, False])
def test_resamples_vary_as_sampling_does(ranking, rows):
    study = ranking.study if rows else ranking.study.without_rows()
    model = replace(ranking.best.model, offsets=np.zeros(32), wander=0.0)
    resampler = ScreenResampler.of(study, model, study.pooled, study.means)
    rng = np.random.default_rng(0)
    draws = [study.moments_of(resampler.draw(rng)) for _ in range(60)]
    means = np.array([draw.means for draw in draws]) - study.moments.means
    assert means.std() == pytest.approx(100**-0.5, rel=0.03)
    exact = study.standardize(study.pooled)
    misses = np.array([draw.within.covariance for draw in draws]) - exact
    assert (misses / np.sqrt((1 + exact**2) / study.freedom)).std() == pytest.approx(1, abs=0.05)


def test_a_resample_misses_the_model_no_more_than_the_data_do(ranking):
    resampler = ScreenResampler.of(ranking.study, ranking.best.model, *without_chance(ranking.best))
    fit = dl.fit(resampler.draw(np.random.default_rng(0)), ranking.best.graph, ranking.settings)
    assert dl.goodness_of_fit(fit).ratio == pytest.approx(1, abs=0.25)
    assert fit.standardized.offsets.max() < 0.3 / 100


@pytest.mark.parametrize("rows", [True, False])
def test_edges_come_back_in_resamples_and_not_in_shuffles(ranking, rows):
    if not rows:
        ranking = dl.rank(ranking.study.without_rows(), [ranking.best.graph], ranking.settings)
    assert dl.bootstrap(ranking, 2).edge_table().query("in_graph").frequency.mean() > 0.9
    control = dl.negative_control(ranking, 1)
    assert control.passed and control.counts.supported[0] > 20
    dealt = shuffled(ranking.study, np.random.default_rng(0))
    assert dealt.moments.means[1:].std() == pytest.approx((2 / 100) ** 0.5, rel=0.25)


def test_what_if_agrees_with_the_total_effects_and_with_what_was_measured(ranking):
    effects = dl.effects_of(ranking, "G0").set_index("effect")
    assert effects.total.to_numpy() == pytest.approx(
        dl.total_effects(ranking.best).G0[effects.index].to_numpy()
    )
    assert effects.total_low["G2"] < 0.87 < effects.total_high["G2"] < 0.95
    assert (effects.total - effects.measured).abs().max() < 0.2


def test_the_command_says_what_does_not_apply_and_goes_on(command, ranking):
    dl.save_analysis(dl.Analysis(ranking.study).with_search(ranking), "screen.dlcore")
    asked = "--details --leave-one-out --dial max-hidden-shift --what-if G0=1 --json"
    out, err = command(f"check screen.dlcore {asked}")
    assert all(words in err for words in ("Held-out", "too many conditions", "plays no part"))
    assert len(json.loads(out)["predicted_means"]) == 31


def test_a_dial_is_searched_at_each_value(ranking):
    table = dl.dial_path(ranking, "penalty", [ranking.settings.penalty_for(3200), 0.5]).table()
    assert table.score[0] <= ranking.best.score and table.edges[1] < table.edges[0]


def test_a_fit_larger_than_the_cache_is_kept_and_counted_once(ranking):
    cache = Cache(30_000)
    for key in range(3):
        cache.put(key, [ranking.best.rescored(dl.Settings(penalty=key))])
    assert MISSING not in map(cache.get, range(3))


def test_a_finished_search_replaces_its_own_cancelled_fragment(ranking):
    waiting = first_step(dl.Analysis(ranking.study))
    cancelled = after_search(waiting, dl.Dag(ranking.study.variables, [("G3", "G4")]))
    finished = after_search(replace(cancelled, request=waiting.request), ranking)
    assert list(finished.analysis.graphs) == [ranking.best.graph]


def test_only_inversion_takes_more_than_200_variables():
    rng, names = np.random.default_rng(0), [f"X{k + 1}" for k in range(201)]
    rows = {"rest": rng.normal(size=(400, 201)), "siX1": rng.normal(size=(400, 201))}
    rows["siX1"][:, :2] -= 3
    study = dl.Study.from_samples(rows, targets={"siX1": names[:1]})
    assert dl.baselines.run_rival("Inversion", study).pairs("->") == (("X1", "X2"),)
    for name in set(dl.baselines.RIVALS) - {"Inversion"}:
        with pytest.raises(dl.InputError, match=r"takes (at most 200|15 at most)"):
            dl.baselines.run_rival(name, study)
