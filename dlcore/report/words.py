"""What a ranking says, and what to bear in mind, as plain text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from dlcore.errors import listed
from dlcore.figures.hidden import notable_loadings
from dlcore.files.checks import data_warnings
from dlcore.files.names import counted
from dlcore.fitting import Fit
from dlcore.fitting.misfit import overdispersion
from dlcore.inference.goodness import CONSEQUENCES
from dlcore.inference.hidden import active_hidden, at_bound
from dlcore.inference.identification import why_unperturbed
from dlcore.model import bic_penalty
from dlcore.search import Ranking


class Caveat(NamedTuple):
    kind: str
    """cancelled, not_converged, degenerate, misfit, unperturbed, not_best, ties, one_candidate,
    one_condition, hidden_bound, empty_hidden or data."""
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
    table = ranking.edge_table()
    statuses = Counter(table.status[~table.imposed.astype(bool)])
    parts = [
        f"{number:,} {words}"
        for number, words in (
            (statuses["supported"], "supported"),
            (statuses["direction_open"], "with an open direction"),
            (statuses["uncertain"], "uncertain"),
            (int(table.imposed.sum()), "imposed"),
        )
        if number
    ]
    edges = "no edge"
    if parts:
        shares = _joined(parts) if len(parts) > 1 else parts[0].partition(" ")[2]
        edges = f"{counted(len(table), 'edge')}, {'all ' * (len(parts) == 1 < len(table))}{shares}"
    hidden = list(notable_loadings(ranking.best).values())
    if not hidden:
        return f"{subject} has {edges}."
    if len(hidden) > 1:
        return f"{subject} has {edges}, beside {len(hidden)} hidden causes."
    touched = list(hidden[0])
    mainly = _joined(touched) if len(touched) <= 4 else f"{len(touched)} variables"
    return f"{subject} has {edges}; a hidden cause acts mainly on {mainly}."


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
    rows = {
        "hidden": ("Hidden causes (h̄)", str(settings.hidden)),
        "max_hidden_shift": ("Bound on hidden shifts (C_ψ)", bound),
        "noise": ("Noise model", settings.noise),
        "penalty": ("Price of complexity (λ)", f"{penalty / bic_penalty(size):.3g} × BIC"),
        "complexity": ("Complexity count", settings.complexity),
    }
    return [(*row, ranking.reasons.get(name, "")) for name, row in rows.items()]


def status_in_words(status: str, imposed: bool) -> str:
    return "imposed" if imposed else status.replace("_", " ")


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
            "The search was cancelled, so the graph, its edge statuses and any settings that it "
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
    if overdispersion(fit.problem, fit.dag.adjacency, fit.optimum.theta) > 1:
        yield Caveat("misfit", f"The model fits badly. {CONSEQUENCES}")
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
    if len(ranking.fits) == 1 and ranking.complete:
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


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
