"""The log and arcsinh transforms, and which of them suits some data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.files.choices import Choices, Reading, Transform

_MOST_JUDGED = 20
"""So many conditions and pairs of variables show whether relations are straight."""


def choose_transform(
    samples: Mapping[str, np.ndarray], reading: Reading, to_the_letter: bool
) -> Reading:
    """Fill in the transform. A study that we wrote is already on the scale of its fit."""
    suggested, cofactor = suggest_transform([samples[name] for name in sorted(samples)])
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
        notes=(*reading.notes, *[note] * (kind != "none")),
    )


def suggest_transform(samples: Sequence[np.ndarray]) -> tuple[Transform | None, float]:
    """The transform that removes a clear skew, if any does, and a cofactor for arcsinh.

    Skew may also be the noise's, under effects that are already linear. A transform would bend
    those, so none is suggested where it makes the relations clearly less straight.
    """
    some = [rows[:: 1 + len(rows) * len(samples) // 20_000] for rows in samples]
    bright = np.percentile(np.abs(np.concatenate(some)), 99)
    # Customary for fluorescence and for mass cytometry; small counts need less.
    cofactor = 150.0 if bright > 2000 else 5.0 if bright > 20 else 1.0
    positive = all(rows.min() > 0 for rows in samples)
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
    centred = columns - columns[0]  # leaves a constant column exactly zero
    centred -= centred.mean(axis=0)
    return centred / np.maximum(centred.std(axis=0), 1e-100)


def apply_transform(samples: Mapping[str, np.ndarray], choices: Choices) -> None:
    """Transform each condition's rows in place."""
    kind, cofactor, variables = choices.transform, choices.cofactor or 1, choices.variables or ()
    if kind == "none":
        return
    for condition, rows in samples.items():
        if kind == "arcsinh":
            np.arcsinh(np.divide(rows, cofactor, out=rows), out=rows)
        elif rows.min() > 0:
            np.log(rows, out=rows)
        else:
            counts = (rows <= 0).sum(axis=0)
            raise InputError(
                f"Column '{variables[counts.argmax()]}' has {counted(counts.max(), 'value')} of 0 "
                f"or less in condition '{condition}', and these have no log. Use arcsinh."
            )
