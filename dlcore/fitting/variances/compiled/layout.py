"""The data as the kernels take them."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    covariances: np.ndarray
    """p × p × m."""
    conditions: int
    """How many of the m are real. The rest fill the last lanes, and have weight 0."""
    total_size: int
    weights: np.ndarray
    """π, by condition."""
    live: np.ndarray
    """p × m: 0 for a do-target, else 1."""
    shares: np.ndarray
    """p × m: `weights` times `live`."""
    floors: np.ndarray
    """p × m: the least noise variance."""
    shift_units: np.ndarray
    """What an equal shift in the data's own units adds to each scaled variable's variance."""
    may_fall: bool
    """This and the next are the `NoiseModel`'s."""
    shared_rise: bool
    least_hidden: float
    """Bounds on 1 + ψ."""
    most_hidden: float
    full_hidden: bool
