"""Declared targets are tested, and direct hits are told from what follows them."""

import numpy as np
import pytest

import dlcore as dl

CHAIN = dl.Dag("ABC", [("A", "B"), ("B", "C")])
MODELS = ["targeted", "shift", "free"]


def chain(rng, shift=0.0, kept=1.0, spread=1.0, passed=1.0):
    """A → B → C, with B perturbed."""
    a, b, c = rng.normal(size=(3, 500))
    b = shift + kept * 0.8 * a + spread * b
    return {"A": a, "B": b, "C": passed * 0.7 * b + c}


def ranking_of(noise, declared_as="targets", **treatment):
    rng = np.random.default_rng(0)
    tables = {"rest": chain(rng), "treated": chain(rng, **treatment)}
    study = dl.Study.from_samples(tables, **{declared_as: {"treated": ["B"]}})
    return dl.rank(study, [CHAIN], dl.Settings(0, 1.0, noise))


def only_row(ranking):
    (row,) = ranking.target_table().itertuples()
    assert (row.condition, row.variable, row.declared) == ("treated", "B", True)
    return row


@pytest.mark.parametrize("declared_as", ["targets", "do"])
@pytest.mark.parametrize("noise", MODELS)
def test_a_declaration_that_did_nothing_has_missed(noise, declared_as):
    ranking = ranking_of(noise, declared_as)
    row = only_row(ranking)
    assert (row.kind, row.status) == ("none", "missed")
    assert "supported" not in set(ranking.edge_table().status)


@pytest.mark.parametrize("noise", MODELS)
def test_a_knock_down_declared_as_do_worked_in_part(noise):
    ranking = ranking_of(noise, "do", shift=-2)
    row = only_row(ranking)
    assert (row.kind, row.status) == ("shift", "partial")
    assert row.size == pytest.approx(-2 / ranking.study.scales[1], abs=0.15)


def test_half_a_knock_out_is_fitted_as_what_it_is():
    ranking = ranking_of("targeted", "do", shift=-2, kept=0.5, spread=0.5)
    row = only_row(ranking)
    assert (row.kind, row.status) == ("knockout", "partial")
    assert (row.inputs_kept, row.variance_ratio) == pytest.approx((0.5, 0.25), abs=0.08)
    assert ranking.best.effects.loc["B", "A"] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("spread", [0, 0.3])
@pytest.mark.parametrize("noise", MODELS)
def test_a_do_that_worked_is_a_knock_out(noise, spread):
    row = only_row(ranking_of(noise, "do", shift=-2, kept=0, spread=spread))
    assert (row.kind, row.status) == ("knockout", "supported")
    assert row.size == pytest.approx(1, abs=0.05)


def test_an_inhibitor_leaves_a_share_of_the_effects():
    row = only_row(ranking_of("targeted", passed=0.2))
    assert (row.kind, row.status) == ("inhibitor", "supported")
    assert row.outputs_kept == pytest.approx(0.2, abs=0.1)


@pytest.mark.parametrize("noise", MODELS)
def test_the_real_hit_is_named_beside_a_wrong_declaration(noise):
    study = ranking_of(noise, shift=-2).study.with_targets({"treated": ["C"]})
    table = dl.rank(study, [CHAIN], dl.Settings(0, 1.0, noise)).target_table()
    assert table[["variable", "declared", "status"]].to_numpy().tolist() == [
        ["C", True, "missed"],
        ["B", False, "supported"],
    ]


@pytest.mark.parametrize("noise", MODELS)
def test_a_direct_hit_is_told_from_its_downstream_effects(noise):
    ranking = ranking_of(noise, shift=-2)
    table, scales = ranking.condition_effects("treated").set_index("variable"), ranking.study.scales
    assert table.role.to_dict() == {"B": "direct", "C": "downstream", "A": "untouched"}
    table = table.sort_index()
    np.testing.assert_allclose(table.direct * scales, [0, -2, 0], atol=0.2)
    np.testing.assert_allclose(table.downstream * scales, [0, 0, -1.4], atol=0.2)


def test_a_few_rows_of_a_rare_gene_are_no_change_of_spread():
    rng, names = np.random.default_rng(0), ["rest", *"abcdefgh"]
    tables = {name: rng.normal(size=(600, 4)) * [1, 1, 1, 0.02] for name in names}
    for rows in tables.values():
        rows[:, 3] += rng.uniform(size=600) < 0.01
    tables["a"][:, 0] *= 2
    study = dl.Study.from_samples(tables, targets={name: ["X1", "X4"] for name in names[1:]})
    hits = dl.rank(study, [dl.Dag(study.variables)], dl.Settings(0, 1.0, "targeted")).target_table()
    assert "X4" in set(hits[hits.status == "uncertain"].variable)
    assert hits[hits.status == "supported"].variable.tolist() == ["X1"]
