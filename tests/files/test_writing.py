import csv
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dlcore as dl
from dlcore.files import study_csv, table_csv, tables_xlsx

AWKWARD = [
    "HLA-DR", "p44/42", "IFN γ", "=1+1", "-x", "'@a", 'a"b', "a,b", "NA", "1", "1.0", "01",
    "time", "id", "FSC-A", "a", "A", "Total", "control", "<b>x</b>", "a\nb", "2,5",
]  # fmt: skip
names = st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=4, unique=True)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(names, names, st.integers(0, 2), st.integers(0, 2))
def test_a_study_reads_back_the_same(variables, conditions, held, aimed):
    rng = np.random.default_rng(0)
    tables = {
        name: pd.DataFrame(rng.normal(size=(6, len(variables))), columns=variables)
        for name in conditions
    }
    study = dl.Study.from_samples(
        tables, do={conditions[1]: variables[:held]}, targets={conditions[-1]: variables[:aimed]}
    )
    assert dl.read_study(("any.csv", study_csv(study))) == study


def test_write_study(tmp_path):
    for study in (dl.simulate().study, dl.datasets.sachs(), dl.datasets.sachs(log=False)):
        dl.write_study(study, tmp_path / "study.csv")
        assert dl.read_study(tmp_path / "study.csv") == study
        assert list(pd.read_csv(tmp_path / "study.csv"))[:2] == ["condition", "targets"]
    with pytest.raises(dl.InputError, match="Cannot write"):
        dl.write_study(study, tmp_path / "no" / "study.csv")


TABLE = pd.DataFrame(
    {"=A1": [-1.5, np.nan], "to": ["@x", "http://a.b"], "n": [1, -2]}, ["+y", "-z"]
)


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    assert list(csv.reader(io.StringIO(table_csv(TABLE).decode()))) == [
        ["", "'=A1", "to", "n"],
        ["'+y", "-1.5", "'@x", "1"],
        ["'-z", "", "http://a.b", "-2"],
    ]
    assert table_csv(pd.DataFrame({"γ": [1]})) == "γ\n1\n".encode("utf-8-sig")


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers():
    book = openpyxl.load_workbook(io.BytesIO(tables_xlsx({"a/b": TABLE, "A:B": TABLE.n})))
    assert book.sheetnames == ["a b", "A B (2)"]
    assert [[cell.value for cell in row] for row in book["a b"]][1:] == [
        ["+y", -1.5, "@x", 1],
        ["-z", None, "http://a.b", -2],
    ]
    assert (book["a b"]["B1"].value, book["a b"]["B1"].data_type) == ("=A1", "s")
    assert book["a b"]["C3"].hyperlink is None


def test_a_study_is_written_whatever_the_order_in_which_its_moments_were_summed():
    study = dl.simulate().study
    nudged = replace(study, within=study.within * (1 + 1e-15))
    assert nudged != study
    assert dl.files.study_csv(nudged) == dl.files.study_csv(study)
