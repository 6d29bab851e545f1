"""The paper's study of the Sachs data: Figure 4 and Tables 3 and 4."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil
from statistics import median_high
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_choice
from dlcore.base.phrases import counted, joined, listed
from dlcore.base.progress import Progress, Reporter, silent
from dlcore.data.study import Study, without_condition
from dlcore.datasets import SACHS_PAPER_CONDITIONS, SACHS_VARIABLES, sachs, sachs_networks
from dlcore.experiments import published
from dlcore.experiments.journal import File, resumed_trials
from dlcore.graph import Dag, Edge, Knowledge, Link, MixedGraph, equivalent_dags
from dlcore.inference.ranking import rank
from dlcore.model import Settings
from dlcore.search import chosen_settings
from dlcore.wording import fit_in_words
from dlcore.workspace.cache import always_cached

Scale: TypeAlias = Literal["log", "arcsinh", "raw"]

SACHS_SETTINGS = Settings(hidden=1, max_hidden_shift=0.5, noise="shift", complexity="moral")
_COFACTOR = 5
_NOTABLE = 0.25
_STATUSES = ("supported", "direction_open", "uncertain")


@dataclass(frozen=True)
class Fold:
    """The winner with one condition left out."""

    left_out: str
    edges: list[dict]
    """cause, effect, weight, standardized and status, as in `Ranking.edge_table`."""
    loadings: list[list[float]]
    ties: int
    degenerate: bool
    misfit: float
    """Pearson's statistic a degree of freedom: 1 where the model fits."""


