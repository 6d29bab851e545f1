"""The rivals that use the conditions' targets."""

import numpy as np
import pytest
from scipy.stats import norm

import dlcore as dl
from dlcore.baselines import causal_dantzig, gies, icp, inversion, run_rival
from dlcore.graph.equivalence import pattern_graph

METHODS = ["GIES", "Inversion", "ICP", "Causal Dantzig"]
CHAIN = np.diag([0.8, -0.7, 0.9], k=-1)  # X1 → X2 → X3 → X4, with row = effect


def screen(effects, hits, seed=0, rows=400, hidden=1.0):
    """A control, and for each of `hits` a condition that adds {variable's number: amount}."""
    rng, count = np.random.default_rng(seed), len(effects)
    loadings, total = hidden * rng.uniform(0.5, 1, count), np.linalg.inv(np.eye(count) - effects)
    samples = {}
    for e, hit in enumerate([{}, *hits]):
        size = rows if e else max(rows, 400)
        noise = rng.normal(size=(size, count)) + rng.normal(size=(size, 1)) * loadings
        noise[:, list(hit)] += list(hit.values())
        samples[e] = noise @ total.T * np.logspace(-2, 2, count) + 7
    targets = {e: [f"X{k + 1}" for k in hit] for e, hit in enumerate(hits, 1)}
    return dl.Study.from_samples(samples, targets=targets)


def each(count, amount=-3.0):
    return [{k: amount} for k in range(count)]


def edges(effects):
    return {(f"X{j + 1}", f"X{k + 1}") for k, j in np.argwhere(effects)}


@pytest.mark.parametrize("seed", range(24))
def test_gies_equals_the_gies_package(seed):
    import gies as package

    design = dl.Design("random", 5 + seed % 4, seed % 3, conditions=3 + seed % 2, do_targets=1)
    study = dl.simulate(design, seed).study
    targets = [np.flatnonzero(row).tolist() for row in study.declared]
    expected, _ = package.fit_bic(list(study.samples), targets)
    assert gies(study) == pattern_graph(study.variables, expected > 0)


def test_a_target_directs_the_links_that_ges_leaves_open():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 2, 500))
    b[0] += a[0]
    samples = {e: {"A": a[e], "B": b[e], "C": b[e] + c[e]} for e in range(2)}
    study = dl.Study.from_samples(samples, targets={1: ["B"]})
    assert gies(study).links == (("A", "B", "->"), ("B", "C", "->"))
    assert not dl.baselines.ges(study).pairs("->")


def test_inversion_inverts_the_mean_shifts_and_finds_a_loop():
    effects = CHAIN.copy()
    effects[0, 2] = 0.6
    study = screen(effects, each(4))
    rows = np.linalg.inv((study.means[1:] - study.means[0]).T / study.scales[:, None])
    expected, found = -rows / np.diag(rows)[:, None], inversion(study, alpha=1e-4)
    assert set(found.strengths) == edges(effects)
    for k, j in np.argwhere(effects):
        assert found.strengths[f"X{j + 1}", f"X{k + 1}"] == pytest.approx(expected[k, j])


def test_inversion_with_several_conditions_a_target_is_two_stage_least_squares():
    from statsmodels.sandbox.regression.gmm import IV2SLS

    study = screen(CHAIN, [{0: -3}, {0: 3}, {1: -2}, {1: 1, 2: 2}, {2: -2}], rows=60)
    rows = np.vstack(study.samples) / study.scales
    dummies = np.repeat(np.eye(6), study.sizes, axis=0)
    expected = IV2SLS(rows[:, 3], np.c_[rows[:, :3], np.ones(len(rows))], dummies).fit()
    edge, level = ("X1", "X4"), expected.pvalues[0]
    assert inversion(study, level * 1.001).strengths[edge] == pytest.approx(expected.params[0])
    assert edge not in inversion(study, level * 0.999).strengths


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        ([{0: -3}, {2: -3}], {"12", "13", "34"}),  # X1 → X3 stands for the path through X2
        ([{0: -3}, {1: 0}, {2: -3}], {"12", "13", "34"}),  # a knock-down that failed
        ([{0: -3, 1: -3}, {2: -3}], {"34"}),  # two that only move together
        ([{0: -3, 1: -3}, {1: 3}, {2: -3}], {"23", "34"}),
        ([{0: -3}, {}, {1: -3}], {"12", "23", "24"}),
    ],
)
def test_inversion_claims_only_what_its_instruments_decide(hits, expected):
    found = inversion(screen(CHAIN, hits, rows=2000), alpha=1e-4)
    assert {a[1] + b[1] for a, b in found.strengths} == expected


@pytest.mark.parametrize("rows", [3, 200])
def test_inversion_keeps_its_level(rows):
    studies = (screen(np.zeros((4, 4)), each(4, -6), seed, rows) for seed in range(100))
    assert 0.025 < np.mean([len(inversion(study, 0.05).links) / 12 for study in studies]) < 0.075


