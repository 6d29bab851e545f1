"""The ways into the direct search."""

from collections.abc import Callable

from dlcore.base.derived import derived
from dlcore.base.progress import Cancelled, Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.study import Study
from dlcore.fitting import Fit, fit_each, is_whole_screen
from dlcore.graph import Graph, Knowledge, graph_of
from dlcore.model import Settings
from dlcore.search.choosing import choose_settings, first_settings, without_idle_choice
from dlcore.search.found import Found
from dlcore.search.moves import challenge_until_stable, fresh_starts, improve
from dlcore.search.searcher import Searcher
from dlcore.search.space import Space, lowest
from dlcore.search.ties import any_tied_with
from dlcore.search.whole_screens import best_graph, search_screen


def _is_screen(study: Study, settings: Settings) -> bool:
    if study.means is None or not ("noise" in settings.left_out or settings.model.hits):
        return False
    return is_whole_screen(study) and first_settings(study, settings).model.hits


def find_graphs(
    study: Study,
    settings: Settings,
    knowledge: Knowledge,
    seed: int = 0,
    progress: Progress = silent,
    on_best: Callable[[Graph], None] | None = None,
    scheduler: str | None = None,
) -> Found:
    """The best graph and its close rivals, or after `Cancelled` the best so far."""
    if _is_screen(study, settings):
        return search_screen(study, settings, knowledge, progress, on_best, scheduler)
    settings = without_idle_choice(settings)
    first = first_settings(study, settings)
    search = Searcher(study, first, knowledge, seed, progress, on_best, scheduler)
    try:
        if settings.left_out:
            choose_settings(search, settings.left_out)
        else:
            search.explore(0.0, 0.5)
        return Found(search.finish(), search.reasons, True)
    except Cancelled:
        if search.best is None:
            raise
        fits = list(fit_each(study, [search.graph(search.best)], search.settings))
        return Found(fits, search.reasons, False)
    finally:
        search.report.stopped = True


def chosen_settings(
    study: Study, settings: Settings, knowledge: Knowledge, progress: Progress = silent
) -> tuple[Settings, dict[str, str]]:
    """The settings that `find_graphs` would choose, and why.

    They depend on no candidate, so the scores of separate fits compare. A study remembers them.
    """
    settings = without_idle_choice(settings)
    if not settings.left_out:
        return settings, {}

    def choose() -> tuple[Settings, dict[str, str]]:
        if _is_screen(study, settings):
            found = search_screen(study, settings, knowledge, progress, None)
            if not found.complete:
                raise Cancelled
            return found.fits[0].settings, found.reasons
        search = Searcher(study, first_settings(study, settings), knowledge, 0, progress, None)
        try:
            choose_settings(search, settings.left_out)
        finally:
            search.report.stopped = True
        return search.settings, search.reasons

    return derived(study, (settings, knowledge), choose)


def search_again(
    study: Study, previous: Fit, knowledge: Knowledge | None = None, seed: int = 0
) -> Graph:
    """A quick search of resampled data: from one fresh start, and from an earlier winner.

    Among exactly tied graphs, the seed decides.
    """
    if _is_screen(study, previous.settings):
        return best_graph(study, previous.settings, knowledge or Knowledge())
    space = Space.of(study, previous.settings, knowledge or Knowledge()).for_search()
    hidden = previous.settings.hidden
    warm = space.with_hidden(previous.graph.adjacency.copy(), hidden)
    starts = lowest([fresh_starts(space, hidden, [0], seed)[0], improve(space, warm)])
    unsettled = space.unsettled(starts[0])
    alone = len(study.conditions) == 1  # then another link may do exactly as well
    winner, *rivals = challenge_until_stable(space, starts[0], unsettled, removals=alone)
    others = [point for point in (*rivals, *starts) if point.key != winner.key]
    winner = any_tied_with(space, winner, others, generator(seed))
    return graph_of(study.variables, winner.adjacency)
