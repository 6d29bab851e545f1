"""The perturbation that shows each edge, in a way that survives the model's likely failures."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dlcore.base.derived import derived
from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit
from dlcore.inference.responses import Responses, responses
from dlcore.inference.targets import Actions, actions_of
from dlcore.model import thresholds

Finding: TypeAlias = Literal["followed", "both_ways", "contradicted", "changed", "unmoved"]


class Witness(NamedTuple):
    finding: Finding
    """followed: the condition hit the cause, and the effect's mean followed as predicted.
    both_ways: that, but this other condition hit the effect, and the cause followed too.
    contradicted: the condition moved the cause, and the effect did not follow.
    changed: it changed an end of the edge, which is evidence only where the model fits.
    unmoved: no condition did even that."""
    condition: int = 0
    moved: float = 0.0
    observed: float = 0.0
    predicted: float = 0.0


def witnesses(fit: Fit) -> list[Witness]:
    """In the order of `dag.edges`."""
    return derived(fit.solution, "witnesses", lambda: _witnesses(fit))


def _witnesses(fit: Fit) -> list[Witness]:
    study, changes = fit.study, changed_variables(fit.study)
    causes, effects = np.nonzero(fit.dag.adjacency)
    strengths = np.maximum(changes.strength[:, causes], changes.variance[:, effects] * 1e-3)
    found = [
        Witness("changed", e) if e else Witness("unmoved") for e in strengths.argmax(0).tolist()
    ]
    if not changes.mean.any() or not len(causes):
        return found
    actions = actions_of(fit)
    seen, main = responses(fit, actions), _main_hits(actions)
    moved = (
        changes.mean[:, causes] & ~actions.hits.outputs[:, causes] & ~actions.hits.broad[:, None]
    )
    moved &= ~study.declared[:, effects]
    followed, ignored = _judge(seen)
    shows = moved & followed & _aimed(fit, main)[:, causes]
    # A knocked-out effect is not expected to follow.
    refutes = moved & ignored & ~actions.clear.inputs[:, effects]
    returns = (
        study.declared[:, effects] & main[:, effects] & main[:, causes] & ~study.declared[:, causes]
    )
    clarity = np.abs(seen.predicted) / seen.error
    for i in np.flatnonzero(shows.any(axis=0) | refutes.any(axis=0)).tolist():
        finding: Finding = "contradicted" if refutes[:, i].any() else "followed"
        e = int(((refutes if finding == "contradicted" else shows)[:, i] * clarity[:, i]).argmax())
        found[i] = Witness(finding, e, seen.moved[e, i], seen.observed[e, i], seen.predicted[e, i])
        if finding == "followed" and returns[:, i].any():
            found[i] = found[i]._replace(finding="both_ways", condition=int(returns[:, i].argmax()))
    return found


def _judge(seen: Responses) -> tuple[np.ndarray, np.ndarray]:
    """Where the effect clearly followed as predicted, and where it clearly did not follow."""
    # Other causes act only about as predicted too, so a small part beside theirs shows nothing.
    blur = np.maximum(
        thresholds.WITNESS_DEVIATIONS * seen.error, thresholds.OTHERS_BLUR * seen.otherwise
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        share = seen.observed / seen.predicted
    factor = thresholds.FOLLOWED_WITHIN
    followed = (np.abs(seen.observed) > blur) & (share > 1 / factor) & (share < factor)
    ignored = (np.abs(seen.predicted - seen.observed) > blur) & (np.abs(share) < 1 / factor)
    return followed, ignored


def _main_hits(actions: Actions) -> np.ndarray:
    """By condition and variable, the clear shifts that the condition's largest does not dwarf."""
    sizes = np.abs(actions.shifts) * (actions.clear.mean | actions.clear.inputs)
    return np.asarray(sizes > thresholds.MAIN_HIT * sizes.max(axis=1, keepdims=True))


def _aimed(fit: Fit, main: np.ndarray) -> np.ndarray:
    """The hits that can be trusted to act on the variable itself.

    A variable that merely reports a hidden cause also seems hit, but together with its supposed
    causes or effects. So an undeclared hit counts only if its variable is never hit with those.
    """
    related = fit.reach | fit.reach.T
    entangled = (main & (main.astype(np.float32) @ related.astype(np.float32) > 0)).any(axis=0)
    return np.asarray(main & (fit.study.declared | ~entangled))
