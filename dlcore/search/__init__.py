"""Finding a graph, and the settings that were left out."""

from dlcore.search.direct import chosen_settings, find_graphs, search_again
from dlcore.search.warming import warm_up

__all__ = ["chosen_settings", "find_graphs", "search_again", "warm_up"]
