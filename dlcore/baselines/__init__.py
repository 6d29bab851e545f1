"""Rival methods, each run on the same Study as DirectLikelihood."""

from dlcore.baselines.classical import boss, fci, ges
from dlcore.baselines.pooling import d_separated, partial_correlation

__all__ = ["boss", "d_separated", "fci", "ges", "partial_correlation"]
