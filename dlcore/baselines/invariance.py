"""The causes of one variable, from what stays the same in the conditions that spare it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.special import fdtr, fdtrc, ndtr, stdtr

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import counted, joined
from dlcore.base.progress import Progress, silent
from dlcore.baselines.perturbed import standardized_means
from dlcore.baselines.pooling import require_few, require_level
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.checking import as_names
from dlcore.data.study import Study
from dlcore.graph import require_known

MAX_CANDIDATES = 15
"""ICP tests every subset of its candidates: 32,768 of this many."""
_BATCH = 512


@dataclass(frozen=True)
class DirectCauses(WeightedGraph):
    """The edges into one variable.

    Attributes
    ----------
    outcome : str
        That variable.
    p_values : dict
        For each candidate, that it is not a direct cause. They allow for the number tested.
    reason : str
        The finding in a sentence, which also tells why there is no edge.

    Examples
    --------
    >>> import dlcore as dl
    >>> found = dl.baselines.causal_dantzig(dl.datasets.sachs(), "Erk", ["Mek", "PKA"])
    >>> found.outcome, list(found.p_values)
    ('Erk', ['Mek', 'PKA'])
    """

    outcome: str
    p_values: Mapping[str, float] = field(hash=False)
    reason: str


@typed
def icp(
    study: Study,
    outcome: str,
    candidates: Iterable[str] | None = None,
    alpha: float = 0.01,
    progress: Progress = silent,
) -> DirectCauses:
    """Invariant causal prediction (Peters, Bühlmann and Meinshausen 2016).

    It accepts each set of predictors whose residuals have the same mean and variance in every
    condition, and names the variables that all accepted sets share. It assumes no hidden cause.

    Parameters
    ----------
    study : Study
        The data. Conditions that target `outcome` are left out, and no other may act on it.
    outcome : str
        The variable whose causes are sought.
    candidates : list of str, optional
        Its possible causes, 15 at most. By default all other variables.
    alpha : float
        The chance of naming any false cause.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    DirectCauses
        The strengths are from the accepted set with the largest p-value.

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> a, b = np.random.default_rng(0).normal(size=(2, 2, 500))
    >>> a[1] -= 3  # the second condition knocks A down
    >>> tables = {name: {"A": a[e], "B": a[e] + b[e]} for e, name in enumerate(["mock", "siA"])}
    >>> study = dl.Study.from_samples(tables, targets={"siA": ["A"]})
    >>> dl.baselines.icp(study, "B").reason
    'ICP names 1 cause of B: A.'
    """
    require_level(alpha)
    columns = _columns(study, outcome, candidates)
    if (count := len(columns) - 1) > MAX_CANDIDATES:
        raise InputError(
            f"ICP tests every subset of the possible causes, so it takes {MAX_CANDIDATES} at most, "
            f"not {count}. Name fewer candidates or choose another method."
        )
    means, sizes = standardized_means(study, "ICP"), np.array(study.sizes)
    used = ~study.declared[:, columns[-1]] & (sizes > 1)
    if used.sum() < 2 or sizes[used].sum() <= count + 1:
        raise InputError(
            f"ICP needs two conditions that do not target '{outcome}', with two rows each and over "
            f"{count + 1} in all. Add conditions or choose another method."
        )
    sizes, means = sizes[used], means[used][:, columns]
    means -= np.average(means, axis=0, weights=sizes)
    covariances = study.moments.covariances[used][:, columns][:, :, columns]
    scatter = np.tensordot(sizes - 1, covariances, axes=1) + (means.T * sizes) @ means
    scatter += 1e-12 * sizes.sum() * np.eye(count + 1)  # a candidate may be held in all of them
    largest, slopes, done = -1.0, np.zeros(count), 0
    p_values = np.zeros(count)
    for sets in _subsets(count):
        progress(done / 2**count, f"ICP is testing sets of causes of {outcome}")
        residuals = _regressions(scatter, sets)
        invariance = _invariance(residuals, sizes, means, covariances)
        lacking = (sets[:, :, None] != np.arange(count)).all(axis=1)
        p_values = np.maximum(p_values, (invariance[:, None] * lacking).max(axis=0))
        if invariance.max() > largest:
            largest, slopes = invariance.max(), -residuals[invariance.argmax(), :-1]
        done += len(sets)
    if largest <= alpha:
        reason = (
            f"ICP names no cause of {outcome}: no set of variables predicts it alike in all "
            "conditions. A condition may act on it directly, or a cause may be hidden."
        )
        return _answer("ICP", study, columns, slopes, np.ones(count), alpha, reason)
    reason = f"ICP names no cause of {outcome}: for each variable, a set without it does as well."
    return _answer("ICP", study, columns, slopes, p_values, alpha, reason)


def _subsets(count: int) -> Iterator[np.ndarray]:
    """All subsets of range(count), as the rows of batches."""
    for size in range(count + 1):
        sets = np.array(list(combinations(range(count), size)), dtype=int)
        yield from np.split(sets, range(_BATCH, len(sets), _BATCH))


def _regressions(scatter: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each set, the weights that give the last variable's least-squares residual."""
    weights = np.zeros((len(sets), len(scatter)))
    slopes = np.linalg.solve(scatter[sets[:, :, None], sets[:, None, :]], scatter[sets, -1:])
    np.put_along_axis(weights, sets, -slopes[:, :, 0], axis=1)
    weights[:, -1] = 1
    return weights


