"""The checks under the targeted model, down to conditions of one row."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import dlcore as dl
from dlcore import wording
from dlcore.data.simulation import sample
from dlcore.inference import advice
from dlcore.inference.leftovers import POOL

TARGETED = dl.Settings(2, 1.0, "targeted")
PLAIN = replace(TARGETED, hidden=0)
ONE_ROW = {"condition_size": 1, "control_size": 1, "conditions": 61}
THREE_ROWS = {"condition_size": 3, "control_size": 3, "conditions": 25}


def screen(perturbation="knockdown", seed=0, **changes):
    return dl.simulate(dl.Design.screen(perturbation, 6, **changes), seed)


def with_constants(seed=0):
    """Each knock-out holds its variable at one value."""
    made = screen("knockout", seed)
    model = replace(made.model, noise=made.model.noise * made.model.input_gains)
    return sample(model, made.study.sizes, seed)


def without_an_edge(dag):
    edge = next(edge for edge in dag.edges if not dag.parents(edge[0]))
    return edge, dl.Dag(dag.variables, set(dag.edges) - {edge})


@pytest.mark.parametrize(
    ("perturbation", "changes"), [("inhibitor", {}), ("knockdown", ONE_ROW), ("drug", THREE_ROWS)]
)
def test_true_models_are_seldom_rejected(perturbation, changes):
    made = (screen(perturbation, seed, **changes) for seed in range(8))
    fits = [dl.fit(each.study, each.dag, TARGETED) for each in made]
    p_values = [dl.goodness_of_fit(fit).p_value for fit in fits]
    assert sum(p < 0.05 for p in p_values) <= 1 and min(p_values) < 0.5
    assert not any(map(dl.shape_notices, fits))


def test_means_alone_reject_a_graph_and_show_the_missing_edge():
    made = screen(hidden=0, **ONE_ROW)
    edge, smaller = without_an_edge(made.dag)
    fit = dl.fit(made.study, smaller, PLAIN)
    assert dl.goodness_of_fit(fit).p_value < 0.01
    worst = dl.residual_correlations(fit).iloc[0]
    assert worst.condition == POOL and {worst["first"], worst.second} == set(edge)


@pytest.mark.parametrize("perturbation", ["knockout", "inhibitor"])
def test_residuals_follow_each_condition_s_own_equations(perturbation):
    made = screen(perturbation, hidden=0, condition_size=1000)
    fit = dl.fit(made.study, made.dag, PLAIN)
    table = dl.residual_correlations(fit)
    assert table.excess.abs().max() < 0.12 and not dl.shape_notices(fit)
    hits = dl.condition_hits(fit)
    kept = hits.inputs_kept if perturbation == "knockout" else hits.outputs_kept
    truth = (made.model.input_gains * made.model.output_gains)[1:]
    linked = made.dag.adjacency.any(axis=int(perturbation == "inhibitor"))
    np.testing.assert_allclose(kept.loc[:, linked], truth[:, linked], atol=0.15)


def test_hits_are_the_fit_s_own():
    made = screen("drug", declared=False)
    ranking = dl.rank(made.study, [made.dag], TARGETED)
    index = ["condition", "variable"]
    found = dl.condition_hits(ranking.best).table().set_index(index).mean_shift
    assert found.to_dict() == pytest.approx(
        ranking.target_table().set_index(index).mean_shift.to_dict()
    )


def test_heavy_tails_show_in_triplicates():
    made = screen(hidden=0, distribution="laplace", **THREE_ROWS | {"conditions": 400})
    notices = dl.shape_notices(dl.fit(made.study, made.dag, PLAIN))
    assert [notice.kind for notice in notices] == ["heavy_tails"]


def test_held_out_likelihood_is_near_the_truth_s_and_favours_it():
    made = screen("knockout", arbitrary_units=False, condition_size=1000)
    table = dl.held_out_likelihood(dl.fit(made.study, made.dag, TARGETED))
    parts = zip(made.study.samples, made.model.means(), made.model.covariances(), strict=True)
    truth = np.concatenate([stats.multivariate_normal(m, c).logpdf(x) for x, m, c in parts])
    assert table.log_likelihood[0] == pytest.approx(truth.mean(), abs=0.02)
    assert len(table) == 4 and (table.difference[1:] < 0).all()


def test_a_single_row_is_predicted_from_its_target():
    made = screen(hidden=0, **ONE_ROW | {"conditions": 301})
    table = dl.held_out_likelihood(dl.fit(made.study, made.dag, PLAIN)).set_index("model")
    model, rows = made.model, np.vstack(made.study.samples)
    noise = (rows - model.means()) @ model.residual_maps()[0].T
    truth = (stats.norm(0, np.sqrt(model.noise)).logpdf(noise) * ~made.study.declared).sum(axis=1)
    assert table.log_likelihood["This graph"] == pytest.approx(truth[1:].mean(), abs=0.15)
    assert table.difference["No edge"] < -3 * table.std_error["No edge"]


def test_single_hits_identify_the_graph_or_a_target_s_causes():
    made = screen(hidden=0)
    assert dl.identifiability(dl.fit(made.study, made.dag, PLAIN)).answer == "yes"
    edge, _ = without_an_edge(made.dag)
    left_out = next(name for name, hit in made.hits.items() if hit == edge[1:])
    fewer = made.study.select([name for name in made.study.conditions if name != left_out])
    fit = dl.fit(fewer, made.dag, PLAIN)
    assert f"No condition hits '{edge[1]}'" in str(dl.identifiability(fit))
    assert [dl.identifiability(fit, name).answer for name in edge] == ["yes", "yes"]
    other = next(name for name in fewer.variables if name not in edge)
    unrelated = not fit.reach[tuple(map(fewer.variables.index, (other, edge[1])))]
    assert unrelated and dl.identifiability(fit, other).answer == "partly"


def test_the_suggested_knock_down_settles_what_it_promises_and_nothing_else_does():
    made = screen(seed=1, conditions=3)
    plan = dl.next_experiments(dl.rank(made.study, [made.dag], TARGETED))
    best, last = plan.iloc[0], plan.iloc[-1]
    assert advice(plan).startswith(f"Knock down '{best.variable}'") and last.settles == 0

    def settled(variable, rows):
        rest, k = made.model.at_rest(), made.study.variables.index(variable)
        moved = rest.intercepts - np.sqrt(3 * rest.covariances()[0, k, k]) * np.eye(6)[k]
        model, shares = made.model.followed_by(replace(rest, intercepts=moved)), []
        for seed in range(6):
            names = [*made.study.conditions, "new"]
            study = sample(model, [*made.study.sizes, rows], seed, conditions=names).study
            study = study.with_targets(made.hits | {study.conditions[-1]: [variable]})
            status = (
                dl.rank(study, [made.dag], TARGETED).edge_table().set_index(["cause", "effect"])
            )
            shares.append((status.status[list(best.edges)] == "supported").mean())
        return np.mean(shares)

    assert settled(best.variable, best.rows) >= 0.7
    assert settled(best.variable, 1) < 0.5 and settled(last.variable, best.rows) < 0.5


def test_a_knock_down_that_was_made_in_vain_is_not_advised_again():
    made = screen(hidden=0)
    ranking = replace(dl.rank(made.study, [made.dag], PLAIN), complete=False)  # supports nothing
    assert advice(dl.next_experiments(ranking, strength=0.1)).startswith("Knock down")
    plan = dl.next_experiments(ranking, strength=0.5).set_index("variable")
    hits = ranking.target_table().set_index("variable").mean_shift.abs()
    roots = [name for name in hits.index[hits > 0.75] if not made.dag.parents(name)]
    assert roots and (plan.settles[roots] == 0).all()


def test_under_misfit_only_a_knock_down_is_advised_and_intervals_widen(monkeypatch):
    study = dl.simulate(dl.Design("random", 5, 0, shifts="uneven"), 0)
    tables = []
    for misfit in (1.0, 9.0):
        monkeypatch.setattr(dl.Fit, "misfit", misfit)
        ranking = dl.rank(study.study, [study.dag], dl.Settings(0, 1.0, "shift"))
        tables.append(dl.predict_setting(ranking, study.dag.edges[0][0], 1.0))
    assert set(dl.next_experiments(ranking).how) == {"knock-down"}
    narrow, wide = (table.high - table.low for table in tables)
    np.testing.assert_allclose(wide, 3 * narrow)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "made",
    [screen(**ONE_ROW), screen(**THREE_ROWS), screen("mixed"), with_constants()],
    ids=["one row", "three rows", "mixed", "constants"],
)
def test_every_check_gives_a_finite_answer(made):
    ranking = dl.rank(made.study, [made.dag], TARGETED)
    fit, verdict = ranking.best, dl.check(ranking)
    assert 0 <= verdict.fit_test.p_value <= 1 and verdict.identifiability.answer != "no"
    tables = [
        verdict.culprits.table,
        dl.residual_correlations(fit),
        dl.held_out_likelihood(fit),
        dl.condition_hits(fit).table(),
        dl.predict_setting(ranking, "X1", 1),
        dl.dial_path(ranking, "hidden", [1, 2], search=False).table(),
        dl.risk_curves({"fit": fit}, made.model, [0, 1]),
        dl.algorithm_2(made.study, TARGETED).table(),
    ]
    assert all(
        len(each) and np.isfinite(each.select_dtypes(float)).all(axis=None) for each in tables
    )
    assert advice(dl.next_experiments(ranking))


def test_a_gain_above_one_is_worded_as_a_rise():
    note = wording.hit_in_words("Erk", "shift", "supported", 0, 1, 0.2, 2.5)
    assert "leaves 20% of what its causes" in note
    assert "strengthens its effects on others by 150%" in note
