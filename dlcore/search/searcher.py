"""The state of one search: its settings so far, and the best graph under them."""

from collections.abc import Callable, Iterable

from dlcore.base.progress import Progress, Reporter, portion
from dlcore.base.seeds import generator
from dlcore.data.ordering import in_canonical_order
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each, fitted_like
from dlcore.graph import Graph, Knowledge, graph_of
from dlcore.model import Settings
from dlcore.model.thresholds import TIE
from dlcore.search.moves import challenge_until_stable, fresh_starts, improve
from dlcore.search.space import Point, Space

_LEAST_RIVALS = 7, 2
"""Under the paper's models, and where each rival's hits must be found too."""
_MOST_RIVALS = 30
_MOST_STARTS = 16, 36
"""Likewise: sketches are cheaper, and each is less likely to be the best."""
_STARTS_AT_ONCE, _AGREEING_STARTS = 4, 3


class Searcher:
    def __init__(
        self,
        study: Study,
        settings: Settings,
        knowledge: Knowledge,
        seed: int,
        progress: Progress,
        on_best: Callable[[Graph], None] | None,
        scheduler: str | None = None,
    ) -> None:
        self.given, self.knowledge = study, knowledge
        self.study = fitted_like(study, in_canonical_order(study))
        self.seed = int(generator(seed).integers(2**62))
        self.report, self.on_best = Reporter(progress, "Starting"), on_best
        self.space = Space.of(
            self.study, settings, knowledge, self.report.checkpoint, scheduler
        ).for_search()
        self.best: Point | None = None
        self.reasons: dict[str, str] = {}

    @property
    def settings(self) -> Settings:
        return self.space.score.settings

    def graph(self, point: Point) -> Graph:
        return graph_of(self.study.variables, point.adjacency).over(self.given.variables)

    def adopt(self, point: Point, space: Space | None = None) -> Point:
        """Keep `point` if it is better, or if it comes with new settings. Returns the best."""
        self.space = space or self.space
        if space or self.best is None or self.space.is_better(point, self.best):
            changed = self.best is None or point.key != self.best.key
            self.best = point
            if changed and self.on_best:
                self.on_best(self.graph(point))
        return self.best

    def starts(
        self, space: Space, hidden: int, numbers: Iterable[int], best: Point | None = None
    ) -> list[Point]:
        return fresh_starts(space, hidden, numbers, self.seed, best)

    def explore(self, begin: float, end: float) -> Point:
        """Try fresh starts until several have reached the best graph."""
        points: list[Point] = []
        most = _MOST_STARTS[self.settings.model.hits]
        for first in range(0, most, _STARTS_AT_ONCE):
            self.report(begin + (end - begin) * first / most, "Trying starting graphs")
            numbers = range(first, first + _STARTS_AT_ONCE)
            for point in self.starts(self.space, self.settings.hidden, numbers, self.best):
                points.append(point)
                best = self.adopt(point)
            agreeing = sum(point.score < best.score + self.space.penalty for point in points)
            if agreeing >= _AGREEING_STARTS:
                break
        return best

    def finish(self) -> list[Fit]:
        """Challenge the best graph until it stands, then fit it and its rivals in full."""
        assert self.best is not None
        space, size = self.space, self.study.total_size
        self.report(0.65, "Challenging each edge")
        while True:
            points = challenge_until_stable(space, self.best, space.unsettled(self.best))
            best = self.adopt(points[0])
            regrown = space.with_hidden(best.adjacency, self.settings.hidden)
            if not regrown.score < best.score - 1 / size:
                break
            self.adopt(improve(space, regrown))
        points[1:] = [rival for rival in points[1:] if not space.is_unfit_rival(rival, points[0])]
        close = sum(point.score < best.score + 2 * TIE / size for point in points)
        count = min(max(close, 1 + _LEAST_RIVALS[self.settings.model.hits]), _MOST_RIVALS)
        graphs = list(map(self.graph, points[:count]))
        return list(fit_each(self.given, graphs, self.settings, portion(self.report, 0.85, 1.0)))
