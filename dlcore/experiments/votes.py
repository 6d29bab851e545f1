"""What the winners of the Sachs folds agree on: Figure 4 and Tables 3 and 4."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from statistics import median_high

import numpy as np
import pandas as pd

from dlcore.base.phrases import counted, joined, listed
from dlcore.data.study import Study
from dlcore.datasets import sachs_networks
from dlcore.experiments import published
from dlcore.graph import Edge, Link, MixedGraph
from dlcore.model import Settings
from dlcore.wording import fit_in_words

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
