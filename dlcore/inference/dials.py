"""The winning graph along one setting."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_choice, typed
from dlcore.base.progress import Cancelled, Progress, portion, silent
from dlcore.fitting import Fit, fit_each, most_hidden
from dlcore.graph import Graph
from dlcore.inference.applicability import require_applicable
from dlcore.inference.discovery import discover
from dlcore.inference.hidden import active_hidden, at_bound
from dlcore.inference.ranking import Ranking
from dlcore.inference.stability import CONTENDERS
from dlcore.model import Settings, bic_penalty

Dial: TypeAlias = Literal["penalty", "hidden", "max_hidden_shift"]


@dataclass(frozen=True, eq=False)
class DialPath:
    """The best fit at each value of one setting, with the others held.

    `fits` holds them by the value of the `dial`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> dl.dial_path(ranking, "hidden", [1, 2], search=False).labels()
    ['1', '2']
    """

    dial: Dial
    graph: Graph
    """The winner at the original settings."""
    fits: dict[float, Fit] = field(repr=False)

    def table(self) -> pd.DataFrame:
        """A row a value. `changes` counts the pairs that differ from the original winner."""
        rows = []
        for value, fit in self.fits.items():
            differs = fit.graph.adjacency != self.graph.adjacency
            rows.append(
                {
                    "value": value,
                    "score": fit.score,
                    "loss": fit.loss,
                    "edges": len(fit.graph.edges),
                    "changes": int(np.triu(differs | differs.T).sum()),
                    "at_bound": bool(at_bound(fit)),
                    "empty_hidden": fit.settings.hidden - active_hidden(fit),
                    "degenerate": fit.degenerate,
                }
            )
        return pd.DataFrame(rows)

    def labels(self) -> list[str]:
        """The values for people, with λ in multiples of BIC's."""
        if self.dial != "penalty":
            return [f"{value:g}" for value in self.fits]
        return [
            f"{v / bic_penalty(fit.study.total_size):.3g} × BIC" for v, fit in self.fits.items()
        ]

    def notices(self) -> list[str]:
        """Where ψ sits at its bound, or a hidden cause is empty or degenerate."""
        table, labels = self.table(), np.array(self.labels())
        faults = {
            "at_bound": "the hidden causes change as much as their bound allows",
            "empty_hidden": "a hidden cause is nearly empty",
            "degenerate": "the fit is degenerate: a hidden cause cancels a huge weight",
        }
        places = {name: labels[table[name] > 0] for name in faults}
        return [
            f"At {'every value' if len(at) == len(labels) else ', '.join(at)}, {faults[name]}."
            for name, at in places.items()
            if len(at)
        ]

    def survival(self) -> pd.DataFrame:
        """Edges (the original first) by values: 1 if present, −1 if reversed, 0 if absent."""
        edges, first = dict.fromkeys(self.graph.edges), set(self.graph.edges)
        for fit in self.fits.values():
            own = set(fit.graph.edges)
            edges |= {
                (a, b): None for a, b in fit.graph.edges if (b, a) not in edges or (b, a) in own
            }
        columns = {}
        for value, fit in self.fits.items():
            own = set(fit.graph.edges)
            turned = {(b, a) for a, b in own if not {(a, b), (b, a)} <= first}
            columns[value] = [1 if edge in own else -(edge in turned) for edge in edges]
        return pd.DataFrame(
            columns, pd.MultiIndex.from_tuples(list(edges), names=["cause", "effect"])
        )


@typed
def dial_path(
    ranking: Ranking,
    dial: Dial,
    values: Iterable[float] | None = None,
    seed: int = 0,
    *,
    search: bool = True,
    progress: Progress = silent,
) -> DialPath:
    """Turn λ (`penalty`), h̄ (`hidden`) or C_ψ (`max_hidden_shift`), and see which graph wins.

    The ranking's candidates compete at every value. In a whole screen each search stands alone.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    dial
        The setting to turn.
    values
        By default the ranking's own, and some on either side.
    seed
        The same seed gives the same result.
    search
        Whether the graph that a new search finds at any of the values competes too.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> dl.dial_path(ranking, "hidden", [1, 2]).table().changes.tolist()
    [0, 0]
    """
    require_choice("dial", dial, Dial)
    require_applicable(dial, ranking.best)
    study, knowledge = ranking.study, ranking.knowledge
    steps: dict[Any, Settings] = {
        value: replace(ranking.settings, **{str(dial): value})  # type: ignore[arg-type]
        for value in (_usual_values(ranking, dial) if values is None else values)
    }
    steps = {value: steps[value] for value in sorted(steps)}
    if not steps:
        raise InputError("Give at least one value of the dial.")
    graphs = dict.fromkeys(fit.graph for fit in ranking.fits[:CONTENDERS])
    # Fitting every winner at every value would cost a whole screen more than its searches.
    alone = search and ranking.best.scorer.pooled
    begin, winners = 1.0 if alone else 0.6 * search, []
    for k, settings in enumerate(steps.values() if search else ()):
        stage = portion(progress, begin * k / len(steps), begin * (k + 1) / len(steps))
        found = discover(study, settings, knowledge, seed, progress=stage)
        if not found.complete:
            raise Cancelled
        graphs[found.best.graph] = None
        own = [ranking.best] * (settings.unscored() == ranking.settings.unscored())
        winners.append(Ranking.of([found.best, *own], settings).best)
    if alone:
        return DialPath(dial, ranking.best.graph, dict(zip(steps, winners, strict=True)))
    shared: Settings | None = None
    fits, best, marks = [], {}, np.linspace(begin, 1, len(steps) + 1).tolist()
    for k, (value, settings) in enumerate(steps.items()):
        if settings.unscored() != shared:
            stage = portion(progress, marks[k], marks[k + 1])
            shared, fits = settings.unscored(), list(fit_each(study, list(graphs), settings, stage))
        best[value] = Ranking.of(fits, settings).best
    return DialPath(dial, ranking.best.graph, best)


def _usual_values(ranking: Ranking, dial: Dial) -> set[float]:
    settings, size = ranking.settings, ranking.study.total_size
    if dial == "penalty":
        own = settings.penalty_for(size)
        usual = (factor * bic_penalty(size) for factor in (0.5, 1, 2, 4, 8, 16))
        return {own, *(value for value in usual if not np.isclose(value, own))}
    if dial == "hidden":
        most = min(max(settings.hidden + 1, 3), most_hidden(ranking.study, settings))
        least = max(most - 3, 1) if ranking.best.scorer.pooled else 1
        return {0, *range(least, most + 1)}
    if not settings.bounds_hidden:
        cause = (
            "The full hidden covariance has no"
            if settings.hidden
            else "With no hidden cause there is no"
        )
        raise InputError(f"{cause} bound on hidden shifts (C_ψ) to turn. Choose another dial.")
    return {0, 0.5, 1, 2, 4, settings.max_hidden_shift}
