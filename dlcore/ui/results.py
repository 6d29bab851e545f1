"""The ranking of the user's analysis: computed in the background, and never fitted twice.

result, stale = results.current()   # stops the page if there is nothing to show yet
result.ranking, result.fit, result.edges
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import streamlit as st

from dlcore import figures, report
from dlcore.base.progress import Progress, portion
from dlcore.data.study import Study
from dlcore.figures.focus import Focus, is_large
from dlcore.fitting import Fit, fit_each
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking, max_candidates
from dlcore.model import Settings
from dlcore.report.headline import headline
from dlcore.ui import focusing, state, tasks
from dlcore.ui.widgets import literal
from dlcore.workspace import Analysis
from dlcore.workspace.cache import CACHE, MISSING, cached
from dlcore.workspace.changes import has_admitted_graph

_LABEL = "Fitting"
_SPARE_FITS = 500


@dataclass(frozen=True, eq=False)
class Result:
    """A finished view of one analysis."""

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

    @property
    def position(self) -> int:
        return self.ranking.fits.index(self.fit)


def current() -> tuple[Result, bool]:
    """The result and whether it is stale. Without one, says why and stops the page."""
    result, stale = latest()
    if result is None:
        st.stop()
    return result, stale


def latest() -> tuple[Result | None, bool]:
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
    outcome = tasks.background(_LABEL, call(analysis), long=False)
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
    if focus and focus.is_partial(analysis.study.variables):
        analysis, moved = replace(analysis, positions={}), focusing.moved(focus)
        return cached(Analysis.drawing, analysis, result.ranking, focus, moved)
    picture = cached(Analysis.drawing, analysis, result.ranking)
    state.keep_places(picture.positions)
    return picture


def fits_of(
    study: Study, dags: Iterable[Graph], settings: Settings, progress: Progress
) -> list[Fit]:
    """The fit of each graph, fitting only those that nobody has under these settings."""
    dags = list(dags)
    known = _known_fits(study, settings)
    fits = {dag: known[dag] for dag in dags if dag in known}
    if missing := [dag for dag in dags if dag not in fits]:
        try:
            for fit in fit_each(study, missing, settings.unscored(), progress):
                fits[fit.graph] = fit
        finally:  # what was fitted before a Cancel is kept too
            remember(study, settings, fits)
    return [fits[dag].rescored(settings) for dag in dags]


def remember(study: Study, settings: Settings, new: dict[Graph, Fit]) -> None:
    known = _known_fits(study, settings)
    room = _SPARE_FITS + max_candidates(len(study.variables)) // 4
    spare = islice(((dag, fit) for dag, fit in known.items() if dag not in new), room)
    CACHE.put(("fits", study.digest, settings.unscored()), new | dict(spare))


def _known_fits(study: Study, settings: Settings) -> dict[Graph, Fit]:
    known = CACHE.get(("fits", study.digest, settings.unscored()))
    return {} if known is MISSING else known


def _result(analysis: Analysis, progress: Progress) -> Result:
    study, settings, knowledge = analysis.study, analysis.settings, analysis.knowledge
    names = analysis.fittable
    dags = knowledge.admitted(names, study.variables) if knowledge else names
    fits = fits_of(study, dags, settings, portion(progress, 0, 0.9))
    ranking = analysis.annotated(Ranking.of(fits, settings, knowledge))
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
