"""The parts of a result, as Explore shows them."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.fitting import Fit
from dlcore.graph import Graph
from dlcore.inference.ranking import Ranking
from dlcore.model.thresholds import TIE
from dlcore.ui import findings, focusing, keeping, navigation, state
from dlcore.ui.explore import conditions, evidence, undecided, viewing, wiring
from dlcore.ui.results import NOT_YET, Result
from dlcore.ui.widgets import bound, chart, literal, table
from dlcore.workspace import Candidate, ExampleSource, changes
from dlcore.workspace.analysis import TRUE_GRAPH
from dlcore.workspace.cache import cached
from dlcore.workspace.dials import idle_settings
from dlcore.workspace.examples import known_graphs

_MOST_RANKS = 500
_NOTHING = ""
_GRAVE = ("cancelled", "not_converged", "degenerate", "one_condition", "unperturbed")
_FAILED = {
    "missed": "A target is in doubt",
    "partial": "A target was not held",
    "constant": "A variable is constant",
}


def verdict(result: Result) -> None:
    """One sentence, and beside it whatever bears it out or undermines it."""
    with st.container(gap="small"):
        line = findings.say(result.verdict)
        if result.position:
            line.button("Show the best", on_click=partial(state.change, selected=None))
        flags = line.container(width="content", gap=None, horizontal_alignment="right", key="flags")
        analysis = state.analysis()
        truth = analysis.compared_with(result.fit.graph)
        is_truth = analysis.reference and analysis.reference.name == TRUE_GRAPH
        if truth is not None and is_truth and not result.provisional:
            flags.markdown(cached(_against_truth, result.ranking, result.fit, truth))
        if any(caveat.kind == "misfit" for caveat in result.caveats):
            flags.page_link(
                navigation.page("check"),
                label=":red[The model fits badly]",
                icon=":material/error:",
            )
        if failed := [_FAILED[c.kind] for c in result.caveats if c.kind in _FAILED]:
            flags.button(
                f":orange[{failed[0]}]",
                icon=":material/warning:",
                type="tertiary",
                on_click=conditions.open_for,
            )
        if isinstance(analysis.source, ExampleSource) and analysis.source.note:
            st.info(literal(analysis.source.note), icon=":material/info:")
        for caveat in result.caveats:
            if caveat.kind in _GRAVE:
                st.warning(literal(caveat), icon=":material/warning:")


def _against_truth(ranking: Ranking, fit: Fit, truth: Graph) -> str:
    """Of the whole graph, since the threshold only hides edges from view."""
    counts = Counter(_edge_rows(ranking, fit, 0.0, truth).Compared)
    right, total = counts["same"], len(truth.edges)
    kinds = {
        "left open": counts["same link"],
        "reversed": counts["reversed"],
        "extra": counts["extra"],
    }
    kinds["missed"] = total - right - kinds["left open"] - kinds["reversed"]
    rest = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    score = f"**{right:,} of {counted(total, 'true edge')} right**"
    return f":small[{score}]  \n:small[{rest or 'and none extra'}]"


def display_controls(view: viewing.View) -> None:
    """The threshold, and the graph to lay the result over."""
    analysis = state.analysis()
    options = {c.name: c for c in analysis.candidates} | known_graphs(analysis)
    if analysis.reference:
        options[analysis.reference.name] = analysis.reference

    def compare(name: str) -> None:
        reference = Candidate(name, options[name].graph) if name else analysis.reference
        state.change(compare=bool(name), reference=reference)

    left, right, last = st.columns([9, 8, 7], vertical_alignment="bottom")
    last = last.container(gap=None)
    if len(analysis.study.conditions) > 1:
        bound(
            last.toggle,
            "Conditions",
            analysis.show_conditions,
            lambda shown: state.change(show_conditions=shown),
            "show conditions",
        )
    buttons = last.container(horizontal=True)
    buttons.button(
        "Tidy",
        type="tertiary",
        help="Places the variables afresh, to suit the best graph.",
        on_click=focusing.tidy if view.focus else partial(state.change, positions={}),
    )
    if viewing.is_plain():
        buttons.button(
            "Less" if viewing.has_tools() else "More",
            type="tertiary",
            help="A search box, paths, regulators and total effects.",
            on_click=viewing.switch_tools,
        )
    bound(
        left.slider,
        "Hide edges below",
        float(analysis.threshold),
        lambda value: state.change(threshold=value),
        "threshold",
        min_value=0.0,
        max_value=max(1.0, float(analysis.threshold)),
        step=0.01,
        help="In standardized weight. This thins the graph and the table, and refits nothing.",
    )
    if not options:
        return
    bound(
        right.selectbox,
        "Compare with",
        analysis.reference.name if analysis.compare and analysis.reference else _NOTHING,
        compare,
        "overlay",
        options=[_NOTHING, *options],
        format_func=lambda name: name or "Nothing",
    )


def edges(result: Result) -> None:
    analysis, view = state.analysis(), viewing.current(result)
    if view.part and view.focus and view.focus.other:
        wiring.paths(result, view.part, *view.focus.named)
        return
    reference = analysis.compared_with(result.fit.graph)
    shown = cached(_edge_rows, result.ranking, result.fit, analysis.threshold, reference)
    if result.provisional:
        shown = shown.assign(Status="not yet judged")
    hidden, hint = len(result.edges) - len(shown), ""
    if view.part and view.focus and view.focus.variable:
        shown = shown.take(shown.index.get_indexer(list(view.part.within)))
        hint = f"The edges around {literal(view.focus.variable)}, the nearest first. "
    if result.edges.empty or (hint and shown.empty):
        st.caption(f"This {'variable' if hint else 'graph'} has no edge.")
    else:
        rows = (10 if viewing.has_tools() else 12) - (0 if hint else undecided.explain(result))
        findings.edge_table(shown, rows + (len(shown) == rows + 1), evidence.open_for)
        st.caption(f"{hint}An edge is an arrow in the graph. Click either to see its evidence.")
    if hidden:
        st.caption(f"The threshold hides {hidden:,} of {len(result.edges):,} edges.")


def _edge_rows(ranking: Ranking, fit: Fit, threshold: float, other: Graph | None) -> pd.DataFrame:
    """The findings first, as in the verdict and in a large graph's picture."""
    table = ranking.edge_table(fit)
    table = table.sort_values("status", key=lambda status: status != "supported", kind="stable")
    return findings.edge_rows(table, threshold, other)


