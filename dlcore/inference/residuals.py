"""Where a fit misses: in its residuals' correlations, in curved effects and in heavy tails."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from dlcore.base.errors import typed
from dlcore.base.parallel import batches
from dlcore.base.phrases import listed
from dlcore.fitting import Fit
from dlcore.inference.leftovers import Rows, residual_rows, residual_scatters
from dlcore.inference.significance import holm
from dlcore.model.thresholds import (
    LEAST_CURVED_SHARE,
    LEAST_KURTOSIS,
    LEAST_ROWS_FOR_CURVES,
    NOTICE_LEVEL,
    TAIL_DEVIATIONS,
)

_EDGES_AT_ONCE = 200


class Notice(NamedTuple):
    kind: Literal["nonlinear", "heavy_tails"]
    text: str

    def __str__(self) -> str:
        return self.text


@typed
def residual_correlations(fit: Fit) -> pd.DataFrame:
    """A row for each condition and pair of variables, the clearest misfit first.

    `observed` is the correlation of what the two variables' parents leave unexplained, `expected`
    what the hidden causes account for, and `excess` the difference. `p_value` is adjusted for the
    number of rows in the table. Do-targets and constants have no residual. Under the targeted
    model, conditions of under 8 rows count as one, which includes the misses of their means. In a
    whole screen all conditions do.

    Parameters
    ----------
    fit
        Such as `ranking.best`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> bool(dl.residual_correlations(fit).p_value.min() > 0.05)
    True
    """
    study, scatters = fit.study, residual_scatters(fit)
    first, second = np.triu_indices(len(study.variables), 1)
    e, pair = np.nonzero(scatters.live[:, first] & scatters.live[:, second])
    a, b = first[pair], second[pair]
    observed, expected = (
        np.clip(c[e, a, b] / np.sqrt(c[e, a, a] * c[e, b, b] + 1e-300), -1 + 1e-12, 1 - 1e-12)
        for c in (scatters.observed, scatters.expected)
    )
    freedom = scatters.freedom[e] - 1
    # Fisher's z in large samples, and the exact t test where no correlation is expected.
    t = np.sinh(np.abs(np.arctanh(observed) - np.arctanh(expected))) * np.sqrt(freedom)
    p_values = 2 * stdtr(np.maximum(freedom, 1), -t)
    names = np.array(study.variables, dtype=object)
    columns = {
        "condition": np.array(scatters.names, dtype=object)[e],
        "first": names[a],
        "second": names[b],
        "observed": observed,
        "expected": expected,
        "excess": observed - expected,
        "p_value": holm(p_values),
    }
    order = np.lexsort((-t, p_values))
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


@typed
def shape_notices(fit: Fit) -> list[Notice]:
    """Curved effects and heavy tails. Only rows can show them: covariances give no notice.

    Parameters
    ----------
    fit
        Such as `ranking.best`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0, distribution="laplace"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(0, 1.0, "shift"))
    >>> [notice.kind for notice in dl.shape_notices(fit)]
    ['heavy_tails']
    """
    if fit.study.samples is None:
        return []
    rows, notices = residual_rows(fit), []
    if curved := _curved_edges(fit, rows):
        notices.append(
            Notice(
                "nonlinear",
                f"The relation looks curved along {listed(curved, 4)}. A weight there is an "
                "average slope, and the curve can pass for an edge or a hidden cause. A transform, "
                "such as the logarithm, may straighten it. Heavy tails beside a hidden cause can "
                "look the same.",
            )
        )
    kurtosis, error = excess_kurtosis(rows)
    heavy = np.flatnonzero((kurtosis > LEAST_KURTOSIS) & (kurtosis > TAIL_DEVIATIONS * error))
    if names := [fit.study.variables[k] for k in heavy[np.argsort(-kurtosis[heavy])]]:
        notices.append(
            Notice(
                "heavy_tails",
                f"The noise has heavy tails in {listed(names, 4)}. The method does not need "
                "Gaussian noise, but a few extreme rows can sway variances: look for outliers, "
                "and see whether the edges survive resampling.",
            )
        )
    return notices


def excess_kurtosis(
    rows: list[Rows], shares: np.ndarray | float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Of each variable's residual, pooled over conditions, and its error were it Gaussian.

    With `shares` by condition and variable, of the one non-Gaussian source of that much of it.
    """
    total, count = np.zeros((2, len(rows[0].live)))
    dilutions = np.array([block.live for block in rows]) * shares**2
    for block, dilution in zip(rows, dilutions, strict=True):
        if (n := len(block.residuals)) > 3:
            squares = block.residuals**2
            plain = (squares**2).mean(axis=0) / (squares.mean(axis=0) ** 2 + 1e-300)
            total += dilution * n * (plain * (n + 1) / (n - 1) - 3)
            count += dilution**2 * n
    count = np.maximum(count, 1)
    return total / count, np.sqrt(24 / count)


def _curved_edges(fit: Fit, rows: list[Rows]) -> list[str]:
    """The edges whose effect's residual follows the square or the cube of the cause.

    Each condition gives score tests that hold under unequal variances and heavy tails.
    """
    causes, effects = np.nonzero(fit.graph.adjacency)
    statistic, freedom, explained, count = np.zeros((4, len(causes)))
    for block, left, live in rows:
        if (n := len(block)) < LEAST_ROWS_FOR_CURVES:
            continue
        line = _unit(block)
        clipped = np.clip(line, -3, 3)
        curves: list[np.ndarray] = []
        for curve in (clipped * clipped, clipped * clipped * clipped):
            curves.append(_unit(_beyond(curve - curve.mean(axis=0), line, *curves)))
        tested = live[effects] & (np.count_nonzero(line, axis=0)[causes] > 0)
        for some in batches(np.flatnonzero(tested), _EDGES_AT_ONCE):
            residuals = _unit(_beyond(left[:, effects[some]], line[:, causes[some]]))
            for curve in curves:
                products = curve[:, causes[some]] * residuals
                statistic[some] += products.sum(axis=0) ** 2 / ((products**2).sum(axis=0) + 1e-300)
                explained[some] += n * products.mean(axis=0) ** 2 - 1
        freedom += 2 * tested
        count += n * tested
    shares = explained / np.maximum(count, 1)
    clear = holm(chdtrc(np.maximum(freedom, 1), statistic)) < NOTICE_LEVEL
    return [
        " → ".join(fit.graph.edges[i])
        for i in np.argsort(-shares)
        if clear[i] and shares[i] > LEAST_CURVED_SHARE
    ]


def _unit(columns: np.ndarray) -> np.ndarray:
    """Centred columns scaled to variance 1, or 0 if nothing but rounding is left of them."""
    spread = np.sqrt((columns**2).mean(axis=0))
    return columns / np.where(spread > 1e-9, spread, np.inf)


def _beyond(columns: np.ndarray, *bases: np.ndarray) -> np.ndarray:
    for basis in bases:
        columns = columns - basis * (columns * basis).mean(axis=0)
    return columns
