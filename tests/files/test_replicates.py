from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables
from dlcore.workspace.inputs import File, Inputs, analysis_of, read

RNG = np.random.default_rng(0)
NAMES = ("ctrl", "drug A")
WELLS = {
    (name, k): pd.DataFrame(RNG.normal(size=(12, 3)) + RNG.normal(size=3), columns=list("XYZ"))
    for name in NAMES
    for k in (1, 2, 3)
}
LONG = pd.concat(WELLS, names=["condition", "well"]).reset_index([0, 1]).reset_index(drop=True)
EXPECTED = dl.Study.from_samples(
    {name: pd.concat(WELLS[name, k] for k in (1, 2, 3)) for name in NAMES},
    wells=dict.fromkeys(NAMES, np.repeat([1, 2, 3], 12)),
)


def csv(frame, name="data"):
    return f"{name}.csv", frame.to_csv(index=False).encode()


def files(pattern):
    return [csv(rows, pattern.format(name, k, "ABC"[k - 1])) for (name, k), rows in WELLS.items()]


def reading(given, **choices):
    return interpret(load_tables(given), Choices(**choices))


@pytest.mark.parametrize(
    "pattern",
    [
        *("{0}_rep{1}", "{0} well {1}", "{0} Replicate {2}", "{0}-well{2}0{1}", "rep{1}_{0}"),
        *("{0} (bio rep {1})", "{0}_{1}", "{0}_R{1}", "{0} ({1})"),
    ],
)
def test_repeated_files_are_the_wells_of_one_condition(pattern):
    found = reading(files(pattern))
    assert found.study == EXPECTED
    assert "3 wells or replicates, told apart by the numbers in their names" in found.notes[-1]
    assert interpret(load_tables(files(pattern)), found.choices).study == EXPECTED


@pytest.mark.parametrize(
    "names",
    [
        ["control", "dose_1", "dose_2", "dose_3"],
        ["ctrl_1", "ctrl_2", "dose_1", "dose_10"],
        ["ctrl_0", "ctrl_24", "drug_0", "drug_24"],
        ["IGF_1", "IGF_2", "TNF_1", "TNF_2"],
        ["prep1", "prep2", "PREP3", "Maxwell 1", "Maxwell 2"],
    ],
)
def test_other_numbers_name_conditions(names):
    study = reading(list(map(csv, WELLS.values(), names))).study
    assert (sorted(study.conditions), study.wells) == (sorted(names), {})


@pytest.mark.parametrize("column", ["well", "Well ID", "Metadata_Well", "replicate", "bioRep"])
@pytest.mark.parametrize("labels", [{}, {1: "A01", 2: "A02", 3: "B01"}])
def test_a_column_names_the_wells(column, labels):
    frame = LONG.assign(well=LONG.well.map(labels or int)).rename(columns={"well": column})
    found = reading(csv(frame))
    assert (found.study, found.choices.wells, found.left_out) == (EXPECTED, (column,), ())


def test_other_shapes_give_the_same_study():
    labelled = LONG.assign(condition=LONG.condition + "_rep" + LONG.well.astype(str))
    by_day = [csv(rows.drop(columns="well"), f"day {k}") for k, rows in LONG.groupby("well")]
    by_name = [csv(rows.drop(columns="condition"), n) for n, rows in LONG.groupby("condition")]
    plates = LONG.assign(plate=np.where(LONG.well == 3, "P2", "P1"), well=LONG.well % 2)
    for given in (csv(labelled.drop(columns="well")), by_day, by_name, csv(plates)):
        assert reading(given).study == EXPECTED


def test_a_wells_spellings_are_one_well():
    wells = [f"{'aA'[row % 2]}{k}{' ' * (row % 3)}" for row, k in enumerate(LONG.well)]
    assert reading(csv(LONG.assign(well=wells))).study == EXPECTED


def test_the_user_corrects_it():
    assert reading(csv(LONG), wells="").study.wells == {}
    assert reading(csv(LONG), condition="well").study.well_counts == (1, 1, 1)
    mice = csv(LONG.rename(columns={"well": "mouse"}))
    assert not dl.read_study(mice).wells and dl.read_study(mice, wells="Mouse") == EXPECTED
    assert "There is no column 'dish'" in reading(mice, wells="dish").problem
    guides = csv(LONG.assign(condition=LONG.condition + "_" + LONG.well.astype(str), well=None))
    assert len(dl.read_study(guides).conditions) == 6
    assert dl.read_study(guides, wells="(names)") == EXPECTED


@pytest.mark.parametrize(
    "choices", [{"wells": ()}, {"control": "ctrl_rep2.csv"}, {"do": {"drug A_rep1": ["X"]}}]
)
def test_replicates_stay_conditions_for_whoever_names_them(choices):
    assert len(reading(files("{0}_rep{1}"), **choices).study.conditions) == 6


def test_version_1_had_no_wells():
    assert Choices.from_json({}, version=1).wells == ()


def test_a_well_for_each_row_changes_nothing():
    found = reading(csv(LONG.assign(well=[f"W{k}" for k in range(len(LONG))])))
    assert found.study == reading(csv(LONG.drop(columns="well"))).study


def test_gaps_and_the_wells_own_columns_are_left_out():
    frame = LONG.assign(confluence=np.tile(np.repeat([0.31, 0.55, 0.31], 12), 2))
    frame.loc[[0, 1, 30], "X"] = np.nan
    found = reading(csv(frame))
    assert found.study.wells["ctrl"].sizes.tolist() == [10, 12, 11]
    assert "'confluence': it does not vary within any well" in " ".join(found.summary())


def test_a_written_study_keeps_its_wells():
    tables = {name: EXPECTED.rows(name) for name in NAMES}
    apart = {f"ctrl_rep{k}": WELLS["ctrl", k].rename(columns={"X": "well"}) for k in (1, 2)}
    for study in (
        EXPECTED,
        EXPECTED.with_do({"drug A": ["X"]}),
        dl.Study.from_samples(tables, wells={"drug A": [1, 2] * 18}),
        dl.Study.from_samples(tables, wells={"ctrl": range(36)}),
        dl.Study.from_samples(apart),
    ):
        assert dl.read_study(("study.csv", dl.files.study_csv(study))) == study


def test_the_script_and_a_reopened_analysis_keep_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in (given := files("{0}_rep{1}")):
        (tmp_path / name).write_bytes(content)
    analysis = analysis_of(*read(Inputs(tuple(File.of(*file) for file in given))))
    settings = dl.Settings(0, 1.0, "free")
    analysis = replace(analysis, settings=settings).with_search(dl.discover(EXPECTED, settings))
    exec(dl.report.python_script(analysis, analysis.rank()), names := {})
    assert names["study"] == EXPECTED
    opened = dl.open_analysis(dl.workspace.analysis_bytes(analysis))
    study = read(Inputs(saved=opened, choices=Choices(variables=["Z", "X"])))[1].study
    np.testing.assert_allclose(study.covariances, EXPECTED.covariances[:, [2, 0]][:, :, [2, 0]])
