"""The Sachs data under this app's own searches, beside the paper's protocol."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from dlcore import figures, report
from dlcore.base.progress import Progress
from dlcore.data.study import Study
from dlcore.datasets import (
    SACHS_REAGENTS,
)
from dlcore.experiments.opening import analysis_of_sachs
from dlcore.files.writing import table_csv
from dlcore.graph import Edge
from dlcore.inference.discovery import discover
from dlcore.inference.ranking import Ranking
from dlcore.model import Settings
from dlcore.report.targets import target_rows
from dlcore.ui import exploring, findings, tasks
from dlcore.ui.explore import evidence
from dlcore.ui.paper.sachs import figure_4, graph, places, protocol, say
from dlcore.ui.widgets import dimmed, download, kept, table
from dlcore.workspace import Analysis
from dlcore.workspace.cache import cached

_TARGETED = Settings(noise="targeted")


def direct_search(study: Study, settings: Settings) -> None:
    automatic = kept(
        st.toggle,
        "Let the search choose the hidden causes, their bound and the noise model from the data",
        False,
        "protocol automatic",
        help="Either way it uses all chosen conditions at once, and no published network.",
    )
    chosen = Settings() if automatic else replace(settings, complexity=Settings.complexity)
    outcome = tasks.background("Searching the Sachs data", partial(_searched, study, chosen))
    if outcome.value is not None:
        ranking, edges, verdict, caveats = outcome.value
        with dimmed(outcome.stale):
            say(verdict, ranking.best.misfit > 1)
            left, right = st.columns(2, gap="medium")
            with left:
                graph(cached(figures.draw_ranking, ranking, None, places()), "searched", _pick)
            with right:
                findings.edge_table(cached(findings.edge_rows, edges, 0.0, None), 13, _pick)
            _evidence(ranking, edges)
            _notes(ranking, caveats)
            with st.container(horizontal=True):
                build = partial(_analysis_of_search, ranking, chosen)
                exploring.button(build, "Sachs data, direct search", disabled=outcome.stale)
                download("Edges (CSV)", "sachs-search.csv", lambda: table_csv(edges))


def targeted(study: Study, settings: Settings) -> None:
    """The paper's graph, beside the one that the reagents' targets and the means give."""
    result, stale = protocol(study, settings)
    outcome = tasks.background("Searching with the targets", partial(_searched, study, _TARGETED))
    if result is None or outcome.value is None:
        return
    ranking, edges, verdict, caveats = outcome.value
    with dimmed(stale or outcome.stale):
        say(verdict, ranking.best.misfit > 1)
        left, right = st.columns(2, gap="medium")
        with left:
            st.caption("**The paper's analysis:** variances alone, among published networks")
            graph(cached(figure_4, result, places()), "beside")
        with right:
            st.caption("**Targeted:** means too, and any graph. Click an edge for its evidence")
            drawing = cached(figures.draw_ranking, ranking, None, places())
            graph(drawing, "targeted", _pick)
        _evidence(ranking, edges)
        st.subheader("What each reagent acted on", anchor=False)
        table(cached(_reagents, ranking), 9, key="reagents")
        st.caption(
            "An inhibitor blocks what its target does, so that target's own level may even rise."
        )
        _notes(ranking, caveats)
        with st.container(horizontal=True):
            exploring.button(
                lambda: replace(_analysis_of_search(ranking, _TARGETED), show_conditions=True),
                "Sachs data, targeted",
                disabled=outcome.stale,
            )
            download("Edges (CSV)", "sachs-targeted.csv", lambda: table_csv(edges))
            download(
                "Targets (CSV)", "sachs-targets.csv", lambda: table_csv(ranking.target_table())
            )


def _reagents(ranking: Ranking) -> pd.DataFrame:
    hits, rows = target_rows(ranking.target_table()), []
    for name in ranking.study.conditions[1:]:
        own = hits[hits.Condition == name]
        aimed = own[own["Aimed at"] == "yes"]
        others = own.Variable[own["Aimed at"] == "no"]
        found = "; ".join(f"{hit.Variable}: {hit.Effect}" for hit in aimed.itertuples())
        rows.append((name, SACHS_REAGENTS[name], found, ", ".join(others)))
    return pd.DataFrame(
        rows,
        columns=[
            "Condition",
            "Reagent",
            "On its target",
            "Other changes that the graph leaves unexplained",
        ],
    )


def _pick(edge: Edge) -> None:
    st.session_state["picked edge"] = edge


def _evidence(ranking: Ranking, edges: pd.DataFrame) -> None:
    """Opens over the page, if an edge was just clicked."""
    if (edge := st.session_state.pop("picked edge", None)) in ranking.best.graph.edges:
        evidence.dialog(ranking, edges, edge)


def _notes(ranking: Ranking, caveats: list[report.Caveat]) -> None:
    reasons = ranking.reasons.values()
    findings.notes({"Bear in mind": map(str, caveats), "Why these settings": reasons})


def _analysis_of_search(ranking: Ranking, given: Settings) -> Analysis:
    start = analysis_of_sachs(ranking.study, given)
    return replace(start.with_search(ranking, given=given), positions=places())


def _searched(
    study: Study, settings: Settings, progress: Progress
) -> tuple[Ranking, pd.DataFrame, str, list[report.Caveat]]:
    ranking = discover(study, settings, progress=progress)
    caveats = report.caveats(ranking, data=False)
    return ranking, ranking.edge_table(), report.verdict(ranking), caveats