def _invariance(
    residuals: np.ndarray, sizes: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    """Each residual's p-value, by Welch's and the F test of each condition against the rest."""
    own, rest = sizes[:, None], sizes.sum() - sizes[:, None]
    level = means @ residuals.T
    spread = np.maximum(((residuals @ covariances) * residuals).sum(axis=2), 1e-24)
    squares = (own - 1) * spread + own * level**2
    rest_level = -own * level / rest  # residuals sum to zero
    rest_spread = (squares.sum(axis=0) - squares - rest * rest_level**2) / (rest - 1)
    rest_spread = np.maximum(rest_spread, 1e-24)
    a, b = spread / own, rest_spread / rest
    freedom = (a + b) ** 2 / (a**2 / (own - 1) + b**2 / (rest - 1))
    same_mean = stdtr(freedom, -np.abs(level - rest_level) / np.sqrt(a + b))
    ratio = own - 1, rest - 1, spread / rest_spread
    least = 2 * np.minimum(same_mean, np.minimum(fdtr(*ratio), fdtrc(*ratio))).min(axis=0)
    # Bonferroni's correction. Two conditions make only one comparison.
    return np.minimum(2 * least * (len(sizes) if len(sizes) > 2 else 1), 1)


@typed
def causal_dantzig(
    study: Study,
    outcome: str,
    candidates: Iterable[str] | None = None,
    alpha: float = 0.01,
    progress: Progress = silent,
) -> DirectCauses:
    """The Causal Dantzig (Rothenhäusler, Bühlmann and Meinshausen 2019), with no penalty.

    It finds the effects whose residual has the same inner product with each candidate in the
    control as in all other conditions together. Hidden causes are allowed.

    Parameters
    ----------
    study : Study
        The data, with rows. Conditions that target `outcome` or have do-targets are left out, and
        the others must only add to the candidates.
    outcome : str
        The variable whose causes are sought.
    candidates : list of str, optional
        Its possible causes. By default all other variables.
    alpha : float
        The chance of naming any false cause, in a large sample.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    DirectCauses

    Examples
    --------
    >>> import numpy as np, dlcore as dl
    >>> a, b = np.random.default_rng(0).normal(size=(2, 2, 500))
    >>> a[1] -= 3  # the second condition knocks A down
    >>> tables = {name: {"A": a[e], "B": a[e] + b[e]} for e, name in enumerate(["mock", "siA"])}
    >>> study = dl.Study.from_samples(tables, targets={"siA": ["A"]})
    >>> list(dl.baselines.causal_dantzig(study, "B").strengths)
    [('A', 'B')]
    """
    require_level(alpha)
    columns = _columns(study, outcome, candidates)
    require_few(len(columns), "The Causal Dantzig")
    progress(0.0, f"The Causal Dantzig is finding the causes of {outcome}")
    used = ~study.declared[:, columns[-1]] & ~study.held.any(axis=1)
    tables = [study.rows(study.conditions[e]).to_numpy()[:, columns] for e in np.flatnonzero(used)]
    if not tables or min(len(tables[0]), sum(map(len, tables[1:]))) <= len(columns):
        raise InputError(
            f"The Causal Dantzig needs a control and other conditions, with over {len(columns)} "
            f"rows on each side, that neither target '{outcome}' nor have do-targets. "
            "Add conditions or choose another method."
        )
    centre, scales = tables[0].mean(axis=0), study.scales[columns]
    before, after = ((rows - centre) / scales for rows in (tables[0], np.vstack(tables[1:])))
    change = after.T @ after / len(after) - before.T @ before / len(before)
    solver = np.linalg.pinv(change[:-1, :-1])
    slopes, variances = solver @ change[:-1, -1], np.full(len(solver), 1e-24)
    # The control's error enters twice, since its mean is the centre of both sides.
    for rows, offset in ((before, after.mean(axis=0)), (after, 0)):
        causes, residual = (rows + offset)[:, :-1], rows[:, -1] - rows[:, :-1] @ slopes
        variances += (causes @ solver * residual[:, None]).var(axis=0, ddof=1) / len(rows)
    p_values = np.minimum(2 * ndtr(-np.abs(slopes) / np.sqrt(variances)) * len(slopes), 1)
    reason = f"The Causal Dantzig finds no clear cause of {outcome}."
    return _answer("The Causal Dantzig", study, columns, slopes, p_values, alpha, reason)


def _columns(study: Study, outcome: str, candidates: Iterable[str] | None) -> list[int]:
    """The positions of the candidates, then of the outcome."""
    named = study.variables if candidates is None else as_names(candidates)
    require_known({outcome, *named}, study.variables)
    if not (others := [name for name in named if name != outcome]):
        raise InputError(f"There is no candidate. Name a variable other than '{outcome}'.")
    return [study.variables.index(name) for name in (*others, outcome)]


def _answer(
    method: str,
    study: Study,
    columns: list[int],
    slopes: np.ndarray,
    p_values: np.ndarray,
    alpha: float,
    why_none: str,
) -> DirectCauses:
    *names, outcome = (study.variables[k] for k in columns)
    effects = np.zeros((len(study.variables),) * 2)
    effects[columns[-1], columns[:-1]] = slopes * (p_values <= alpha)
    graph = WeightedGraph.from_effects(study.variables, effects)
    causes = [cause for cause, _ in graph.strengths]
    found = f"{method} names {counted(len(causes), 'cause')} of {outcome}: {joined(causes)}."
    return DirectCauses(
        graph.variables,
        graph.links,
        graph.strengths,
        outcome,
        dict(zip(names, p_values.tolist(), strict=True)),
        found if causes else why_none,
    )
