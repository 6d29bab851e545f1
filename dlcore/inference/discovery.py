"""`discover`: the direct search, with its graphs ranked."""

from collections.abc import Callable
from dataclasses import replace

from dlcore.base.errors import typed
from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.graph import Graph, Knowledge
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
    on_best: Callable[[Graph], None] | None = None,
    scheduler: str | None = None,
) -> Ranking:
    """Find the best-scoring graph and its close rivals.

    Parameters
    ----------
    study
        The data.
    settings
        Those that are left out are chosen from the data, and the ranking's `reasons` say why.
    knowledge
        Rules that the graph must obey.
    seed
        The same seed gives the same result.
    progress
        Called with the share done and a text, perhaps from a worker thread. If it raises
        `Cancelled`, the best graph so far is returned, with `complete` false.
    on_best
        Called with each better graph.
    scheduler
        The address of a Dask scheduler, whose workers then run the starts. The result is the same.

    Examples
    --------
    >>> import dlcore as dl
    >>> simulation = dl.simulate(dl.Design(shifts="uneven"))
    >>> dl.discover(simulation.study).best.dag == simulation.dag
    True
    """
    knowledge = knowledge or Knowledge()
    found = find_graphs(
        study, settings or Settings(), knowledge, seed, progress, on_best, scheduler
    )
    ranking = Ranking.of(found.fits, found.fits[0].settings, knowledge)
    return replace(ranking, reasons=found.reasons, complete=found.complete)
