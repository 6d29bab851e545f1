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
    causes, effects = np.nonzero(fit.graph.adjacency)
    if not changes.mean.any() and not fit.hits:
        return _indirect(fit, changes.mean, changes.variance)
    actions = actions_of(fit)
    main = _main_hits(actions)
    aimed = _aimed(fit, main)
    # Where a condition may really have hit a hidden cause, nothing that it changed is evidence.
    suspect = (
        (main & ~aimed).any(axis=1) & ~aimed.any(axis=1) & ~actions.hits.broad & bool(fit.hits)
    )
    reached = aimed | (aimed.astype(np.float32) @ fit.reach.astype(np.float32) > 0)
    inhibited, shifted = actions.clear.outputs & actions.inhibited, changes.mean
    found = _indirect(fit, shifted & reached | inhibited, changes.variance & ~suspect[:, None])
    usable, declared = shifted & ~inhibited & ~actions.hits.broad[:, None], study.declared
    for i, (a, b) in enumerate(zip(causes.tolist(), effects.tolist(), strict=True)):
        seen, moved = responses(fit, a, b), usable[:, a] & ~declared[:, b]
        followed, ignored = _judge(seen)
        shows = moved & followed & aimed[:, a]
        # A knocked-out effect is not expected to follow.
        refutes = moved & ignored & ~actions.knocked_out[:, b]
        if not (shows | refutes).any():
            continue
        finding: Finding = "contradicted" if refutes.any() else "followed"
        clarity = np.abs(seen.predicted) / seen.error
        e = int(((refutes if refutes.any() else shows) * clarity).argmax())
        found[i] = Witness(finding, e, seen.moved[e], seen.observed[e], seen.predicted[e])
        returns = declared[:, b] & main[:, b] & main[:, a] & ~declared[:, a]
        if finding == "followed" and returns.any():
            found[i] = found[i]._replace(finding="both_ways", condition=int(returns.argmax()))
    return found


def _indirect(fit: Fit, moved: np.ndarray, spread: np.ndarray) -> list[Witness]:
    """The condition that most changed each cause, or failing that the spread of its effect."""
    causes, effects = np.nonzero(fit.graph.adjacency)
    strength = changed_variables(fit.study).strength
    at_cause, at_effect = (
        ((1 + strength) * (moved | spread)).argmax(0),
        (strength * spread).argmax(0),
    )
    conditions = np.where(at_cause[causes] > 0, at_cause[causes], at_effect[effects])
    return [Witness("changed", e) if e else Witness("unmoved") for e in conditions.tolist()]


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
    causes or effects. So an undeclared hit counts only if it comes without those, here and in most
    conditions that hit its variable.
    """
    related = fit.reach | fit.reach.T
    entangled = main & (main.astype(np.float32) @ related.astype(np.float32) > 0)
    usually_alone = 2 * entangled.sum(axis=0) <= main.sum(axis=0)
    return np.asarray(main & (fit.study.declared | (~entangled & usually_alone)))
