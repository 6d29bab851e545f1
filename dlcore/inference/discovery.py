"""`discover`: the direct search, with its graphs ranked."""

from collections.abc import Callable
from dataclasses import replace

from dlcore.base.errors import typed
from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.graph import Dag, Knowledge
from dlcore.inference.ranking import Ranking
from dlcore.model import Settings
from dlcore.search.direct import find_graphs


@typed
def discover(
    study: Study,
    settings: Settings | None = None,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    *,
    progress: Progress = silent,
    on_best: Callable[[Dag], None] | None = None,
) -> Ranking:
    """Find the best-scoring graph and its close rivals.

    With no settings, h̄, the noise model and C_ψ are chosen from the data, and the ranking's
    `reasons` say why. `on_best` is called with each better graph. If `progress` raises
    `Cancelled`, the best graph so far is returned, with `complete` false. Both callbacks may be
    called from a worker thread.
    """
    fits, reasons, complete = find_graphs(study, settings, knowledge, seed, progress, on_best)
    ranking = Ranking.of(fits, fits[0].settings, knowledge)
    return replace(ranking, reasons=reasons, complete=complete)
