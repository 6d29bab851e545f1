"""What the methods that use perturbations need of a study, and their refusals."""

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.study import Study


def require_targets(study: Study, method: str) -> None:
    if not study.declared.any():
        raise InputError(
            f"{method} needs to know what the conditions were aimed at, and none has a target. "
            "Declare the targets or choose another method."
        )


def standardized_means(study: Study, method: str) -> np.ndarray:
    """m × p: each condition's means less the control's, in pooled standard deviations."""
    if (means := study.moments.means) is None:
        raise InputError(
            f"{method} needs the conditions' means, and the study holds covariances only. "
            "Build it with Study.from_samples."
        )
    return means
