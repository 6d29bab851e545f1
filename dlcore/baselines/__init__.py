"""Rival methods, each run on the same Study as DirectLikelihood, and tests of two variables."""

from dlcore.baselines.classical import boss, fci
from dlcore.baselines.deconfounding import deconfound, two_stage
from dlcore.baselines.diagonalisation import backshift
from dlcore.baselines.direction import Direction, DirectionFit, PairModel, causal_direction
from dlcore.baselines.greedy import ges, gies
from dlcore.baselines.independence import hsic
from dlcore.baselines.instruments import inversion
from dlcore.baselines.invariance import DirectCauses, causal_dantzig, icp
from dlcore.baselines.lingam import direct_lingam
from dlcore.baselines.pooling import d_separated, partial_correlation
from dlcore.baselines.rivals import RIVALS, run_rival
from dlcore.baselines.stepwise import PCStep, pc, pc_steps
from dlcore.baselines.weighted import WeightedGraph

__all__ = [
    "RIVALS",
    "DirectCauses",
    "Direction",
    "DirectionFit",
    "PCStep",
    "PairModel",
    "WeightedGraph",
    "backshift",
    "boss",
    "causal_dantzig",
    "causal_direction",
    "d_separated",
    "deconfound",
    "direct_lingam",
    "fci",
    "ges",
    "gies",
    "hsic",
    "icp",
    "inversion",
    "partial_correlation",
    "pc",
    "pc_steps",
    "run_rival",
    "two_stage",
]
