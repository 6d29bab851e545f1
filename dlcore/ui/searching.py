"""Runs the search that the user's session asks for, and adopts what it finds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import cos, sin, tau

import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.base.progress import Progress
from dlcore.data.study import Study
from dlcore.graph import Dag, Knowledge
from dlcore.inference.discovery import discover
from dlcore.inference.paper import algorithm_2
from dlcore.inference.ranking import Ranking
from dlcore.ui import network, state, tasks
from dlcore.workspace import Analysis, Search
from dlcore.workspace.cache import cached

_LABEL = "Searching"


def advance(show_best: bool) -> None:
    """Call before anything is drawn from the analysis, since the end of a search changes it."""
    session = state.session()
    if (request := session.request) is None:
        return
    analysis = session.analysis
    outcome = tasks.background(
        _LABEL,
        partial(_search, analysis.study, request, analysis.knowledge),
        publish="on_best",
        draw=_draw_best if show_best else None,
        lasting=False,
    )
    if outcome.running:
        return
    tasks.forget(_LABEL)
    session.request, session.notice = None, outcome.error or session.notice
    if outcome.fresh and outcome.value:
        session.analysis = _with_ranking(session.analysis, request, outcome.value)
    elif outcome.partial is not None:
        # Others still wait for this search, so it has not returned. Its best graph is known.
        best = Search((outcome.partial,), request.settings, analysis.knowledge, complete=False)
        state.remove_search(request.method)
        state.change(found=(*state.analysis().found, best))


def _with_ranking(analysis: Analysis, request: state.Request, ranking: Ranking) -> Analysis:
    found = analysis.with_search(ranking, 0, request.method, **request.options)
    if request.settings:  # the dials may have moved on since the search began
        return replace(found, settings=analysis.settings)
    # Even a cancelled search was asked to choose its settings, and must do so when run again.
    *others, latest = found.found
    return replace(found, found=(*others, replace(latest, settings=None)))


def _search(
    study: Study,
    request: state.Request,
    knowledge: Knowledge,
    progress: Progress,
    on_best: Callable[[Dag], None],
) -> Ranking:
    if request.method == "algorithm_2":
        return algorithm_2(study, request.settings, progress=progress, **request.options)
    return discover(study, request.settings, knowledge, progress=progress, on_best=on_best)


def _draw_best(dag: Dag) -> None:
    st.markdown(f"The best graph so far has {counted(len(dag.edges), 'edge')}. Cancel keeps it.")
    places = state.positions() or _ring(dag.variables)
    network.graph(cached(figures.draw_graph, dag, places), "best-so-far", 500)


def _ring(names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    """Places that suit any graph equally, and so need not change as the search goes on."""
    radius = max(130, 11 * len(names))
    angles = [tau * k / len(names) for k in range(len(names))]
    return {
        n: (1.6 * radius * sin(a), -radius * cos(a)) for n, a in zip(names, angles, strict=True)
    }
