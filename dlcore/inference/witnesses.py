"""The perturbation that shows each edge, in a way that survives the model's likely failures."""

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dlcore.base.derived import derived
from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit
from dlcore.inference.aims import aims_of, moved_apart, passes_on_its_noise
from dlcore.inference.instruments import Instruments
from dlcore.inference.responses import Responses, responses
from dlcore.inference.targets import actions_of, fits_well
from dlcore.model import thresholds

Finding: TypeAlias = Literal[
    "followed", "both_ways", "contradicted", "roundabout", "together", "changed", "unmoved"
]


class Witness(NamedTuple):
    finding: Finding
    """followed: the condition hit the cause, and the effect's mean followed as predicted.
    both_ways: that, but this other condition hit the effect, and the cause followed too.
    roundabout: it followed, but another path or a hidden cause explains that as well.
    together: it followed, but nothing shows that it was the cause that was hit.
    contradicted: the condition moved the cause, and the effect did not follow.
    changed: it changed an end of the edge, which is evidence only where the model fits.
    unmoved: no condition did even that."""
    condition: int = 0
    moved: float = 0.0
    observed: float = 0.0
    predicted: float = 0.0


def witnesses(fit: Fit) -> list[Witness]:
    """In the order of `graph.edges`."""
    return derived(fit.solution, "witnesses", lambda: _witnesses(fit))


def _witnesses(fit: Fit) -> list[Witness]:
    changes = changed_variables(fit.study)
    if not changes.mean.any() and not fit.hits:
        return _indirect(fit, changes.mean, changes.variance)
    hearing, (causes, effects) = _Hearing(fit), np.nonzero(fit.graph.adjacency)
    errors = fit.weight_errors * fit.study.scales[causes] / fit.study.scales[effects]
    return [
        hearing.direct(a, b, error) or indirect
        for a, b, error, indirect in zip(
            causes.tolist(), effects.tolist(), errors, hearing.indirect(), strict=True
        )
    ]


class _Hearing:
    """What the conditions did, by condition and variable, as all edges of a fit ask it."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.actions, self.declared = fit, actions_of(fit), fit.study.declared
        self.aims = aims_of(fit)
        self.shifted, self.broad = changed_variables(fit.study).mean, self.actions.hits.broad
        # A misfit breeds hits, so there a minor one is no excuse for an effect that stayed.
        credible = self.declared | self.aims.main | fits_well(fit)
        self.inhibited = self.actions.clear.outputs & self.actions.inhibited & credible
        self.knocked_out = self.actions.knocked_out & credible

    @cached_property
    def instruments(self) -> Instruments:
        hit = self.declared | self.aims.alone | self.broad[:, None]
        return Instruments.of(self.fit, hit, self.inhibited)

    def indirect(self) -> list[Witness]:
        fit, aimed = self.fit, self.aims.trusted
        # Where a condition may really have hit a hidden cause, nothing that it changed is evidence.
        suspect = self.aims.main.any(axis=1) & ~aimed.any(axis=1) & ~self.broad & bool(fit.hits)
        reached = aimed | (aimed.astype(np.float32) @ fit.reach.astype(np.float32) > 0)
        spread = changed_variables(fit.study).variance & ~suspect[:, None]
        return _indirect(fit, self.shifted & reached | self.inhibited & ~suspect[:, None], spread)

    def direct(self, a: int, b: int, weight_error: float) -> Witness | None:
        """What the means say of the edge from `a` to `b`, if anything."""
        moved = self.shifted[:, a] & ~self.inhibited[:, a] & ~self.broad & ~self.declared[:, b]
        if not moved.any():
            return None
        seen = responses(self.fit, a, b)
        followed, ignored = _judge(self.fit, seen, weight_error)
        shows, refutes = (
            moved & followed & self.aims.trusted[:, a],
            moved & ignored & ~self.knocked_out[:, b],
        )
        if not (shows | refutes).any():
            return None
        clarity = np.abs(seen.predicted) / seen.error
        e = int(((refutes if refutes.any() else shows) * clarity).argmax())
        amounts = seen.moved[e], seen.observed[e], seen.predicted[e]
        if refutes.any():
            return Witness("contradicted", e, *amounts)
        allowed, shown = self._directness(a, b, e)
        if not (allowed if fits_well(self.fit) else shown):
            return Witness("roundabout", e, *amounts)
        if not (shown or self.fit.hits) and self.declared[e].sum() > 1:
            return None  # only the score can tell which of the targets it followed
        if not (shows & self.declared[:, a]).any() and not self._was_hit(a, b, e, seen):
            return Witness("together", e, *amounts)
        returns = (
            self.declared[:, b] & self.aims.main[:, b] & self.aims.main[:, a] & ~self.declared[:, a]
        )
        if returns.any() and not self.fit.reach[b, a]:
            return Witness("both_ways", int(returns.argmax()), *amounts)
        return Witness("followed", e, *amounts)

    def _directness(self, a: int, b: int, e: int) -> tuple[bool, bool]:
        """Whether the means alone allow the edge, and whether they show it."""
        weight, parents = self.fit.standardized.effects[b, a], self.fit.graph.adjacency[:, b]
        correction, error = self.instruments.correction(np.flatnonzero(parents), a, b, e)
        kept = np.sign(weight) * (weight + correction)
        keeps = kept > abs(weight) / thresholds.FOLLOWED_WITHIN
        allowed = keeps or abs(correction) < thresholds.Z_95 * error
        return bool(allowed), bool(keeps and kept > thresholds.SECOND_DEVIATIONS * error)

    def _was_hit(self, a: int, b: int, e: int, seen: Responses) -> bool:
        """Whether the data place an undeclared hit on `a`. Rows can only where the model fits."""
        slope, error = seen.observed[e] / seen.moved[e], seen.error[e] / abs(seen.moved[e])
        return moved_apart(self.fit, self.aims, a, b, e) or (
            fits_well(self.fit) and passes_on_its_noise(self.fit, a, b, slope, error)
        )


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


def least_response(
    fit: Fit, error: np.ndarray, otherwise: np.ndarray, unsure: np.ndarray | float = np.inf
) -> np.ndarray:
    """How far an effect must follow. `unsure` is the error of the prediction; see `Responses`."""
    foretold = (unsure < thresholds.FORETOLD_ERROR * error) & fits_well(fit)
    deviations = np.where(foretold, thresholds.FORETOLD_DEVIATIONS, thresholds.WITNESS_DEVIATIONS)
    # Other causes act only about as predicted too, so a small part beside theirs shows nothing.
    return np.asarray(np.maximum(deviations * error, thresholds.OTHERS_BLUR * otherwise))


def _judge(fit: Fit, seen: Responses, weight_error: float) -> tuple[np.ndarray, np.ndarray]:
    """Where the effect clearly followed as predicted, and where it clearly did not follow."""
    least = least_response(fit, seen.error, seen.otherwise, weight_error * np.abs(seen.moved))
    least = np.maximum(least, thresholds.Z_95 * seen.stray)
    blur = least_response(fit, seen.error, seen.otherwise)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = seen.observed / seen.predicted
    factor = thresholds.FOLLOWED_WITHIN
    followed = (np.abs(seen.observed) > least) & (share > 1 / factor) & (share < factor)
    if not fits_well(fit):  # wrong weights can cancel, and so find a response where nothing moved
        followed &= np.abs(seen.measured) > thresholds.OTHERS_BLUR * np.abs(seen.observed)
    ignored = (np.abs(seen.predicted - seen.observed) > blur) & (np.abs(share) < 1 / factor)
    return followed, ignored
