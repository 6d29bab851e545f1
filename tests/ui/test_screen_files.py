"""A wide screen on the Data page, opened by its path."""

import anndata
import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.ui import searching, visitor


@pytest.fixture
def path(tmp_path, monkeypatch):
    """Of 210 genes 45 are aimed at, and the knock-down of G0 fails."""
    monkeypatch.setattr(searching, "advance", lambda **_: None)
    monkeypatch.setattr(visitor, "is_served", lambda: False)
    rng, hit = np.random.default_rng(0), np.repeat(np.arange(-1, 45), 12)
    counts = rng.negative_binomial(8, np.where(hit[:, None] == np.r_[-2, 1:210], 0.9, 0.4))
    labels = np.where(hit < 0, "NTC", np.char.add("G", hit.astype(str)))
    cells = pd.DataFrame({"perturbation": labels, "batch": rng.integers(2, size=len(hit))})
    genes = pd.DataFrame(index=[f"G{k}" for k in range(210)])
    anndata.AnnData(counts, cells.rename(index=str), genes).write_h5ad(tmp_path / "screen.h5ad")
    return tmp_path / "screen.h5ad"


def type_path(app, text):
    return next(box for box in app.text_input if box.key.endswith("path")).set_value(text).run()


def test_a_screen_is_opened_corrected_and_kept_by_its_path(open_app, path, tmp_path):
    app = type_path(open_app("data", browser="b" * 43), f'"{path}"')
    assert app.analysis.study == dl.read_study(path)
    assert "**44 of 45** targets" in app.tab("preview", "Targets").words
    app.multiselect(key="upload adjust").set_value(["batch"]).run()
    app.segmented_control(key="upload genes").set_value("targeted").run()
    assert app.analysis.study == dl.read_study(path, adjust="batch", genes="targeted")
    app.text_area(key="upload listed variables").set_value("G1, G99x").run()
    assert "There is no variable 'G99x'" in app.words
    app.text_area(key="upload listed variables").set_value("g1, G2\nG100\n").run()
    assert app.analysis.study.variables == ("G1", "G2", "G100")
    assert app.analysis.study.conditions == ("NTC", "G1", "G2")
    open_app.restart()
    assert not list((tmp_path / "analyses").rglob("file-*"))
    app = open_app("data", browser="b" * 43)
    app.multiselect(key="upload adjust").set_value([]).run()
    chosen = {"variables": ["G1", "G2", "G100"], "genes": "targeted"}
    assert app.analysis.study == dl.read_study(path, **chosen)
    path.unlink()
    before = app.analysis
    assert app.multiselect(key="upload adjust").set_value(["batch"]).run().analysis is before
    assert "There is no file" in app.words


def test_a_saved_analysis_opens_by_its_path(open_app, looped, path, tmp_path):
    dl.save_analysis(looped, tmp_path / "big.dlcore")
    assert type_path(open_app("data"), str(tmp_path / "big.dlcore")).analysis == looped


def test_only_an_h5ad_file_and_only_for_oneself(open_app, path, monkeypatch):
    app = open_app("data")
    assert "Only an .h5ad file" in type_path(app, str(path.parent)).words
    assert "There is no file" in type_path(app, "~nobody/screen.h5ad").words
    monkeypatch.setattr(visitor, "is_served", lambda: True)
    assert type_path(app, str(path)).analysis.study == dl.Analysis.of_sachs().study
    assert not [box for box in app.text_input if box.key.endswith("path")]
