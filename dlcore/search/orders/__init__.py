"""Large moves under the paper's models: a compiled search over causal orders, with H filled in.

Only this part of the search knows a solver's arrays.
"""

from dlcore.search.orders.reordering import challenger, rearrange
from dlcore.search.orders.starts import first_graph, worth_improving

__all__ = ["challenger", "first_graph", "rearrange", "worth_improving"]
