"""The checks on graphs with feedback loops."""

from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.inference import DialPath, Stability
from dlcore.inference.forecasts import folds_of

NAMES = ("A", "B", "C", "D")
WEIGHTS = {("A", "B"): 0.8, ("B", "C"): 0.7, ("C", "B"): -0.6, ("C", "A"): 0.4, ("C", "D"): 0.9}
GRAPH, SETTINGS = dl.Graph(NAMES, WEIGHTS), dl.Settings(0, 1.0, "targeted")
EFFECTS = np.array([[WEIGHTS.get((a, b), 0.0) for a in NAMES] for b in NAMES])
UNITS, LEVELS = np.array([1, 10, 0.1, 3]), np.array([2.0, -1, 5, 0])


def settled(pushes, held=None, value=0.0):
    """Lets the system run until it rests, with no algebra."""
    values = np.zeros_like(pushes)
    for _ in range(200):
        values = values @ EFFECTS.T + pushes
        if held is not None:
            values[..., held] = value / UNITS[held]
    return values * UNITS


def ranked(seed, rows=400):
    rng, shifts = (
        np.random.default_rng(seed),
        {"rest": 0} | dict(zip(NAMES, 2 * np.eye(4), strict=True)),
    )
    samples = {
        name: dict(zip(NAMES, settled(LEVELS - shift + rng.normal(size=(rows, 4))).T, strict=True))
        for name, shift in shifts.items()
    }
    study = dl.Study.from_samples(samples, targets={name: [name] for name in NAMES})
    return dl.rank(study, [GRAPH], SETTINGS)


@pytest.fixture(scope="module")
def ranking():
    return ranked(0)


def test_setting_a_variable_on_a_loop_gives_the_new_equilibrium_with_honest_intervals():
    totals, levels = [], []
    for seed in range(40):
        ranking = ranked(seed)
        for k, name in enumerate(NAMES[:3]):
            value = float(settled(LEVELS)[k] + 2 * UNITS[k])
            truth, more = (settled(LEVELS, k, value + step) for step in (0, 1))
            for row in dl.predict_setting(ranking, name, value).itertuples():
                miss = row.predicted - truth[NAMES.index(row.effect)]
                levels.append(1.96 * miss / (row.high - row.predicted))
            for row in dl.effects_of(ranking, name).itertuples():
                miss = row.total - (more - truth)[NAMES.index(row.effect)]
                totals.append(1.96 * miss / (row.total_high - row.total))
    for errors in (totals, levels):
        assert abs(np.mean(errors)) < 0.25 and 0.8 < np.std(errors) < 1.2


def test_a_loop_that_runs_away_once_another_is_cut_is_not_predicted(ranking):
    fit = replace(ranking.best)
    effects = np.array([[0, 0, -1, 0], [0.5, 0, 1.1, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
    vars(fit)["standardized"] = replace(ranking.best.standardized, effects=effects)
    with pytest.raises(dl.InputError, match=r"loop of 'B'.*no equilibrium"):
        dl.effects_of(ranking, "A", fit)


def test_a_true_loop_passes_every_check(ranking):
    verdict = dl.check(ranking)
    assert [finding.level for finding in verdict.findings][:2] == ["good", "good"]
    assert not str(verdict.culprits) and not verdict.notices
    assert dl.identifiability(ranking.best, "A").answer == "yes"
    assert len(dl.next_experiments(ranking)) in (0, 4)
    assert dl.worst_case_risk(ranking.best, ranking.best, 3) == pytest.approx(0, abs=1e-3)
    held_out = dl.held_out_likelihood(ranking.best).set_index("model").difference
    assert held_out["No edge"] < -0.3 and -0.05 < held_out.iloc[-1] < 0.01


def test_the_held_out_density_of_a_loop_is_that_of_its_rows(ranking):
    fold = next(folds_of(ranking.best, 5, np.random.default_rng(0)))
    assert fold.log_likelihood(ranking.best) == pytest.approx(fold.saturated(), abs=0.05)


def test_the_risk_of_a_graph_without_the_loop_is_the_divergence(ranking):
    truth = ranking.best.model.at_rest()
    other = dl.fit(ranking.study, dl.Dag(NAMES, [("A", "B"), ("B", "C")]), SETTINGS).model.at_rest()
    truth, other = (replace(model, errors=0 * model.errors) for model in (truth, other))
    ratio = np.linalg.solve(other.covariances()[0], truth.covariances()[0])
    divergence = (np.trace(ratio) - np.linalg.slogdet(ratio)[1] - 4) / 2
    assert dl.worst_case_risk(other, truth, 0, 0) == pytest.approx(divergence)


def test_a_link_that_is_missing_inside_a_loop_is_named():
    effects, rng = 0.6 * np.roll(np.eye(6), 1, axis=0), np.random.default_rng(0)
    ring = dl.Graph.from_adjacency([f"X{k}" for k in range(1, 7)], effects.T)
    effects[3, 0] = -0.6
    total = np.linalg.inv(np.eye(6) - effects).T
    study = dl.Study.from_samples({k: (rng.normal(size=(500, 6)) + k) @ total for k in range(3)})
    assert "X1 – X4" in str(dl.culprits(dl.fit(study, ring, SETTINGS)))


def test_both_edges_of_a_pair_are_counted_on_their_own(ranking):
    both, one = (dl.Graph(NAMES, [("A", "B"), ("B", "A")][:n]) for n in (2, 1))
    table = Stability(both, dict(enumerate([both, both, both, one]))).edge_table()
    assert table.to_numpy().tolist() == [["A", "B", True, 1, 0], ["B", "A", True, 0.75, 0.25]]
    table = Stability(one, dict(enumerate([both, one]))).edge_table()
    assert table.to_numpy().tolist() == [["A", "B", True, 1, 0], ["B", "A", False, 0.5, 0.5]]
    fits = {k: replace(ranking.best, graph=graph) for k, graph in enumerate([both, one])}
    assert DialPath("hidden", both, fits).survival().to_numpy().tolist() == [[1, 1], [1, 0]]
