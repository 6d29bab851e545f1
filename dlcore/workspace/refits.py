"""Fits under a new setting: never made twice, and the likely winners first."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from dlcore.base.parallel import cores
from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking, max_candidates
from dlcore.model import Settings
from dlcore.workspace.cache import CACHE, MISSING

NOTICEABLE_SECONDS = 0.1
"""A shorter wait for the whole ranking is better than a page that is painted twice."""
_FIRST_SECONDS = 0.006
_REPAINT_SECONDS = 1.0
_SPARE_FITS = 500
_LEADERS, _SETTINGS = 32, 12
"""How many leaders are remembered, and for how many settings of a study."""


def fits_of(
    study: Study,
    dags: Iterable[Graph],
    settings: Settings,
    progress: Progress = silent,
    on_leader: Callable[[Fit], None] | None = None,
) -> list[Fit]:
    """The fit of each graph, fitting only those that nobody has under these settings.

    If that takes a while, `on_leader` gets the best fit so far: at once, and when it changes.
    """
    dags, known = list(dags), _known_fits(study, settings)
    fits = {dag: known[dag] for dag in dags if dag in known}
    missing = [dag for dag in dags if dag not in fits]

    def fitted(graphs: list[Graph]) -> Iterator[Fit]:
        for fit in fit_each(study, graphs, settings.unscored(), report):
            fits[fit.graph] = fit
            yield fit

    def report(*_: object) -> None:
        progress(len(fits) / len(dags), f"{len(fits):,} of {len(dags):,} graphs")

    if missing:
        queue = _likely_first(study, missing, settings)
        try:
            if on_leader and _fit_first(queue, fitted) > NOTICEABLE_SECONDS:
                _follow(Ranking.of(fits.values(), settings).best, fitted(queue), on_leader)
            else:
                list(fitted(queue))
        finally:  # what was fitted before a Cancel is kept too
            remember(study, settings, fits)
    return [fits[dag].rescored(settings) for dag in dags]


def _fit_first(queue: list[Graph], fitted: Callable[[list[Graph]], Iterator[Fit]]) -> float:
    """Fits a few off the queue, in this thread. Returns the seconds that the rest will take."""
    start, count = time.thread_time(), 0
    while len(queue) > cores() and (not count or time.thread_time() - start < _FIRST_SECONDS):
        count += len(list(fitted([queue.pop(0)])))
    return count and (time.thread_time() - start) / count * len(queue) / cores()


def _follow(best: Fit, others: Iterable[Fit], on_leader: Callable[[Fit], None]) -> None:
    on_leader(shown := best)
    since = time.monotonic()
    for fit in others:
        best = min(best, fit.rescored(best.settings), key=lambda each: each.score)
        if best is not shown and time.monotonic() - since > _REPAINT_SECONDS:
            on_leader(shown := best)
            since = time.monotonic()


def remember(study: Study, settings: Settings, new: dict[Graph, Fit]) -> None:
    known = _known_fits(study, settings)
    room = _SPARE_FITS + max_candidates(len(study.variables)) // 4
    spare = islice(((dag, fit) for dag, fit in known.items() if dag not in new), room)
    CACHE.put(("fits", study.digest, settings.unscored()), new | dict(spare))


def _known_fits(study: Study, settings: Settings) -> dict[Graph, Fit]:
    known = CACHE.get(("fits", study.digest, settings.unscored()))
    return {} if known is MISSING else known


def note_leaders(ranking: Ranking) -> None:
    """They are fitted first under nearby settings. That changes no result."""
    study, settings = ranking.study, ranking.settings.unscored()
    others = [each for each in _leaders(study) if each[0] != settings][: _SETTINGS - 1]
    leaders = tuple(fit.graph for fit in ranking.fits[:_LEADERS])
    CACHE.put(("leaders", study.digest), [(settings, leaders), *others])


def _leaders(study: Study) -> list[tuple[Settings, Sequence[Graph]]]:
    """The latest first."""
    known = CACHE.get(("leaders", study.digest))
    return [] if known is MISSING else known


def _likely_first(study: Study, dags: list[Graph], settings: Settings) -> list[Graph]:
    def distance(other: Settings) -> tuple[float, ...]:
        models = (
            (other.noise, other.hidden_covariance),
            (settings.noise, settings.hidden_covariance),
        )
        shifts = other.max_hidden_shift - settings.max_hidden_shift
        return models[0] != models[1], abs(other.hidden - settings.hidden), abs(shifts)

    nearest = sorted(_leaders(study), key=lambda each: distance(each[0]))
    own = {dag: dag for dag in dags}
    leaders = [own[dag] for _, graphs in nearest for dag in graphs if dag in own]
    return list(dict.fromkeys([*leaders, *dags]))
