"""Which variable to perturb next, and how, to settle the edges that are in doubt."""

from itertools import compress
from math import ceil, floor, log10, sqrt

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, require_amount, typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.fitting import Fit
from dlcore.graph import Edge
from dlcore.inference.doses import dose_prospects
from dlcore.inference.doubts import doubtful_edges, links
from dlcore.inference.knockdowns import knockdown_prospects
from dlcore.inference.prospects import USUAL, Prospect
from dlcore.inference.ranking import Ranking
from dlcore.model.thresholds import LEAST_SEPARATION, POWER

KNOCKDOWN, DOSES = "knock-down", "range of doses"
_COLUMNS = ["variable", "settles", "edges", "rows", "separation"]


@typed
def next_experiments(
    ranking: Ranking, strength: float = 3.0, *, progress: Progress = silent
) -> pd.DataFrame:
    """Rank the variables by how many doubtful edges one more condition would settle.

    Under the targeted model, and wherever the model fits badly, the condition is a knock-down: it
    moves one variable's mean, and settles the edges whose effects are seen to follow. Otherwise it
    is a range of doses, which adds noise to one variable, and rival graphs are refitted to that.

    Parameters
    ----------
    ranking
        Its best fit is taken as true.
    strength
        The added variance, in multiples of the variable's own. A knock-down moves the mean by the
        square root of this, in standard deviations.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Returns
    -------
    A row a variable, or none if no edge is in doubt. `settles` is the expected count of edges,
    with as many rows as the median condition. `edges` get an 80% chance with 16 times that at
    most, and `rows` is a guide to what they all need. `separation`, from 0 to 1, is the share of
    the lacking evidence that the condition adds. `how` is the kind of condition.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design.screen(variables=5, conditions=3), seed=1)
    >>> plan = dl.next_experiments(dl.rank(made.study, [made.dag], dl.Settings(2, 1.0, "targeted")))
    >>> plan.how[0], all(cause == plan.variable[0] for cause, effect in plan.edges[0])
    ('knock-down', True)
    """
    require_amount("strength", strength)
    if not 0 < strength <= 1000:
        raise InputError(f"strength must be above 0 and at most 1,000, not {strength!r}.")
    ranking.edge_table(progress=portion(progress, 0, 0.2))
    how, records = kind_to_plan(ranking.best), []
    if doubts := list(doubtful_edges(ranking, ranking.best)):
        prospects = (
            knockdown_prospects(ranking, doubts, sqrt(strength))
            if how == KNOCKDOWN
            else dose_prospects(ranking, doubts, strength, portion(progress, 0.2, 1))
        )
        pairs = zip(ranking.study.variables, prospects, strict=True)
        records = [(name, *_outlook(prospect)) for name, prospect in pairs]
    table = pd.DataFrame(records, columns=_COLUMNS).assign(how=how)
    table = table.astype({"settles": float, "separation": float, "rows": "Int64"})
    order = np.argsort(-(table.settles + table.separation).to_numpy(), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def kind_to_plan(fit: Fit) -> str:
    """Changes in variance tell only through the score, and so only where the model fits."""
    return KNOCKDOWN if fit.settings.model.hits or fit.misfit > 1 else DOSES


def advice(plan: pd.DataFrame) -> str:
    """What to do next, in a sentence.

    Parameters
    ----------
    plan
        From `next_experiments`.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design(shifts="uneven")).study)
    >>> dl.inference.advice(dl.next_experiments(ranking))
    'No edge of the best graph is in doubt, so there is no rival to rule out.'
    """
    if plan.empty:
        return "No edge of the best graph is in doubt, so there is no rival to rule out."
    first, useful = plan.iloc[0], plan[plan.rows.notna()]
    if len(useful):
        variable, edges, rows = useful.iloc[0][["variable", "edges", "rows"]]
        verb = "Knock down" if first.how == KNOCKDOWN else "Perturb"
        amount = f"About {rows:,} rows" if rows > 1 else "One row"
        return f"{verb} '{variable}' next. {amount} could settle {links(edges)}."
    if first.how == KNOCKDOWN and first.separation > 0:
        return (
            f"Knock down '{first.variable}' next, and more strongly than this: at this strength "
            "its effects would be lost in the noise. More rows of the control may help too."
        )
    if first.how == KNOCKDOWN:
        return (
            "No further knock-down can settle these edges: the conditions that you have should "
            "have shown them already, or speak against them. See each edge's reason."
        )
    if first.separation >= LEAST_SEPARATION:
        return (
            f"Perturb '{first.variable}' next: it parts the rival graphs most. It is "
            "unlikely to settle an edge alone, so perturb its neighbours after it."
        )
    return (
        "No single perturbation of this strength is likely to settle an edge. Try a stronger "
        "one, or more rows in the conditions that you have."
    )


def _outlook(prospect: Prospect) -> tuple[float, tuple[Edge, ...], int | None, float]:
    """(expected edges settled, edges within reach, their rows, separation)."""
    chances = prospect.chances
    within = chances[:, -1] >= POWER
    edges = tuple(compress(prospect.edges, within))
    rows = prospect.rows[(chances[within] >= POWER).all(axis=0).argmax()]
    step = 10 ** max(floor(log10(rows)) - 1, int(rows > 10))
    rounded = step * ceil(rows / step) if edges else None
    return float(chances[:, USUAL].sum()), edges, rounded, prospect.separation
