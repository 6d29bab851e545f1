import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import dlcore as dl
from dlcore.workspace import analysis_bytes, saving


def repacked(content, change=None, members=None):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(output, "w") as new:
        index = json.loads(old.read("analysis.json")) | (change or {})
        parts = {name: old.read(name) for name in old.namelist()}
        for name, data in (parts | {"analysis.json": json.dumps(index)} | (members or {})).items():
            new.writestr(name, data, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def test_reopens_to_the_same_numbers(awkward, tmp_path):
    dl.save_analysis(awkward, tmp_path / "a.dlcore")
    reopened = dl.open_analysis(tmp_path / "a.dlcore")
    assert reopened == awkward
    assert list(reopened.graphs.items()) == list(awkward.graphs.items())
    assert reopened.rank().table().equals(awkward.rank().table())
    assert reopened.rank().edge_table().equals(awkward.rank().edge_table())
    assert analysis_bytes(reopened) == analysis_bytes(awkward)


@pytest.mark.parametrize(
    "analysis",
    [
        dl.Analysis.of_sachs(["pma", "ly"], log=False),
        dl.Analysis.of_simulation(dl.Design(do_targets=2), 4),
        dl.Analysis(dl.simulate(dl.Design(do_targets=1)).population()),
    ],
)
def test_each_kind_of_data_round_trips(analysis):
    assert dl.open_analysis(analysis_bytes(analysis)) == analysis


@pytest.mark.parametrize("variables", [5, 210])
@pytest.mark.parametrize("rows", [True, False])
def test_a_screen_with_a_loop_round_trips_with_and_without_its_rows(variables, rows):
    random, sizes = np.random.default_rng(0), {"rest": 300, "a": 40, "b": 1}
    samples = {name: random.normal(size=(n, variables)) for name, n in sizes.items()}
    study = dl.Study.from_samples(samples, targets={"a": ["X1"]}, wells={"a": [0, 1] * 20})
    assert study.is_pooled == (variables > 200)
    loop = dl.Graph(study.variables, [("X1", "X2"), ("X2", "X1")])
    found = (dl.workspace.Search((loop, dl.Dag(study.variables))),)
    analysis = dl.Analysis(study if rows else study.without_rows(), found=found, selected=loop)
    content = analysis_bytes(analysis)
    reopened = dl.open_analysis(content)
    assert reopened == analysis and analysis_bytes(reopened) == content
    assert list(map(type, reopened.found[0].graphs)) == [dl.Graph, dl.Dag]
    assert 0 < len(content) - saving.saved_size(analysis.study) < 5000


def test_version_1_still_opens():
    analysis = dl.open_analysis(Path(__file__).with_name("version1.dlcore"))
    truth = analysis.reference.graph
    assert analysis.study.sizes == (60, 60, 60) and analysis.threshold == 0.1
    assert analysis.settings.hidden == 0 and len(analysis.found) == 1
    assert analysis.positions["X1"] == (10, 20)
    assert dl.fit(analysis.study, truth, analysis.settings).loss == pytest.approx(
        5.1492543, abs=1e-6
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "newer"),
        ({"format": "other"}, "another program"),
        ({"settings": {"hidden": -1}}, "damaged"),
        ({"positions": {"A": [float("nan"), 0]}}, "position"),
        ({"selected": [["no", "such"]]}, "Unknown variable"),
        ({"study": None}, "damaged"),
    ],
)
def test_a_bad_index_is_refused(awkward, change, message):
    with pytest.raises(dl.InputError, match=message):
        dl.open_analysis(repacked(analysis_bytes(awkward), change))


def test_pickles_cut_files_and_huge_files_are_refused(awkward, monkeypatch):
    content, pickled = analysis_bytes(awkward), io.BytesIO()
    np.save(pickled, np.full((3, 4, 4), None))
    broken = [b"", b"a,b\n1,2", content[: len(content) // 2], content[:-5]]
    for data in [*broken, repacked(content, members={"covariances.npy": pickled.getvalue()})]:
        with pytest.raises(dl.InputError, match="cannot be read as a saved analysis"):
            dl.open_analysis(data)
    monkeypatch.setattr(saving, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(dl.InputError, match="limit is 1 MB"):
        dl.open_analysis(repacked(content, members={"padding": bytes(2_000_000)}))


def test_a_flipped_byte_never_changes_the_analysis(awkward):
    content = analysis_bytes(awkward)
    for position in np.random.default_rng(0).integers(len(content), size=100):
        damaged = bytearray(content)
        damaged[position] ^= 1
        try:
            reopened = dl.open_analysis(bytes(damaged))
        except dl.InputError:
            continue
        assert reopened == awkward
