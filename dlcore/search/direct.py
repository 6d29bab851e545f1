"""`discover`: a direct search on the DirectLikelihood score."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from dlcore.base.parallel import on_all_cores
from dlcore.base.progress import Cancelled, Progress, Reporter, portion
from dlcore.base.seeds import generator
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Dag, Knowledge
from dlcore.model import Settings
from dlcore.model.thresholds import TIE
from dlcore.search import choice
from dlcore.search.moves import climb, deepen
from dlcore.search.space import Point, Space, lowest
from dlcore.search.starts import fresh_start, with_hidden

_LEAST_RIVALS, _MOST_RIVALS = 7, 30
_MOST_STARTS = 16


def find_graphs(
    study: Study,
    settings: Settings | None,
    knowledge: Knowledge | None,
    seed: int,
    progress: Progress,
    on_best: Callable[[Dag], None] | None,
) -> tuple[list[Fit], dict[str, str], bool]:
    search = _Search(study, settings, knowledge or Knowledge(), seed, progress, on_best)
    try:
        if settings is None:
            search.choose_settings()
        else:
            search.explore(0.0, 0.5)
        fits, complete = search.finish(), True
    except Cancelled:
        if search.best is None:
            raise
        fits, complete = list(fit_each(study, [search.dag(search.best)], search.settings)), False
    finally:
        search.report.stopped = True
    return fits, search.reasons, complete


def search_again(
    study: Study, previous: Fit, knowledge: Knowledge | None = None, seed: int = 0
) -> Dag:
    """A quick search of resampled data: from one fresh start, and from an earlier winner."""
    space = Space.of(study, previous.settings, knowledge or Knowledge())
    warm = with_hidden(space, previous.dag.adjacency.copy(), previous.settings.hidden)
    # The fresh start comes first and so wins exact ties, which would else all go to `previous`.
    best = lowest([fresh_start(space, previous.settings.hidden, 0, seed), climb(space, warm)])[0]
    return Dag.from_adjacency(study.variables, deepen(space, best, removals=False)[0].adjacency)


def _in_canonical_order(study: Study) -> Study:
    """With the variables ordered by their data alone, so that their given order is lost."""
    correlations = study.standardize(study.pooled) ** 2
    shares = np.diag(study.covariances[0]) / study.scales**2
    order = np.lexsort((study.variables, correlations.sum(axis=0).round(8), shares.round(8)))
    variables = tuple(study.variables[k] for k in order)
    covariances = study.covariances[:, order][:, :, order]
    return Study(variables, study.conditions, study.sizes, covariances, study.do)


class _Search:
    """The state of one search: its settings so far, and the best graph under them."""

    def __init__(
        self,
        study: Study,
        settings: Settings | None,
        knowledge: Knowledge,
        seed: int,
        progress: Progress,
        on_best: Callable[[Dag], None] | None,
    ) -> None:
        self.given, self.study, self.knowledge = study, _in_canonical_order(study), knowledge
        self.seed = int(generator(seed).integers(2**62))
        self.report, self.on_best = Reporter(progress, "Starting"), on_best
        self.settings = settings or Settings(0, choice.HIDDEN_SHIFTS[-1])
        self.space = self.space_for(self.settings)
        self.best: Point | None = None
        self.reasons: dict[str, str] = {}

    def space_for(self, settings: Settings) -> Space:
        return Space.of(self.study, settings, self.knowledge, self.report.checkpoint)

    def dag(self, point: Point) -> Dag:
        return Dag.from_adjacency(self.study.variables, point.adjacency).over(self.given.variables)

    def adopt(self, point: Point, settings: Settings | None = None) -> Point:
        """Keep `point` if it is better, or if it comes with new settings. Returns the best."""
        if settings is not None:
            self.settings, self.space = settings, self.space_for(settings)
        if settings or self.best is None or point.score < self.best.score - self.space.least_gain:
            changed = self.best is None or point.key != self.best.key
            self.best = point
            if changed and self.on_best:
                self.on_best(self.dag(point))
        return self.best

    def starts(self, space: Space, hidden: int, numbers: Iterable[int]) -> Iterable[Point]:
        return on_all_cores(partial(fresh_start, space, hidden, seed=self.seed), numbers)

    def explore(self, begin: float, end: float) -> None:
        """Try fresh starts, four at a time, until the best graph has been reached three times."""
        points: list[Point] = []
        for number in range(0, _MOST_STARTS, 4):
            self.report(begin + (end - begin) * number / _MOST_STARTS, "Trying starting graphs")
            for point in self.starts(self.space, self.settings.hidden, range(number, number + 4)):
                points.append(point)
                best = self.adopt(point)
            if sum(point.score < best.score + self.space.penalty for point in points) >= 3:
                return

    def choose_settings(self) -> None:
        self.report(0.0, "Trying no hidden cause")
        best = self.adopt(lowest(list(self.starts(self.space, 0, range(2))))[0])
        best = self.choose_between_shift_and_free(best)
        gains, prices = [], []
        for h in range(1, min(choice.MOST_HIDDEN, (len(self.study.variables) - 1) // 2) + 1):
            self.report(0.4 * (1 - 0.6**h), f"Trying {h} hidden cause{'s' * (h > 1)}")
            grown = climb(self.space, with_hidden(self.space, best.adjacency, h, best))
            larger = lowest([grown, *self.starts(self.space, h, range(2))])[0]
            # The larger model may have won by its graph alone, so the smaller gets that graph too.
            best = self.adopt(climb(self.space, with_hidden(self.space, larger.adjacency, h - 1)))
            gain, price = choice.weigh_hidden_cause(self.space, best, larger)
            gains.append(gain)
            prices.append(price)
            if gain <= price:
                break
            best = self.adopt(larger, replace(self.settings, hidden=h))
            best = self.choose_between_shift_and_free(best)
        self.reasons["hidden"] = choice.hidden_reason(self.settings.hidden, gains, prices)
        self.explore(0.4, 0.6)
        best = self.choose_between_shift_and_free(self.adopt(best))
        if self.settings.noise == "shift" and len(self.study.conditions) > 1:
            best = self.try_equal(best)
        bound, self.reasons["max_hidden_shift"] = choice.hidden_shift(
            self.space, self.study, self.settings, best
        )
        self.switch(best, replace(self.settings, max_hidden_shift=bound))

    def switch(self, best: Point, settings: Settings) -> Point:
        if settings == self.settings:
            return best
        space = self.space_for(settings)
        return self.adopt(climb(space, space.relaxed(best.adjacency, best.theta)), settings)

    def choose_between_shift_and_free(self, best: Point) -> Point:
        reason = choice.falling_variances(self.space, self.study, self.settings, best)
        self.reasons["noise"] = "Added noise: no variance falls clearly below the control's."
        if reason:
            self.reasons["noise"] = f"Free noise: {reason}."
        elif len(self.study.conditions) == 1:
            self.reasons["noise"] = "With one condition, all noise models are the same."
        return self.switch(best, replace(self.settings, noise="free" if reason else "shift"))

    def try_equal(self, best: Point) -> Point:
        settings = replace(self.settings, noise="equal")
        space, allowance = self.space_for(settings), choice.equal_allowance(self.study)
        limit = best.score + allowance / self.study.total_size
        point = space.relaxed(best.adjacency, best.theta)
        # A few wrong directions cost `equal` much, but not as much as unequal units do.
        if point.score > limit + 0.2 * len(self.study.variables):
            return best
        self.report(0.6, "Trying equal shifts")
        point = lowest([climb(space, point), *self.starts(space, settings.hidden, range(2))])[0]
        if point.score > limit:
            return best
        self.reasons["noise"] = (
            "Equal shifts: each condition adds about the same variance to every variable, "
            "in the data's own units."
        )
        return self.adopt(point, settings)

    def finish(self) -> list[Fit]:
        """Challenge the best graph until it stands, then fit it and its rivals in full."""
        assert self.best is not None
        space, hidden = self.space, self.settings.hidden
        self.report(0.65, "Challenging each edge")
        while True:
            points = deepen(space, self.best)
            best = self.adopt(points[0])
            regrown = with_hidden(space, best.adjacency, hidden)
            if not regrown.score < best.score - 1 / self.study.total_size:
                break
            self.adopt(climb(space, regrown))
        close = sum(point.score < best.score + 2 * TIE / self.study.total_size for point in points)
        dags = [
            self.dag(point) for point in points[: min(max(close, _LEAST_RIVALS + 1), _MOST_RIVALS)]
        ]
        return list(fit_each(self.given, dags, self.settings, portion(self.report, 0.85, 1.0)))
