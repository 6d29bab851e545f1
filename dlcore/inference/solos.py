"""The conditions that act on one variable alone. These show that variable's effects directly."""

import numpy as np

from dlcore.fitting import Fit
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import MAIN_HIT


def hit_alone(fit: Fit) -> np.ndarray:
    """By condition and variable: a clear hit, beside which the condition's others are small."""
    actions = actions_of(fit)
    clear = actions.clear
    sizes = np.max(
        [
            np.abs(actions.shifts) * (clear.mean | clear.inputs),
            np.abs(np.sqrt(actions.ratios) - 1) * clear.variance,
            np.abs(actions.inputs_kept - 1) * clear.inputs,
            np.abs(actions.outputs_kept - 1) * clear.outputs,
        ],
        axis=0,
    )
    main = sizes > MAIN_HIT * sizes.max(axis=1, keepdims=True)
    return np.asarray(main & (main.sum(axis=1) == 1)[:, None])
