"""Every rival by its display name."""

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, portion, silent
from dlcore.baselines.classical import boss, fci
from dlcore.baselines.deconfounding import two_stage
from dlcore.baselines.diagonalisation import backshift
from dlcore.baselines.greedy import ges, gies
from dlcore.baselines.instruments import inversion
from dlcore.baselines.invariance import causal_dantzig, icp
from dlcore.baselines.lingam import direct_lingam
from dlcore.baselines.perturbed import require_targets
from dlcore.baselines.stepwise import pc
from dlcore.baselines.weighted import WeightedGraph
from dlcore.data.study import Study
from dlcore.graph import Dag, Edge, MixedGraph
from dlcore.model import Settings

RIVALS = {
    "GES": "Assumes no hidden causes and the same noise in every condition.",
    "BOSS": "Assumes no hidden causes and the same noise in every condition.",
    "PC": "Assumes no hidden causes, and that no effects cancel each other.",
    "FCI": "Allows hidden causes, and assumes that no effects cancel each other.",
    "DirectLiNGAM": "Assumes no hidden causes, and noise that is not Gaussian.",
    "backShift": "Assumes that conditions shift the noise unevenly and leave hidden causes alone.",
    "backShift with stability": "Assumes what backShift does, and keeps only its stable edges.",
    "Two-stage deconfounding": "Assumes a few hidden causes that each act on most variables.",
    "GIES": "Assumes no hidden causes, and that a condition cuts its targets from their causes.",
    "Inversion": "Assumes that a condition moves only its targets directly. Allows hidden causes.",
    "ICP": "Assumes no hidden causes, and no undeclared action on the variable that it explains.",
    "Causal Dantzig": "Assumes no undeclared action on hidden causes or the variable it explains.",
}
"""Each method that `run_rival` knows, with what it assumes."""

FOR_ONE_VARIABLE = {"ICP": icp, "Causal Dantzig": causal_dantzig}
"""The rivals that seek the causes of one variable."""


@typed
def run_rival(
    name: str,
    study: Study,
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = silent,
    candidates: list[Dag] | None = None,
) -> MixedGraph:
    """Run a rival with its default options.

    Parameters
    ----------
    name : str
        One of `RIVALS`. ICP and the Causal Dantzig explain each variable in turn.
    study : Study
        The data. Those two, GIES and inversion need its targets.
    settings : Settings, optional
        For two-stage deconfounding only.
    seed : int
        For the methods that draw at random.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.
    candidates : list of Dag, optional
        The graphs among which two-stage deconfounding chooses.

    Returns
    -------
    MixedGraph
        A `WeightedGraph` where the method estimates effects.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(hidden=0))
    >>> dl.baselines.run_rival("GES", made.study) == dl.cpdag(made.dag)
    True
    """
    if name in FOR_ONE_VARIABLE:
        return _for_each_variable(name, study, progress)
    match name:
        case "GES":
            return ges(study, progress=progress)
        case "BOSS":
            return boss(study, seed=seed, progress=progress)
        case "PC":
            return pc(study, progress=progress)
        case "FCI":
            return fci(study, progress=progress)
        case "DirectLiNGAM":
            return direct_lingam(study, seed, progress)
        case "backShift":
            return backshift(study, progress=progress)
        case "backShift with stability":
            return backshift(study, stability=0.75, seed=seed, progress=progress)
        case "Two-stage deconfounding":
            return two_stage(study, candidates, settings, seed, progress)
        case "GIES":
            return gies(study, progress=progress)
        case "Inversion":
            return inversion(study, progress=progress)
    raise InputError(f"Unknown method '{name}'. Choose from {listed(RIVALS, len(RIVALS))}.")


def _for_each_variable(name: str, study: Study, progress: Progress) -> WeightedGraph:
    require_targets(study, f"To explain every variable, {name}")
    strengths: dict[Edge, float] = {}
    count = len(study.variables)
    for k, outcome in enumerate(study.variables):
        stage = portion(progress, k / count, (k + 1) / count)
        strengths.update(FOR_ONE_VARIABLE[name](study, outcome, progress=stage).strengths)
    return WeightedGraph.from_strengths(study.variables, strengths)
