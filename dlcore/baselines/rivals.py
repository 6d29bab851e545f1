"""Every rival by its display name."""

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, silent
from dlcore.baselines.classical import boss, fci, ges
from dlcore.baselines.deconfounding import two_stage
from dlcore.baselines.diagonalisation import backshift
from dlcore.baselines.lingam import direct_lingam
from dlcore.baselines.stepwise import pc
from dlcore.data.study import Study
from dlcore.graph import Dag, MixedGraph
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
}
"""Each method that `run_rival` knows, with what it assumes."""


@typed
def run_rival(
    name: str,
    study: Study,
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = silent,
    candidates: list[Dag] | None = None,
) -> MixedGraph:
    """Run a rival with its default options. The last four of `RIVALS` give a `WeightedGraph`.

    Only two-stage deconfounding reads `settings` and `candidates`.
    """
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
    raise InputError(f"Unknown method '{name}'. Choose from {listed(RIVALS, len(RIVALS))}.")
