"""Signs that data are not what they seem."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from dlcore.base.errors import typed
from dlcore.base.phrases import joined, listed
from dlcore.data.study import Study

_NEAR_COPY = 0.995
_FLOOR_SHARE = 0.05
_RUN = 12
_MOST_OF_A_KIND = 10
_SCREEN_PLACES, _SCREEN_MARGIN = 1000, 10


class DataWarning(NamedTuple):
    """One sign from `data_warnings`. `str` gives its text.

    Parameters
    ----------
    kind : str
    variables, conditions : tuple of str
        Those that it is about.
    text : str
        What was found, and what to do about it.

    Examples
    --------
    >>> import dlcore as dl
    >>> warning = dl.data_warnings(dl.datasets.sachs())[0]
    >>> warning.kind, str(warning) == warning.text
    ('copied', True)
    """

    kind: Literal[
        "copied", "repeated", "outlier", "near_copy", "constant", "floor", "ceiling", "few_rows"
    ]
    variables: tuple[str, ...]
    conditions: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return self.text


@typed
def data_warnings(study: Study) -> list[DataWarning]:
    """What to check before trusting a fit, the gravest first.

    Parameters
    ----------
    study : Study

    Returns
    -------
    list of files.DataWarning

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.data_warnings(dl.simulate().study)
    []
    """
    checks = (_copied, _repeated, _outliers, _near_copies, _constants, _piles, _few_rows)
    return [warning for check in checks for warning in check(study)]


def _copied(study: Study) -> Iterator[DataWarning]:
    """Columns that begin or end with the same run of values in two conditions."""
    samples = study.samples or ()
    runs: dict[bytes, dict[tuple[int, int], int]] = {}
    for e, end, k in _recurring_runs(samples):
        step = (1, -1)[end]
        runs.setdefault(samples[e][::step, k][:_RUN].tobytes(), {}).setdefault((e, k), step)
    copies: dict[tuple[int, int], dict[int, int]] = {}
    for places in runs.values():
        ((e, k), step), *others = places.items()
        for (f, j), other_step in others:
            if e != f:
                length = min(study.sizes[e], study.sizes[f])
                same = samples[e][::step, k][:length] == samples[f][::other_step, j][:length]
                count = length if same.all() else int(same.argmin())
                found = copies.setdefault((e, f), {})
                found[j] = max(found.get(j, 0), count)
    for (e, f), counts in islice(copies.items(), _MOST_OF_A_KIND):
        names = tuple(study.variables[k] for k in sorted(counts))
        first, second = study.conditions[e], study.conditions[f]
        yield DataWarning(
            "copied",
            names,
            (first, second),
            f"{min(counts.values()):,} values of {listed(names)} in '{second}' repeat those in "
            f"'{first}', row for row. This looks like a copying mistake: check the source, or "
            "leave out one of the two conditions.",
        )


def _recurring_runs(samples: Sequence[np.ndarray]) -> list[list[int]]:
    """(condition, 0 for its start or 1 for its end, variable) of the runs that may recur."""
    if not samples:
        return []
    hashes = np.zeros((len(samples), 2, samples[0].shape[1]), np.uint64)
    weights = np.random.default_rng(0).integers(1, 2**63, (_RUN, 1), np.uint64) | np.uint64(1)
    for e, rows in enumerate(samples):
        for end, run in enumerate((rows[:_RUN], rows[::-1][:_RUN])):
            # Runs of a few distinct values, as in counts, recur by chance.
            distinct = 1 + np.count_nonzero(np.diff(np.sort(run, axis=0), axis=0), axis=0)
            bits = np.array(run, float).view(np.uint64)
            mixed = ((bits ^ (bits >> np.uint64(32))) * weights[: len(run)]).sum(axis=0)
            hashes[e, end] = mixed * (distinct >= max(5, 0.75 * len(run)))
    recurs = pd.Series(hashes.ravel()).duplicated(keep=False).to_numpy().reshape(hashes.shape)
    places = np.argwhere(recurs & (hashes > 0))
    return places[np.lexsort(places.T[[1, 2, 0]])].tolist()


def _repeated(study: Study) -> Iterator[DataWarning]:
    """Conditions in which many rows come twice, as after a file was appended twice or joined."""
    found = []
    for name, rows in zip(study.conditions, study.samples or (), strict=False):
        widest = rows[
            :, (np.diff(np.sort(rows[:100, :50], axis=0), axis=0) > 0).sum(axis=0).argmax()
        ]
        # Rows with a few distinct values, as in counts, recur by chance.
        twins = np.flatnonzero(np.diff(widest[order := np.argsort(widest)]) == 0)
        twins = twins[:: 1 + len(twins) // 1000] if 5 * len(twins) > len(rows) else twins[:0]
        same = (rows[order[twins]] == rows[order[twins + 1]]).all(axis=1)
        if len(set(widest[order[twins[same]]])) >= 5 and same.mean() > 0.9:
            found.append(name)
    if found:
        yield DataWarning(
            "repeated",
            (),
            tuple(found),
            f"Many rows of {listed(found)} come more than once, which makes every edge look more "
            "certain than it is. Remove the copies.",
        )


def _outliers(study: Study) -> Iterator[DataWarning]:
    """One value that holds more of a variable's variance than all the others together."""
    found = {}
    # Among the many small conditions of a screen, a rare count stands alone in some by chance.
    least = _SCREEN_MARGIN * study.scales**2 * (study.variances.size > _SCREEN_PLACES)
    for e, rows in enumerate(study.samples or ()):
        if len(rows) >= 30:
            ends = np.array([rows.min(axis=0), rows.max(axis=0)])
            squares = (ends - rows.mean(axis=0)) ** 2
            scatter = (len(rows) - 1) * np.maximum(study.variances[e], least)
            share = 0.6 + 8 / len(rows)  # among few rows, skewed noise alone comes close
            for end, k in np.argwhere((squares > share * scatter) & (scatter > 0)):
                found[study.variables[k], study.conditions[e]] = ends[end, k]
    if found:
        examples = [f"{value:g} of '{v}' in '{c}'" for (v, c), value in found.items()]
        yield DataWarning(
            "outlier",
            tuple(dict.fromkeys(variable for variable, _ in found)),
            tuple(dict.fromkeys(condition for _, condition in found)),
            f"A single value outweighs all the others: {joined(examples, 3)}. It can "
            "make or turn edges. Correct or empty that cell, or use a transform.",
        )


