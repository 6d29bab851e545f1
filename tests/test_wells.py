from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.data.resampling import Resampler
from dlcore.data.signals import changed_variables
from dlcore.data.trimming import without_wild_rows

BROAD = dl.Design("random", 5, shifts="uneven", control_size=600, condition_size=600)
PLATED = replace(BROAD, wells=3, well_offsets=0.5)
STUDY = dl.simulate(PLATED, 0).study


def tables_of(study):
    return {name: study.rows(name).copy() for name in study.conditions}


def pooled(study):
    return dl.Study.from_samples(tables_of(study), targets=study.targets)


def noise(seed, sizes, offsets, conditions=12):
    """Conditions that change nothing, in wells of these sizes."""
    rng, labels = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    shape = (conditions, len(sizes), len(offsets))
    shifts = (rng.normal(size=shape) * offsets)[:, labels]
    tables = dict(enumerate(shifts + rng.normal(size=shifts.shape)))
    return dl.Study.from_samples(tables, wells=dict.fromkeys(tables, labels))


def test_covariances_are_taken_within_wells():
    rows = STUDY.rows("control")
    labels = np.random.default_rng(0).choice(["A1", "B7", "C2"], len(rows), p=[0.1, 0.3, 0.6])
    rows = rows + 1e3 * (labels == "B7")[:, None]
    study = dl.Study.from_samples({"c": rows}, wells={"c": labels})
    left = rows - rows.groupby(labels).transform("mean")
    np.testing.assert_allclose(study.covariances[0], left.T @ left / 597)
    np.testing.assert_allclose(study.centred(0), left, atol=1e-9)
    np.testing.assert_allclose(study.means[0], rows.mean())
    np.testing.assert_allclose(study.overall, rows.cov())
    assert (study.freedom, study.well_counts) == (597, (3,))


@pytest.mark.parametrize("rows", [1, 3])
def test_small_wells_keep_the_covariance_of_their_rows(rows):
    study = noise(0, [rows] * 3, [1.0] * 3)
    np.testing.assert_array_equal(study.covariances, pooled(study).covariances)
    assert study.well_errors.any() == (rows > 1)


def test_one_well_is_no_well():
    tables = tables_of(STUDY)
    assert dl.Study.from_samples(tables, wells={"control": ["A"] * 600}) == pooled(STUDY)


@pytest.mark.parametrize("sizes", [[50] * 3, [10, 40, 100], [3] * 4])
def test_the_error_of_a_mean_is_that_of_repeated_experiments(sizes):
    studies = [noise(seed, sizes, [0.3, 0.5, 0.5, 1.0]) for seed in range(150)]
    seen = np.concatenate([study.means for study in studies]).var(axis=0)
    claimed = [
        s.well_errors * s.scales**2 + np.einsum("eii->ei", s.covariances) / sum(sizes)
        for s in studies
    ]
    assert np.mean(claimed, axis=(0, 1)) == pytest.approx(seen, rel=0.25)
    # Variables borrow from each other, which moves each a little and their sum hardly at all.
    assert np.sum(claimed) / 150 / 12 == pytest.approx(seen.sum(), rel=0.08)


@pytest.mark.parametrize("offsets", [[0] * 4, [0.5] * 4, [0, 0, 0.3, 1]])
def test_offsets_are_not_taken_for_moved_means(offsets):
    studies = [noise(seed, [50] * 3, offsets) for seed in range(100)]
    assert sum(changed_variables(study).mean.any() for study in studies) <= 4
    assert changed_variables(pooled(studies[0])).mean.any() == any(offsets)


