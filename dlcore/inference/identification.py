"""Sufficient conditions for identifying a graph.

For changes in variance they are the paper's (Theorems 1 to 3, 5 and 6). Under the targeted model a
condition that hits one variable alone is an instrument: it shows all that variable's total effects.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc

from dlcore.base.errors import typed
from dlcore.base.phrases import listed
from dlcore.fitting import Fit, score_for
from dlcore.graph import require_known
from dlcore.inference.hidden import active_hidden, at_bound
from dlcore.inference.hits import Hits, condition_hits
from dlcore.inference.solos import hit_alone
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import GLARING_DEVIATIONS, LEAST_LOADING, LEVEL

_ONLY_TOGETHER = "So the data show what goes together, and not what causes what."


class Requirement(NamedTuple):
    met: bool
    text: str


@dataclass(frozen=True)
class Identifiability:
    """An answer, in a `headline`, and the `requirements` behind it, each `met` or not.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> dl.identifiability(fit).answer in ("yes", "partly")
    True
    """

    answer: Literal["yes", "partly", "no"]
    """`partly`: the sufficient conditions fail, and the data may still decide some edges."""
    headline: str
    requirements: tuple[Requirement, ...]

    def __str__(self) -> str:
        return " ".join(
            [self.headline, *(each.text for each in self.requirements if not each.met)][:2]
        )


@typed
def identifiability(fit: Fit, target: str | None = None) -> Identifiability:
    """Whether the perturbations suffice to identify the whole graph, or one target's causes.

    The conditions are checked on the fit, and a variance counts as changed only if significantly
    so. A target needs only its ancestors perturbed, or itself and its descendants. Under the
    targeted model it is enough that each variable is hit alone somewhere, even by one fixed dose.

    Parameters
    ----------
    fit
        Such as `ranking.best`.
    target
        A variable, to ask only about its causes.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design.screen(variables=5), seed=1)
    >>> print(dl.identifiability(dl.fit(made.study, made.dag, dl.Settings(2, 1.0, "targeted"))))
    The perturbations are enough to identify the whole graph, if the model is right.
    """
    study = fit.study
    subject = "the whole graph" if target is None else f"the causes of '{target}'"
    require_known(set() if target is None else {target}, study.variables)
    # The paper's theorems are about changes in variance, in a graph without loops.
    by_variances = not fit.hits or (fit.hits.broad.any() and not fit.graph.loops)
    hits = condition_hits(fit) if by_variances else None
    if reason := why_unperturbed(fit, hits):
        unmet = (Requirement(False, reason),)
        return Identifiability("no", f"These data cannot identify {subject}.", unmet)
    options = [tuple(_for_single_hits(fit, target))] if fit.hits else []
    if hits:
        shifted, groups = _hidden_shifted(fit), _groups(fit, target).items()
        options += [tuple(_requirements(fit, hits, shifted, *group)) for group in groups]
    requirements = min(options, key=lambda option: sum(not each.met for each in option))
    if not all(each.met for each in requirements):
        text = f"The perturbations do not guarantee {subject}, but may decide some edges."
        return Identifiability("partly", text, requirements)
    text = f"The perturbations are enough to identify {subject}, if the model is right."
    return Identifiability("yes", text, requirements)


def _groups(fit: Fit, target: str | None) -> dict[str, np.ndarray]:
    """The sets of variables of which any one, with its noise changed, is enough."""
    p = len(fit.study.variables)
    if target is None:
        return {"every variable": np.ones(p, dtype=bool)}
    k = fit.study.variables.index(target)
    groups = {f"'{target}' and all its descendants": fit.reach[k] | (np.arange(p) == k)}
    if fit.reach[:, k].any():
        groups[f"every ancestor of '{target}'"] = fit.reach[:, k]
    return groups


def _for_single_hits(fit: Fit, target: str | None) -> Iterator[Requirement]:
    study, names = fit.study, np.array(fit.study.variables, dtype=object)
    alone, hit = hit_alone(fit).sum(axis=0) > 0, actions_of(fit).clear.any.any(axis=0)
    needed, who = np.ones(len(names), dtype=bool), "each variable"
    if target is not None:
        k = study.variables.index(target)
        # What follows the target when that is hit cannot be its cause, unless it feeds back.
        needed = ~(fit.reach[k] & ~fit.reach[:, k] & alone[k]) & (names != target)
        who = f"each variable that may cause '{target}'"
    text = (
        f"It takes a condition for {who} that hits it alone, and these data have that for "
        f"{(needed & alone).sum()} of {needed.sum()}. One fixed dose is enough."
    )
    aimed = study.declared.any(axis=0)
    for lacking, words in (
        (~hit & ~aimed, "No condition hits {}."),
        (~hit & aimed, "What was aimed at {} had no clear effect there."),
        (hit, "Whatever hits {} hits other variables too."),
    ):
        if (missed := needed & ~alone & lacking).any():
            text += " " + words.format(listed(names[missed], 4))
    yield Requirement(bool(alone[needed].all()), text)


def why_unperturbed(fit: Fit, hits: Hits | None = None) -> str:
    """Why the conditions tell the method nothing, and what follows. Empty if they do tell."""
    study = fit.study
    if len(study.conditions) == 1:
        return f"There is only one condition. {_ONLY_TOGETHER}"
    if fit.hits:
        unchanged = f"No condition clearly changes any variable. {_ONLY_TOGETHER}"
        return "" if actions_of(fit).clear.any.any() else unchanged
    logs = np.log(study.variances + 1e-300)
    errors = np.sqrt(2 / (np.array(study.sizes)[1:, None] - 1) + 2 / (study.sizes[0] - 1))
    # A glaring change in a plain variance spares the refit that the hits need.
    if hits is None and (np.abs(logs[1:] - logs[0]) > GLARING_DEVIATIONS * errors).any():
        return ""
    hits = hits or condition_hits(fit)
    if _changed(fit, hits).any():
        return ""
    if (hits.mean_p < LEVEL).any(axis=None):
        return (
            "The perturbations move only means, which this noise model leaves out of its score. "
            "Choose the targeted model, which learns from them."
        )
    return f"No condition clearly changes the variance of any variable's noise. {_ONLY_TOGETHER}"


def _changed(fit: Fit, hits: Hits) -> np.ndarray:
    """By perturbed condition and variable, whether the noise is clearly not the control's."""
    held = fit.scorer.held
    return (hits.variance_p.to_numpy(float) < LEVEL) | held[1:] | held[0]


