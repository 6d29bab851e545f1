"""An experiment's finished trials, as tables."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dlcore.experiments import published
from dlcore.experiments.plans import Experiment
from dlcore.experiments.presets import table_2
from dlcore.model import Settings

_CELL = ["panel", "rows", "method"]
_COUNTS = ["true_positives", "false_positives", "open_links", "wrong_edges"]
_HEADINGS = {
    "panel": "Setting",
    "rows": "Rows",
    "method": "Method",
    "true_positives": "True edges",
    "published_true": "Published true",
    "false_positives": "False edges",
    "published_false": "Published false",
    "open_links": "Open",
    "wrong_edges": "Wrong edges",
    "refused": "Refused",
}


class Run(NamedTuple):
    """One method on one data set."""

    panel: str
    rows: int
    method: str
    trial: int


@dataclass(frozen=True)
class Score:
    """A method's graph against the truth. A refusal has a reason and no counts."""

    true_positives: int | None = None
    false_positives: int | None = None
    """Edges that are reversed, or that join variables which the truth does not."""
    open_links: int | None = None
    """True links left without a direction, which count as neither."""
    wrong_edges: int | None = None
    """The structural Hamming distance."""
    by_strength: str | None = None
    """T or F for each edge, the strongest first. None if the method gives no strengths."""
    refused: str | None = None


@dataclass(frozen=True, eq=False)
class Results:
    """The runs of an experiment that have finished. Tables list them in the experiment's order.

    Attributes
    ----------
    experiment : Experiment
        What was run.
    scores : dict
        The `Score` of each finished `Run`.

    Examples
    --------
    >>> import dlcore as dl
    >>> plan = dl.experiments.own_design(dl.Design(hidden=0), ["GES"], trials=2)
    >>> results = dl.experiments.run_experiment(plan)
    >>> results.summary()[["method", "answered", "refused"]].values.tolist()
    [['GES', 2, 0]]
    """

    experiment: Experiment
    scores: Mapping[Run, Score]

    @property
    def complete(self) -> bool:
        return len(self.scores) == self.experiment.runs

    @cached_property
    def digest(self) -> str:
        """Equal for the same runs of the same experiment, whose scores are then equal too."""
        return hashlib.sha256(repr((self.experiment, sorted(self.scores))).encode()).hexdigest()

    def trials(self) -> pd.DataFrame:
        """A row a run. `scenario.draw(data_seed)` gives its data."""
        rows = [
            (*cell, trial + 1, self.experiment.data_seed(trial), *vars(score).values())
            for cell, scores in self._cells().items()
            for trial, score in scores.items()
        ]
        table = pd.DataFrame(rows, columns=[*_CELL, "trial", "data_seed", *vars(Score())])
        return table.astype(dict.fromkeys(_COUNTS, "Int64"))

    def summary(self) -> pd.DataFrame:
        """Mean counts over the trials that a method answered, and how many it refused.

        Where the design is that of Table 2, the published counts are beside them.
        """
        rows: list[tuple[Any, ...]] = []
        for cell, scores in self._cells().items():
            answered = [score for score in scores.values() if not score.refused]
            counts = np.array([[getattr(score, name) for name in _COUNTS] for score in answered])
            n = len(answered)
            means = counts.mean(axis=0) if n else [np.nan] * len(_COUNTS)
            error = counts[:, -1].std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
            rows.append((*cell, n, len(scores) - n, *means, error))
        columns = [*_CELL, "answered", "refused", *_COUNTS, "wrong_edges_error"]
        table = pd.DataFrame(rows, columns=columns)
        if set(self.experiment.scenarios) & set(table_2().scenarios):
            printed = [published.TABLE_2.get((m, size), (np.nan,) * 2) for _, size, m, *_ in rows]
            table[["published_true", "published_false"]] = np.reshape(printed, (-1, 2))
        return table

    def readable(self) -> pd.DataFrame:
        """`summary` for people: plain headings, and no column that has nothing to say."""
        table = self.summary()
        table["refused"] = [
            f"{row.refused} of {row.refused + row.answered}" if row.refused else ""
            for row in table.itertuples()
        ]
        names = [name for name in _HEADINGS if name in table]
        empty = [name for name in ("open_links", "refused") if not table[name].any()]
        return table[names].drop(columns=empty).rename(columns=_HEADINGS)

    def curves(self) -> pd.DataFrame:
        """Going down the edges by strength: the mean true positives at each count of false ones.

        A method that gives no strengths has one point, its mean counts, and `ranked` false.
        """
        rows: list[tuple[Any, ...]] = []
        for cell, scores in self._cells().items():
            answered = [score for score in scores.values() if not score.refused]
            marks = [score.by_strength for score in answered if score.by_strength is not None]
            if marks:
                stretches = [list(map(len, text.split("F"))) for text in marks]
                gains = np.zeros(max(map(len, stretches)))
                for stretch in stretches:
                    gains[: len(stretch)] += stretch
                rows += [(*cell, k, y, True) for k, y in enumerate(gains.cumsum() / len(marks))]
            elif answered:
                pairs = np.array([(s.false_positives, s.true_positives) for s in answered])
                rows.append((*cell, *pairs.mean(axis=0), False))
        return pd.DataFrame(rows, columns=[*_CELL, "false_positives", "true_positives", "ranked"])

    def with_settings(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of these tables, with all that is needed to run each of its rows again."""
        plan, columns = self.experiment, {}
        for scenario in plan.scenarios:
            design = {f"design_{name}": value for name, value in vars(scenario.design).items()}
            for method in plan.methods:
                given = vars(plan.settings_for(scenario, method) or Settings())
                columns[scenario.panel, scenario.rows, method] = {
                    **{"experiment": plan.name, "trials": plan.trials, "seed": plan.seed},
                    **design,
                    **{f"fit_{name}": "default" if x is None else x for name, x in given.items()},
                }
        cells = table[_CELL].itertuples(index=False, name=None)
        return table.join(pd.DataFrame([columns[cell] for cell in cells], index=table.index))

    def verdict(self) -> str:
        """Each method's mean count of wrong edges at the largest size, the best first."""
        table = self.summary()
        rows = self.experiment.sizes[-1]
        table = table[(table.rows == rows) & (table.answered > 0)]
        if table.empty:
            return "No method has given a graph at the largest sample size."
        spans = table.groupby("method", sort=False).wrong_edges.agg(["min", "max", "mean"])
        parts = [
            f"{' to '.join(dict.fromkeys([f'{low:.1f}', f'{high:.1f}']))} for {method}"
            for method, low, high, _ in spans.sort_values("mean", kind="stable").itertuples()
        ]
        return f"Mean wrong edges with {rows:,} rows a condition: {', '.join(parts)}."

    def refusals(self) -> list[str]:
        """For each method that refused data, a sentence on how often and why."""
        sentences = []
        for method in self.experiment.methods:
            own = sorted((run, score) for run, score in self.scores.items() if run.method == method)
            if reasons := [score.refused for _, score in own if score.refused]:
                sentences.append(
                    f"{method} refused {len(reasons):,} of {len(own):,} data sets: {reasons[0]}"
                )
        return sentences

    def _cells(self) -> dict[tuple[str, int, str], dict[int, Score]]:
        cells: dict[tuple[str, int, str], dict[int, Score]] = {
            (scenario.panel, scenario.rows, method): {}
            for scenario in self.experiment.scenarios
            for method in self.experiment.methods
        }
        for run in sorted(self.scores):
            cells[run.panel, run.rows, run.method][run.trial] = self.scores[run]
        return {cell: scores for cell, scores in cells.items() if scores}
