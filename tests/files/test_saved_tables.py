"""Each ordinary way of saving a table gives the clean file's study, or names the cause."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables

FRAME = pd.DataFrame(
    np.random.default_rng(0).lognormal(6, 1, (24, 3)).round(2), columns=["Raf", "IFN é", "p44/42"]
)
FRAME.insert(0, "condition", np.repeat(["control", "drug", "pma"], 8))
CLEAN = dl.Study.from_samples({k: rows.iloc[:, 1:] for k, rows in FRAME.groupby("condition")})
CSV = FRAME.to_csv(index=False)
HEAD, BODY = CSV.split("\n", 1)


def numbers_as(spell, sep=";"):
    return FRAME.map(lambda x: x if isinstance(x, str) else spell(x)).to_csv(index=False, sep=sep)


def reading_of(content, **options):
    content = content if isinstance(content, bytes) else content.encode()
    return interpret(load_tables(("data.csv", content), **options), Choices(transform="none"))


SAVED = {
    "plain": CSV,
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "single spaces": FRAME.to_csv(index=False, sep=" "),
    "padded": "\n".join("".join(f"{c:>12}" for c in row.split(",")) for row in CSV.splitlines()),
    "thousands commas": numbers_as(lambda x: f"{x:,}", ","),
    "thousands points": numbers_as(lambda x: f"{x:,}".translate(str.maketrans(",.", ".,"))),
    "thousands spaces": numbers_as(lambda x: f"{x:,}".translate(str.maketrans(",.", "\xa0,"))),
    "exponents": numbers_as(lambda x: f"{x:.8E}"),
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CSV.encode("cp1252"),
    "split accents": CSV.replace("é", "e\u0301"),
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "title rows": "Plate 3, run 2\nRows,24\n\n" + CSV,
    "title over two lines": '"Plate 3\nrun 2",,,\n' + CSV,
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "group names": ",kinases,,\n" + CSV,
    "units": f"{HEAD}\n,AU,AU,AU\n{BODY}",
    "blank rows": CSV.replace("\ndrug", "\n\n,,,\ndrug", 1) + "\n\n",
    "line of spaces": CSV.replace("\ndrug", "\n  \ndrug", 1),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator in rows": f"{HEAD}\n" + BODY.replace("\n", ",\n"),
    "spaces after separators": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.set_axis(range(1, 25)).to_csv(index_label=False),
    "bookkeeping": FRAME.assign(CellID=range(24, 0, -1), date=45000, note="ok").to_csv(index=False),
    "totals": CSV + "Mean,1,2,3\nSD,4,5,6\nExported by a cytometer\n",
    "unlabelled totals": CSV + f",{','.join(map(str, FRAME.iloc[:, 1:].sum()))}\n",
    "gaps": CSV + "".join(f"pma,1,{gap},3\n" for gap in ["NA", "NaN", "#N/A", "", " NA"]),
    "label spellings": CSV.replace("drug", " Drug ", 1),
    "code fence": f"```csv\n{CSV}```",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_gives_the_clean_study(content):
    assert reading_of(content).require_study() == CLEAN


def test_says_which_rows_and_columns_are_left_out():
    text = "Title\n" + FRAME.assign(id=range(24), note="ok").to_csv(index=False)
    reading = reading_of(text + "pma,1,NA,3,24,ok\nTotal,1,2,3,,\n")
    assert reading.gap_rows == 1
    assert sorted(map(str, reading.left_out)) == [
        "Left out column 'id': it looks like an ID, a date or a time.",
        "Left out column 'note': it holds text, such as 'ok'.",
        "Left out row 1 of 'data.csv': text above the data.",
        "Left out row 27 of 'data': a gap in 'IFN é'.",
        "Left out row 28 of 'data.csv': totals or notes below the data.",
    ]


@pytest.mark.parametrize("separator", [",", " ", "   "])
def test_no_header(separator):
    values = FRAME.iloc[:, 1:].to_numpy()
    output = io.BytesIO()
    np.savetxt(output, values, delimiter=separator)
    study = reading_of(output.getvalue()).require_study()
    assert study.variables == ("X1", "X2", "X3")
    np.testing.assert_allclose(study.covariances[0], np.cov(values.T))


def test_a_single_row_among_large_conditions_is_pointed_out_and_is_not_the_control():
    reading = reading_of(CSV + "control.,400,400,400\n")
    assert (reading.study.control, reading.study.sizes) == ("control", (8, 8, 8, 1))
    assert "'control.' has a single row. Check its spelling" in " ".join(reading.notes)


def test_numbered_header_is_no_data():
    values = pd.DataFrame(FRAME.iloc[:, 1:].to_numpy())
    assert reading_of(values.to_csv(index=False)).study.sizes == (24,)
    named = values.set_axis([101, 205, 309], axis=1).to_csv(index=False)
    assert reading_of(named).study.sizes == (25,)
    assert reading_of(named, header=True).study.variables == ("101", "205", "309")
    assert reading_of(f"condition,101,205,309\n{BODY}").study.sizes == (8, 8, 8)


def test_a_doubtful_mark_is_not_guessed():
    text = "a;b\n1,234;2,100\n2,500;987\n3,125;1,001\n"
    with pytest.raises(dl.InputError, match="decimal mark or a thousands separator"):
        reading_of(text)
    assert reading_of(text, decimal=",").study.samples[0][0, 0] == 1.234
    assert reading_of(text, decimal=".").study.samples[0][0, 0] == 1234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV[:-12], "Row 25 of 'data.csv' has 3 values"),
        (CSV + "pm", "cut short"),
        (CSV + 'pma,1,2,"3', "cut short"),
        (CSV + "pma,1,2,3,4\n", "Row 26 of 'data.csv' has 5 values"),
        (CSV + "pma,<LOD,2,3\n", "Column 'Raf' has '<LOD' in row 26"),
        (CSV + "pma,inf,2,3\n", "Column 'Raf' has 'inf' in row 26"),
        (CSV + 'pma,"1,5",2,3\n', "'1,5' in row 26"),
        (CSV + CSV, "Column 'Raf' has 'Raf' in row 26"),
        (CSV + "pam,1,NA,3\npam,NA,2,3\npam,1,2,NA\n", "Every row of 'pam' has a gap"),
        (CSV.replace(".", ","), "decimal commas"),
        (FRAME.assign(copy=2 * FRAME.Raf).to_csv(), "'copy' is a copy or a multiple of 'Raf'"),
        (FRAME.melt("condition").to_csv(index=False), "1 column of measurements"),
        ("control\na,b\n1,2\n3,1\ndrug\n5,2\n1,7\n", "Row 5 of 'data.csv' is a line of text"),
        (f"{HEAD}\ncontrol,<LOD,<LOD,1\n{BODY}", "has '<LOD' in row 2"),
        (HEAD, "no rows of numbers"),
        (b"", "is empty"),
        (b"\x89PNG\r\n", "not a text table"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "bytes",
)
def test_names_the_cause(content, cause):
    with pytest.raises(dl.InputError, match=re.escape(cause)):
        reading_of(content).require_study()


def test_what_comes_after_the_first_rows_is_not_misread():
    rows = "".join(f"{k * 7 % 101};{k * k % 103}\n" for k in range(3000))
    assert reading_of(f"a;b\n{rows}1.5;2\n").study.samples[0][-1, 0] == 1.5
    assert "'1,234' in row 3002" in reading_of(f"a;b\n{rows}1,234;2\n").problem
    labelled = "".join(f"{k // 1000},{k * 7 % 101},{k * k % 103}\n" for k in range(3000))
    reading = reading_of(f"dose,a,b\n{labelled}high,1,2\nhigh,5,1\n")
    assert reading.sizes == {"0": 1000, "1": 1000, "2": 1000, "high": 2}


def test_conditions_side_by_side_are_not_read_as_one():
    wide = np.hstack([FRAME.iloc[:12, 1:], FRAME.iloc[12:, 1:]])
    text = "control,,,drug,,\n" + pd.DataFrame(wide, columns=list("ABCABC")).to_csv(index=False)
    assert "side by side" in reading_of(text).problem


def test_rows_keep_their_numbers_below_a_remark():
    reading = reading_of("Title\n" + CSV.replace("\ndrug", "\nSecond day\ndrug", 1) + "pma,1,,3\n")
    assert reading.study == CLEAN
    assert "Left out row 11 of 'data.csv': a line of text." in reading.summary()
    assert "Left out row 28 of 'data': a gap in 'IFN é'." in reading.summary()


def test_points_between_thousands_are_not_taken_for_decimal_marks():
    assert reading_of("id,a,b\n101,1.234,2.100\n102,2.500,9.870\n103,3.125,1.001\n").study
    with pytest.raises(dl.InputError, match="thousands separator"):
        reading_of("a\tb\n1.234\t2.100\n2.500\t987\n3.125\t1.001\n")
