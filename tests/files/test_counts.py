"""Sequencing counts, and adjusting for other columns."""

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables

LEVELS = np.r_[0.3, 2, 20, 1500, np.full(60, 40)]
NAMES = ["rare", "usual", "high", "abundant", *(f"other{k}" for k in range(60))]
ROWS = 3000


def cells(folds, depths=None, seed=0):
    """Independent genes, each condition's `folds` on the first few, and a composition."""
    rng, parts = np.random.default_rng(seed), []
    for name, fold in folds.items():
        expressed = LEVELS * np.r_[fold, np.ones(len(LEVELS) - len(fold))]
        depth = (depths or {}).get(name, 1) * rng.lognormal(0, 0.5, (ROWS, 1))
        expected = depth * expressed * LEVELS.sum() / expressed.sum()
        counts = rng.poisson(expected * rng.gamma(20, 1 / 20, expected.shape))
        parts.append(pd.DataFrame(counts, columns=NAMES).assign(condition=name))
    return pd.concat(parts, ignore_index=True)


def read(data, **choices):
    return interpret(load_tables(data), Choices(**choices))


def assert_changes(study, folds):
    """Each mean moved by the log of its fold, within the error that the study claims."""
    errors = np.sqrt(study.variances[1:] / study.sizes[1] + study.variances[0] / study.sizes[0])
    assert (np.abs(study.means[1:] - study.means[0] - np.log(folds)) < 3.5 * errors).all()
    assert errors.max() < 0.1


def test_a_mean_is_the_log_of_the_fold_at_any_level_and_depth():
    folds = {"control": [], "shallow": [], "lowered": [0.3, 0.3, 0.3]}
    study = dl.read_study(cells(folds, {"shallow": 0.3, "lowered": 2}), variables=NAMES[:3])
    assert_changes(study, [[1, 1, 1], [0.3, 0.3, 0.3]])
    assert np.abs(np.triu(study.standardize(study.pooled), 1)).max() < 0.05


@pytest.mark.parametrize("variables", [NAMES[:3], NAMES[:4], NAMES], ids=len)
def test_an_abundant_gene_does_not_move_the_others(variables):
    study = dl.read_study(cells({"control": [], "kd": [1, 1, 1, 0.1]}), variables=variables)
    assert_changes(study, [[0.1 if name == "abundant" else 1 for name in variables]])
    assert np.linalg.eigvalsh(study.standardize(study.pooled))[0] > 0.05


def test_the_depth_may_come_from_a_column():
    frame = cells({"control": [], "shallow": [1, 0.5]}, {"shallow": 0.3})
    totals, narrow = frame[NAMES].sum(axis=1), frame[[*NAMES[:3], "condition"]]
    reading = read(narrow.assign(nCount_RNA=totals, percent_mt=totals / 7e3))
    assert (reading.choices.depth, list(reading.study.variables)) == ("nCount_RNA", NAMES[:3])
    assert_changes(reading.study, [[1, 0.5, 1]])
    assert_changes(dl.read_study(narrow.assign(s=totals / 4e3), depth="s"), [[1, 0.5, 1]])
    assert (
        "has a gap in row 3"
        in read(narrow.assign(s=totals.mask(totals.index == 2)), depth="s").problem
    )
    assert (
        "not raw counts"
        in read(
            narrow.assign(rare=-narrow.rare + 0.5, high=narrow.high / 3), transform="counts"
        ).problem
    )


def test_a_stray_cell_among_counts_is_named():
    frame = cells({"control": [], "drug": []}).astype({"rare": object})
    frame.loc[4, "rare"] = "x"
    assert "Column 'rare' has 'x' in row 5" in read(frame).problem


def test_a_gene_with_no_count_in_a_condition_stays_finite():
    study = dl.read_study(cells({"control": [], "ko": [1, 0]}), variables=NAMES[:3])
    assert -10 < study.means[1, 1] - study.means[0, 1] < -5
    assert study.names_of(study.constant) == {"ko": ("usual",)}


