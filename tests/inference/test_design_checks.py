"""What was hit, what the data identify, what would happen, and what to measure next."""

import numpy as np
import pytest

import dlcore as dl
from dlcore.data.simulation import sample
from dlcore.inference import advice
from dlcore.inference.doses import with_perturbation

NAMES = ("A", "B", "C", "D")
CHAIN = dl.Dag(NAMES, [("A", "B"), ("B", "C")])
PLAIN = dl.Settings(0, 1.0, "shift")


def chain(*added, effects=None):
    """A → B → C beside D. Each perturbed condition adds these variances."""
    noise = 1 + np.array([(0, 0, 0, 0), *added], dtype=float)
    effects = np.diag([0.8, -0.6, 0], -1) if effects is None else effects
    m = len(noise)
    return dl.Model(effects, np.zeros((4, 0)), noise, np.zeros((m, 0, 0)), np.zeros((m, 4), bool))


def drawn(model, seed=0, size=500):
    return sample(model, [size] * len(model.noise), seed, variables=NAMES).study


DECISIVE = chain((9, 0, 0, 1), (0, 20, 0, 0), (0, 0, 9, 4))


def mean_shifted():
    """B is moved by 2, and C follows."""
    study = drawn(chain((0, 0, 0, 0)))
    moved = study.rows("perturbed 1") + np.array([0, 2, -1.2, 0])
    return dl.Study.from_samples({"control": study.rows("control"), "drug": moved})


def test_hits_find_the_perturbed_variances_under_a_hidden_cause():
    simulation = dl.simulate(dl.Design(shifts="sparse", do_targets=1, arbitrary_units=True), 3)
    fit = dl.fit(simulation.study, simulation.dag, dl.Settings(1, 1.0, "shift"))
    hits, model = dl.condition_hits(fit), simulation.model
    np.testing.assert_array_equal(hits.variance_p < 0.05, model.noise[1:] > model.noise[0])
    np.testing.assert_array_equal(hits.variance_ratio.isna(), model.held[1:])
    assert len(hits.table()) == (model.noise[1:] != model.noise[0]).sum()


def test_hits_see_an_inhibitor_and_only_the_mean_shift_that_parents_leave():
    lowered = dl.condition_hits(dl.fit(drawn(chain((0, -0.75, 0, 0))), CHAIN, PLAIN)).table()
    assert lowered.variable.tolist() == ["B"]
    assert lowered.variance_ratio[0] == pytest.approx(0.25, rel=0.2)
    moved = dl.condition_hits(dl.fit(mean_shifted(), CHAIN, PLAIN)).table()
    assert moved.variable.tolist() == ["B"] and moved.mean_shift[0] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("study", "reason", "statuses"),
    [
        (drawn(chain()), "only one condition", {"uncertain": 2}),
        (mean_shifted(), "Choose the targeted model", {"uncertain": 1, "direction_open": 1}),
    ],
)
def test_no_change_in_variance_supports_nothing_and_gives_the_reason(study, reason, statuses):
    verdict = dl.check(ranking := dl.discover(study, PLAIN))
    assert verdict.statuses == statuses
    assert verdict.identifiability.answer == "no" and reason in str(verdict)
    assert reason in " ".join(map(str, dl.report.caveats(ranking)))


def test_one_fixed_dose_informs_the_targeted_model():
    ranking = dl.rank(mean_shifted(), [CHAIN], dl.Settings(0, 1.0, "targeted"))
    found = dl.identifiability(ranking.best)
    assert found.answer == "partly" and "for 1 of 4" in str(found)
    assert "unperturbed" not in {caveat.kind for caveat in dl.report.caveats(ranking)}
    measured = dl.effects_of(ranking, "B").set_index("effect").measured
    assert measured.to_dict() == pytest.approx({"A": 0, "C": -0.6, "D": 0}, abs=0.1)
    assert dl.effects_of(ranking, "A").measured.isna().all()


@pytest.mark.parametrize(
    ("added", "target", "answer", "words"),
    [
        ((1, 4, 12, 2), None, "yes", "the whole graph"),
        ((3, 3, 12, 2), None, "partly", "'A → B' change alike"),
        ((1, 4, 0, 2), None, "partly", "changes 'C'"),
        ((1, 4, 0, 0), "C", "yes", "causes of 'C'"),
        ((0, 1, 4, 0), "B", "yes", "causes of 'B'"),
        ((0, 0, 4, 0), "B", "partly", "causes of 'B'"),
    ],
)
def test_theorem_3_for_the_graph_and_for_a_target(added, target, answer, words):
    found = dl.identifiability(dl.fit(drawn(chain(added)), CHAIN, PLAIN), target)
    assert found.answer == answer and words in str(found)


def test_a_hidden_cause_needs_a_second_condition():
    simulation = dl.simulate(dl.Design(shifts="uneven", condition_size=3000, control_size=3000), 0)
    whole = dl.identifiability(dl.fit(simulation.study, simulation.dag))
    assert whole.answer == "yes" and len(whole.requirements) == 5
    one = dl.fit(simulation.study.select(simulation.study.conditions[:2]), simulation.dag)
    assert "It takes two conditions" in str(dl.identifiability(one))


