"""Finding a graph, and the settings that were left out."""

from dlcore.search.direct import find_graphs, search_again
from dlcore.search.warming import is_compiled, warm_up

__all__ = ["find_graphs", "is_compiled", "search_again", "warm_up"]