def details(result: Result) -> dict[str, Callable[[Result], None]]:
    """The tabs beside the graph, by label."""
    tabs: dict[str, Callable[[Result], None]] = {"Edges": edges, "Evidence": evidence.panel}
    tabs |= {"Regulators": wiring.regulators_panel} if viewing.has_tools() else {}
    tabs |= {"Perturbations": conditions.panel} if len(result.fit.study.conditions) > 1 else {}
    tabs |= {"Hidden causes": hidden_causes}
    tabs |= {"Ranking": ranking} if result.provisional or len(result.ranking.fits) > 1 else {}
    return tabs


def detail(panel: Callable[[Result], None], result: Result) -> None:
    if result.provisional and panel is not edges:
        st.caption(NOT_YET)
    else:
        panel(result)


def ranking(result: Result) -> None:
    fits = result.ranking.fits
    key = f"ranking {hash((fits[0].graph, len(fits), result.ranking.settings, result.position))}"

    def select() -> None:
        for row, _ in st.session_state[key].selection.cells:
            state.change(selected=fits[row].graph if row else None)

    ranks = result.ranks.head(_MOST_RANKS)
    rows = {
        "Rank": [f"{'▶ ' * (k == result.position)}{k + 1}" for k in range(len(ranks))],
        "Graph": ranks.graph,
        "Gap": ranks.gap,
        "Tied": ranks.tied,
        "Edges": ranks.edges,
    }
    gap = st.column_config.NumberColumn(
        format="%.1f",
        help=f"How much worse it explains the data than the best. Up to {TIE:g} is a tie.",
    )
    table(
        pd.DataFrame(rows),
        10 if viewing.has_tools() else 12,
        column_config={"Gap": gap},
        key=key,
        on_select=select,
        # Without columns to select, a click on a header would count as one on the first row.
        selection_mode=["single-cell", "single-column"],
    )
    part = f" These are the first {len(ranks)} of {len(fits):,}." * (len(fits) > len(ranks))
    st.caption(f"Click a row to see that graph.{part}")


def hidden_causes(result: Result) -> None:
    if not result.fit.settings.hidden:
        st.caption("This graph has no hidden cause. To allow one, raise Hidden causes at the left.")
        return
    alone = result.fit.scorer.pooled or not result.fit.hidden_shifts.round(2).any()
    chart(cached(figures.loadings_chart, result.fit, height=350 if alone else 230), "loadings")
    st.caption(
        "How strongly each hidden cause acts on each variable. Its overall sign is arbitrary."
    )
    if alone:
        return
    chart(cached(figures.hidden_shifts_chart, result.fit, height=200), "shifts")
    st.caption("How far each condition changes the hidden causes' variance from the control's.")


def notes(result: Result) -> None:
    """Caveats, and why the settings are what they are."""
    idle = idle_settings(result.fit.study, result.ranking.settings)
    reasons = [why for name, why in result.ranking.reasons.items() if name not in idle]
    caveats = [c.text for c in result.caveats if c.kind not in _GRAVE]
    findings.notes({"Bear in mind": caveats, "Why these settings": reasons})


def way_to_data() -> None:
    """For whoever has only seen the data that the app opens on."""
    if not state.session().record.kept and st.button("Try other data", icon=":material/science:"):
        keeping.notes()["source"] = "Examples"
        st.switch_page(navigation.page("data"))


def search_again() -> None:
    """Offers a search when the graphs in the running were not searched for under these dials."""
    analysis = state.analysis()
    done = any(search.method == "discover" for search in analysis.found)
    cancelled = changes.unfinished(analysis)
    if state.session().request or (changes.was_searched(analysis) and not cancelled):
        st.empty()
        return
    if cancelled and analysis.settings == cancelled.settings.filled_from(analysis.settings):
        st.button(
            "Finish the search",
            icon=":material/search:",
            help="Runs the cancelled search again, to its end.",
            on_click=partial(state.ask, cancelled),
        )
        return
    st.button(
        "Search again" if done else "Search for a better graph",
        icon=":material/search:",
        help="The dials rank the graphs that are in the running. A search looks for new ones "
        "under these dials.",
        on_click=partial(state.search, settings=analysis.settings),
    )
