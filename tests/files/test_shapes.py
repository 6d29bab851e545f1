"""The shapes that data come in, and the choices that correct a guess."""

import gzip
import io
import json
import zipfile
from dataclasses import asdict, replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables, sources

RNG = np.random.default_rng(1)
PARTS = {
    name: pd.DataFrame(RNG.normal(size=(30, 3)).round(4), columns=list("ABC"))
    for name in ("control", "dose 2", "dose 10")
}
CLEAN = dl.Study.from_samples(PARTS)
STACKED = pd.concat(PARTS.values(), ignore_index=True)


def csv(frame, name="data.csv"):
    return name, frame.to_csv(index=False).encode()


def workbook(sheets):
    output = io.BytesIO()
    with pd.ExcelWriter(output, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return output.getvalue()


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return output.getvalue()


def long(**columns):
    return csv(STACKED.assign(**{name: np.repeat(v, 30) for name, v in columns.items()}))


def read(files, **choices):
    return interpret(load_tables(files), Choices(**choices))


MIXED = [
    ("dose 10.parquet", PARTS["dose 10"].set_axis([f"c{k}" for k in range(30)]).to_parquet()),
    (
        "dose 2.xlsx",
        workbook(
            {
                "a": PARTS["dose 2"][["C", "A", "B"]].rename(columns=lambda c: f" {c.lower()}"),
                "b": pd.DataFrame(),
            }
        ),
    ),
    csv(PARTS["control"], "control.CSV"),
    ("LICENSE.txt", b"1. You may\n2. You may not\n"),
]


def test_a_file_for_each_condition(tmp_path):
    for name, content in MIXED:
        (tmp_path / name).write_bytes(content)
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    archive = "all.zip", zipped([*((f"run/{n}", c) for n, c in MIXED), ("__MACOSX/._a.csv", b"\0")])
    twice = "all.zip", zipped([(f"{n}.gz", gzip.compress(c)) for n, c in MIXED])
    for files in (MIXED, tmp_path, str(tmp_path), archive, twice):
        assert dl.read_study(files) == CLEAN
        assert {item.name for item in read(files).left_out} >= {"LICENSE.txt", "dose 2.xlsx/b"}
    assert load_tables(MIXED) == load_tables(tmp_path) != load_tables(MIXED[1:])


def test_a_sheet_for_each_condition():
    extra = {"notes": pd.DataFrame({"a": ["hello"]}), "doses": pd.DataFrame({"n": [1], "mg": [2]})}
    reading = read(("book.xlsx", workbook(extra | PARTS)))
    assert reading.study == CLEAN
    assert [item.kind for item in reading.left_out] == ["sheet", "sheet"]


def test_files_that_differ():
    files = [
        csv(PARTS["control"].assign(D=RNG.normal(size=30)), "a.csv"),
        csv(PARTS["dose 2"], "b.csv"),
    ]
    assert "missing from 'b'" in str(read(files).left_out[0])
    assert "missing from 'b'" in read(files, variables=["A", "D"]).problem
    files.append(csv(PARTS["dose 10"].set_axis(list("XYZ"), axis=1), "c.csv"))
    assert "'c' has the columns 'X', 'Y' and 'Z'" in read(files).problem
    assert read(files, tables=["a", "b"]).study.conditions == ("a", "b")


@pytest.mark.parametrize(
    ("columns", "conditions"),
    [
        ({"Treatment": ["a", "DMSO", "b"], "plate": ["p1", "p2", "p1"]}, ("DMSO", "a", "b")),
        ({"env": [2, 0, 1]}, ("0", "2", "1")),
        ({"condition": ["1.1", "1.10", "00"]}, ("00", "1.1", "1.10")),
        ({"dose": [0, 0.5, 2.5]}, ("0", "0.5", "2.5")),
        (
            {"drug": ["positive control", "x", "vehicle control"]},
            ("vehicle control", "positive control", "x"),
        ),
        ({"drug": ["wt + x", "ko", "WT"]}, ("WT", "wt + x", "ko")),
        ({"u": [1, 0, 1], "v": [0, 0, 1]}, ("control", "u", "u+v")),
        ({"u": [True, False, True], "v": ["no", "no", "yes"]}, ("control", "u", "u+v")),
        ({"u": [1, None, None], "v": [None, None, 1]}, ("control", "u", "v")),
        ({"stim": [1, 0, 1], "v": [0, 0, 1]}, ("control", "stim", "stim+v")),
        ({"stim": [1, 1, 1], "u": [1, 0, 0], "v": [0, 0, 1]}, ("control", "u", "v")),
        ({"targets": ["A", "", "B; A"]}, ("control", "A", "A;B")),
    ],
    ids=str,
)
def test_long_table(columns, conditions):
    study = read(long(**columns)).require_study()
    assert (study.conditions, study.variables, study.sizes) == (conditions, tuple("ABC"), (30,) * 3)
    assert {m.tobytes() for m in study.covariances} == {m.tobytes() for m in CLEAN.covariances}


def test_two_possible_condition_columns_are_a_question():
    file = long(drug=["a", "b", "c"], tissue=["x", "x", "y"])
    reading = read(file)
    assert "'drug' and 'tissue'" in reading.problem
    assert reading.options.condition == ("drug", "tissue")
    assert read(file, condition="Tissue").study.sizes == (60, 30)
    assert read(file, condition="").study.sizes == (90,)


def test_unlabelled_rows_can_be_kept():
    file = long(condition=["", "a", "b"])
    assert "30 rows with no condition" in str(read(file).left_out[0])
    assert read(file, conditions=["(no label)", "a"]).study.sizes == (30, 30)


def test_a_constant_column_is_reported_and_offered_as_a_do_target():
    files = [csv(PARTS["control"], "1. rest.csv"), csv(PARTS["dose 2"].assign(B=0), "2. held.csv")]
    reading = read(files, control="rest")
    assert ("constant", ("B",), ("2. held",)) in [w[:3] for w in dl.data_warnings(reading.study)]
    fixed = interpret(load_tables(files), replace(reading.choices, do=reading.suggested_do))
    assert fixed.study.do == {"2. held": ("B",)}
    assert not dl.data_warnings(fixed.study)


def test_choices_survive_json_and_give_the_same_study():
    tables = load_tables(long(condition=["x", "y", "z"], targets=["A", "", ""]))
    reading = interpret(tables, Choices(variables=["c", "a"], transform="arcsinh", cofactor=2))
    np.testing.assert_allclose(
        reading.study.rows("x"), np.arcsinh(PARTS["control"][["C", "A"]] / 2)
    )
    saved = Choices.from_json(json.loads(json.dumps(asdict(reading.choices))))
    assert {saved} == {reading.choices}
    assert interpret(tables, saved).study == reading.study


def test_the_fitting_transform_is_applied_unless_declined():
    skewed = np.exp(STACKED + 6)
    assert read(csv(STACKED + 10)).suggested_transform is None
    assert read(csv(skewed)).suggested_transform == "log"
    np.testing.assert_allclose(dl.read_study(csv(skewed), transform="none").samples[0], skewed)
    np.testing.assert_allclose(dl.read_study(csv(skewed)).samples[0], STACKED + 6)
    np.testing.assert_allclose(read(csv(skewed), transform="auto").study.samples[0], STACKED + 6)
    assert read(csv(skewed - 100), transform="auto").choices.transform == "arcsinh"
    assert "Use arcsinh" in read(csv(skewed - 100), transform="log").problem


def test_flowjo_export():
    names = ["Comp-APC-A :: CD8a", "Comp-PE-A :: null", "Comp-FITC-A :: CD4"]
    frame = STACKED.set_axis(names, axis=1).assign(Time=np.linspace(0, 9, 90))
    frame[["FSC-A", "SSC-A"]] = RNG.normal(size=(90, 2))
    assert read(csv(frame)).study.variables == ("CD8a", "Comp-PE-A", "CD4")
    assert read(csv(frame), variables=["FSC-A", "CD4"]).study.variables == ("FSC-A", "CD4")


@pytest.mark.parametrize("kind", ["csv", "dense", "csr", "csc"])
def test_a_wide_table_asks_for_variables(kind, tmp_path):
    values = np.random.default_rng(2).normal(size=(120, 230))
    values[60:, [7, 201]] *= 6
    genes, labels = [f"g{k}" for k in range(230)], np.repeat(["ntc", "ko"], 60)
    if kind == "csv":
        file = csv(pd.DataFrame(values, columns=genes).assign(perturbation=labels))
    else:
        from scipy import sparse

        file = tmp_path / "cells.h5ad"
        pytest.importorskip("anndata").AnnData(
            values if kind == "dense" else sparse.csr_matrix(values).asformat(kind),
            pd.DataFrame({"perturbation": labels, "depth": values[:, 0]}, map(str, range(120))),
            pd.DataFrame(index=genes),
        ).write_h5ad(file)
    reading = read(file)
    assert "Choose the variables" in reading.problem
    assert set(reading.suggested_variables[:2]) == {"g7", "g201"}
    study = dl.read_study(file, variables=["g201", "g7"])
    assert study.conditions == ("ntc", "ko")
    np.testing.assert_allclose(study.covariances[1], np.cov(values[60:, [201, 7]].T))


def test_limits(monkeypatch, tmp_path):
    frame = pd.DataFrame(RNG.normal(size=(10_002, 2))).assign(condition=np.arange(10_002) // 2)
    assert "at most 5,000 can be fitted" in read(frame).problem
    assert read(frame[:1200]).study.sizes == (2,) * 600
    with (tmp_path / "huge.csv").open("wb") as hollow:
        hollow.truncate(501_000_000)
    with pytest.raises(dl.InputError, match="limit is 500 MB"):
        dl.read_study(tmp_path)
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    packed = zipped([("a.csv", b"0,0\n" * 50_000)])
    halves = zipped([(f"{name}.csv.gz", gzip.compress(b"0,0\n" * 15_000)) for name in "ab"])
    inner = zipped([("a.xlsx", packed)])
    for file in (("a.zip", packed), ("a.xlsx", packed), ("b.zip", inner), ("c.zip", halves)):
        with pytest.raises(dl.InputError, match="unpacked"):
            dl.read_study(file)


def test_cut_short_files_are_refused():
    for name, content in [*MIXED[:2], ("all.zip", zipped(MIXED))]:
        for share in (0.01, 0.5, 0.99):
            with pytest.raises(dl.InputError, match=name):
                dl.read_study((name, content[: int(share * len(content))]))
    with pytest.raises(dl.InputError, match="no file or folder"):
        dl.read_study("nowhere.csv")


def test_merged_labels_and_a_far_cell():
    def saved(book):
        book.save(output := io.BytesIO())
        return "book.xlsx", output.getvalue()

    table = STACKED.assign(condition=np.repeat(list(PARTS), 30))
    book = openpyxl.load_workbook(io.BytesIO(workbook({"a": table})))
    for top in (2, 32, 62):
        book.active.merge_cells(f"D{top}:D{top + 29}")
    assert dl.read_study(saved(book)) == CLEAN
    book.active["XFD5000"] = 1
    with pytest.raises(dl.InputError, match="limit is 500 MB"):
        dl.read_study(saved(book))


def test_files_with_a_column_that_could_name_conditions():
    def files(*labels):
        return [
            csv(PARTS[name].assign(group=label), f"{name}.csv")
            for name, label in zip(PARTS, labels, strict=True)
        ]

    assert read(files("a", "b", "c")).study.conditions == ("a", "b", "c")
    assert read(files("a", "a", "a")).study == CLEAN
    assert "could be the files" in read(files("a", "b", "b")).problem
    assert read(files("a", "b", "b"), condition="").study == CLEAN
    assert read(files("a", "b", "b"), condition="group").study.sizes == (30, 60)


def test_numbers_and_dates_are_not_lightly_taken_for_labels():
    assert read(csv(STACKED.assign(k=np.arange(90) // 3))).study.sizes == (3,) * 30
    assert "named by 'score'" in read(csv(STACKED.assign(score=[1, 3, 2] * 30))).problem
    assert read(long(when=["2024-01-02", "2024-01-03", "2024-01-04"])).study.sizes == (90,)


def test_a_file_is_read_for_what_it_holds():
    name, content = long(condition=list(PARTS))
    table = STACKED.assign(condition=np.repeat(list(PARTS), 30))
    for file in ((f"{name}.gz", gzip.compress(content)), ("a.xlsx", content)):
        assert dl.read_study(file) == CLEAN
    assert dl.read_study(("a.dat", table.to_parquet())) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.ods", zipped([("content.xml", b"")]), "Save it as .xlsx"),
        ("a.pzfx", b"<?xml", "In Prism"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.csv", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.xlsx", b"\xd0\xcf" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sound_file_of_another_kind_gets_advice_that_fits(name, content, advice):
    with pytest.raises(dl.InputError, match=advice) as refusal:
        dl.read_study((name, content))
    assert "damaged" not in str(refusal.value)
