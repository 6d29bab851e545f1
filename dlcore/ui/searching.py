"""Runs the search that the analysis asks for, and adopts what it finds."""

from dataclasses import replace
from functools import partial
from math import cos, sin, tau

import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.figures.focus import Focus, is_large
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking
from dlcore.ui import network, state, tasks
from dlcore.workspace import refits
from dlcore.workspace.cache import cached
from dlcore.workspace.changes import after_search
from dlcore.workspace.history import Step
from dlcore.workspace.records import Record
from dlcore.workspace.searches import run_search

_LABEL = "Searching"


def advance(show_best: bool) -> None:
    """Call before anything is drawn from the analysis, since the end of a search changes it."""
    session = state.session()
    if (request := session.request) is None:
        tasks.forget(_LABEL)
        return
    end = partial(_end, session.record, session.step)
    outcome = tasks.background(
        _LABEL,
        partial(run_search, request, session.analysis.study, session.analysis.knowledge),
        publish="on_best",
        draw=_draw_best if show_best else None,
        lasting=False,
        on_result=end,
    )
    if outcome.running:
        return
    tasks.forget(_LABEL)
    if outcome.error:
        state.tell(outcome.error)
    # A cancelled search that others still wait for has not returned, but its best graph is known.
    end(outcome.value if outcome.fresh else None if outcome.error else outcome.partial)
    state.refresh()


def _end(record: Record, asked: Step, found: Ranking | Graph | None) -> None:
    """Every step that waits for this search gets its result, so that Undo runs none again."""

    def question(step: Step) -> tuple[object, ...]:
        return step.request, step.analysis.study, step.analysis.knowledge

    def answered(step: Step) -> Step:
        return after_search(step, found) if question(step) == question(asked) else step

    if isinstance(found, Ranking):  # its graphs need no second fit
        fits = {fit.graph: replace(fit, settings=fit.settings.unscored()) for fit in found.fits}
        refits.remember(found.study, found.settings, fits)
    record.update(lambda history: history.mapped(answered))


def _draw_best(dag: Graph) -> None:
    st.markdown(f"The best graph so far has {counted(len(dag.edges), 'edge')}. Cancel keeps it.")
    places = None if is_large(dag.variables) else state.positions() or _ring(dag.variables)
    network.graph(cached(figures.draw_graph, dag, places, focus=Focus()), "best-so-far", 500)


def _ring(names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    """Places that suit any graph equally, and so need not change as the search goes on."""
    radius = max(130, 11 * len(names))
    angles = [tau * k / len(names) for k in range(len(names))]
    return {
        n: (1.6 * radius * sin(a), -radius * cos(a)) for n, a in zip(names, angles, strict=True)
    }
