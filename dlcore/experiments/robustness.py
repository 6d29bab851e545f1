"""Section 4 on a simulation: the worst-case risk of the causal graph and of its rivals."""

from dataclasses import replace
from itertools import islice

import pandas as pd

from dlcore.base.progress import Progress, silent
from dlcore.baselines import ges
from dlcore.data.design import Design
from dlcore.data.simulation import Simulation, simulate
from dlcore.fitting import Fit
from dlcore.graph import equivalent_dags, orientations
from dlcore.inference import risk_curves
from dlcore.inference.ranking import fit, rank
from dlcore.model import Settings

_MOST_EQUIVALENT = 100


def risk_study(design: Design, seed: int = 0, progress: Progress = silent) -> pd.DataFrame:
    """`risk_curves` against a simulation's own model, for graphs fitted to its data.

    Parameters
    ----------
    design : Design
        What is simulated.
    seed : int
        Draws the model and the data.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    DataFrame
        As from `risk_curves`, for the causal graph, its best equivalent graph, and fits that allow
        no hidden cause.

    Examples
    --------
    >>> import dlcore as dl
    >>> curves = dl.experiments.risk_study(dl.Design("random", variables=4))
    >>> curves.columns[0]
    'The causal graph'
    """
    made = simulate(design, seed)
    fits = risk_fits(made, design.hidden, progress)
    progress(0.5, "Perturbing the model")
    return risk_curves(fits, made.model)


def risk_fits(made: Simulation, hidden: int, progress: Progress) -> dict[str, Fit]:
    settings = Settings(hidden, 1.0, "shift")
    study, blind = made.study, replace(settings, hidden=0)
    fits = {"The causal graph": fit(study, made.dag, settings)}
    if others := list(islice(equivalent_dags(made.dag), 1, _MOST_EQUIVALENT)):
        fits["Its best equivalent graph"] = rank(study, others, settings).best
    if hidden:
        fits["The causal graph, no hidden cause"] = fit(study, made.dag, blind)
    pooled = next(orientations(ges(study, progress=progress)))
    fits["A graph from GES, no hidden cause"] = fit(study, pooled, blind)
    return fits
