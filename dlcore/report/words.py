"""What a ranking says, and what to bear in mind, as plain text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from dlcore.base.phrases import counted, joined, listed
from dlcore.figures.hidden import notable_loadings
from dlcore.files.checks import data_warnings
from dlcore.fitting import Fit
from dlcore.inference.hidden import active_hidden, at_bound
from dlcore.inference.identification import why_unperturbed
from dlcore.inference.ranking import Ranking
from dlcore.inference.statuses import status_counts
from dlcore.model import bic_penalty
from dlcore.search.choice import why_variances_fall
from dlcore.wording import SETTING_TITLES, fit_in_words, tally

_MOST_NAMED = 2


class Caveat(NamedTuple):
    kind: str
    """cancelled, not_converged, degenerate, misfit, noise, unperturbed, not_best, ties,
    one_candidate, one_condition, hidden_bound, empty_hidden or data."""
    text: str

    def __str__(self) -> str:
        return self.text


def verdict(ranking: Ranking, name: str | None = None) -> str:
    """One sentence on the best graph, which may be given a name."""
    named, count = f" ({name})" if name else "", len(ranking.fits)
    if not ranking.complete:
        edges = counted(len(ranking.best.dag.edges), "edge")
        return f"The best graph so far{named} has {edges}; the search has not finished."
    subject = f"The best of {count:,} graphs{named}" if count > 1 else f"The only graph{named}"
    if count == 1 and ranking.reasons:  # only a search gives reasons, and it tried many
        subject = f"The best graph{named}"
    table, best = ranking.edge_table(), ranking.best
    claim = (
        "has no edge" if table.empty else f"{_claim(table, best)} ({tally(status_counts(table))})"
    )
    hidden = list(notable_loadings(best).values())
    # One condition cannot tell a hidden cause from edges.
    if not hidden or len(ranking.study.conditions) == 1:
        return f"{subject} {claim}."
    if len(hidden) > 1:
        return f"{subject} {claim}, beside {len(hidden)} hidden causes."
    touched = list(hidden[0])
    mainly = joined(touched) if len(touched) <= 3 else f"{len(touched)} variables"
    return f"{subject} {claim}; a hidden cause acts mainly on {mainly}."


def _claim(table: pd.DataFrame, fit: Fit) -> str:
    """The strongest edges that the data support."""
    found = table[(table.status == "supported") & ~table.imposed]
    if found.empty:
        return "does not settle what causes what"
    strongest = found.sort_values("standardized", key=abs, ascending=False).head(_MOST_NAMED)
    clauses = [
        f"{e.cause} {'raises' if e.weight >= 0 else 'lowers'} {e.effect}"
        for e in strongest.itertuples()
    ]
    verb = "suggests" if fit.misfit > 1 else "says"
    return f"{verb} {'above all ' * (len(found) > _MOST_NAMED)}that {joined(clauses)}"


def caveats(ranking: Ranking, fit: Fit | None = None, data: bool = True) -> list[Caveat]:
    """What limits trust in the best fit, or in another, the gravest first.

    `data=False` leaves out the data warnings, which read every row.
    """
    fit = fit or ranking.best
    found = [*_of_search(ranking, fit), *_of_model(fit), *_of_rivals(ranking, fit)]
    found += _of_hidden_causes(fit)
    return found + [Caveat("data", w.text) for w in (data_warnings(ranking.study) if data else ())]


def settings_in_words(ranking: Ranking) -> list[tuple[str, str, str]]:
    """(setting, value, why) for each. There is a why for those that were chosen from the data."""
    settings, size = ranking.settings, ranking.study.total_size
    penalty = settings.penalty_for(size)
    bound = f"{settings.max_hidden_shift:g}" if settings.hidden_covariance == "scaled" else "none"
    values = {
        "hidden": str(settings.hidden),
        "max_hidden_shift": bound,
        "noise": settings.noise,
        "penalty": f"{penalty / bic_penalty(size):.3g} × BIC",
        "complexity": settings.complexity,
    }
    return [
        (SETTING_TITLES[key], text, ranking.reasons.get(key, "")) for key, text in values.items()
    ]


def rank_in_words(row: Any) -> str:
    """What is special about a row of `Ranking.table()`, if anything."""
    notes = {
        "tied": row.tied and row.rank > 1,
        "not converged": not row.converged,
        "degenerate": row.degenerate,
    }
    return ", ".join(note for note, holds in notes.items() if holds)


def _of_search(ranking: Ranking, fit: Fit) -> Iterator[Caveat]:
    if not ranking.complete:
        yield Caveat(
            "cancelled",
            "The search was cancelled, so the graph and any settings that it "
            "was choosing may be far off. Run it again to the end.",
        )
    if not fit.converged:
        yield Caveat(
            "not_converged",
            "The fit did not converge, so its weights and score are approximate. Try fewer hidden "
            "causes.",
        )
    elif unfinished := sum(not other.converged for other in ranking.fits):
        yield Caveat(
            "not_converged",
            f"The fit of {counted(unfinished, 'other graph')} did not converge, so the ranking "
            "may be too hard on some rivals.",
        )
    if fit.degenerate:
        yield Caveat(
            "degenerate",
            f"The fit is degenerate at {listed(fit.degenerate_variables)}: a hidden cause cancels "
            "a huge edge weight, so the weights there mean little. Try fewer hidden causes.",
        )


def _of_model(fit: Fit) -> Iterator[Caveat]:
    """The verdicts of `check` that need no simulation, and so can follow a slider."""
    if fit.misfit > 1:
        yield Caveat("misfit", fit_in_words("bad", fit.misfit))
    if reason := why_variances_fall(fit):
        yield Caveat("noise", f"This noise model only adds variance, but {reason}. Try free noise.")
    if len(fit.study.conditions) > 1 and (reason := why_unperturbed(fit)):
        yield Caveat("unperturbed", reason)


def _of_rivals(ranking: Ranking, fit: Fit) -> Iterator[Caveat]:
    ties = ranking.ties
    if all(other.dag != fit.dag for other in ties):
        gap = ranking.study.total_size * (fit.score - ranking.best.score)
        yield Caveat(
            "not_best",
            f"The graph shown is not the best: it is {gap:,.1f} behind in N · score, and the data "
            "speak against it.",
        )
    if len(ties) > 1:
        yield Caveat(
            "ties",
            f"The data cannot tell the best graph from {counted(len(ties) - 1, 'other')}. Trust "
            "only the edges on which they all agree.",
        )
    if len(ranking.fits) == 1 and ranking.complete and not ranking.reasons:
        yield Caveat(
            "one_candidate",
            "Only one graph was scored, so a quite different one may fit better. Add candidates "
            "or run the search.",
        )
    if len(ranking.study.conditions) == 1:
        yield Caveat(
            "one_condition",
            "There is only one condition. Without perturbations, equivalent graphs fit equally "
            "well, and an edge cannot be told from a hidden cause.",
        )


def _of_hidden_causes(fit: Fit) -> Iterator[Caveat]:
    settings, active = fit.settings, active_hidden(fit)
    if tight := at_bound(fit):
        yield Caveat(
            "hidden_bound",
            f"The hidden shift (ψ) is at its bound in {listed(tight)}. Raise the bound "
            f"(C_ψ = {settings.max_hidden_shift:g}) to see whether the graph changes.",
        )
    if active < settings.hidden:
        yield Caveat(
            "empty_hidden",
            f"The fit leaves {counted(settings.hidden - active, 'hidden cause')} nearly empty, so "
            "fewer hidden causes (h̄) would do.",
        )
