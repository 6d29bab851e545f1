"""The condition or the edge that breaks the model."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from dlcore.base.errors import InputError, typed
from dlcore.data.study import without_condition
from dlcore.fitting import Fit, fit_each, fitted_like
from dlcore.graph import graph_of
from dlcore.inference.leftovers import (
    POOL,
    Pearson,
    Scatters,
    pearson,
    residual_scatters,
    whitened_excess,
)
from dlcore.inference.screens import leftovers_of
from dlcore.inference.significance import holm
from dlcore.model.thresholds import (
    CULPRIT_CONDITION,
    CULPRIT_LINK,
    LINK_OVER_CONDITION,
    NOTICE_LEVEL,
)

_COLUMNS = ["kind", "name", "condition", "share", "p_value", "culprit"]
_MOST_LINKS, _REFITTED, _MIMICKED, _PRECISION = 20, 6, 2, 0.1
_ROWS_A_VARIABLE = 5


@dataclass(frozen=True, eq=False)
class Culprits:
    """Where the misfit lies. Print it for a sentence, which is empty if no part stands out.

    Attributes
    ----------
    table
        A row for each condition and for the links that miss most, the largest `share` of the
        misfit first. `kind` is condition, edge or missing link. A link's `condition` is the one
        that holds most of its part, if any does. A `culprit` is significant, and large.
    control
        The name of the control.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> found = dl.culprits(dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift")))
    >>> str(found), bool(found.table.culprit.any())
    ('', False)
    """

    table: pd.DataFrame = field(repr=False)
    control: str

    def __str__(self) -> str:
        clear = self.table[self.table.p_value < NOTICE_LEVEL]
        named = clear[clear.culprit]
        conditions, links = named[named.kind == "condition"], named[named.kind != "condition"]
        if (links.share > LINK_OVER_CONDITION * max(conditions.share, default=0)).any():
            return _link_in_words(*links.iloc[0, :4])
        if len(conditions):
            _, name, _, share = conditions.iloc[0, :4]
            within = clear.name[clear.condition == name]
            most = f", least of all {within.iloc[0]}" if len(within) else ""
            remedy = "Look at its data, or leave it out."
            if name == self.control:
                remedy = "Effects that are curved, or a control from another batch, look like this."
            return (
                f"Condition '{name}' holds {share:.0%} of the misfit: its variables do not go "
                f"together as they do elsewhere{most}. {remedy}"
            )
        if clear.empty:
            return ""
        kind, name, _, share = clear.iloc[0, :4]
        return (
            "No one condition or edge is to blame. The largest part of the misfit, "
            f"{share:.0%}, lies in the {kind} '{name}'."
        )


def _link_in_words(kind: str, name: str, condition: str | None, share: float) -> str:
    if kind == "edge":
        where = f"in '{condition}' than elsewhere" if condition else "in different conditions"
        return (
            f"The edge {name} holds {share:.0%} of the misfit: it has another strength {where}. "
            "The effect may be curved, or a perturbation may act on the edge itself."
        )
    where = f", above all in '{condition}'" if condition else ""
    return (
        f"The pair {name} holds {share:.0%} of the misfit: the two go together in a way that the "
        f"graph does not explain{where}. An edge or a hidden cause may be missing."
    )


@typed
def culprits(fit: Fit) -> Culprits:
    """Name the condition or the edge that breaks the model.

    A condition's share is its part of the deviance that sampling does not explain. A link's is the
    part of Pearson's statistic that a weight of its own in each condition would remove, by score
    tests, or that adding it to the graph does remove.

    Parameters
    ----------
    fit
        Such as `ranking.best`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0, shifts="uneven"))
    >>> lacking = dl.Dag(made.dag.variables, set(made.dag.edges) - {("X4", "X8")})
    >>> print(dl.culprits(dl.fit(made.study, lacking, dl.Settings(0, 1.0, "shift"))))
    The pair X4 – X8 holds ... of the misfit: the two go together in a way that the graph ...
    """
    scatters = residual_scatters(fit)
    test = pearson(fit, scatters)
    if fit.scorer.pooled:
        rows, total = _means_of_screen(fit, test)
    else:
        rows = _conditions(fit, scatters, test, total := max(test.beyond.sum(), 1.0))
    rows += _links(fit, scatters, total)
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
    table = table.astype({"share": float, "p_value": float, "culprit": bool})
    table["culprit"] &= table.p_value < NOTICE_LEVEL
    return Culprits(
        table.sort_values("share", ascending=False, kind="stable", ignore_index=True),
        fit.study.control,
    )


def _conditions(fit: Fit, scatters: Scatters, test: Pearson, total: float) -> list[tuple]:
    parts = _as_deviances(scatters, test.statistics) - test.statistics + test.beyond
    shares = parts.clip(0) / max(parts.clip(0).sum(), 1.0)
    # A condition with most of the rows would hold most of a misfit that is everywhere.
    fair = scatters.freedom / scatters.freedom.sum()
    needed, worst = fair + CULPRIT_CONDITION * (1 - fair), np.argmax(shares / fair)
    if fit.misfit > 1 and shares[worst] < needed[worst]:
        # A fit that bends to one condition misses in all, so only a fit without it shows its share.
        left = _left_without(fit, scatters.names[worst])
        shares[worst] = max(shares[worst], 1 - left / total)
    large = shares >= needed
    p_values = holm(chdtrc(np.maximum(test.cells, 1) / test.tails, test.statistics / test.tails))
    return [
        ("condition", name, None, shares[e], p_values[e], large[e] and name != POOL)
        for e, name in enumerate(scatters.names)
        if len(scatters.names) > 1
    ]


def _means_of_screen(fit: Fit, test: Pearson) -> tuple[list[tuple], float]:
    """A whole screen's conditions differ only in their means. Also returns the whole misfit."""
    left = leftovers_of(fit)
    beyond, p_values = (left.misses - left.chance).clip(0), holm(chdtrc(left.chance, left.misses))
    total = max(test.beyond.sum() + beyond[p_values < NOTICE_LEVEL].sum(), 1.0)
    found = zip(fit.study.conditions, (beyond / total).clip(0, 1), p_values, strict=True)
    rows = [("condition", name, None, s, p, s >= CULPRIT_CONDITION) for name, s, p in found]
    return rows, total


