"""Signs that data are not what they seem."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from dlcore.base.errors import typed
from dlcore.base.phrases import listed
from dlcore.data.study import Study

_NEAR_COPY = 0.995
_FLOOR_SHARE = 0.05
_RUN = 12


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
    for e, rows in enumerate(samples):
        for k in range(rows.shape[1]):
            for step in (1, -1):
                run = rows[::step, k][:_RUN]
                # Runs of a few distinct values, as in counts, recur by chance.
                if len(set(run.tolist())) >= max(5, 0.75 * len(run)):
                    runs.setdefault(run.tobytes(), {}).setdefault((e, k), step)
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
    for (e, f), counts in copies.items():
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


def _repeated(study: Study) -> Iterator[DataWarning]:
    """Conditions in which many rows come twice, as after a file was appended twice or joined."""
    found = []
    for name, rows in zip(study.conditions, study.samples or (), strict=False):
        widest = max(rows.T, key=lambda column: len(set(column[:100].tolist())))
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
    for e, rows in enumerate(study.samples or ()):
        if len(rows) >= 30:
            ends = np.array([rows.min(axis=0), rows.max(axis=0)])
            squares = (ends - rows.mean(axis=0)) ** 2
            scatter = (len(rows) - 1) * study.variances[e]
            share = 0.6 + 8 / len(rows)  # among few rows, skewed noise alone comes close
            for end, k in np.argwhere((squares > share * scatter) & (scatter > 0)):
                found[study.variables[k], study.conditions[e]] = ends[end, k]
    if found:
        examples = [f"{value:g} of '{v}' in '{c}'" for (v, c), value in found.items()]
        more = f" and {len(found) - 3} more" if len(found) > 3 else ""
        yield DataWarning(
            "outlier",
            tuple(dict.fromkeys(variable for variable, _ in found)),
            tuple(dict.fromkeys(condition for _, condition in found)),
            f"A single value outweighs all the others: {', '.join(examples[:3])}{more}. It can "
            "make or turn edges. Correct or empty that cell, or use a transform.",
        )


def _near_copies(study: Study) -> Iterator[DataWarning]:
    spread = np.sqrt(study.variances)
    spread = np.where(spread > 0, spread, np.inf)
    pairs: dict[tuple[int, int], dict[str, float]] = {}
    for name, size, covariance, s in zip(
        study.conditions, study.sizes, study.covariances, spread, strict=True
    ):
        correlation = covariance / np.outer(s, s)
        for a, b in np.argwhere(np.triu(abs(correlation) > _NEAR_COPY, 1) & (size >= 10)).tolist():
            pairs.setdefault((a, b), {})[name] = correlation[a, b]
    for (a, b), found in sorted(pairs.items(), key=lambda pair: -len(pair[1]))[:10]:
        names = study.variables[a], study.variables[b]
        yield DataWarning(
            "near_copy",
            names,
            tuple(found),
            f"{listed(names)} are nearly copies of each other in {listed(found)} (correlation "
            f"{max(found.values(), key=abs):.3f}). If both measure the same thing, leave one out.",
        )


def _constants(study: Study) -> Iterator[DataWarning]:
    flat = study.constant & ~study.held
    if places := [(study.variables[k], study.conditions[e]) for e, k in np.argwhere(flat)]:
        examples = ", ".join(f"'{variable}' in '{condition}'" for variable, condition in places[:3])
        more = f" and {len(places) - 3} more" if len(places) > 3 else ""
        yield DataWarning(
            "constant",
            tuple(dict.fromkeys(variable for variable, _ in places)),
            tuple(dict.fromkeys(condition for _, condition in places)),
            f"A variable does not vary within a condition: {examples}{more}. It may be knocked "
            "out, held fixed or saturated there. If it was held fixed, mark it so.",
        )


def _piles(study: Study) -> Iterator[DataWarning]:
    """Many values at a variable's lowest or highest value, and far fewer next to it."""
    if study.samples is None:
        return
    for kind, sign in (("floor", 1), ("ceiling", -1)):
        shares: dict[tuple[str, str], float] = {}
        for e, (name, rows) in enumerate(zip(study.conditions, study.samples, strict=True)):
            edge = rows.min(axis=0) if sign > 0 else rows.max(axis=0)
            counts = (rows == edge).sum(axis=0)
            piled = (counts >= max(5, _FLOOR_SHARE * len(rows))) & ~study.held[e]
            for k in np.flatnonzero(piled):
                levels = np.unique(rows[:, k], return_counts=True)[1][::sign]
                if len(levels) > 1 and levels[0] > 3 * levels[1]:
                    shares[study.variables[k], name] = counts[k] / len(rows)
        if shares:
            worst = sorted(shares, key=lambda place: -shares[place])
            examples = ", ".join(f"{shares[v, c]:.0%} of '{v}' in '{c}'" for v, c in worst[:3])
            more = f" and {len(worst) - 3} more cases" if len(worst) > 3 else ""
            yield DataWarning(
                "floor" if sign > 0 else "ceiling",
                tuple(dict.fromkeys(variable for variable, _ in worst)),
                tuple(dict.fromkeys(condition for _, condition in worst)),
                f"Values are piled at a detection {kind}: {examples}{more}. This hides part of "
                "their variation, so treat the edges of these variables with care.",
            )


def _few_rows(study: Study) -> Iterator[DataWarning]:
    count = len(study.variables)
    if small := tuple(
        c for c, size in zip(study.conditions, study.sizes, strict=True) if size <= count
    ):
        yield DataWarning(
            "few_rows",
            (),
            small,
            f"There are no more rows than variables ({count}) in {listed(small)}, so the "
            "covariances there are poorly known, and only changes of the means can show.",
        )
