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


CONTROLS = [
    "NT", "siNT", "Veh", "no drug", "non-treated", "scramble", "naive", "WT control", "sgNTC_2",
    "non-targeting", "Non_Targeting_Human_5", "NegCtrl0", "sgCtrl", "safe-harbor", "sgAAVS1",
    "shGFP", "siLuc", "CTRL00022", "ONE_NON-GENE_SITE", "intergenic_3", "H2O", "EtOH", "DMSO 0.1%",
]  # fmt: skip


@pytest.mark.parametrize("control", CONTROLS)
def test_the_control_is_known_by_its_usual_names(control):
    other = "KO control" if "WT" in control else "positive control"
    reading = read(table(("AKT1+ctrl", control, other)))
    assert (reading.study.control, reading.control_reason) == (control, "its name says so")


@pytest.mark.parametrize(
    "conditions",
    [
        ("WT_siAKT", "WT_siNT", "WT_siMYC"),
        ("10 uM", "0 uM", "0.5 uM"),
        ("IL2 + LY", "IL2", "IL2 and U0126"),
        ("akti+meki", "stim", "stim+akti"),
    ],
)
def test_the_control_is_known_by_the_other_labels(conditions):
    assert read(table(conditions)).study.control == conditions[1]


def test_a_drug_without_a_target_is_not_the_control():
    targets = np.repeat(["", "Vehicle", "HDAC"], ROWS // 3)
    assert read(table(("drug 1", "DMSO", "drug 2"), target=targets)).study.control == "DMSO"


@pytest.mark.parametrize("names", ["pqrs", "srqp", "qspr"])
@pytest.mark.parametrize("change", [lambda x: x + 3, lambda x: 2 * x - 5], ids=["mean", "variance"])
def test_where_nothing_marks_the_control_the_values_decide_and_not_the_names(names, change):
    frame = table(tuple(names))
    for name, column in zip(names[1:], "ABC", strict=True):
        frame[column] = frame[column].where(frame.treatment != name, change)
    reading = read(frame)
    assert reading.study.control == names[0]
    assert "No label marks a control" in " ".join(reading.summary())


def test_the_order_within_a_combination_does_not_count():
    frame = table(("ctrl", "A+ctrl", "ctrl+A", "A+B", "B+A", "CD4+"))
    assert read(frame).sizes == {"ctrl": 100, "A+ctrl": 200, "A+B": 200, "CD4+": 100}
    assert read(frame, conditions=["ctrl", "ctrl+A"]).study.sizes == (100, 200)
    assert read(frame, conditions=["ctrl", "A+B", "B+A"]).study.sizes == (100,) * 3


@pytest.mark.parametrize("scale", [np.asarray, np.log1p])
@pytest.mark.parametrize("label", ["treatment", "guide"])
def test_low_counts_are_no_labels(scale, label):
    rates = [0.005, 0.03, 0.3, 0.7, 1, 2, 8]
    counts = pd.DataFrame(scale(np.random.default_rng(3).poisson(rates, (ROWS, 7))))
    assert counts[0].nunique() == 2
    study = read(counts.add_prefix("g").assign(**{label: table().treatment})).study
    assert (len(study.variables), study.sizes) == (7, (300, 300))


def test_a_column_with_many_gaps_is_no_label():
    sparse = np.where(np.arange(ROWS) % 10, np.nan, np.random.default_rng(1).normal(size=ROWS))
    reading = read(table(D=sparse))
    assert (reading.study.variables, reading.gap_rows) == (tuple("ABCD"), 540)


def test_each_reason_for_leaving_a_column_out_is_true():
    frame = table(
        gain=np.repeat([1, 3], ROWS // 2),
        shift=np.repeat([1, 2, 4, 8], ROWS // 4),
        supply=np.where(np.arange(ROWS) % 50, 1023, 1022),
        score=np.random.default_rng(1).integers(1, 5, ROWS),
    )
    assert {item.name: item.reason for item in read(frame).left_out} == {
        "gain": "it holds a few recurring values, and they come in blocks",
        "shift": "it holds a few recurring values, and they come in blocks",
        "supply": "it is saturated, at 1023 in nearly all rows of every condition",
    }


def test_flags_under_repeated_headers_say_what_was_held_fixed():
    flags = np.repeat([[0, 0], [1, 0], [1, 1]], ROWS // 3, axis=0)
    study = read(pd.DataFrame(np.c_[table().iloc[:, :3], flags], columns=list("ABCAC"))).study
    assert (study.variables, study.control) == (tuple("ABC"), "control")
    assert study.do == {"A": ("A",), "A;C": ("A", "C")}


def test_replicates_are_known_by_their_names():
    names = [f"{group}_rep{k}" for group in ("siA", "siNT", "B KO") for k in (1, 2, 3)]
    study = read(table().iloc[:9, :3].assign(sample=names)).study
    assert (study.conditions, study.sizes) == (("siNT", "siA", "B KO"), (3, 3, 3))
    assert study.targets == {"siA": ("A",), "B KO": ("B",)}
    assert read(table().iloc[:10, :3].assign(sample=[*names, ""])).study == study
    single = read(table().iloc[:4, :3].assign(sample=["WT", "siA", "siB", "siC"]))
    assert (single.choices.control, len(single.suggested_targets)) == ("WT", 3)
    assert len(read(table().iloc[:9, :3].assign(well=names)).sizes) == 1


def test_a_square_table_whose_rows_each_lower_one_variable():
    frame = pd.DataFrame(np.random.default_rng(0).normal(5, 1, (10, 10))).add_prefix("G")
    assert len(read(frame).sizes) == 1
    reading = read(frame - 4 * np.eye(10))
    assert reading.study.targets == {name: (name,) for name in frame}
    assert read(frame - 4 * np.eye(10), **vars(reading.choices)).study == reading.study
    assert dl.read_study(("a.csv", dl.files.study_csv(reading.study))) == reading.study
    assert len(read(frame - 4 * np.eye(10), condition="").sizes) == 1


@pytest.mark.parametrize(
    "header", [",Rest,,,,LPS,,,", "gene" + ",Rest" * 4 + ",LPS" * 4, ",wt1,wt2,wt3,wt4,k1,k2,k3,k4"]
)
def test_a_grouped_table_is_turned_on_request(header):
    values = np.random.default_rng(0).normal(5, 1, (3, 8)).round(2)
    body = pd.DataFrame(values, ["Raf", "Mek", "Erk"]).to_csv(header=False)
    file = "prism.csv", f"{header}\n{body}".encode()
    with pytest.raises(dl.InputError, match="Transpose"):
        dl.read_study(file)
    study = dl.read_study(file, transpose=True)
    assert (study.variables, study.sizes) == (("Raf", "Mek", "Erk"), (4, 4))
    np.testing.assert_array_equal(np.vstack(study.samples), values.T)


def test_replicates_along_an_axis_of_time_are_not_taken_for_variables():
    body = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 6))).to_csv(header=False)
    with pytest.raises(dl.InputError, match="replicates of groups"):
        dl.read_study(("prism.csv", f"Minutes,LPS,,,IL6,,\n{body}".encode()))


def test_variables_called_x1_are_no_replicates():
    frame = table(Y=np.random.default_rng(1).normal(size=ROWS)).drop(columns="treatment")
    names = ["Y", "X1", "Z", "X2"]
    assert read(frame.set_axis(names, axis=1)).study.variables == tuple(names)


def test_percentages_are_numbers_unless_mixed_with_fractions():
    frame = table()
    cells = frame.A.map("{} %".format)
    assert read(frame.assign(A=cells)).study == read(frame).study
    other_mark = frame.assign(D=cells).to_csv(sep=";", decimal=",").encode()
    assert "check the decimal mark" in interpret(load_tables(("a.csv", other_mark))).problem
    cells[7] = "0.05"
    assert "'0.05' in row 9 of 'a', among cells with and without %" in read(table(D=cells)).problem


def test_the_statistics_of_flowjo_keep_their_names():
    names = [
        "T | Mean (Comp-PE-A :: pErk)",
        "B | Mean (Comp-PE-A :: pErk)",
        "T | CV (APC-A :: null)",
    ]
    study = read(table().set_axis([*names, "treatment"], axis=1)).study
    assert study.variables == ("T | Mean (pErk)", "B | Mean (pErk)", "T | CV (APC-A)")


@pytest.mark.parametrize("date", ["2-Sep", "Mar-01", "2024-09-02 00:00:00", "9/2/2024", "01. Mrz"])
def test_a_gene_that_excel_made_a_date_is_pointed_out(date):
    for frame in (table().rename(columns={"B": date}), table(("ctrl", date))):
        assert f"'{date}' may be what Excel made" in " ".join(read(frame).notes)
    assert not read(table()).notes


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