def _near_copies(study: Study) -> Iterator[DataWarning]:
    pairs: dict[tuple[int, int], dict[str, float]] = {}
    parts: Any = [("", study.total_size, study.pooled)]
    if not study.is_pooled:
        parts = zip(study.conditions, study.sizes, study.covariances, strict=True)
    for name, size, covariance in parts:
        spread = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.inf))
        correlation = covariance / np.outer(spread, spread)
        close = np.argwhere(np.triu(abs(correlation) > _NEAR_COPY, 1) & (size >= 10))
        for a, b in close[:1000].tolist():
            pairs.setdefault((a, b), {})[name] = correlation[a, b]
    for (a, b), found in sorted(pairs.items(), key=lambda pair: -len(pair[1]))[:_MOST_OF_A_KIND]:
        names = study.variables[a], study.variables[b]
        where = "" if study.is_pooled else f" in {listed(found)}"
        yield DataWarning(
            "near_copy",
            names,
            study.conditions if study.is_pooled else tuple(found),
            f"{listed(names)} are nearly copies of each other{where} (correlation "
            f"{max(found.values(), key=abs):.3f}). If both measure the same thing, leave one out.",
        )


def _constants(study: Study) -> Iterator[DataWarning]:
    if len(places := np.argwhere(study.constant & ~study.held)):
        examples = [
            f"'{study.variables[k]}' in '{study.conditions[e]}'" for e, k in places.tolist()
        ]
        yield DataWarning(
            "constant",
            *_names_at(study, places),
            f"A variable does not vary within a condition: {joined(examples, 3)}. It may be "
            "knocked out, held fixed or saturated there. If it was held fixed, mark it so.",
        )


def _names_at(study: Study, places: np.ndarray) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The distinct variables and conditions of some (condition, variable) pairs."""
    conditions, variables = map(pd.unique, places.T)
    return tuple(study.variables[k] for k in variables), tuple(
        study.conditions[e] for e in conditions
    )


def _piles(study: Study) -> Iterator[DataWarning]:
    """Many values at a variable's lowest or highest value, and far fewer next to it."""
    for kind, extreme, far in (("floor", np.min, np.inf), ("ceiling", np.max, -np.inf)):
        shares = np.zeros(study.variances.shape)
        for e, rows in enumerate(study.samples or ()):
            counts = (at_edge := rows == extreme(rows, axis=0)).sum(axis=0)
            piled = (counts >= max(5, _FLOOR_SHARE * len(rows))) & (counts < len(rows))
            others = np.where(at_edge[:, piled], far, rows[:, piled])
            piled[piled] = counts[piled] > 3 * (others == extreme(others, axis=0)).sum(axis=0)
            shares[e] = (piled & ~study.held[e]) * counts / len(rows)
        if len(places := np.argwhere(shares)):
            worst = places[np.argsort(-shares[shares > 0], kind="stable")]
            examples = ", ".join(
                f"{shares[e, k]:.0%} of '{study.variables[k]}' in '{study.conditions[e]}'"
                for e, k in worst[:3]
            )
            more = f" and {len(worst) - 3:,} more cases" if len(worst) > 3 else ""
            yield DataWarning(
                "floor" if kind == "floor" else "ceiling",
                *_names_at(study, worst),
                f"Values are piled at a detection {kind}: {examples}{more}. This hides part of "
                "their variation, so treat the edges of these variables with care.",
            )


def _few_rows(study: Study) -> Iterator[DataWarning]:
    count = len(study.variables)
    small = tuple(c for c, size in zip(study.conditions, study.sizes, strict=True) if size <= count)
    if small and not study.is_pooled:  # that has one covariance, from all rows
        yield DataWarning(
            "few_rows",
            (),
            small,
            f"There are no more rows than variables ({count}) in {listed(small)}, so the "
            "covariances there are poorly known, and only changes of the means can show.",
        )