def _as_deviances(scatters: Scatters, statistics: np.ndarray) -> np.ndarray:
    """As the fit test counts each condition. With few rows, Pearson's statistic stands in."""
    values = np.linalg.eigvalsh(whitened_excess(scatters)[2]).clip(1e-9 - 1)
    deviances = scatters.freedom * (values - np.log1p(values)).sum(axis=1)
    return np.where(scatters.freedom >= _ROWS_A_VARIABLE * values.shape[1], deviances, statistics)


def _link_statistics(scatters: Scatters) -> np.ndarray:
    """Score tests of a weight, by condition, cause and effect.

    A weight moves the whitened covariance along u vᵀ + v uᵀ, where u is the effect's residual
    and v is the cause.
    """
    roots, effects, excess = whitened_excess(scatters)
    causes = np.linalg.solve(scatters.maps, roots)
    slopes, overlaps = causes @ excess @ effects, causes @ effects
    lengths = (causes**2).sum(axis=2)[:, :, None] * (effects**2).sum(axis=1)[:, None, :]
    live = scatters.live[:, :, None] & scatters.live[:, None, :]
    return scatters.freedom[:, None, None] * live * slopes**2 / (lengths + overlaps**2)


def _links(fit: Fit, scatters: Scatters, total: float) -> list[tuple]:
    """Each edge, and each unlinked pair in the direction that explains more."""
    tests = _link_statistics(scatters)
    graph, names, sums = fit.graph.adjacency, fit.study.variables, tests.sum(axis=0)
    better = (sums > sums.T) | np.triu(sums == sums.T, 1)
    causes, effects = np.nonzero(graph | (better & ~graph.T))
    tests, sums = tests[:, causes, effects], sums[causes, effects]
    freedom = (scatters.live[:, causes] & scatters.live[:, effects]).sum(axis=0)
    p_values = holm(np.minimum(2 * chdtrc(np.maximum(freedom, 1), sums), 1))
    shares, rows = np.clip((sums - freedom) / total, 0, 1), []
    # The fit hides most of a missing edge in other weights, so only a refit shows its share.
    order = np.argsort(-sums)
    missing = [] if fit.scorer.pooled else order[~graph[causes, effects][order]].tolist()
    trials = [(i, False) for i in missing[:_REFITTED] if p_values[i] < NOTICE_LEVEL]
    if missing and fit.misfit > 1 and fit.settings.hidden:
        # A hidden cause may have left its own work to stand in for the edge. It must start afresh.
        expected = np.tensordot(scatters.freedom, scatters.expected, 1)
        ties = (
            expected[causes, effects] ** 2 / expected[causes, causes] / expected[effects, effects]
        )
        trials += [(i, True) for i in sorted(missing, key=lambda i: -ties[i])[:_MIMICKED]]
    for i, afresh in trials:
        ways = [(causes[i], effects[i]), (effects[i], causes[i])]
        ways = [(a, b) for a, b in ways if fit.reach[a, b] or not fit.reach[b, a]]  # no new loop
        gain = total - min(_left_with(fit, a, b, afresh) for a, b in ways)
        shares[i] = max(shares[i], gain / total)
        p_values[i] = min(p_values[i], 2 * len(sums) * chdtrc(1, max(gain, 0)))
    for i in np.argsort(-shares, kind="stable")[:_MOST_LINKS]:
        a, b, e = causes[i], effects[i], tests[:, i].argmax()
        kind, name = "edge", f"{names[a]} → {names[b]}"
        if not graph[a, b]:
            kind, name = "missing link", f"{names[min(a, b)]} – {names[max(a, b)]}"
        # Of two conditions that disagree, either may be the odd one.
        alone = len(tests) > 2 and tests[e, i] > sums[i] / 2 and scatters.names[e] != POOL
        where = scatters.names[e] if alone else None
        rows.append((kind, name, where, shares[i], p_values[i], shares[i] >= CULPRIT_LINK))
    return rows


def _left_without(fit: Fit, condition: str) -> float:
    """The misfit that is left without this condition. Infinite if it cannot be left out."""
    if condition in (fit.study.control, POOL):
        return np.inf
    try:
        study = fitted_like(fit.study, without_condition(fit.study, condition))
        (smaller,) = fit_each(study, [fit.graph], fit.settings)
    except InputError:
        return np.inf
    return float(pearson(smaller, residual_scatters(smaller)).beyond.sum())


def _left_with(fit: Fit, cause: int, effect: int, afresh: bool) -> float:
    """The misfit that is left once this edge is added."""
    graph = fit.graph.adjacency.copy()
    graph[cause, effect] = True
    score, start = fit.scorer, fit.solution
    if afresh:
        start = score.with_hidden(graph, fit.settings.hidden, None, lambda: None)
    solution = score.polish(graph, start, _PRECISION / fit.study.total_size)
    larger = replace(fit, graph=graph_of(fit.study.variables, graph), solution=solution)
    return float(pearson(larger, residual_scatters(larger)).beyond.sum())
