"""How well a graph predicts rows that its weights were not fitted to."""

from dataclasses import replace
from math import log, pi

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.study import Study, required_rows
from dlcore.data.within import Moments
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Dag
from dlcore.inference.applicability import require_applicable
from dlcore.inference.forecasts import folds_of

FOLDS = 5
_SATURATED, _FITTING = "Any covariance (saturated)", "Fitting without each fold"


@typed
def held_out_likelihood(fit: Fit, seed: int = 0, *, progress: Progress = silent) -> pd.DataFrame:
    """The log-likelihood a row in five-fold cross-validation, for the fit and for plain rivals.

    `difference` is a model's lead over the fit, with its `std_error` across folds. The graph itself
    is not chosen again in each fold. The saturated model is left out if a condition is too small.
    The targeted model predicts the means too, and a condition of one row is held out whole.

    Parameters
    ----------
    fit
        Such as `ranking.best`.
    seed
        The same seed gives the same result.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> table = dl.held_out_likelihood(fit)
    >>> table.model[table.log_likelihood.idxmax()]
    'This graph'
    """
    study, settings = fit.study, fit.settings
    require_applicable("held out", fit)
    required_rows(study)
    if not fit.hits and max(study.sizes) < FOLDS:
        raise InputError(f"Holding rows out needs a condition with at least {FOLDS} rows.")
    progress(0.0, "Fitting plainer models")
    rivals = {"This graph": fit}
    if settings.hidden:
        (rivals["No hidden cause"],) = fit_each(study, [fit.graph], replace(settings, hidden=0))
    if fit.graph.edges:
        (rivals["No edge"],) = fit_each(study, [Dag(study.variables)], settings)
    by_folds = _with_means if fit.hits else _about_own_means
    by_fold = by_folds(list(rivals.values()), generator(seed), progress)
    differences = by_fold - by_fold[0]
    table = pd.DataFrame(
        {
            "model": [*rivals, _SATURATED],
            "log_likelihood": by_fold.mean(axis=1),
            "difference": differences.mean(axis=1),
            "std_error": differences.std(axis=1, ddof=1) / np.sqrt(by_fold.shape[1]),
        }
    )
    return table.dropna()


def _with_means(fits: list[Fit], rng: np.random.Generator, progress: Progress) -> np.ndarray:
    """The log-likelihood by model, the saturated one last, and by fold."""
    found: list[list[float]] = []
    for fold in folds_of(fits[0], FOLDS, rng):
        progress(len(found) / FOLDS, _FITTING)
        found.append([*map(fold.log_likelihood, fits), fold.saturated()])
    return np.array(found).T


def _about_own_means(fits: list[Fit], rng: np.random.Generator, progress: Progress) -> np.ndarray:
    """The same for the paper's models, which give each condition any mean."""
    study, losses = fits[0].study, []
    trained, tested, counts = _folds(study, rng)
    for k, fit in enumerate(fits):
        progress(k / len(fits), _FITTING)
        models = (fit.refitted(Moments(train)) for train in trained)
        losses.append([model.losses(test) for model, test in zip(models, tested, strict=True)])
    losses.append(list(_saturated_losses(study, trained, tested)))
    constant = fits[0].scorer.loss_offset + log(2 * pi) * study.weights @ (~study.held).sum(axis=1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return -((np.array(losses) * shares).sum(axis=2) + constant) / 2


def _folds(study: Study, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By fold and condition: the training covariance, the test moments about its mean, and rows."""
    trained, tested = np.zeros((2, FOLDS, *study.covariances.shape))
    counts = np.zeros((FOLDS, len(study.conditions)))
    for e in range(len(study.conditions)):
        rows = study.centred(e) / study.scales
        whole, folds = rows.T @ rows, rng.permutation(len(rows)) % FOLDS
        for fold in range(FOLDS):
            test = rows[(folds == fold) & (len(rows) >= FOLDS)]
            left = len(rows) - len(test)
            mean = -test.sum(axis=0) / left
            trained[fold, e] = (whole - test.T @ test - left * np.outer(mean, mean)) / (left - 1)
            tested[fold, e] = (test - mean).T @ (test - mean) / max(len(test), 1)
            counts[fold, e] = len(test)
    return trained, tested, counts


def _saturated_losses(study: Study, trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The loss of all that varies, less that of the do-targets. NaN where it is singular."""
    losses = np.zeros(trained.shape[:2])
    for e, held in enumerate(study.held):
        varies = study.variances[e] > 0
        for sign, kept in ((1, varies), (-1, varies & held)):
            train, test = (moments[:, e][:, kept][:, :, kept] for moments in (trained, tested))
            values, vectors = np.linalg.eigh(train)
            if (values < 1e-12).any():
                return losses + np.nan
            along = (vectors * (test @ vectors)).sum(axis=1)
            losses[:, e] += sign * (np.log(values) + along / values).sum(axis=1)
    return losses
