"""What each condition acted on directly, and whether what it was declared to hit was hit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from dlcore import wording
from dlcore.base.derived import derived
from dlcore.data.signals import changed_variables, excess_kurtosis
from dlcore.fitting import Fit
from dlcore.inference.clamps import failed_clamps, without_failed_clamps
from dlcore.inference.hits import condition_hits
from dlcore.model import Hits
from dlcore.model.thresholds import (
    CLEAR_HIT,
    CUT,
    LEAST_KURTOSIS,
    LEAST_LOADING,
    LEVEL,
    MAIN_HIT,
    SIGNAL_LEVEL,
)

_COLUMNS = ["condition", "variable", "kind", "declared", "size", "status"]
_DETAILS = ["mean_shift", "variance_ratio", "inputs_kept", "outputs_kept", "note"]


@dataclass(frozen=True, eq=False)
class Actions:
    """By condition and variable. Shifts are in standard deviations within conditions."""

    hits: Hits
    """What the fit includes."""
    clear: Hits
    """Those of them that stand well above chance, and above the model's misfit."""
    shifts: np.ndarray
    """Of the mean, beyond what the variable's causes explain in the control."""
    ratios: np.ndarray
    inputs_kept: np.ndarray
    outputs_kept: np.ndarray

    @cached_property
    def inhibited(self) -> np.ndarray:
        return self.outputs_kept < CUT

    @cached_property
    def knocked_out(self) -> np.ndarray:
        return np.asarray((self.inputs_kept < CUT) & ~self.inhibited)

    @cached_property
    def hit(self) -> np.ndarray:
        return self.hits.any

    def kind(self, e: int, k: int) -> str:
        kinds = (self.inhibited, "inhibitor"), (self.knocked_out, "knockout"), (self.hit, "shift")
        return next((kind for where, kind in kinds if where[e, k]), "none")


def fits_well(fit: Fit) -> bool:
    """Whether the model was tested, and held. Conditions of single rows put it to no test."""
    return fit.study.freedom >= len(fit.study.variables) and fit.misfit == 1


def actions_of(fit: Fit) -> Actions:
    return derived(
        fit.solution,
        "actions",
        lambda: _fitted(fit) if fit.hits else _tested(without_failed_clamps(fit)),
    )


def _fitted(fit: Fit) -> Actions:
    assert fit.hits
    model, hits = fit.standardized, fit.hits
    worth, price = fit.scorer.hit_worth(fit.solution), np.log(fit.study.total_size)
    # Offsets already allow for the misfit of the means.
    needed = CLEAR_HIT * price * np.array([1, fit.misfit, fit.misfit, fit.misfit])[:, None]
    clear = (worth > needed).transpose(1, 0, 2)
    # Among the many places of a large screen, chance alone gets that far.
    places = np.where(fit.study.declared, fit.study.declared.sum(), fit.study.declared.size)
    clear[0] &= chdtrc(1, worth[:, 0]) * places < LEVEL
    clear[1:3] |= fit.study.constant & hits.inputs
    # Under heavy tails a few rows pass for a change of spread, so the plain test must agree.
    plain = changed_variables(fit.study).variance
    clear[1] &= plain | (excess_kurtosis(fit.study) < LEAST_KURTOSIS)
    # Without an edge nothing parts noise from measurement error, and Wald's test sees no change.
    clear[1] |= plain & hits.variance & ~fit.graph.adjacency.any()
    # A broad condition frees everything at one price, so only what shows is a hit of its own.
    shown = (worth > price).transpose(1, 0, 2) | ~hits.broad[:, None] | hits.inputs
    moved = model.means()
    moved -= moved[0].copy()
    # Cutting a variable from next to nothing is no knock-out.
    has_inputs = np.abs(np.hstack([model.effects, model.loadings])).max(axis=1) > LEAST_LOADING
    return Actions(
        hits._replace(mean=hits.mean & shown[0], variance=hits.variance & shown[1]),
        hits._replace(mean=clear[0], variance=clear[1], inputs=clear[2], outputs=clear[3]),
        (moved - moved @ model.effects.T) * hits.mean * shown[0],
        model.noise / model.noise[0],
        np.where(has_inputs | fit.study.constant, model.input_gains, 1.0),
        np.broadcast_to(model.output_gains, moved.shape),
    )


