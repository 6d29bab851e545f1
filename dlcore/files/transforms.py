"""The log and arcsinh transforms, and which of them suits some data."""

from collections.abc import Mapping, Sequence

import numpy as np

from dlcore.errors import InputError
from dlcore.files.choices import Transform
from dlcore.files.names import counted


def suggest_transform(samples: Sequence[np.ndarray]) -> tuple[Transform | None, float]:
    """The transform that removes a clear skew, if any does, and a cofactor for arcsinh."""
    some = [rows[:: 1 + len(rows) * len(samples) // 20_000] for rows in samples]
    bright = np.percentile(np.abs(np.concatenate(some)), 99)
    # Customary for fluorescence and for mass cytometry; small counts need less.
    cofactor = 150.0 if bright > 2000 else 5.0 if bright > 20 else 1.0
    positive = all(rows.min() > 0 for rows in samples)
    after = [np.log(rows) if positive else np.arcsinh(rows / cofactor) for rows in some]
    if (skew := _skew(some)) > 0.8 and abs(_skew(after)) < 0.7 * skew:
        return ("log" if positive else "arcsinh"), cofactor
    return None, cofactor


def _skew(samples: Sequence[np.ndarray]) -> float:
    """The median skewness of a variable within a condition."""
    skews = []
    for rows in samples:
        centred = rows - rows.mean(axis=0)
        spread = centred.std(axis=0)
        unitless = centred[:, spread > 0] / spread[spread > 0]
        skews += list((unitless * unitless * unitless).mean(axis=0))
    return float(np.median(skews)) if skews else 0.0


def apply_transform(
    samples: Mapping[str, np.ndarray], variables: Sequence[str], kind: Transform, cofactor: float
) -> None:
    """Transform each condition's rows in place."""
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
