"""How the graph in the editor scores against the best, and against that before the last edit."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dlcore.base.phrases import listed
from dlcore.base.progress import Progress
from dlcore.data.study import Study
from dlcore.fitting import Fit
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking
from dlcore.model import Settings
from dlcore.model.thresholds import TIE
from dlcore.ui import results, state, tasks
from dlcore.ui.widgets import literal
from dlcore.workspace.cache import cached
from dlcore.workspace.refits import fits_of


def takes_loops() -> bool:
    settings = state.analysis().settings
    return settings.noise is None or settings.model.hits


def show(graph: Graph, before: Graph, ranking: Ranking | None) -> None:
    analysis = state.analysis()
    if analysis.settings.left_out:
        st.caption("The graph gets a score once the dials have been chosen.")
        return
    if graph.loops and not takes_loops():
        st.warning(
            f"{literal(listed(graph.loops[0]))} form a feedback loop, which only the "
            "targeted model can fit. You can still edit, add and export this graph.",
            icon=":material/sync:",
        )
        results.use_targeted("editor targeted")
        return
    if before.loops and not takes_loops():
        before = graph
    best = ranking.best.graph if ranking else None
    if best and best.loops and not takes_loops():  # the ranking is about to be replaced
        best = None
    dags = (graph, before, best or graph)
    fits = ranking.fits[:1] if ranking and ranking.settings == analysis.settings else ()
    call = partial(_scores, analysis.study, dags, analysis.settings, fits)
    outcome = tasks.background("Scoring", call, long=False)
    if outcome.value is None:
        return
    now, earlier, lowest = outcome.value
    left, right = st.columns(2)
    if best is not None:
        _gap(left, "Against the best", now - lowest)
    if before != graph:
        _gap(right, "By the last edit", now - earlier)


def _gap(place: DeltaGenerator, label: str, gap: float) -> None:
    standing = "tied" if abs(gap) <= TIE else "worse" if gap > 0 else "better"
    place.metric(
        label,
        f"{gap:+z,.1f}",
        standing,
        "off",
        delta_arrow="off",
        help="The change in score: how badly the graph explains the data, plus the price of its "
        f"edges. Lower is better, and up to {TIE:g} is a tie.",
    )


def _scores(
    study: Study,
    dags: tuple[Graph, ...],
    settings: Settings,
    at_hand: tuple[Fit, ...],
    progress: Progress,
) -> list[float]:
    scores = {fit.graph: fit.score for fit in at_hand}
    for k, dag in enumerate(dags):
        if dag not in scores:
            progress(k / len(dags), "Fitting the graph")
            scores[dag] = cached(_score_of, study, dag, settings)
    return [study.total_size * scores[dag] for dag in dags]


def _score_of(study: Study, dag: Graph, settings: Settings) -> float:
    """Cached apart from the fit, since the cache has no room for several large ones."""
    return fits_of(study, [dag], settings)[0].score
