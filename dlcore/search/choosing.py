"""Choosing the settings that were left out, in the course of one search."""

from functools import partial

from dlcore import wording
from dlcore.data.signals import why_targeted
from dlcore.data.study import Study
from dlcore.model import PAPER_SETTINGS, Settings
from dlcore.search import choice
from dlcore.search.hidden_count import bracket_hidden, grow_hidden
from dlcore.search.moves import improve
from dlcore.search.searcher import Searcher
from dlcore.search.space import Point, lowest

# A few wrong directions cost `equal` much, but not as much a variable as unequal units do.
_HOPELESS_FOR_EQUAL = 0.2


def without_idle_choice(settings: Settings) -> Settings:
    """With C_ψ filled in, if it is all that is left to choose and plays no part."""
    idle = settings.left_out == ("max_hidden_shift",) and not settings.bounds_hidden
    return settings.filled_from(PAPER_SETTINGS) if idle else settings


def first_settings(study: Study, given: Settings) -> Settings:
    """Where the choice starts: no hidden cause, and the loosest bound on those to come."""
    targeted = (
        "noise" in given.left_out and given.hidden_covariance == "scaled" and why_targeted(study)
    )
    return given.filled_from(
        Settings(0, choice.HIDDEN_SHIFTS[-1], "targeted" if targeted else "shift")
    )


def choose_settings(search: Searcher, left_out: tuple[str, ...]) -> None:
    """Leaves the searcher with the chosen settings, their reasons and its best graph so far."""
    choosing_noise = "noise" in left_out and not search.settings.model.hits
    if "noise" in left_out and search.settings.model.hits:
        search.reasons["noise"] = wording.targeted_reason(why_targeted(search.given) or "")
    search.report(0.0, "Trying starting graphs")
    if search.settings.model.hits:
        best = bracket_hidden(search) if "hidden" in left_out else search.explore(0.0, 0.6)
    else:
        revise = partial(_choose_shift_or_free, search) if choosing_noise else lambda point: point
        starts = search.starts(search.space, search.settings.hidden, range(2))
        best = revise(search.adopt(lowest(starts)[0]))
        if "hidden" in left_out:
            grow_hidden(search, best, revise)
        best = search.explore(0.4, 0.6)
    if choosing_noise:
        best = _try_equal(search, _choose_shift_or_free(search, best))
    if "max_hidden_shift" in left_out:
        _choose_hidden_shift(search, best)


def _choose_shift_or_free(search: Searcher, best: Point) -> Point:
    fall = choice.falling_variance(search.space, best)
    search.reasons["noise"] = wording.variance_reason(fall, len(search.study.conditions))
    return _switch(search, best, noise="free" if fall else "shift")


def _try_equal(search: Searcher, best: Point) -> Point:
    if search.settings.model.may_fall or len(search.study.conditions) == 1:
        return best
    space = search.space.under(noise="equal")
    limit = best.score + choice.equal_allowance(search.space, space, best)
    point = space.refitted(best.adjacency, best)
    if point.score > limit + _HOPELESS_FOR_EQUAL * len(search.study.variables):
        return best
    search.report(0.6, "Trying equal shifts")
    starts = search.starts(space, search.settings.hidden, range(2))
    point = lowest([improve(space, point), *starts])[0]
    if point.score > limit:
        return best
    search.reasons["noise"] = wording.EQUAL_REASON
    return search.adopt(point, space)


def _choose_hidden_shift(search: Searcher, best: Point) -> None:
    bound, reason = PAPER_SETTINGS.max_hidden_shift, wording.IDLE_BOUND_REASON
    if search.settings.bounds_hidden and len(search.study.conditions) > 1:
        bound = choice.smallest_hidden_shift(search.space, best)
        reason = wording.bound_reason(bound, bound == choice.HIDDEN_SHIFTS[-1])
    search.reasons["max_hidden_shift"] = reason
    _switch(search, best, max_hidden_shift=bound)


def _switch(search: Searcher, best: Point, **changes: object) -> Point:
    if all(getattr(search.settings, name) == value for name, value in changes.items()):
        return best
    space = search.space.under(**changes)
    return search.adopt(improve(space, space.refitted(best.adjacency, best)), space)
