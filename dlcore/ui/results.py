"""The ranking of the user's analysis: computed in the background, and never fitted twice.

result, stale = results.current()   # stops the page if there is nothing to show yet
result.ranking, result.fit, result.edges
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dlcore import figures, report
from dlcore.base.progress import Progress, portion
from dlcore.figures.focus import Focus, is_large
from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.report.headline import headline
from dlcore.ui import focusing, state, tasks
from dlcore.ui.widgets import literal
from dlcore.workspace import Analysis, refits
from dlcore.workspace.cache import cached
from dlcore.workspace.changes import has_admitted_graph

NOT_YET = "This waits until all graphs are scored."
_LABEL = "Fitting"


@dataclass(frozen=True, eq=False)
class Result:
    """A view of one analysis."""

    analysis: Analysis
    """What it was computed from. `on_screen` adds how the user displays it."""
    ranking: Ranking
    fit: Fit
    """The graph on show: the best, unless the user picked another."""
    edges: pd.DataFrame
    """`ranking.edge_table(fit)`"""
    ranks: pd.DataFrame
    """`ranking.table()`, with each graph's name."""
    verdict: str
    caveats: tuple[report.Caveat, ...]
    provisional: bool = False
    """Whether it holds just the best graph so far, with no rank, status or caveat."""

    @property
    def position(self) -> int:
        return self.ranking.fits.index(self.fit)


def current(early: bool = False) -> tuple[Result, bool]:
    """The result and whether it is stale. Without one, says why and stops the page.

    With `early`, a `provisional` one stands in while many graphs are still being scored.
    """
    result, stale = latest(early)
    if result is None:
        st.stop()
    return result, stale


def latest(early: bool = False) -> tuple[Result | None, bool]:
    """Like `current`, for a page that can do without. Draws one element."""
    analysis = state.analysis()
    if awaited():
        st.empty()
        return None, False
    if not (analysis.candidates or analysis.found):
        with st.container(border=True):
            st.markdown("No graph is in the running. Search for one, or add your own in Graphs.")
            st.button("Search for a graph", type="primary", on_click=state.search)
        return None, False
    if not analysis.fittable:
        _no_loops(analysis)
        return None, False
    if analysis.settings.left_out:
        chosen = tasks.background("Choosing the dials", partial(Analysis.rank, _bare(analysis)))
        if not (chosen.fresh and (ranking := chosen.value)):
            return None, False
        state.amend(lambda old: replace(old.with_settings_of(ranking), selected=old.selected))
        st.rerun()
    outcome = tasks.background(_LABEL, call(analysis), long=False, publish="on_early", early=early)
    if early and outcome.partial and not (outcome.fresh or outcome.error):
        return outcome.partial, False
    # A large graph is laid out whole only if it is ever drawn whole.
    whole = not (state.positions() or is_large(analysis.study.variables))
    if outcome.value and outcome.fresh and whole:
        state.keep_places(first_layout(outcome.value))
    return outcome.value, outcome.stale


def _no_loops(analysis: Analysis) -> None:
    with st.container(border=True):
        st.markdown(f"{literal(analysis.loops_left_out)} Nothing is lost.")
        with st.container(horizontal=True):
            use_targeted()
            search = partial(state.search, settings=analysis.settings)
            st.button("Search for a graph without loops", on_click=search)


def use_targeted(key: str | None = None) -> None:
    """A button for the only model that takes loops, if the data can bear it."""
    if state.analysis().study.means is not None:
        switch = partial(state.tune, noise="targeted", hidden_covariance="scaled")
        st.button("Use the targeted model", key=key, type="primary", on_click=switch)


def awaited() -> bool:
    """Whether there is nothing to rank until a running search ends."""
    analysis = state.analysis()
    if state.session().request is None:
        return False
    return bool(analysis.settings.left_out) or not has_admitted_graph(analysis)


def call(analysis: Analysis) -> partial[Result]:
    return partial(_result, _bare(analysis))


def _bare(analysis: Analysis) -> Analysis:
    """Without the fields that change only the display."""
    return replace(
        analysis,
        source=None,
        positions={},
        threshold=0.0,
        reference=None,
        compare=False,
        show_conditions=False,
    )


def first_layout(result: Result) -> dict[str, tuple[float, float]]:
    return cached(figures.layout, result.ranking.best)


def on_screen(result: Result) -> Analysis:
    """The result's own analysis, displayed as the user has now chosen."""
    now = state.analysis()
    return replace(
        result.analysis,
        source=now.source,
        positions=now.positions,
        threshold=now.threshold,
        reference=now.reference,
        compare=now.compare,
        show_conditions=now.show_conditions,
    )


def drawing(result: Result, focus: Focus | None = None, **look: Any) -> "figures.Drawing":
    analysis = replace(on_screen(result), **look)
    if result.provisional:  # the hits that would be drawn have statuses too
        analysis = replace(analysis, show_conditions=False)
    if focus and focus.is_partial(analysis.study.variables):
        analysis, moved = replace(analysis, positions={}), focusing.moved(focus)
        return cached(Analysis.drawing, analysis, result.ranking, focus, moved)
    picture = cached(Analysis.drawing, analysis, result.ranking)
    if not result.provisional:
        state.keep_places(picture.positions)
    return picture


def _result(
    analysis: Analysis, progress: Progress, on_early: Callable[[Result], None] | None = None
) -> Result:
    study, settings, knowledge = analysis.study, analysis.settings, analysis.knowledge
    names = analysis.fittable
    dags = knowledge.admitted(names, study.variables) if knowledge else list(names)

    def show(leader: Fit) -> None:
        if on_early and analysis.selected is None:  # the user's pick has no rank yet
            on_early(_provisional(analysis, leader, len(dags)))

    fits = refits.fits_of(study, dags, settings, portion(progress, 0, 0.9), on_early and show)
    ranking = analysis.annotated(Ranking.of(fits, settings, knowledge))
    refits.note_leaders(ranking)
    fit, ranks = analysis.shown(ranking), ranking.table()
    ranks.insert(1, "graph", [names[other.graph] for other in ranking.fits])
    return Result(
        analysis,
        ranking,
        fit,
        ranking.edge_table(fit, progress=portion(progress, 0.9, 1)),
        ranks,
        headline(analysis, ranking, named=False),
        tuple(report.caveats(ranking, fit, data=False)),
    )


def _provisional(analysis: Analysis, leader: Fit, count: int) -> Result:
    ranking = Ranking((leader,), leader.settings, analysis.knowledge, complete=False)
    verdict = (
        f"This graph is the best so far. Until all {count:,} are scored another may overtake it, "
        "and no edge is judged."
    )
    edges = ranking.edge_table()
    return Result(analysis, ranking, leader, edges, pd.DataFrame(), verdict, (), provisional=True)