def test_wells_follow_their_study():
    labels, names = STUDY.well_labels, ["perturbed 2", "control"]
    tables = tables_of(STUDY)
    two = {name: tables[name] for name in names}
    assert STUDY.select(names) == dl.Study.from_samples(two, wells={n: labels[n] for n in names})
    bare = STUDY.without_rows([4, 3, 2, 1, 0])
    np.testing.assert_allclose(bare.well_errors, STUDY.well_errors[:, ::-1])
    renamed = {name: [f"well {9 - k}" for k in each] for name, each in labels.items()}
    assert dl.Study.from_samples(tables, wells=renamed) == STUDY != pooled(STUDY)
    tables["control"].iloc[7, 0] = 1e4
    trimmed = without_wild_rows(dl.Study.from_samples(tables, wells=labels))
    assert trimmed.wells["control"].sizes.tolist() == [199, 200, 200]


@pytest.mark.parametrize("study", [STUDY, STUDY.without_rows()], ids=["rows", "moments"])
def test_a_saved_analysis_keeps_them(study):
    opened = dl.open_analysis(dl.workspace.analysis_bytes(dl.Analysis(study))).study
    assert opened == study
    np.testing.assert_allclose(opened.well_errors, STUDY.well_errors)


@pytest.mark.parametrize(
    ("wells", "message"),
    [
        (["A"] * 600, "as a dict"),
        ({"other": []}, "Unknown condition 'other'"),
        ({"control": "well"}, "600 rows, and its wells have 0 labels"),
        ({"control": [1, None] * 300}, "Row 2 of condition 'control' has no well"),
    ],
)
def test_bad_wells_are_named(wells, message):
    with pytest.raises(dl.InputError, match=message):
        dl.Study.from_samples(tables_of(STUDY), wells=wells)


def test_a_property_of_the_well_is_no_variable():
    labels = STUDY.well_labels["control"]
    rows = STUDY.rows("control").assign(cells=0.1 * labels + 0.7)
    with pytest.raises(dl.InputError, match="'cells' does not vary within any well"):
        dl.Study.from_samples({"c": rows}, wells={"c": labels})


@pytest.mark.parametrize("conditions", [2, 12])
def test_resampled_means_vary_as_the_wells_do(conditions):
    study = noise(1, [40] * 3, [0.5] * 8, conditions)
    model = dl.simulate(dl.Design("random", 8, conditions=conditions)).model
    resampler, rng = Resampler.of(study, model), np.random.default_rng(0)
    means = [resampler.draw(rng).means for _ in range(300)]
    assert np.var(means, axis=0).mean() == pytest.approx(0.25 / 3 + 1 / 120, rel=0.25)


def test_resampled_covariances_vary_as_the_wells_do():
    """Here each well has a gain of its own, which no resampling of rows would show."""
    rng, labels = np.random.default_rng(0), np.repeat(range(4), 500)
    gains = rng.uniform(0.5, 1.5, (30, 4))
    tables = {e: rng.normal(size=(2000, 2)) * gains[e, labels, None] for e in range(30)}
    study = dl.Study.from_samples(tables, wells=dict.fromkeys(tables, labels))
    resampler = Resampler.of(study)
    drawn = np.array([resampler.draw(rng).covariances[:, 0, 0] for _ in range(300)])
    assert drawn.mean(axis=0) == pytest.approx(study.covariances[:, 0, 0], rel=0.1)
    assert drawn.var(axis=0).mean() == pytest.approx((gains**2).var(ddof=1) / 4, rel=0.2)


def test_naming_the_wells_removes_their_false_edges():
    wrong = pd.DataFrame(columns=["named", "pooled"])
    for seed in range(4):
        made, settings = dl.simulate(PLATED, seed), dl.Settings(1, 1.0, "shift")
        found = (dl.discover(s, settings).best.dag for s in (made.study, pooled(made.study)))
        wrong.loc[seed] = [len(set(dag.edges) ^ set(made.dag.edges)) for dag in found]
    assert wrong.named.sum() <= 1 and wrong.pooled.sum() >= 5


def test_conditions_differ_at_least_as_their_wells_do():
    made = dl.simulate(dl.Design.screen(variables=3, hidden=0, wells=3, well_offsets=0.5), 2)
    fit = dl.fit(made.study, made.dag, dl.Settings(0, 1.0, "targeted"))
    assert fit.standardized.offsets[0] >= made.study.well_errors.mean() > 0.03