def test_other_whole_numbers_are_not_counts():
    rng, shape = np.random.default_rng(0), (500, 40)
    low = rng.poisson(rng.lognormal(1, 1, shape))
    assert read(pd.DataFrame(low)).choices.transform == "counts"
    for frame in (
        pd.DataFrame(low).add_prefix("CD"),
        pd.DataFrame(low, columns=[f"Nd{140 + k}Di" for k in range(40)]),
        pd.DataFrame(low[:, :12]),
        pd.DataFrame(rng.lognormal(6, 1, shape).round()),
        pd.DataFrame(rng.integers(0, 86, shape)),
        pd.DataFrame(rng.binomial(4, 0.3, shape)),
        pd.DataFrame(np.log1p(low)),
    ):
        assert read(frame).choices.transform in ("none", "log", "arcsinh")
    np.testing.assert_array_equal(
        dl.read_study(pd.DataFrame(low), transform="none").samples[0], low
    )


def test_a_cell_type_scales_counts_and_is_taken_out():
    second = [8, 0.1, 3]
    folds = {"control": [], "control 2": second, "kd": [1, 1, 0.5], "kd 2": [8, 0.1, 1.5]}
    frame = cells(folds)
    frame["type"] = np.where(frame.condition.str.endswith("2"), "T", "B")
    frame["condition"] = frame.condition.str.removesuffix(" 2")
    frame = frame.drop(np.r_[ROWS : 2 * ROWS - 600, 2 * ROWS : 3 * ROWS - 600])
    study = dl.read_study(frame, variables=NAMES[:3], adjust="type")
    assert_changes(study, [[1, 1, 0.5]])
    assert np.abs(np.triu(study.standardize(study.pooled), 1)).max() < 0.05


def measurements():
    rng = np.random.default_rng(0)
    condition = np.repeat(["control", "a", "b"], 100)
    donor = np.where(rng.random(300) < np.repeat([0.5, 0.2, 0.8], 100), "d1", "d2")
    frame = pd.DataFrame(
        {"condition": condition, "donor": donor, "lane": rng.integers(4, size=300)}
    )
    frame["size"] = rng.normal(size=300) + (condition == "a")
    design = pd.get_dummies(frame.astype({"lane": str}), dtype=float).to_numpy()
    return frame.assign(
        **dict(
            zip(
                "XY", (design @ rng.normal(size=(10, 2)) + rng.normal(size=(300, 2))).T, strict=True
            )
        )
    )


def test_adjusting_is_an_analysis_of_covariance():
    frame = measurements()
    reading = read(frame, adjust=["Donor", "lane", "size"])
    others = pd.get_dummies(frame[["donor", "lane", "size"]].astype({"lane": str}), drop_first=True)
    design = np.c_[np.ones(300), frame.condition == "a", frame.condition == "b", others].astype(
        float
    )
    effects, squares, *_ = np.linalg.lstsq(design, frame[["X", "Y"]], rcond=None)
    np.testing.assert_allclose(reading.study.means[1:] - reading.study.means[0], effects[1:3])
    np.testing.assert_allclose(np.diag(reading.study.pooled), squares / (300 - design.shape[1]))
    assert (
        "Adjusted for 'donor' (2 levels), 'lane' (4 levels), 'size' (a number)" in reading.notes[-1]
    )


def test_a_confounded_column_is_named():
    frame = measurements()
    apart = frame.assign(batch=np.where(frame.condition == "b", "late", frame.donor))
    problem = read(apart, adjust="batch").problem
    assert "'batch' is confounded with the condition: 'b' cannot be compared" in problem
    assert read(apart, adjust="batch", conditions=["control", "a"]).study
    apart.loc[:9, "batch"] = "late"
    assert "'batch' is partly confounded with 'b'" in read(apart, adjust="batch").notes[-1]
    assert "no column 'bach'" in read(apart, adjust="bach").problem
