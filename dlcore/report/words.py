"""What a ranking says, and what to bear in mind, as plain text."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dlcore.base.phrases import counted, joined, listed
from dlcore.data.study import Study
from dlcore.figures.hidden import notable_loadings
from dlcore.files.checks import data_warnings
from dlcore.files.knockdowns import knockdowns_in
from dlcore.fitting import Fit
from dlcore.fitting.score import runaway_variables
from dlcore.inference.hidden import active_hidden, at_bound
from dlcore.inference.identification import why_unperturbed
from dlcore.inference.ranking import Ranking
from dlcore.inference.statuses import status_counts
from dlcore.inference.targets import target_table
from dlcore.model import bic_penalty
from dlcore.report.wiring import feedback_in_words
from dlcore.search.choice import why_variances_fall
from dlcore.wording import SETTING_TITLES, fit_in_words, tally

_MOST_NAMED, _MOST_PLACES = 2, 4
EVIDENCE_KEY = (
    "Each point is a condition's mean, with 95% intervals. If the edge is right, points and "
    "outlines follow the line. Hollow ones need not: they hit the effect or blocked the cause."
)


class Caveat(NamedTuple):
    """One thing that limits trust in a result. It prints as its text.

    Parameters
    ----------
    kind
        cancelled, not_converged, degenerate, misfit, noise, unperturbed, missed, partial,
        constant, not_best, ties, one_candidate, one_condition, hidden_bound, empty_hidden or data.
    text
        What is wrong, and what to do about it.

    Examples
    --------
    >>> import dlcore as dl
    >>> print(dl.report.Caveat("data", "Two columns are nearly the same."))
    Two columns are nearly the same.
    """

    kind: str
    text: str

    def __str__(self) -> str:
        return self.text


def verdict(ranking: Ranking, name: str | None = None) -> str:
    """What the best graph shows: its strongest supported edges, or else what is lacking.

    It names the feedback loops whose edges are all supported. An edge that a rule imposes is
    never named.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    name
        What to call the best graph.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study)
    >>> dl.report.verdict(ranking)
    'The best ... says above all that ... (5 edges, all supported)...'
    """
    named, count = f" ({name})" if name else "", len(ranking.fits)
    if not ranking.complete:
        edges = counted(len(ranking.best.graph.edges), "edge")
        return f"The best graph so far{named} has {edges}; the search has not finished."
    subject = f"The best of {count:,} graphs{named}" if count > 1 else f"The only graph{named}"
    if count == 1 and ranking.reasons:  # only a search gives reasons, and it tried many
        subject = f"The best graph{named}"
    table, best = ranking.edge_table(), ranking.best
    if table.empty:
        return f"{subject} has no edge{_hidden_clause(best)}."
    counts, found = tally(status_counts(table)), table[~table.imposed]
    if (supported := found[found.status == "supported"]).empty:
        lack = f"{subject} has no edge that the data support ({counts})."
        return f"{lack} {_what_would_help(found, best)}".strip()
    claim = f"{subject} {_claim(supported, best)} ({counts}){_hidden_clause(best)}."
    return f"{claim} {feedback_in_words(ranking)}".strip()


def _claim(supported: pd.DataFrame, fit: Fit) -> str:
    strongest = supported.sort_values("standardized", key=abs, ascending=False).head(_MOST_NAMED)
    clauses = [
        f"that {e.cause} {'raises' if e.weight >= 0 else 'lowers'} {e.effect}"
        for e in strongest.itertuples()
    ]
    verb = "suggests" if fit.misfit > 1 else "says"
    return f"{verb} {'above all ' * (len(supported) > _MOST_NAMED)}{joined(clauses)}"


def _hidden_clause(fit: Fit) -> str:
    """Nothing where a hidden cause may only stand in for missing edges, or soak up a misfit."""
    hidden = list(notable_loadings(fit).values())
    if not hidden or len(fit.study.conditions) == 1 or fit.misfit > 1:
        return ""
    if len(hidden) > 1:
        return f", beside {len(hidden)} hidden causes"
    touched = list(hidden[0])
    where = f"mainly on {joined(touched)}" if len(touched) <= 3 else f"on {len(touched)} variables"
    return f"; a hidden cause acts {where}"


def _what_would_help(edges: pd.DataFrame, fit: Fit) -> str:
    """The experiment that bears on the strongest edges. Either end decides an open direction."""
    if edges.empty:
        return ""
    ends = pd.concat([edges.cause, edges.effect[edges.status == "direction_open"]])
    strengths = edges.standardized.abs().loc[ends.index].groupby(ends.to_numpy()).sum()
    count = (ends == (variable := strengths.idxmax())).sum()
    tested = "it" if len(fit.graph.edges) == 1 else f"{count} of them"
    if len(fit.study.conditions) == 1:
        return f"Add a condition that raises or lowers {variable} alone, to test {tested}."
    if fit.misfit == 1 and any(variable in aimed for aimed in fit.study.targets.values()):
        return f"More rows, or a stronger perturbation of {variable} alone, would test {tested}."
    return f"A condition that raises or lowers {variable} alone would test {tested}."


def caveats(ranking: Ranking, fit: Fit | None = None, data: bool = True) -> list[Caveat]:
    """What limits trust in the best fit, or in another, the gravest first.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    fit
        One of its fits; the best by default.
    data
        False leaves out the data warnings, which read every row.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design(conditions=1)).study)
    >>> "one_condition" in [caveat.kind for caveat in dl.report.caveats(ranking)]
    True
    """
    fit = fit or ranking.best
    found = [*_of_search(ranking, fit), *_of_model(fit), *_of_targets(fit)]
    found += [*_of_rivals(ranking, fit), *_of_hidden_causes(fit)]
    warnings = data_warnings(ranking.study) if data else ()
    return found + [Caveat("data", w.text) for w in warnings if w.kind != "constant"]


def settings_in_words(ranking: Ranking) -> list[tuple[str, str, str]]:
    """(setting, value, why) for each that plays a part. One that the user gave has no why.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate().study, dl.Settings(hidden=1))
    >>> dl.report.settings_in_words(ranking)[0]
    ('Hidden causes (h̄)', '1', '')
    """
    settings, size = ranking.settings, ranking.study.total_size
    penalty = settings.penalty_for(size)
    bound = f"{settings.max_hidden_shift:g}" if settings.hidden_covariance == "scaled" else "none"
    values = {
        "hidden": str(settings.hidden),
        "max_hidden_shift": bound,
        "noise": settings.noise,
        "penalty": f"{penalty / bic_penalty(size):.3g} × BIC",
    }
    if not settings.model.hits:
        values["complexity"] = settings.complexity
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
            f"The fit is degenerate at {listed(fit.degenerate_variables)}: "
            + (
                "this loop would run away instead of settling. Remove or reverse one of its edges."
                if runaway_variables(fit.standardized.effects)
                else "a hidden cause cancels a huge edge weight, so the weights there mean "
                "little. Try fewer hidden causes."
            ),
        )


def _of_model(fit: Fit) -> Iterator[Caveat]:
    """The verdicts of `check` that need no simulation, and so can follow a slider."""
    if fit.misfit > 1:
        yield Caveat("misfit", fit_in_words("bad", fit.misfit))
    if reason := why_variances_fall(fit):
        yield Caveat(
            "noise",
            f"The model lets conditions only add variance, but {reason}. Let them change it "
            "(free), or hit targets (targeted), as drugs and knock-downs do.",
        )
    if len(fit.study.conditions) > 1 and (reason := why_unperturbed(fit)):
        yield Caveat("unperturbed", reason)


def _of_targets(fit: Fit) -> Iterator[Caveat]:
    study = fit.study
    if study.declared.any():
        hits = target_table(fit)
        missed, loose = (hits[hits.status == status] for status in ("missed", "partial"))
        if not missed.empty:
            yield Caveat("missed", _missed_in_words(study, missed))
        if not loose.empty:
            outcome = "The fit takes such a hit for what it is."
            if not fit.hits:
                outcome = "The weights take the mark on trust, and no edge's status rests on it."
            yield Caveat(
                "partial",
                "Marked as held fixed, but not cut off from its causes: "
                f"{_places(loose.variable, loose.condition)}. {outcome}",
            )
    conditions, variables = np.nonzero(study.constant & ~study.held)
    if len(variables):
        places = _places(np.take(study.variables, variables), np.take(study.conditions, conditions))
        yield Caveat(
            "constant",
            f"A variable does not vary at all: {places}. It is fitted as set from outside there. "
            "If it is only off the instrument's scale, leave that condition out.",
        )


def _missed_in_words(study: Study, missed: pd.DataFrame) -> str:
    """A target whose level moved, as Data shows, is not said to have failed."""
    levels = knockdowns_in(study, study.names_of(study.declared), is_log=False)
    worked = {(each.condition, each.target) for each in levels if each.worked}
    moved = np.array([at in worked for at in zip(missed.condition, missed.variable, strict=True)])
    sentences = []
    if not (still := missed[~moved]).empty:
        sentences.append(
            f"No direct change shows in {counted(len(still), 'declared target')}: "
            f"{_places(still.variable, still.condition)}. The perturbation may have failed "
            "or be mislabelled, or it only blocks effects that are not measured."
        )
    if not (unclear := missed[moved]).empty:
        sentences.append(
            f"The level of {counted(len(unclear), 'declared target')} moved, but the fit cannot "
            "tell that from what other variables and differences between batches do: "
            f"{_places(unclear.variable, unclear.condition)}."
        )
    return " ".join(sentences)


def _places(variables: Iterable[str], conditions: Iterable[str]) -> str:
    places = [v if v == c else f"{v} under {c}" for v, c in zip(variables, conditions, strict=True)]
    if len(places) > _MOST_PLACES + 1:
        places[_MOST_PLACES:] = [f"{len(places) - _MOST_PLACES} more"]
    return joined(places)


def _of_rivals(ranking: Ranking, fit: Fit) -> Iterator[Caveat]:
    ties = ranking.ties
    if all(other.graph != fit.graph for other in ties):
        yield Caveat(
            "not_best",
            "The graph shown is not the best: another explains the data clearly better.",
        )
    if len(ties) > 1:
        yield Caveat(
            "ties",
            f"The data cannot tell the best graph from {counted(len(ties) - 1, 'other')}. An edge "
            "on which they differ is not supported.",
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
            "well, and an edge cannot be told from a hidden cause, so none is supported.",
        )


def _of_hidden_causes(fit: Fit) -> Iterator[Caveat]:
    settings, active = fit.settings, active_hidden(fit)
    if tight := at_bound(fit):
        yield Caveat(
            "hidden_bound",
            f"In {listed(tight)} the hidden causes change as much as the bound on hidden shifts "
            f"({settings.max_hidden_shift:g}) allows. Raise it to see whether the graph changes.",
        )
    if active < settings.hidden:
        yield Caveat(
            "empty_hidden",
            f"The fit leaves {counted(settings.hidden - active, 'hidden cause')} nearly empty, so "
            "fewer hidden causes would do.",
        )
