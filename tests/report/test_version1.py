"""Files that release 0.1.0 saved, beside the numbers that it computed from them."""

import io
import json
import zipfile
from pathlib import Path

import pytest

import dlcore as dl
from dlcore.workspace import analysis_bytes

FOLDER = Path(__file__).with_name("version1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def assert_as_released(name, ranking):
    assert [fit.score for fit in ranking.fits] == pytest.approx(EXPECTED[name]["scores"], abs=1e-6)
    edges = ranking.edge_table()
    found = {(e.cause, e.effect): e.weight for e in edges.itertuples()}
    assert found == pytest.approx({(a, b): x for a, b, x, _ in EXPECTED[name]["edges"]}, abs=1e-3)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_reopens_to_the_same_numbers_and_is_saved_again_whole(name):
    analysis = dl.open_analysis(FOLDER / f"{name}.dlcore")
    assert not analysis.settings.left_out and not analysis.study.targets
    assert_as_released(name, analysis.rank())
    assert dl.open_analysis(analysis_bytes(analysis)) == analysis


@pytest.mark.parametrize("name", EXPECTED)
def test_no_later_default_leaks_into_its_script(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("skewed.csv").write_bytes((FOLDER / "skewed.csv").read_bytes())
    Path("analysis.dlcore").write_bytes((FOLDER / f"{name}.dlcore").read_bytes())
    analysis = dl.open_analysis("analysis.dlcore")
    script, left = dl.report.python_script(analysis, analysis.rank()), {}
    assert "discover" not in script
    exec(script, left)
    assert (left["study"].do, left["study"].targets) == (analysis.study.do, {})
    assert_as_released(name, left["ranking"])


def test_its_search_counts_as_having_chosen_the_dials():
    analysis = dl.open_analysis(FOLDER / "simulated.dlcore")
    assert analysis.own_settings == dl.Settings()
    assert analysis.rank().reasons == analysis.reasons != {}


def values_in(saved, path=()):
    if not isinstance(saved, dict | list):
        return {path: saved}
    parts = saved.items() if isinstance(saved, dict) else enumerate(saved)
    return {at: x for key, part in parts for at, x in values_in(part, (*path, key)).items()}


def saved_values(content):
    return values_in(json.loads(zipfile.ZipFile(io.BytesIO(content)).read("analysis.json")))


def test_corrections_graphs_rules_and_the_layout_are_all_kept():
    content = (FOLDER / "chosen.dlcore").read_bytes()
    analysis = dl.open_analysis(content)
    then, now = saved_values(content), saved_values(analysis_bytes(analysis))
    assert then.items() - now.items() == {(("version",), 1)}
    ranking = analysis.rank()
    assert [fit.score for fit in ranking.fits] == pytest.approx([-2.884561, -2.864589], abs=1e-5)
    assert analysis.shown(ranking) is ranking.fits[1]