@dataclass(frozen=True, eq=False)
class SachsResult:
    """The winners of all folds, and what they agree on.

    Attributes
    ----------
    study : Study
        The data.
    settings : Settings
        How each fold was ranked.
    folds : tuple of Fold
        The winner with each perturbed condition left out.

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.experiments.sachs_study(["cd3cd28", "pma", "ly"])
    >>> result = dl.experiments.sachs_protocol(study)
    >>> len(result.table_4()) == len(result.edges)
    True
    """

    study: Study
    settings: Settings
    folds: tuple[Fold, ...]

    @property
    def needed(self) -> int:
        """The winners that must hold an edge for it to be kept: five of seven, or that share."""
        return ceil(5 * len(self.folds) / 7)

    @cached_property
    def _votes(self) -> pd.DataFrame:
        found: dict[Edge, list[dict]] = defaultdict(list, {edge: [] for edge in published.TABLE_3})
        for fold in self.folds:
            for edge in fold.edges:
                found[edge["cause"], edge["effect"]].append(edge)
        rows = []
        for pair, edges in found.items():
            weights = np.array([edge["weight"] for edge in edges] or [np.nan])
            statuses = sorted((edge["status"] for edge in edges), key=_STATUSES.index)
            kept = len(edges) >= self.needed
            rows.append(
                {
                    "cause": pair[0],
                    "effect": pair[1],
                    "kept": kept,
                    "weight": weights.mean(),
                    "published": published.TABLE_3.get(pair, np.nan),
                    "lowest": weights.min(),
                    "highest": weights.max(),
                    "standardized": np.mean([edge["standardized"] for edge in edges] or np.nan),
                    "folds": len(edges),
                    "status": statuses[self.needed - 1] if kept else "not_kept",
                }
            )
        return pd.DataFrame(rows)

    def table_3(self) -> pd.DataFrame:
        """The published edges in their order, then any others that are kept.

        `folds` counts the winners that hold the edge, and `weight` is its mean in them. The
        `status` of a kept edge is the best that it has in as many winners as are `needed`.
        """
        votes = self._votes
        return votes[votes.kept | votes.published.notna()].reset_index(drop=True)

    def readable(self) -> pd.DataFrame:
        """`table_3` for people."""
        table = self.table_3()
        columns = {
            "Edge": table.cause + " → " + table.effect,
            "Weight": table.weight,
            "Published": table.published,
            "Winners": [f"{count} of {len(self.folds)}" for count in table.folds],
            "Status": table.status.str.replace("_", " "),
        }
        return pd.DataFrame(columns)

    @property
    def graph(self) -> MixedGraph:
        """Figure 4. Winners may disagree, so it need not be free of cycles."""
        return MixedGraph(self.study.variables, tuple(Link(*edge) for edge in self.edges))

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The kept edges, the strongest first."""
        kept = self._votes[self._votes.kept].sort_values("weight", key=abs, ascending=False)
        return tuple(zip(kept.cause, kept.effect, strict=True))

    def table_4(self) -> pd.DataFrame:
        """Whether each published network has a kept edge: "same", "reversed" or ""."""
        table = pd.DataFrame(self.edges, columns=["cause", "effect"])
        for name, network in sachs_networks().items():
            marks = {edge[::-1]: "reversed" for edge in network.edges}
            marks |= dict.fromkeys(network.edges, "same")
            table[name] = [marks.get(edge, "") for edge in self.edges]
        return table

    @cached_property
    def hidden_direction(self) -> pd.Series:
        """The size of each entry of the top eigenvector of the winners' mean projection on Γ.

        With h̄ above 1, the length of each row of the top h̄ eigenvectors, which no rotation changes.
        """
        loadings = [np.array(fold.loadings) for fold in self.folds]
        values, vectors = np.linalg.eigh(np.mean([g @ np.linalg.pinv(g) for g in loadings], axis=0))
        top = (values > 1e-9) & (np.arange(len(values))[::-1] < self.settings.hidden)
        sizes = np.linalg.norm(vectors[:, top], axis=1)
        return pd.Series(sizes, index=pd.Index(self.study.variables, name="variable"), name="size")

    @property
    def hidden_targets(self) -> tuple[str, ...]:
        """The variables with a quarter or more of the largest entry, the largest first."""
        sizes = self.hidden_direction.sort_values(ascending=False)
        return tuple(sizes.index[sizes > _NOTABLE * sizes.max()])

    def verdict(self) -> str:
        shared = len(set(self.edges) & set(published.TABLE_3))
        others = len(self.edges) - shared
        text = f"{shared} of the paper's {len(published.TABLE_3)} edges are found"
        text += f", and {counted(others, 'other')}." if others else "."
        if not self.hidden_targets:
            return f"{text} No hidden cause is fitted."
        subject = "The hidden cause acts" if self.settings.hidden == 1 else "Hidden causes act"
        return f"{text} {subject} on {joined(self.hidden_targets)}."

    def caveats(self) -> list[str]:
        """What keeps the result from being read at face value."""
        notes, votes = [], self._votes
        if (misfit := median_high(fold.misfit for fold in self.folds)) > 1:
            notes.append(fit_in_words("bad", misfit))
        if weak := int((votes.status == "uncertain").sum()):
            notes.append(
                f"The data leave {weak} of the {len(self.edges)} kept edges uncertain. Every "
                "candidate has 17 edges, so a winner also holds links that have almost no weight."
            )
        if degenerate := [fold.left_out for fold in self.folds if fold.degenerate]:
            notes.append(
                f"Without {listed(degenerate)} the winner is degenerate: a hidden cause cancels a "
                "huge edge weight. Allow fewer hidden causes."
            )
        return notes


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
    within: Progress = silent if scheduler else lambda share, text: report.checkpoint()
    settings = chosen_settings(study, settings, Knowledge())[0]
    described = {"experiment": "Sachs", "choice of data": study.digest, "settings": settings}
    # Locally the folds take turns, since each ranking fills the cores by itself.
    trial, where = (
        partial(_rank_fold, study, settings, within),
        {"workers": 1, "scheduler": scheduler},
    )
    with closing(resumed_trials(trial, keys, Fold, described, file, **where)) as finished:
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