def _tested(fit: Fit) -> Actions:
    """The paper's models fit no hit, so each variable is tested against the control."""
    study, tests = fit.study, condition_hits(fit)
    nothing, means = np.zeros_like(study.held), study.moments.means

    def with_control(table: pd.DataFrame, value: float) -> np.ndarray:
        return np.nan_to_num(np.vstack([np.full(table.shape[1], value), table]), nan=value)

    held = study.held
    mean = with_control(tests.mean_p, 1) < LEVEL
    variance = with_control(tests.variance_p, 1) < LEVEL
    hits = Hits(mean | held, variance, held, nothing, nothing[:, 0], nothing[:, 0])
    shifts = np.zeros(held.shape) if means is None else means - means @ fit.standardized.effects.T
    ratios = with_control(tests.variance_ratio, 1)
    clear = hits._replace(
        mean=held | (with_control(tests.mean_p, 1) < SIGNAL_LEVEL),
        variance=with_control(tests.variance_p, 1) < SIGNAL_LEVEL,
    )
    return Actions(hits, clear, shifts * hits.mean, ratios, 1.0 - held, np.ones(held.shape))


def target_table(fit: Fit) -> pd.DataFrame:
    """A row for each hit and each declared target: by condition, the largest first."""
    study, actions = fit.study, actions_of(fit)
    loose, trusted, rows = failed_clamps(fit), _trusted(fit, actions), []
    listed = np.argwhere(actions.hit | study.declared)
    for e, k in listed.tolist():
        kind = actions.kind(e, k)
        status = "supported" if trusted[e, k] else "uncertain"
        if kind == "none":
            status = "missed"
        elif loose[e, k]:
            status = "partial"
        details = [
            each[e, k]
            for each in (actions.shifts, actions.ratios, actions.inputs_kept, actions.outputs_kept)
        ]
        size = {"inhibitor": 1 - details[3], "knockout": 1 - details[2]}.get(kind, details[0])
        condition, variable = study.conditions[e], study.variables[k]
        note = wording.hit_in_words(variable, kind, status, *details, constant=study.constant[e, k])
        rows.append((condition, variable, kind, study.declared[e, k], size, status, *details, note))
    table = pd.DataFrame(rows, columns=_COLUMNS + _DETAILS).astype(
        {"declared": bool, "size": float}
    )
    order = np.lexsort((-table["size"].abs(), ~table.declared, listed[:, 0]))
    return table.iloc[order].reset_index(drop=True)


def main_hits(targets: pd.DataFrame) -> pd.DataFrame:
    """A `target_table` without the doubtful hits that nobody aimed at. Real data have many."""
    return targets[targets.declared | (targets.status != "uncertain")]


def _trusted(fit: Fit, actions: Actions) -> np.ndarray:
    """A misfit breeds hits, so an undeclared one must then dwarf its condition's other shifts."""
    if fit.misfit == 1:
        return actions.clear.any
    sizes = np.abs(actions.shifts)
    dwarfs = MAIN_HIT * sizes > np.sort(sizes, axis=1)[:, [-2]]
    return np.asarray(actions.clear.any & (fit.study.declared | dwarfs))


def condition_effects(fit: Fit, condition: str) -> pd.DataFrame:
    """How one condition moved each variable's mean, directly and by way of others."""
    study, actions = fit.study, actions_of(fit)
    e, means = study.position_of(condition), study.moments.means
    observed = np.full(len(study.variables), np.nan) if means is None else means[e]
    hit, model = actions.hit[e], fit.standardized
    if fit.hits:
        predicted = np.diff(model.select([0, e]).means(), axis=0)[0]
    else:
        predicted = np.linalg.solve(np.eye(len(hit)) - model.effects, actions.shifts[e])
    downstream = fit.reach[hit].any(axis=0)
    columns = {
        "variable": study.variables,
        "role": np.select([hit, downstream], ["direct", "downstream"], "untouched"),
        "observed": observed,
        "direct": actions.shifts[e],
        "downstream": (predicted - actions.shifts[e]) * downstream,
    }
    order = np.lexsort((-np.abs(predicted), ~downstream, ~hit))
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True)
