"""How well a graph predicts rows that its weights were not fitted to."""

from dataclasses import replace
from math import log, pi

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.progress import Progress, silent
from dlcore.base.seeds import generator
from dlcore.data.study import Moments, Study
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Dag

FOLDS = 5


@typed
def held_out_likelihood(fit: Fit, seed: int = 0, *, progress: Progress = silent) -> pd.DataFrame:
    """The log-likelihood a row in five-fold cross-validation, for the fit and for plain rivals.

    `difference` is a model's lead over the fit, with its `std_error` across folds. The graph itself
    is not chosen again in each fold. The saturated model is left out if a condition is too small.
    """
    study, settings = fit.study, fit.settings
    trained, tested, counts = _folds(study, generator(seed))
    rivals = {"This graph": fit}
    if settings.hidden:
        (rivals["No hidden cause"],) = fit_each(study, [fit.dag], replace(settings, hidden=0))
    if fit.dag.edges:
        (rivals["No edge"],) = fit_each(study, [Dag(study.variables)], settings)
    losses: dict[str, list[np.ndarray]] = {}
    for name, rival in rivals.items():
        progress(len(losses) / len(rivals), "Fitting without each fold")
        models = (rival.refitted(Moments(train)) for train in trained)
        losses[name] = [model.losses(test) for model, test in zip(models, tested, strict=True)]
    if np.isfinite(saturated := _saturated_losses(study, trained, tested)).all():
        losses["Any covariance (saturated)"] = list(saturated)
    constant = fit.scorer.loss_offset + log(2 * pi) * study.weights @ (~study.held).sum(axis=1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    by_fold = -((np.array(list(losses.values())) * shares).sum(axis=2) + constant) / 2
    differences = by_fold - by_fold[0]
    return pd.DataFrame(
        {
            "model": list(losses),
            "log_likelihood": by_fold.mean(axis=1),
            "difference": differences.mean(axis=1),
            "std_error": differences.std(axis=1, ddof=1) / np.sqrt(FOLDS),
        }
    )


def _folds(study: Study, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By fold and condition: the training covariance, the test moments about its mean, and rows."""
    study.rows(study.control)  # refuses a study of covariances
    if max(study.sizes) < FOLDS:
        raise InputError(f"Holding rows out needs a condition with at least {FOLDS} rows.")
    trained, tested = np.zeros((2, FOLDS, *study.covariances.shape))
    counts = np.zeros((FOLDS, len(study.conditions)))
    for e, rows in enumerate(study.samples or ()):
        rows = (rows - rows[0]) / study.scales
        rows -= rows.mean(axis=0)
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
    """The loss of all that varies, less that of the do-targets. Infinite where it is singular."""
    losses = np.zeros(trained.shape[:2])
    for e, held in enumerate(study.held):
        varies = np.diag(study.covariances[e]) > 0
        for sign, kept in ((1, varies), (-1, varies & held)):
            train, test = (moments[:, e][:, kept][:, :, kept] for moments in (trained, tested))
            values, vectors = np.linalg.eigh(train)
            if (values < 1e-12).any():
                return losses + np.inf
            along = (vectors * (test @ vectors)).sum(axis=1)
            losses[:, e] += sign * (np.log(values) + along / values).sum(axis=1)
    return losses
