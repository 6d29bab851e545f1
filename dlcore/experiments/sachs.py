"""The paper's study of the Sachs data: a ranking without each condition in turn."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from dlcore.base.errors import InputError, require_choice
from dlcore.base.progress import Progress, Reporter, silent
from dlcore.data.study import Study, without_condition
from dlcore.datasets import SACHS_PAPER_CONDITIONS, SACHS_VARIABLES, sachs, sachs_networks
from dlcore.experiments.journal import File, resumed_trials
from dlcore.experiments.votes import Fold, SachsResult
from dlcore.graph import Dag, Knowledge, equivalent_dags
from dlcore.inference.ranking import rank
from dlcore.model import Settings
from dlcore.search import chosen_settings
from dlcore.workspace.cache import always_cached

Scale: TypeAlias = Literal["log", "arcsinh", "raw"]

SACHS_SETTINGS = Settings(hidden=1, max_hidden_shift=0.5, noise="shift", complexity="moral")
_COFACTOR = 5


def sachs_study(conditions: Sequence[str] = SACHS_PAPER_CONDITIONS, scale: Scale = "log") -> Study:
    """The Sachs data, as the protocol takes them.

    Parameters
    ----------
    conditions : list of str
        The first is the control. By default the paper's.
    scale : {"log", "arcsinh", "raw"}
        Natural logs, arcsinh(x / 5), or the values as measured.

    Returns
    -------
    Study

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.experiments.sachs_study(["cd3cd28", "pma"], "arcsinh").conditions
    ('cd3cd28', 'pma')
    """
    require_choice("scale", scale, Scale)
    study = sachs(conditions, log=scale == "log")
    if scale != "arcsinh":
        return study
    tables = {c: np.arcsinh(study.rows(c) / _COFACTOR) for c in study.conditions}
    return Study.from_samples(tables, targets=study.targets)


@always_cached
def sachs_candidates() -> tuple[Dag, ...]:
    """Every graph that is equivalent to the Reconstructed network or to Mooij and Heskes's."""
    named = sachs_networks()
    return (*equivalent_dags(named["Reconstructed"]), *equivalent_dags(named["Mooij and Heskes"]))


def sachs_protocol(
    study: Study | None = None,
    settings: Settings = SACHS_SETTINGS,
    *,
    file: File = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SachsResult:
    """Leave out each perturbed condition in turn, and rank all candidates on the rest.

    Parameters
    ----------
    study : Study, optional
        By default `sachs_study()`. It needs the eleven variables and three conditions.
    settings : Settings
        By default the paper's.
    file : path, optional
        Each finished fold is added to it, and those already there are not repeated.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    SachsResult

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.experiments.sachs_study(["cd3cd28", "pma", "ly"])
    >>> [fold.left_out for fold in dl.experiments.sachs_protocol(study).folds]
    ['pma', 'ly']
    """
    study = study or sachs_study()
    if set(study.variables) != set(SACHS_VARIABLES):
        raise InputError("The protocol needs the eleven Sachs variables. Use sachs_study().")
    if len(study.conditions) < 3:
        raise InputError(
            "The protocol leaves out one perturbed condition at a time, so it needs at least two "
            "besides the control. Choose more conditions."
        )
    keys = [(name,) for name in study.conditions[1:]]
    report, folds = Reporter(progress, f"Finished 0 of {len(keys)} folds"), {}
    settings = chosen_settings(study, settings, Knowledge())[0]
    described = {"experiment": "Sachs", "choice of data": study.digest, "settings": settings}
    # Locally the folds take turns, since each ranking fills the cores by itself.
    trial = partial(_rank_fold, study, settings)
    finished = resumed_trials(trial, keys, Fold, described, file, report, scheduler, workers=1)
    with closing(finished):
        for key, fold in finished:
            folds[key] = fold
            report(len(folds) / len(keys), f"Finished {len(folds)} of {len(keys)} folds")
    return SachsResult(study, settings, tuple(folds[key] for key in keys))


def _rank_fold(study: Study, settings: Settings, progress: Progress, key: tuple[str]) -> Fold:
    rest = without_condition(study, *key)
    ranking = rank(rest, sachs_candidates(), settings, progress=progress)
    best, table = ranking.best, ranking.edge_table(progress=progress)
    edges = table[["cause", "effect", "weight", "standardized", "status"]].to_dict("records")
    misfit = best.misfit
    loadings = best.model.loadings.tolist()
    return Fold(key[0], edges, loadings, len(ranking.ties), best.degenerate, misfit)
