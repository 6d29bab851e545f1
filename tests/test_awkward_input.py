"""Degenerate data get finite answers, and wrong arguments an InputError."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import dlcore as dl

NAMES = list("ABCD")
EVERYWHERE = range(3)


def chain(sizes=(60, 60, 60), change=lambda rows, condition: rows, do=None):
    rng, tables = np.random.default_rng(0), {}
    for e, size in enumerate(sizes):
        rows = (rng.normal(size=(size, 4)) * rng.uniform(1, 1 + e, 4)).cumsum(axis=1)
        tables[e] = pd.DataFrame(change(rows, e), columns=NAMES)
    return dl.Study.from_samples(tables, do=do)


STUDIES = {
    "near-collinear": chain(change=lambda x, e: np.c_[x[:, :3], x[:, 2] + 2e-4 * x[:, 3]]),
    "scales": chain(change=lambda x, e: x * [1e-9, 1, 1e9, 1e3]),
    "two rows": chain((2,) * 6),
    "held everywhere": chain(do=dict.fromkeys(EVERYWHERE, "B")),
    "held in the control": chain(change=lambda x, e: x * [1, e, 1, 1], do={0: "B"}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("edges", [[], list(combinations(NAMES, 2))], ids=["empty", "complete"])
@pytest.mark.parametrize("name", STUDIES)
def test_degenerate_data_get_finite_answers(name, edges):
    ranking = dl.rank(STUDIES[name], [dl.Dag(NAMES, edges)])
    tables = (
        ranking.edge_table(),
        dl.predict_setting(ranking, "B", 1),
        dl.residual_correlations(ranking.best),
        dl.bootstrap(ranking, 2).edge_table(),
    )
    assert all(np.isfinite(table.select_dtypes(float)).all(axis=None) for table in tables)
    assert 0 <= dl.check(ranking).fit_test.p_value <= 1


def test_a_study_with_nothing_left_free_is_refused():
    with pytest.raises(dl.InputError, match="Every variable is a do-target"):
        chain(do=dict.fromkeys(EVERYWHERE, NAMES))


def test_boss_ends_on_a_huge_sample():
    covariances = dict(enumerate(STUDIES["scales"].covariances))
    study = dl.Study.from_covariances(covariances, dict.fromkeys(covariances, 10**12))
    steps = iter(range(1000))
    assert dl.baselines.boss(study, progress=lambda *_: next(steps)).links


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ranking: dl.check(ranking.best), "rank or discover"),
        (lambda ranking: dl.goodness_of_fit(fit=ranking), "ranking.best"),
        (lambda ranking: dl.cpdag(ranking.best), "fit.dag"),
        (lambda ranking: dl.effects_of(ranking, ["A"]), "`cause` must be of type str"),
        (lambda ranking: dl.baselines.ges(ranking.study.rows("0")), "from_samples"),
        (lambda ranking: dl.read_study(ranking.study.rows("0").to_numpy()), "from_samples"),
        (lambda ranking: dl.dial_path(ranking, "hidden", ["a", 1]), "whole number"),
        (lambda _: dl.Settings(1, 1.0, "shift", penalty=1e308), "below 1e100"),
        (lambda _: dl.read_study("a.csv", do=["Raf"]), "as a dict"),
        (lambda _: dl.Dag(NAMES, [{"A", "B"}]), "not an edge"),
        (lambda _: dl.Dag.from_adjacency(NAMES, np.zeros((3, 3))), "shape"),
    ],
)
def test_arguments_of_the_wrong_kind_are_named(call, message):
    with pytest.raises(dl.InputError, match=message):
        call(dl.rank(STUDIES["scales"], [dl.Dag(NAMES)]))
