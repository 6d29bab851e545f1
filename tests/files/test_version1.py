"""An analysis of skewed data with a targets column, as version 0.1.0 saved it."""

from pathlib import Path

import pandas as pd

import dlcore as dl
from dlcore import report

FOLDER = Path(__file__).with_name("version1")


def test_no_new_default_leaks_into_a_reopened_analysis_or_its_script(monkeypatch):
    monkeypatch.chdir(FOLDER)
    analysis, names = dl.open_analysis("screen.dlcore"), {}
    exec(report.python_script(analysis, analysis.rank()), names)
    assert names["study"] == analysis.study != dl.read_study("screen.csv")
    assert (analysis.study.do, analysis.study.targets) == ({"siRaf": ("Mek",)}, {})
    assert analysis.study.rows("ctrl").equals(pd.read_csv("screen.csv").iloc[:30, :3])
