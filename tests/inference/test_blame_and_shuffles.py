"""Planted faults are named, and shuffled labels support nothing."""

from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.inference import shuffling

BROAD = dl.Design("random", 8, shifts="uneven"), dl.Settings(1, 1.0, "shift")
SCREEN = dl.Design.screen(variables=8), dl.Settings(2, 1.0, "targeted")


def changed(study, **tables):
    rows = {name: study.rows(name) for name in study.conditions} | tables
    return dl.Study.from_samples(rows, targets=study.targets)


def with_weight(made, condition, edge, factor):
    """The condition's rows, had the edge been stronger by this factor."""
    rows, effects = made.study.rows(condition), made.model.effects.copy()
    effects[tuple(map(made.study.variables.index, edge[::-1]))] *= factor
    mixing = np.linalg.solve(np.eye(8) - effects, np.eye(8) - made.model.effects)
    return rows.mean() + ((rows - rows.mean()) @ mixing.T).set_axis(rows.columns, axis=1)


@pytest.mark.parametrize(("design", "settings"), [BROAD, SCREEN])
@pytest.mark.parametrize("seed", range(3))
def test_a_contaminated_condition_is_named(design, settings, seed):
    made, rng = dl.simulate(design, seed), np.random.default_rng(seed)
    rows = made.study.rows(odd := made.study.conditions[3])
    foreign = np.outer(rng.normal(size=len(rows)), rng.choice([-1, 1], 8) * rows.std())
    ranking = dl.rank(changed(made.study, **{odd: rows + foreign}), [made.dag], settings)
    table = dl.culprits(ranking.best).table
    assert table.name[table.culprit & (table.kind == "condition")].tolist() == [odd]
    assert f"'{odd}'" in dl.check(ranking).findings[0].text


@pytest.mark.parametrize("seed", range(3))
def test_an_edge_that_changes_is_named_with_its_condition(seed):
    made = dl.simulate(BROAD[0], seed)
    edge = made.dag.edges[seed]
    odd = made.study.conditions[3]
    study = changed(made.study, **{odd: with_weight(made, odd, edge, -1)})
    text = str(dl.culprits(dl.fit(study, made.dag, BROAD[1])))
    assert " → ".join(edge) in text and f"'{odd}'" in text


@pytest.mark.parametrize("seed", range(3))
def test_a_missing_edge_is_named_and_a_true_model_blames_nothing(seed):
    made = dl.simulate(BROAD[0], seed)
    assert "of the misfit" not in str(dl.check(dl.rank(made.study, [made.dag], BROAD[1])))
    smaller = dl.Dag(made.dag.variables, made.dag.edges[1:])
    first = dl.culprits(dl.fit(made.study, smaller, BROAD[1])).table.iloc[0]
    assert first.culprit and set(first["name"].split(" – ")) == set(made.dag.edges[0])


def test_a_misfit_that_is_everywhere_is_pinned_on_nothing():
    made = dl.simulate(replace(BROAD[0], hidden=4), 0)
    found = dl.culprits(dl.fit(made.study, made.dag, replace(BROAD[1], hidden=0)))
    assert str(found).startswith("No one condition or edge") and not found.table.culprit.any()


def test_a_shuffle_keeps_the_rows_the_sizes_and_the_targets():
    study = dl.simulate(SCREEN[0]).study
    other = shuffling.shuffled(study, np.random.default_rng(0))
    assert (other.sizes, other.targets) == (study.sizes, study.targets)
    before, after = (np.vstack(each.samples) for each in (study, other))
    np.testing.assert_array_equal(before[before[:, 0].argsort()], after[after[:, 0].argsort()])
    np.testing.assert_allclose(other.covariances[1], other.rows(other.conditions[1]).cov())
    assert np.abs(other.moments.means).max() < 0.3 < np.abs(study.moments.means).max()


@pytest.mark.parametrize("design", [BROAD[0], dl.Design.screen(variables=5)])
def test_shuffled_labels_give_a_graph_and_support_none_of_it(design):
    control = dl.negative_control(dl.discover(dl.simulate(design).study), 2)
    assert control.passed and "no edge is claimed" in str(control)
    assert control.counts.supported[0] > 4 and (control.counts.edges > 0).all()


def test_claims_that_survive_are_listed(monkeypatch):
    monkeypatch.setattr(shuffling, "shuffled", lambda study, rng: study)
    made = dl.simulate(BROAD[0], seed=1)
    control = dl.negative_control(dl.rank(made.study, [made.dag], BROAD[1]), 1, search=False)
    edges = control.claims[control.claims.kind == "supported"]
    assert set(zip(edges.cause, edges.effect, strict=True)) == set(made.dag.edges)
    assert not control.passed and "still give up to 10 supported edges" in str(control)


def test_labels_that_cannot_be_shuffled_are_refused():
    made = dl.simulate(dl.Design.screen(variables=4, condition_size=1, control_size=20))
    for study, words in (
        (made.study, "needs replicates"),
        (made.study.select(["control"]), "only one condition"),
    ):
        with pytest.raises(dl.InputError, match=words):
            dl.negative_control(dl.rank(study, [made.dag], replace(SCREEN[1], hidden=0)))
    bare = dl.Study.from_covariances({"a": np.eye(4), "b": np.eye(4)}, {"a": 9, "b": 9})
    with pytest.raises(dl.InputError, match="covariances only"):
        dl.negative_control(dl.rank(bare, [made.dag]))
