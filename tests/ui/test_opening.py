from dataclasses import replace

import numpy as np

import dlcore as dl
from dlcore.ui import opening


def test_stored_fits_return_for_the_same_analysis_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "cache_folder", lambda: tmp_path)
    analysis = dl.Analysis.of_sachs()
    analysis = replace(analysis, candidates=analysis.candidates[1:])
    assert opening.stored_fits(analysis) == []
    fresh = analysis.rank()
    opening.store(analysis, fresh.fits)
    again = dl.Ranking.of(opening.stored_fits(analysis), analysis.settings)
    assert again.table().equals(fresh.table())
    assert np.array_equal(again.best.effects, fresh.best.effects)
    assert opening.stored_fits(replace(analysis, settings=dl.Settings(1, 2))) == []
    next(tmp_path.iterdir()).write_bytes(b"cut short")
    assert opening.stored_fits(analysis) == []
