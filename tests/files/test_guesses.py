"""What the reader makes of tables as laboratories write them, with no choice given."""

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables

ROWS = 600


def table(conditions=("ctrl", "drug"), **columns):
    values = np.random.default_rng(0).normal(5, 1, (ROWS, 3)).round(3)
    labels = np.repeat(conditions, ROWS // len(conditions))
    return pd.DataFrame(values, columns=list("ABC")).assign(treatment=labels, **columns)


def read(frame, **choices):
    return interpret(load_tables(("a.csv", frame.to_csv(index=False).encode())), Choices(**choices))


@pytest.mark.parametrize(
    "control", ["NT", "siNT", "Veh", "no drug", "non-treated", "scramble", "naive", "WT control"]
)
def test_the_control_is_known_by_its_usual_names(control):
    other = "KO control" if "WT" in control else "Erk"
    assert read(table(("Akt", control, other))).study.control == control


@pytest.mark.parametrize(
    "name", ["SAMPLEID", "ObjectNumber", "Participant", "acq_order", "Location_Center_X"]
)
def test_shuffled_identifiers_are_no_variables(name):
    numbers = np.random.default_rng(1).permutation(5000)[:ROWS]
    assert read(table(**{name: numbers})).study.variables == ("A", "B", "C")


@pytest.mark.parametrize("name", ["NO", "Cell number", "mitotic index", "BID"])
def test_counts_are_variables_even_if_named_like_identifiers(name):
    counts = np.random.default_rng(1).poisson(300, ROWS)
    assert name in read(table(**{name: counts})).study.variables


def test_genes_by_samples_are_refused_unless_the_columns_are_chosen():
    names = ["ctrl_1", "ctrl_2", "ko_1", "ko_2"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=names)
    assert "Transpose" in read(frame).problem
    assert read(frame, variables=names).study.sizes == (50,)


def test_a_code_for_missing_values_is_a_gap_but_a_plausible_999_is_kept():
    frame = table(D=np.random.default_rng(1).integers(0, 1000, ROWS))
    frame.loc[[3, 400], "A"], frame.loc[5, "D"] = -999, 999
    reading = read(frame)
    assert reading.study == read(frame.drop([3, 400])).study
    assert "-999 is read as a gap" in " ".join(reading.summary())


@pytest.mark.parametrize("late", [70_000, 0.5, np.nan])
def test_a_column_of_small_counts_may_end_otherwise(late):
    counts = pd.Series([*np.random.default_rng(1).poisson(300, ROWS - 1), late], dtype=object)
    kept = read(table(D=counts)).study.rows("drug").D
    assert kept.tolist() == counts[ROWS // 2 :].dropna().tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_transform_is_suggested_only_where_it_does_not_bend_linear_effects(seed):
    rng = np.random.default_rng(seed)
    linear = rng.exponential(size=(ROWS, 3)) @ np.array([[1, 0.8, 0.5], [0, 1, 0.7], [0, 0, 1]])
    logs = rng.normal(size=(ROWS, 3)).cumsum(axis=1) / 2
    for values, transform in ((linear, None), (np.exp(logs), "log")):
        frame = table(**dict(zip("ABC", values.T, strict=True)))
        assert read(frame).suggested_transform == transform


def test_repeated_rows_and_a_lost_decimal_point_are_warned_of():
    frame = table()
    assert [w.kind for w in dl.data_warnings(read(pd.concat([frame] * 2)).study)] == ["repeated"]
    frame.loc[7, "B"] *= 1000
    assert [w[:3] for w in dl.data_warnings(read(frame).study)] == [("outlier", ("B",), ("ctrl",))]


def test_the_summary_names_the_condition_column():
    assert "The conditions come from 'treatment'." in read(table()).summary()