@pytest.mark.parametrize("hits", [[{0: 2}], [{0: 2}, {1: -1}, {2: 9}, {3: 1}]])
def test_icp_equals_the_causalicp_package(hits):
    import causalicp

    study = screen(CHAIN, hits, hidden=0)
    spared = [rows for rows, hit in zip(study.samples, study.declared, strict=True) if not hit[2]]
    expected, found = causalicp.fit([rows.copy() for rows in spared], 2, 0.01), icp(study, "X3")
    # It corrects for m − 1 comparisons, where over two conditions make m.
    stricter = len(spared) / (len(spared) - 1) if len(spared) > 2 else 1
    for k in (0, 1, 3):
        assert found.p_values[f"X{k + 1}"] == pytest.approx(min(expected.pvalues[k] * stricter, 1))
    assert {int(cause[1]) - 1 for cause, _ in found.strengths} == expected.estimate


def test_icp_names_nothing_when_a_condition_acts_on_the_outcome_undeclared():
    study = screen(CHAIN, each(4), hidden=0)
    assert icp(study, "X3").reason == "ICP names 1 cause of X3: X2."
    found = icp(study.with_targets({}), "X3")
    assert not found.links and "no set of variables predicts it alike" in found.reason


def test_the_causal_dantzig_makes_inner_products_invariant_with_the_bootstraps_error():
    study = screen(CHAIN, each(4, 4.0), rows=1500)
    sides = [study.samples[0], np.vstack([study.samples[e] for e in (1, 2, 4)])]

    def slopes(before, after):
        centre = before.mean(axis=0)
        x, y = (((rows - centre) / study.scales) for rows in (before, after))
        change = (y.T @ y / len(y) - x.T @ x / len(x))[[0, 1, 3]]
        return np.linalg.solve(change[:, [0, 1, 3]], change[:, 2])

    rng, found = np.random.default_rng(0), causal_dantzig(study, "X3")
    assert found.strengths == {("X2", "X3"): pytest.approx(slopes(*sides)[1])}
    draws = [slopes(*(rng.choice(rows, len(rows)) for rows in sides))[1] for _ in range(300)]
    z = norm.isf(found.p_values["X2"] / 3 / 2)
    assert z == pytest.approx(abs(slopes(*sides)[1]) / np.std(draws), rel=0.15)


@pytest.mark.parametrize(("method", "hidden"), [(icp, 0), (causal_dantzig, 1)])
@pytest.mark.parametrize("hits", [each(4), [{0: -3}], [{0: 0}, {3: 0}]])
def test_causes_of_one_variable_are_seldom_false(method, hidden, hits):
    found = (
        method(screen(CHAIN, hits, seed, hidden=hidden), "X3", alpha=0.05) for seed in range(60)
    )
    assert sum(not set(one.strengths) <= edges(CHAIN) for one in found) <= 6


@pytest.mark.parametrize("name", METHODS)
def test_units_and_column_order_change_nothing(name, capsys):
    study = screen(CHAIN, each(4), rows=1000, hidden=0)
    tables = {c: (study.rows(c) * [1e5, 3, 1e-5, 1] + 2).iloc[:, ::-1] for c in study.conditions}
    other = dl.Study.from_samples(tables, targets=study.targets)
    assert run_rival(name, study).links == run_rival(name, other).links != ()
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("rows", [2, 5, 300])
def test_awkward_studies_are_answered_or_refused(name, rows):
    studies = [screen(CHAIN, each(4, -9), rows=rows), screen(CHAIN, [{0: 9, 1: 9}], rows=rows)]
    studies.append(dl.simulate(dl.Design("random", 6, condition_size=rows, do_targets=2)).study)
    studies.append(studies[0].with_targets({c: ["X1"] for c in studies[0].conditions}))
    studies.append(studies[2].select(studies[2].conditions[::-1]))
    for study in studies:
        try:
            found = run_rival(name, study)
        except dl.InputError as refusal:
            assert "another method" in str(refusal)
        else:
            assert np.isfinite(list(getattr(found, "strengths", {}).values())).all()


@pytest.mark.parametrize("name", METHODS)
def test_they_need_targets_and_can_be_cancelled(name):
    def stop(share, text):
        raise dl.Cancelled

    study = screen(CHAIN, each(4))
    with pytest.raises(dl.Cancelled):
        run_rival(name, study, progress=stop)
    with pytest.raises(dl.InputError, match="Declare the targets"):
        run_rival(name, study.with_targets({}))


def test_refusals_name_their_cause():
    study, wide = screen(CHAIN, each(4)), screen(np.zeros((17, 17)), each(2))
    exact = dl.simulate(dl.Design(do_targets=1)).population()
    for call, text in [
        (lambda: icp(wide, "X1"), "15 at most, not 16"),
        (lambda: gies(study.select(["1"])), "conditions that do not target 'X1'"),
        (lambda: icp(study, "X9"), "Unknown variable 'X9'"),
        (lambda: icp(study, "X1", ["X1"]), "no candidate"),
        (lambda: icp(study.select(["0", "1"]), "X1"), "two conditions that do not target 'X1'"),
        (lambda: causal_dantzig(study.select(["0", "1"]), "X1"), "neither target 'X1'"),
        (lambda: causal_dantzig(study, "X1", alpha=0), "alpha"),
        (lambda: inversion(exact), "covariances only"),
        (lambda: inversion(screen(CHAIN, each(4, 0))), "none clearly does"),
    ]:
        with pytest.raises(dl.InputError, match=text):
            call()
    assert list(icp(wide, "X1", ["X2", "X3"]).p_values) == ["X2", "X3"]