def _requirements(
    fit: Fit, hits: Hits, shifted: bool, who: str, group: np.ndarray
) -> Iterator[Requirement]:
    names, hidden = np.array(fit.study.variables, dtype=object), active_hidden(fit) > 0
    equal = fit.settings.model.shared_rise
    needed = 2 if shifted or (hidden and not equal) else 1
    changed = _changed(fit, hits)
    broad = changed[:, group].all(axis=1)
    text = (
        f"It takes {'two conditions that change' if needed == 2 else 'a condition that changes'} "
        f"the noise of {who}, and these data have {int(broad.sum()) or 'none'}."
    )
    if (missed := group & ~changed.any(axis=0)).any():
        text += f" No condition clearly changes {listed(names[missed], 4)}."
    yield Requirement(bool(broad.sum() >= needed), text)
    if not equal:
        alike = [" → ".join(names[pair]) for pair in _in_proportion(fit, hits, group, hidden)]
        found = f"the two ends of {listed(alike, 3)} change alike" if alike else "they do"
        yield Requirement(
            not alike, f"Linked variables should change in unequal proportions, and {found}."
        )
    if shifted:
        yield from _for_shifted_hidden(fit, hits, who, group)


def _for_shifted_hidden(fit: Fit, hits: Hits, who: str, group: np.ndarray) -> Iterator[Requirement]:
    model = hits.model
    shared = np.einsum("ka,eab,kb->ek", model.loadings, model.hidden, model.loadings)
    stronger = np.abs(model.noise - model.noise[0]) > np.abs(shared - shared[0])
    met = bool((stronger | model.held)[1:, group].all(axis=1).any())
    yield Requirement(
        met,
        f"The hidden causes are perturbed too, so some condition should hit {who} harder directly "
        f"than through them, and {'one' if met else 'none'} does.",
    )
    tight = at_bound(fit)
    found = f"it is reached in {listed(tight, 3)}" if tight else "it does"
    yield Requirement(not tight, f"The bound on hidden shifts should leave room, and {found}.")
    # Given all else, a hidden cause links the variables that it acts on, and their parents.
    maps = np.eye(len(group)) - fit.standardized.effects
    touched = np.abs(maps.T @ fit.standardized.loadings) >= LEAST_LOADING
    moral = (maps != 0).T @ (maps != 0)
    met = bool((touched @ touched.T & ~moral).any())
    yield Requirement(
        met,
        "The hidden causes should link two variables that the graph keeps apart, and they "
        + ("do." if met else "do not."),
    )


def _hidden_shifted(fit: Fit) -> bool:
    """Whether holding the hidden causes' variance fixed fits significantly worse."""
    study = fit.study
    if not active_hidden(fit):
        return False
    fixed = score_for(study, replace(fit.settings, max_hidden_shift=0, hidden_covariance="scaled"))
    gain = study.total_size * (
        fixed.polish(fit.graph.adjacency, fit.solution).loss - fit.solution.loss
    )
    return bool(chdtrc(fit.scorer.counts(fit.solution).hidden_shifts, max(gain, 0)) < LEVEL)


def _in_proportion(fit: Fit, hits: Hits, group: np.ndarray, hidden: bool) -> np.ndarray:
    """The edges within the group whose ends may change in one proportion in all conditions.

    Without hidden causes this is asked of the variances, and with them of their changes.
    """
    set_somewhere = fit.scorer.held.any(axis=0)
    free = group & ~set_somewhere
    pairs = np.argwhere(fit.graph.adjacency & free & free[:, None])
    values, variances = hits.model.noise, (hits.model.noise * hits.log_errors) ** 2
    if hidden:
        values, variances = values[1:] - values[0], variances[1:] + variances[0]
    (x, y), (x_variance, y_variance) = values.T[pairs.T], variances.T[pairs.T]
    # The least χ² over lines through the origin, on grids of angles that close in on it.
    angle, misfit = np.zeros(len(pairs)), np.zeros((len(pairs), 1))
    for reach in np.pi / 2 / 8.0 ** np.arange(5):
        grid = angle[:, None] + np.linspace(-reach, reach, 33)
        cos, sin = np.cos(grid)[:, :, None], np.sin(grid)[:, :, None]
        spread = sin**2 * x_variance[:, None] + cos**2 * y_variance[:, None]
        misfit = ((sin * x[:, None] - cos * y[:, None]) ** 2 / spread).sum(axis=2)
        angle = grid[np.arange(len(pairs)), misfit.argmin(axis=1)]
    return pairs[chdtrc(max(len(values) - 1, 1), misfit.min(axis=1)) >= LEVEL]
