from dataclasses import replace

import numpy as np

import dlcore as dl
from dlcore.fitting import stored


def test_stored_fits_return_for_the_same_analysis_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "cache_folder", lambda: tmp_path)
    analysis = dl.Analysis.of_sachs()
    analysis = replace(analysis, candidates=analysis.candidates[1:])
    study, dags, settings = analysis.study, list(analysis.graphs), analysis.settings
    assert stored.stored_fits(study, dags, settings) == []
    fresh = analysis.rank()
    stored.store_fits(fresh.fits)
    again = dl.Ranking.of(stored.stored_fits(study, dags, settings), analysis.settings)
    assert again.table().equals(fresh.table())
    assert np.array_equal(again.best.effects, fresh.best.effects)
    assert stored.stored_fits(study, dags, dl.Settings(1, 2, "shift")) == []
    next(tmp_path.iterdir()).write_bytes(b"cut short")
    assert stored.stored_fits(study, dags, settings) == []
