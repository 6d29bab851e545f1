"""Ranking given graphs, and finding a graph when none is given."""

from dlcore.search.direct import discover, search_again
from dlcore.search.knowledge import Knowledge
from dlcore.search.paper import algorithm_2
from dlcore.search.ranking import Ranking, max_candidates, rank
from dlcore.search.support import TIE
from dlcore.search.warming import is_compiled, warm_up

__all__ = [
    "TIE",
    "Knowledge",
    "Ranking",
    "algorithm_2",
    "discover",
    "is_compiled",
    "max_candidates",
    "rank",
    "search_again",
    "warm_up",
]