def test_total_effects_and_predictions_cover_the_truth():
    effects = np.diag([0.8, -0.6, 0], -1)
    effects[2, 0] = 0.5
    model, dag = chain((1, 4, 12, 2), effects=effects), dl.Dag(NAMES, [*CHAIN.edges, ("A", "C")])
    scores = []
    for seed in range(120):
        ranking = dl.rank(drawn(model, seed, 200), [dag], PLAIN)
        total = dl.effects_of(ranking, "A").set_index("effect").loc["C"]
        level = dl.predict_setting(ranking, "A", 2).set_index("effect").loc["C"]
        errors = (total.total_high - total.total, level.high - level.predicted)
        scores.append(np.array([total.total - 0.02, level.predicted - 0.04]) / errors * 1.96)
    assert np.std(scores, axis=0) == pytest.approx(1, abs=0.2)
    assert np.mean(scores, axis=0) == pytest.approx(0, abs=0.3)


def test_regression_claims_an_effect_against_the_edge_where_the_graph_does_not():
    study = drawn(DECISIVE)
    table = dl.effects_of(dl.rank(study, [CHAIN], PLAIN), "B").set_index("effect")
    control = study.rows("control")
    assert table.regression["A"] == pytest.approx(np.polyfit(control.B, control.A, 1)[0])
    assert table.total["A"] == 0 and not table.doubts.map(bool).any()


def test_paths_through_open_edges_are_named_in_both_directions():
    doubts = dl.effects_of(dl.rank(drawn(chain()), [CHAIN], PLAIN), "B").set_index("effect").doubts
    assert doubts.to_dict() == {"A": (("A", "B"),), "C": (("B", "C"),), "D": ()}


def test_an_unlinked_variable_is_the_last_choice():
    plan = dl.next_experiments(dl.rank(drawn(chain()), [CHAIN], PLAIN))
    assert plan.variable.iloc[-1] == "D" and plan.separation.iloc[-1] < 0.01
    assert f"Perturb '{plan.variable[0]}'" in advice(plan)


def test_the_suggested_rows_settle_what_they_promise():
    known = chain((9, 0, 0, 1), (9, 0, 0, 4))
    plan = dl.next_experiments(dl.rank(drawn(known), [CHAIN], PLAIN), strength=1)
    best = plan.iloc[0]
    assert best.variable == "B" and ("B", "C") in best.edges
    model = with_perturbation(known, 1, 1)

    def settled(size):
        studies = (sample(model, [500] * 3 + [size], k, variables=NAMES).study for k in range(20))
        tables = (dl.rank(study, [CHAIN], PLAIN).edge_table() for study in studies)
        return np.mean([table.status[table.cause == "B"] == "supported" for table in tables])

    assert settled(best.rows) >= 0.6 > 0.4 > settled(best.rows // 32)


def test_nothing_is_suggested_when_nothing_is_in_doubt():
    plan = dl.next_experiments(dl.rank(drawn(DECISIVE), [CHAIN], PLAIN))
    assert plan.empty and "No edge" in advice(plan)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["covariances", "do", "do in control", "full", "empty", "one"])
def test_every_check_gives_a_finite_answer_or_a_refusal(kind):
    design = dl.Design("random", 6, 2, shifts="sparse", conditions=3, do_targets=int("do" in kind))
    simulation = dl.simulate(design, 0)
    study = {
        "covariances": simulation.population(),
        "do in control": simulation.study.select(simulation.study.conditions[::-1]),
        "one": simulation.study.select(["control"]),
    }.get(kind, simulation.study)
    settings = dl.Settings(
        2, 1.0, "shift", hidden_covariance="full" if kind == "full" else "scaled"
    )
    ranking = dl.rank(
        study, [dl.Dag(study.variables) if kind == "empty" else simulation.dag], settings
    )
    fit = ranking.best
    assert 0 <= dl.check(ranking).fit_test.p_value <= 1
    tables = [dl.residual_correlations(fit), dl.next_experiments(ranking)[["settles"]]]
    tables += [dl.effects_of(ranking, name).drop(columns="measured") for name in study.variables]
    tables += [dl.bootstrap(ranking, 2).edge_table(), dl.dial_path(ranking, "hidden", [1]).table()]
    for call in (lambda: dl.held_out_likelihood(fit), lambda: dl.predict_setting(ranking, "X1", 1)):
        if kind == "covariances":
            with pytest.raises(dl.InputError, match="covariances only"):
                call()
        else:
            tables.append(call())
    assert all(np.isfinite(table.select_dtypes(float)).all(axis=None) for table in tables)
    assert all(dl.identifiability(fit, name).requirements for name in study.variables)
    charts = (
        dl.figures.variance_hits_chart(dl.condition_hits(fit)),
        dl.figures.survival_chart(dl.dial_path(ranking, "penalty", search=False)),
    )
    assert all(chart.to_json() for chart in charts)
