"""Which of two variables causes the other, judged by where the noise is independent."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dlcore.base.errors import LARGEST, InputError, require_choice
from dlcore.base.seeds import generator
from dlcore.baselines import curves
from dlcore.baselines.independence import hsic

PairModel: TypeAlias = Literal["linear", "additive", "post-nonlinear"]
Verdict: TypeAlias = Literal["forward", "backward", "undecided"]

MIN_ROWS, MAX_ROWS = 50, 2_000
# A verdict needs one p-value above the first and the other below the second.
PLAUSIBLE, REFUTED = 0.05, 0.001
_MOST_TIED = 0.1
_FEWEST_FOR_CURVE = 10
_CURVES = {
    "linear": curves.linear_fits,
    "additive": curves.additive_fits,
    "post-nonlinear": curves.post_nonlinear_fits,
}


@dataclass(frozen=True, eq=False)
class DirectionFit:
    """One variable explained by the other, on the rows used, in rising order of `cause`.

    Attributes
    ----------
    cause, effect, fitted : array
        The two variables, and the curve at each value of the cause.
    residuals : array
        The estimated noise. For a post-nonlinear fit it is on the undistorted scale.
    p_value : float
        That the residuals are independent of `cause`. A small one speaks against this direction.

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    >>> dl.baselines.causal_direction(dose, dose + noise).backward.p_value < 0.001
    True
    """

    cause: np.ndarray = field(repr=False)
    effect: np.ndarray = field(repr=False)
    fitted: np.ndarray = field(repr=False)
    residuals: np.ndarray = field(repr=False)
    p_value: float


@dataclass(frozen=True, eq=False)
class Direction:
    """The answer of `causal_direction`.

    Attributes
    ----------
    verdict : str
        "forward" for x → y, "backward" for y → x, or "undecided".
    reason : str
        Why, in a sentence or two.
    forward, backward : DirectionFit
        The fit of each direction.

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    >>> dl.baselines.causal_direction(dose, noise).reason
    'X and Y show no clear dependence, so there is nothing to direct.'
    """

    verdict: Verdict
    reason: str
    forward: DirectionFit
    backward: DirectionFit


def causal_direction(
    x: ArrayLike,
    y: ArrayLike,
    model: PairModel = "linear",
    seed: int = 0,
    names: tuple[str, str] = ("X", "Y"),
) -> Direction:
    """Fit both directions, and choose one only if it alone leaves independent noise.

    Parameters
    ----------
    x, y : array
        Two variables, in the rows of one condition.
    model : {"linear", "additive", "post-nonlinear"}
        The effect is a x + noise, f(x) + noise, or g(f(x) + noise).
    seed : int
        Draws 2,000 rows where there are more.
    names : (str, str)
        What the reason calls the two.

    Returns
    -------
    Direction

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    >>> dl.baselines.causal_direction(dose, dose + noise).verdict
    'forward'
    """
    require_choice("model", model, PairModel)
    rng, a, b = generator(seed), _numbers(x, names[0]), _numbers(y, names[1])
    if len(a) != len(b):
        raise InputError(
            f"'{names[0]}' has {len(a)} values and '{names[1]}' has {len(b)}. Give them in pairs."
        )
    if len(a) > MAX_ROWS:
        chosen = rng.choice(len(a), MAX_ROWS, replace=False)
        a, b = a[chosen], b[chosen]
    if min(len(np.unique(a)), len(np.unique(b))) < _FEWEST_FOR_CURVE:
        model = "linear"
    forward, backward = _fit(a, b, model), _fit(b, a, model)
    if obstacle := _why_untestable(a, b, names):
        return Direction("undecided", obstacle, forward, backward)
    return Direction(*_judge(forward, backward, names), forward, backward)


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"'{name}' holds values that are not numbers. Correct them.") from None
    if numbers.ndim != 1 or len(numbers) < 2:
        raise InputError(f"'{name}' must be one column of at least 2 numbers.")
    if not (np.abs(numbers) < LARGEST).all():
        raise InputError(f"'{name}' has gaps or infinite values. Drop those rows.")
    return numbers


def _why_untestable(x: np.ndarray, y: np.ndarray, names: tuple[str, str]) -> str:
    """Why no test of these values could be trusted, if there is a reason."""
    if len(x) < MIN_ROWS:
        return f"{len(x)} rows are too few to tell: the test needs at least {MIN_ROWS}."
    for values, name in zip((x, y), names, strict=True):
        if (share := np.unique(values, return_counts=True)[1].max() / len(values)) > _MOST_TIED:
            return (
                f"One value fills {share:.0%} of the rows of {name}, as at a floor or in counts. "
                "Such ties can mimic either direction."
            )
    if 1 - abs(np.corrcoef(x, y)[0, 1]) < 1e-12:
        return f"{names[0]} and {names[1]} determine each other exactly: there is no noise to test."
    if hsic(x, y) > REFUTED:
        return f"{names[0]} and {names[1]} show no clear dependence, so there is nothing to direct."
    return ""


def _fit(cause: np.ndarray, effect: np.ndarray, model: PairModel) -> DirectionFit:
    """The model's first fit with independent noise, or else the one that comes closest."""
    order = np.argsort(cause, kind="stable")
    cause, effect = cause[order], effect[order]
    if not np.ptp(cause):
        level = np.full_like(effect, effect.mean())
        return DirectionFit(cause, effect, level, effect - level, 1.0)
    fits = []
    for fitted, residuals in _CURVES[model](cause, effect):
        fits.append(DirectionFit(cause, effect, fitted, residuals, hsic(cause, residuals)))
        if fits[-1].p_value >= PLAUSIBLE:
            break
    return max(fits, key=lambda fit: fit.p_value)


def _judge(
    forward: DirectionFit, backward: DirectionFit, names: tuple[str, str]
) -> tuple[Verdict, str]:
    low, high = sorted((forward.p_value, backward.p_value))
    if high < PLAUSIBLE and low < REFUTED:
        return "undecided", (
            "The noise shows dependence in both directions, so this model fits neither. "
            "The relation may have another shape, or a hidden cause."
        )
    if low >= PLAUSIBLE:
        return "undecided", (
            "The noise looks independent in both directions, as it does for a straight line with "
            "Gaussian noise."
        )
    if low >= REFUTED:
        return "undecided", "Neither direction is clearly refuted. More rows may decide it."
    is_forward = forward.p_value == high
    cause, effect = names if is_forward else names[::-1]
    if _reverses_in_logs(forward if is_forward else backward):
        return "undecided", (
            f"{cause} → {effect} fits, but so does a straight line from {effect} to the logarithm "
            f"of {cause}."
        )
    return "forward" if is_forward else "backward", (
        f"{cause} → {effect} leaves noise that looks independent of the cause (p = {high:.2g}), "
        f"and {effect} → {cause} does not (p < {REFUTED})."
    )


def _reverses_in_logs(fit: DirectionFit) -> bool:
    """y = exp(x + Gaussian noise) has an exact additive model, but only from y to x."""
    if fit.cause.min() <= 0:
        return False
    _, residuals = next(curves.linear_fits(fit.effect, np.log(fit.cause)))
    return hsic(fit.effect, residuals) > REFUTED
