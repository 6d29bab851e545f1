"""Held-out rows under the targeted model, which predicts their means too."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log, pi

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.study import Study, study_of_arrays
from dlcore.fitting import Fit, score_for
from dlcore.inference.leftovers import has_residual
from dlcore.model import Model

_PRECISION = 0.01


@dataclass(frozen=True, eq=False)
class Fold:
    """A study less some rows. A condition of one row is held out whole."""

    trained: Study
    kept: list[int]
    """The conditions that `trained` has, by their places in the whole study."""
    tested: list[np.ndarray]
    """The rows held out of each condition, on the standardized scale of `trained`."""
    scored: np.ndarray
    """By condition and variable, what is predicted."""

    def log_likelihood(self, fit: Fit) -> float:
        """Of a held-out row, with the fit's graph and hits, and parameters from `trained`."""
        trained, model = self.trained, self._refitted(fit)
        assert trained.moments.means is not None
        maps, within, levels = model.residual_maps(), model.covariances(), model.means()
        spreads, sizes = model.mean_covariances(trained.sizes), np.array(trained.sizes)
        between = spreads - within / sizes[:, None, None]
        # A condition's other rows tell its offset. A new condition has only the control to go by.
        gains = np.linalg.solve(spreads, between).mT
        centres = levels + (gains @ (trained.moments.means - levels)[:, :, None])[:, :, 0]
        known = zip(maps, centres, within + between - gains @ between, strict=True)
        forecasts = dict(zip(self.kept, known, strict=True))
        new = (maps[0], levels[0], within[0] + between[0])
        return self._mean_density([forecasts.get(e, new) for e in range(len(self.tested))])

    def saturated(self) -> float:
        """With each condition's own mean and covariance. NaN if one has too few rows for that."""
        (covariances, means), p = self.trained.moments, len(self.trained.variables)
        if len(self.kept) < len(self.tested) or min(self.trained.sizes) <= p or means is None:
            return np.nan
        return self._mean_density(
            [(np.eye(p), *each) for each in zip(means, covariances, strict=True)]
        )

    def _refitted(self, fit: Fit) -> Model:
        trained, score = self.trained, score_for(self.trained, fit.settings)
        assert trained.means is not None
        start = fit.solution
        if len(self.kept) < len(self.tested):
            units = 1 / trained.scales
            model = fit.model.select(self.kept).rescaled(units, -trained.means[0] * units)
            start = score.start_at(model)
        solution = score.polish(fit.graph.adjacency, start, _PRECISION / trained.total_size)
        return score.parameters(solution)

    def _mean_density(self, forecasts: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
        """From (A, mean, covariance) by condition. What is not `scored` is taken as given."""
        total = 0.0
        for rows, scored, (maps, mean, covariance) in zip(
            self.tested, self.scored, forecasts, strict=True
        ):
            if not len(rows) or not scored.any():
                continue
            values, vectors = np.linalg.eigh(maps[scored] @ covariance @ maps[scored].T)
            if values[0] < 1e-12:
                return np.nan
            squares = ((rows - mean) @ maps[scored].T @ vectors) ** 2 / values
            each = np.log(values * self.trained.scales[scored] ** 2) + log(2 * pi)
            total -= (squares.sum() + len(rows) * each.sum()) / 2
            # From the residuals' density to that of the rows. Without a loop this is zero.
            total += len(rows) * np.linalg.slogdet(maps[np.ix_(scored, scored)])[1]
        return total / sum(map(len, self.tested))


def folds_of(fit: Fit, count: int, rng: np.random.Generator) -> Iterator[Fold]:
    """Each row is held out once, but for a control's only row.

    Of a condition held out whole, the declared targets are given, and the rest is predicted.
    """
    study, sizes = fit.study, np.array(fit.study.sizes)
    assert study.samples is not None and study.means is not None
    # The model predicts rows without the offsets of their wells.
    samples = [
        study.centred(e) + study.means[e] if name in study.wells else study.samples[e]
        for e, name in enumerate(study.conditions)
    ]
    firsts = np.zeros(len(sizes), dtype=int)
    order = rng.permutation(len(sizes))
    firsts[order] = np.cumsum(sizes[order])
    labels = [(rng.permutation(n) + first) % count for n, first in zip(sizes, firsts, strict=True)]
    labels[0] = labels[0] if sizes[0] > 1 else np.array([-1])
    scored = has_residual(fit) & ~(study.declared & (sizes == 1)[:, None])
    for fold in range(count):
        kept = [e for e, each in enumerate(labels) if (each != fold).any()]
        rest = {study.conditions[e]: samples[e][labels[e] != fold] for e in kept}
        try:
            trained = study_of_arrays(study.variables, rest, None, None, {})
        except InputError:
            raise InputError(
                "There are too few rows to hold a fifth of them out. Add replicates, or use "
                "fewer variables."
            ) from None
        assert trained.means is not None
        tested = [
            (rows[each == fold] - trained.means[0]) / trained.scales
            for rows, each in zip(samples, labels, strict=True)
        ]
        if any(map(len, tested)):
            yield Fold(trained, kept, tested, scored)
