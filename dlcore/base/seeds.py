"""Random numbers from a user's seed."""

import numpy as np

from dlcore.base.errors import require_count


def generator(seed: int | np.random.Generator) -> np.random.Generator:
    """The random generator of a user's seed."""
    if not isinstance(seed, np.random.Generator):
        require_count("The seed", seed, 0)
    return np.random.default_rng(seed)
