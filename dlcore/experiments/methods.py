"""Every method that an experiment can run, behind one call."""

from dlcore.base.errors import InputError
from dlcore.base.progress import Cancelled, Progress, silent
from dlcore.baselines import RIVALS, WeightedGraph, run_rival
from dlcore.data.study import Study
from dlcore.graph import Dag, MixedGraph
from dlcore.inference.discovery import discover
from dlcore.inference.paper import algorithm_2
from dlcore.inference.ranking import rank
from dlcore.model import Settings

DIRECT_SEARCH, ALGORITHM_2, ON_CANDIDATES = "Direct search", "Algorithm 2", "DirectLikelihood"
METHODS = {
    DIRECT_SEARCH: "DirectLikelihood, searching all graphs.",
    ALGORITHM_2: "DirectLikelihood, on the graphs that GES finds in the pooled data.",
    **RIVALS,
}
"""The methods that need no candidate graphs, each with what it does or assumes."""


def find_graph(
    method: str,
    study: Study,
    settings: Settings | None = None,
    seed: int = 0,
    candidates: list[Dag] | None = None,
    progress: Progress = silent,
) -> MixedGraph:
    """One method's graph for one study.

    Parameters
    ----------
    method : str
        One of `METHODS`, or "DirectLikelihood", which ranks `candidates`.
    study : Study
        The data.
    settings : Settings, optional
        For DirectLikelihood in its three forms, and for two-stage deconfounding.
    seed : int
        For the methods that draw at random.
    candidates : list of Dag, optional
        For "DirectLikelihood" and for two-stage deconfounding.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    MixedGraph
        A `WeightedGraph` where the method estimates effects.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0))
    >>> dl.experiments.find_graph("GES", made.study) == dl.cpdag(made.dag)
    True
    """
    if method == DIRECT_SEARCH:
        ranking = discover(study, settings, seed=seed, progress=progress)
        if not ranking.complete:
            raise Cancelled
    elif method == ALGORITHM_2:
        ranking = algorithm_2(study, settings, progress=progress)
    elif method == ON_CANDIDATES:
        if candidates is None:
            raise InputError(f"'{method}' ranks given graphs. Choose '{DIRECT_SEARCH}' instead.")
        ranking = rank(study, candidates, settings, progress=progress)
    else:
        return run_rival(method, study, settings, seed, progress, candidates)
    return WeightedGraph.from_effects(study.variables, ranking.best.standardized.effects)
