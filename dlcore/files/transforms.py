"""The log and arcsinh transforms, and which of them suits some data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.data.summaries import centred
from dlcore.files.choices import Choices, Reading, Transform

_MOST_COLUMNS = 200
_MOST_JUDGED = 20
"""So many conditions and pairs of variables show whether relations are straight."""


def choose_transform(
    samples: Mapping[str, np.ndarray], reading: Reading, to_the_letter: bool, positive: bool = True
) -> Reading:
    """Fill in the transform. A study that we wrote is already on the scale of its fit.

    `positive` is false if rows that the samples lack have values of 0 or less.
    """
    suggested, cofactor = suggest_transform([samples[name] for name in sorted(samples)], positive)
    given, cofactor = reading.choices.transform, reading.choices.cofactor or cofactor
    guessed = given is None or given == "auto"
    kind = ((not to_the_letter and suggested) or "none") if guessed else given
    formula = "log(x)" if kind == "log" else f"arcsinh(x / {cofactor:g})"
    note = (
        f"The values are skewed, so each x is replaced by {formula}. The transform 'none' keeps "
        "them as they are."
        if guessed
        else f"Each value x is replaced by {formula}."
    )
    return replace(
        reading,
        choices=replace(reading.choices, transform=kind, cofactor=cofactor),
        suggested_transform=suggested,
        notes=(*reading.notes, *[note] * (kind in ("log", "arcsinh"))),
    )


def suggest_transform(
    samples: Sequence[np.ndarray], positive: bool
) -> tuple[Transform | None, float]:
    """The transform that removes a clear skew, if any does, and a cofactor for arcsinh.

    Skew may also be the noise's, under effects that are already linear. A transform would bend
    those, so none is suggested where it makes the relations clearly less straight.
    """
    positive = positive and all(rows.min() > 0 for rows in samples if len(rows))
    samples = [rows[:, :_MOST_COLUMNS] for rows in samples[:: 1 + len(samples) // 500] if len(rows)]
    some = [rows[:: 1 + len(rows) * len(samples) // 20_000] for rows in samples]
    bright = np.percentile(np.abs(np.concatenate(some)), 99)
    # Customary for fluorescence and for mass cytometry; small counts need less.
    cofactor = 150.0 if bright > 2000 else 5.0 if bright > 20 else 1.0
    after = [np.log(rows) if positive else np.arcsinh(rows / cofactor) for rows in some]
    if (skew := _skew(some)) > 0.8 and abs(_skew(after)) < 0.7 * skew and not _bends(some, after):
        return ("log" if positive else "arcsinh"), cofactor
    return None, cofactor


def _skew(samples: Sequence[np.ndarray]) -> float:
    """The median skewness of a variable within a condition."""
    cubes = [(unit * unit * unit).mean(axis=0)[unit.any(axis=0)] for unit in map(_unit, samples)]
    return float(np.median(skews)) if len(skews := np.concatenate(cubes)) else 0.0


def _bends(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> bool:
    """Whether closely related variables follow a line clearly worse afterwards."""
    step = 1 + sum(map(len, before[:_MOST_JUDGED])) // 3000
    before, after = ([rows[::step] for rows in each[:_MOST_JUDGED]] for each in (before, after))
    closeness = np.abs(sum(rows.T @ rows for rows in map(_unit, after)))
    np.fill_diagonal(closeness, -1)
    a = np.argsort(-closeness.max(axis=1))[:_MOST_JUDGED]
    b = closeness[a].argmax(axis=1)

    def crookedness(samples: Sequence[np.ndarray]) -> float:
        # With skewed noise only the regression of the effect on the cause is straight.
        x, y = np.r_[a, b], np.r_[b, a]
        both = sum(_residual_pattern(_unit(rows[:, x]), _unit(rows[:, y])) for rows in samples)
        return float(np.reshape(both, (2, -1)).min(axis=0).mean())

    return crookedness(after) > 1.2 * crookedness(before) + 3


def _residual_pattern(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each column, a χ² for residuals that curve or fan out along x. By chance about 3."""
    along, residuals = (
        _unit(pd.DataFrame(part).rank().to_numpy()) for part in (x, y - x * (x * y).mean(axis=0))
    )
    pairs = (residuals, along), (residuals, _unit(along**2)), (_unit(residuals**2), along)
    return len(x) * np.sum([(first * second).mean(axis=0) ** 2 for first, second in pairs], axis=0)


def _unit(columns: np.ndarray) -> np.ndarray:
    left = centred(columns)[1]
    return left / np.maximum(left.std(axis=0), 1e-100)


def transform_rows(rows: np.ndarray, choices: Choices, condition_of: Callable[[int], str]) -> None:
    """Take the log or the arcsinh in place. `condition_of` a row is asked only for a message."""
    if choices.transform == "arcsinh":
        np.arcsinh(np.divide(rows, choices.cofactor or 1, out=rows), out=rows)
    elif choices.transform == "log" and (rows > 0).all():
        np.log(rows, out=rows)
    elif choices.transform == "log":
        k = (rows <= 0).sum(axis=0).argmax()
        conditions = list(map(condition_of, np.flatnonzero(rows[:, k] <= 0).tolist()))
        raise InputError(
            f"Column '{(choices.variables or ())[k]}' has "
            f"{counted(conditions.count(conditions[0]), 'value')} of 0 or less in condition "
            f"'{conditions[0]}', and these have no log. Use arcsinh."
        )
