"""The checks that are not made on a whole screen, and why."""

from dlcore.base.errors import InputError
from dlcore.fitting import Fit

_INAPPLICABLE = {
    "held out": "Held-out rows are not predicted for a whole screen, which would take dozens of "
    "fits. Resampling shows which edges are firm.",
    "leave one out": "A whole screen has too many conditions to search without each in turn. Each "
    "edge's witness names the condition that it rests on.",
    "max_hidden_shift": "A whole screen is fitted with one covariance for all conditions, so the "
    "bound on hidden shifts (C_ψ) plays no part.",
}


def why_not(check: str, fit: Fit) -> str:
    """Why a check is not made on this fit. Empty if it is."""
    return _INAPPLICABLE.get(check, "") if fit.scorer.pooled else ""


def require_applicable(check: str, fit: Fit) -> None:
    if reason := why_not(check, fit):
        raise InputError(reason)
