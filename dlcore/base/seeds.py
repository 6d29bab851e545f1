"""Random numbers from a user's seed."""

from numbers import Integral

import numpy as np

from dlcore.base.errors import InputError


def generator(seed: int | np.random.Generator) -> np.random.Generator:
    """The random generator of a user's seed."""
    if not isinstance(seed, np.random.Generator) and (not isinstance(seed, Integral) or seed < 0):
        raise InputError(f"The seed must be a whole number of 0 or more, not {seed!r}.")
    return np.random.default_rng(seed)
