import numpy as np
import pandas as pd
import pytest

from dlcore import Dag, InputError, Settings, Study, fit


def table(seed=0, rows=30):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)), columns=list("ABC"))


A, B = table(0), table(1, 20)
STUDY = Study.from_samples({"control": A, "drug": B})


def test_moments_match_pandas():
    assert STUDY.sizes == (30, 20)
    np.testing.assert_allclose(STUDY.covariances, [A.cov(), B.cov()])
    np.testing.assert_allclose(STUDY.means, [A.mean(), B.mean()])
    np.testing.assert_allclose(STUDY.scales**2, 0.6 * A.var() + 0.4 * B.var())
    pd.testing.assert_frame_equal(STUDY.rows("drug"), B)


def test_a_large_offset_costs_no_precision():
    np.testing.assert_allclose(
        Study.from_samples({"c": A + 1e8}).covariances[0], A.cov(), atol=1e-7
    )


def test_columns_are_matched_by_name_and_the_control_comes_first():
    assert Study.from_samples({"drug": B[["C", "A", "B"]], "control": A}, "control") == STUDY
    shuffled = B.cov().loc[["B", "C", "A"], ["C", "A", "B"]]
    study = Study.from_covariances({"c": A.cov(), "d": shuffled}, {"c": 30, "d": 20})
    np.testing.assert_allclose(study.covariances, STUDY.covariances)


def test_arrays_and_numbers_as_text_are_read():
    assert Study.from_samples({0: A.to_numpy()}).variables == ("X1", "X2", "X3")
    np.testing.assert_allclose(Study.from_samples({"c": A.astype(str)}).covariances[0], A.cov())


def test_digest_follows_the_content():
    assert hash(Study.from_samples({"control": A.copy(), "drug": B.copy()})) == hash(STUDY)
    others = [
        STUDY.with_do({"drug": "A"}),
        STUDY.select(["drug", "control"]),
        Study.from_samples({"control": A, "other": B}),
        Study.from_samples({"control": A, "drug": B + 1}),
    ]
    assert len({study.digest for study in [STUDY, *others]}) == 5


def test_later_edits_of_the_table_do_not_reach_the_study():
    source = A.copy()
    study = Study.from_samples({"c": source})
    source.iloc[0, 0] = 99
    assert study.rows("c").iloc[0, 0] == A.iloc[0, 0]


def test_a_do_target_may_be_constant():
    study = Study.from_samples({"c": A, "d": B.assign(B=0.1)}, do={"d": ["B"]})
    assert study.held.tolist() == [[False] * 3, [False, True, False]]
    assert not study.covariances[1, 1].any()
    assert study.select(["c"]).do == {}


def test_a_single_row_has_a_mean_and_no_covariance():
    study = Study.from_samples({"c": A, "d": B[:1]})
    np.testing.assert_array_equal(study.means[1], B.iloc[0])
    np.testing.assert_allclose(study.pooled, A.cov())
    assert not study.covariances[1].any() and not study.constant.any()


def test_single_rows_alone_take_their_scale_from_each_other():
    study = Study.from_samples({k: A[k : k + 1] for k in range(30)})
    np.testing.assert_allclose(study.pooled, A.cov())
    assert study.freedom == 0


def test_three_replicates_pool_their_covariances():
    study = Study.from_samples({k: A[3 * k : 3 * k + 3] for k in range(10)})
    left = A - A.groupby(A.index // 3).transform("mean")
    np.testing.assert_allclose(study.pooled, left.T @ left / 20)
    assert study.freedom == 20


def test_a_column_may_be_constant_in_one_condition():
    study = Study.from_samples({"c": A, "d": B.assign(B=0.1)})
    assert study.names_of(study.constant) == {"d": ("B",)}
    assert study.means[1, 1] == 0.1 and not study.covariances[1, 1].any()


@pytest.mark.parametrize(
    ("rows", "cause"), [(B[:1], "has a single row"), (B.assign(B=1), "'B' is constant in")]
)
def test_the_papers_models_refuse_what_has_no_variance(rows, cause):
    study = Study.from_samples({"c": A, "d": rows})
    with pytest.raises(InputError, match=cause):
        fit(study, Dag(study.variables), Settings(0, 1.0, "shift"))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ({}, {}, "as a dict"),
        (A, {}, "as a dict"),
        ({1: A, "1": B}, {}, "condition '1' twice"),
        ({"c": A}, {"control": "x"}, "Unknown condition 'x'"),
        ({"c": "text"}, {}, "not a table"),
        ({"c": A[["A"]]}, {}, "2 to 2,000 variables"),
        ({"c": np.zeros((2, 2001))}, {}, "2 to 2,000 variables"),
        (dict.fromkeys(range(5001), A), {}, "1 to 5,000 conditions"),
        ({"c": A[["A", "B", "A"]]}, {}, "column 'A' twice"),
        ({"c": A, "d": B[["A", "B"]]}, {}, "differ in the columns 'C'"),
        ({"c": A.assign(B=A.B.where(A.index != 4))}, {}, "'B' of condition 'c' has a gap in row 5"),
        ({"c": A.assign(B="high")}, {}, "'high', which is not a usable number"),
        ({"c": A.assign(B=np.inf)}, {}, "'inf', which is not a usable number"),
        ({"c": A, "d": B[:0]}, {}, "'d' has 0 rows,"),
        ({"c": A[:1], "d": B[:1]}, {}, "2 rows in 2 conditions are too few"),
        ({"c": A}, {"do": {"x": ["A"]}}, "Unknown condition 'x'"),
        ({"c": A}, {"do": {"c": ["Z"]}}, "Unknown target 'Z'"),
        ({"c": A}, {"do": ["A"]}, "targets as a dict"),
        ({"c": A.assign(B=1)}, {}, "'B' does not vary"),
        ({"c": A.assign(B=0), "d": B.assign(B=1)}, {}, "'B' does not vary within any condition"),
        ({"c": A.assign(C=-2 * A.A)}, {}, "'C' is a copy or a multiple of 'A'"),
        ({"c": A[:3]}, {}, "too few for 3 variables"),
        ({"c": A.assign(C=A.A + A.B)}, {}, "determine each other"),
    ],
)
def test_bad_samples_are_named(samples, options, message):
    with pytest.raises(InputError, match=message):
        Study.from_samples(samples, **options)


@pytest.mark.parametrize(
    ("matrix", "sizes", "message"),
    [
        (np.eye(2), {}, "No sample size for 'c'"),
        (np.eye(2), [9], "sizes as a dict"),
        (np.eye(2), {"c": 9.5}, "whole number"),
        (np.ones((3, 2)), {"c": 9}, "not square"),
        ([[1, 0.5], [0, 1]], {"c": 9}, "not symmetric"),
        ([[1, 2], [2, 1]], {"c": 9}, "negative eigenvalue"),
    ],
)
def test_bad_covariances_are_named(matrix, sizes, message):
    with pytest.raises(InputError, match=message):
        Study.from_covariances({"c": matrix}, sizes)


def test_bad_requests_are_named():
    with pytest.raises(InputError, match="covariances only"):
        Study.from_covariances({"c": np.eye(2)}, {"c": 9}).rows("c")
    with pytest.raises(InputError, match="No condition is chosen"):
        STUDY.select([])
    with pytest.raises(InputError, match="Unknown condition 'x'"):
        STUDY.select(["x"])
