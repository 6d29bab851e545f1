"""Fitting graphs. Other layers see a `Score`, its `Solution`s and a `Fit`, and never a kernel."""

from dlcore.fitting.compiled.caching import is_compiled
from dlcore.fitting.pooled.score import fitted_like, is_whole_screen
from dlcore.fitting.result import Fit
from dlcore.fitting.score import Score, Solution
from dlcore.fitting.solving import fit_each, most_hidden, score_for

__all__ = [
    "Fit",
    "Score",
    "Solution",
    "fit_each",
    "fitted_like",
    "is_compiled",
    "is_whole_screen",
    "most_hidden",
    "score_for",
]
