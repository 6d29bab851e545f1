"""Choosing how many hidden causes there are."""

from collections.abc import Callable

from dlcore import wording
from dlcore.search.choice import weigh_hidden_cause
from dlcore.search.moves import challenge_until_stable, first_graphs, improve
from dlcore.search.searcher import Searcher
from dlcore.search.space import Point, lowest

Weighings = dict[int, tuple[float, float]]
"""By number of hidden causes, the gain and the price of one more."""

MOST_HIDDEN = 5
# A hidden cause that gains less than so many times its price may only mend a poor graph, so the
# search looks harder, and harder still, for a good one without it.
_DOUBTFUL, _NARROW = 20, 8


def _most(search: Searcher) -> int:
    return min(MOST_HIDDEN, (len(search.study.variables) - 1) // 2)


def _announce(search: Searcher, hidden: int) -> None:
    search.report(0.4 * (1 - 0.6**hidden), f"Trying {hidden} hidden cause{'s' * (hidden > 1)}")


def _with_one_more(search: Searcher, best: Point) -> Point:
    space, hidden = search.space, search.settings.hidden + 1
    _announce(search, hidden)
    grown = improve(space, space.with_hidden(best.adjacency, hidden, best))
    return lowest([grown, *search.starts(space, hidden, range(2), grown)])[0]


def _without_the_last(search: Searcher, best: Point, larger: Point) -> Point:
    """The larger model may have won by its graph alone, so the smaller gets that graph too.

    Where the hidden cause is plainly needed, improving that would only fill it with edges.
    """
    space = search.space
    shrunk = space.with_hidden(larger.adjacency, larger.solution.structure.hidden - 1)
    gain, price = weigh_hidden_cause(space, lowest([best, shrunk])[0], larger)
    return shrunk if gain > _NARROW * price else improve(space, shrunk)


def grow_hidden(search: Searcher, best: Point, revise: Callable[[Point], Point]) -> None:
    """Add hidden causes while each pays. `revise` may change other settings after each."""
    weighings = {}
    for hidden in range(1, _most(search) + 1):
        larger = _with_one_more(search, best)
        best = search.adopt(_without_the_last(search, best, larger))
        gain, price = weighings[hidden - 1] = weigh_hidden_cause(search.space, best, larger)
        if gain <= price:
            break
        best = revise(search.adopt(larger, search.space.under(hidden=hidden)))
    search.reasons["hidden"] = wording.hidden_reason(search.settings.hidden, weighings)


def bracket_hidden(search: Searcher) -> Point:
    """Guess the number from first graphs, and search in earnest only there and beside it.

    With too few hidden causes the best graph is dense, and costs far more to find than it tells.
    """
    rough = _rough_fits(search)
    weighings: Weighings = {}
    best = _add_while_it_pays(search, search.explore(0.3, 0.5), rough, weighings)
    best = _drop_unless_it_pays(search, best, rough, weighings)
    search.reasons["hidden"] = wording.hidden_reason(search.settings.hidden, weighings)
    return best


def _add_while_it_pays(
    search: Searcher, best: Point, rough: list[Point], weighings: Weighings
) -> Point:
    while (hidden := search.settings.hidden) < _most(search):
        space = search.space
        larger = space.with_hidden(best.adjacency, hidden + 1, best)
        larger = lowest([larger, *rough[hidden + 1 : hidden + 2]])[0]
        gain, price = weighings[hidden] = weigh_hidden_cause(space, best, larger)
        if gain <= price:
            break
        rough[hidden:] = [best, larger]
        search.adopt(larger, space.under(hidden=hidden + 1))
        best = search.explore(0.5, 0.55)
    return best


def _drop_unless_it_pays(
    search: Searcher, best: Point, rough: list[Point], weighings: Weighings
) -> Point:
    while hidden := search.settings.hidden:
        space = search.space.under(hidden=hidden - 1)
        narrowed = space.with_hidden(best.adjacency, hidden - 1, best)
        smaller = lowest([rough[hidden - 1], narrowed])[0]
        gain, price = weigh_hidden_cause(space, smaller, best)
        # Edges that hits show plainly leave a spare hidden cause less to mend.
        shown = 1 - space.unsettled(best)[best.adjacency].sum() / max(best.adjacency.sum(), 1)
        doubt = price * (1 - 0.75 * shown)
        if gain < _DOUBTFUL * doubt:
            smaller = lowest([smaller, *search.starts(space, hidden - 1, range(2, 6))])[0]
        if weigh_hidden_cause(space, smaller, best)[0] < _NARROW * doubt:
            starts = search.starts(space, hidden - 1, range(6, 16), smaller)
            smaller = lowest([improve(space, smaller), *starts])[0]
            smaller = challenge_until_stable(space, smaller, space.unsettled(smaller))[0]
        gain, price = weighings[hidden - 1] = weigh_hidden_cause(space, smaller, best)
        if gain > price:
            break
        search.adopt(smaller, space)
        best = search.explore(0.55, 0.6)
    return best


def _rough_fits(search: Searcher) -> list[Point]:
    """By number of hidden causes, up to the first that does not pay. Adopts the one before it."""
    space, (plainest,) = search.space, first_graphs(search.space, 0, [0], search.seed)
    fits = [search.adopt(plainest)]
    for hidden in range(1, _most(search) + 1):
        _announce(search, hidden)
        # The best graph with too few hidden causes has edges in their place, and keeps them.
        same = plainest is fits[-1]
        plainest = space.with_hidden(plainest.adjacency, hidden, plainest)
        grown = [] if same else [space.with_hidden(fits[-1].adjacency, hidden, fits[-1])]
        fits.append(
            lowest([plainest, *grown, *first_graphs(space, hidden, [0, 1], search.seed)])[0]
        )
        gain, price = weigh_hidden_cause(space, *fits[-2:])
        if gain <= price:
            break
        search.adopt(fits[-1], space.under(hidden=hidden))
    return fits
