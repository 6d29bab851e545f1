"""The parts of a result, as Explore shows them."""

from collections import Counter
from functools import partial

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.graph import Dag
from dlcore.ui import findings, navigation, state
from dlcore.ui.examples import known_graphs
from dlcore.ui.results import Result
from dlcore.ui.widgets import bound, chart, literal, table
from dlcore.workspace import Analysis, Candidate
from dlcore.workspace.analysis import TRUE_GRAPH
from dlcore.workspace.cache import cached

_MOST_RANKS = 500
_NOTHING = ""
_GRAVE = ("cancelled", "not_converged", "degenerate", "one_condition", "unperturbed")


def verdict(result: Result) -> None:
    """One sentence, and beside it whatever bears it out or undermines it."""
    with st.container(gap="small"):
        if position := result.position:
            row = result.ranks.iloc[position]
            standing = "tied with the best" if row.tied else f"{row.gap:,.1f} behind the best"
            line = findings.say(
                f"Rank {position + 1:,} is on show ({row.graph}). It is {standing}."
            )
            line.button("Show the best", on_click=partial(state.change, selected=None))
        else:
            line = findings.say(result.verdict)
        flags = line.container(width="content", gap=None, horizontal_alignment="right")
        analysis = state.analysis()
        if (truth := _reference(analysis)) and truth.name == TRUE_GRAPH:
            flags.markdown(cached(_against_truth, result.edges, analysis.threshold, truth.dags[0]))
        if any(caveat.kind == "misfit" for caveat in result.caveats):
            flags.page_link(
                navigation.page("check"),
                label=":red[The model fits badly]",
                icon=":material/error:",
            )
        for caveat in result.caveats:
            if caveat.kind in _GRAVE:
                st.warning(literal(caveat), icon=":material/warning:")


def _reference(analysis: Analysis) -> Candidate | None:
    return analysis.reference if analysis.compare else None


def _against_truth(edges: pd.DataFrame, threshold: float, truth: Dag) -> str:
    counts = Counter(findings.edge_rows(edges, threshold, truth).Compared)
    right, total = counts["same"], len(truth.edges)
    kinds = {
        "left open": counts["same link"],
        "reversed": counts["reversed"],
        "extra": counts["extra"],
    }
    kinds["missed"] = total - right - kinds["left open"] - kinds["reversed"]
    rest = ", ".join(f"{count} {kind}" for kind, count in kinds.items() if count)
    score = f"**{right} of {counted(total, 'true edge')} right**"
    return f":small[{score}]  \n:small[{rest or 'and none extra'}]"


def display_controls() -> None:
    """The threshold, and the graph to lay the result over."""
    analysis = state.analysis()
    options = {c.name: c for c in analysis.candidates if isinstance(c.graph, Dag)}
    options |= known_graphs(analysis)
    if analysis.reference:
        options.setdefault(analysis.reference.name, analysis.reference)

    def compare(name: str) -> None:
        reference = Candidate(name, options[name].graph) if name else analysis.reference
        state.change(compare=bool(name), reference=reference)

    left, right, last = st.columns([5, 5, 2], vertical_alignment="bottom")
    last.button(
        "Tidy",
        type="tertiary",
        help="Places the variables afresh, to suit the best graph.",
        on_click=partial(state.change, positions={}),
    )
    bound(
        left.slider,
        "Hide edges weaker than",
        min(float(analysis.threshold), 1.0),
        lambda value: state.change(threshold=value),
        "threshold",
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        help="In standardized weight. This thins the graph and the table, and refits nothing.",
    )
    bound(
        right.selectbox,
        "Compare with",
        analysis.reference.name if analysis.compare and analysis.reference else _NOTHING,
        compare,
        "overlay",
        options=[_NOTHING, *options],
        format_func=lambda name: name or "Nothing",
        disabled=not options,
    )


def edges(result: Result) -> None:
    analysis = state.analysis()
    reference = _reference(analysis)
    shown = cached(
        findings.edge_rows,
        result.edges,
        analysis.threshold,
        reference.dags[0] if reference else None,
    )
    if result.edges.empty:
        st.caption("This graph has no edge.")
    else:
        findings.edge_table(shown, 14)
    if hidden := len(result.edges) - len(shown):
        st.caption(f"The threshold hides {hidden} of {len(result.edges)} edges.")


def ranking(result: Result) -> None:
    fits = result.ranking.fits
    key = f"ranking {hash((fits[0].dag, len(fits), result.ranking.settings, result.position))}"

    def select() -> None:
        for row, _ in st.session_state[key].selection.cells:
            state.change(selected=fits[row].dag if row else None)

    ranks = result.ranks.head(_MOST_RANKS)
    rows = {
        "Rank": [f"{'▶ ' * (k == result.position)}{k + 1}" for k in range(len(ranks))],
        "Graph": ranks.graph,
        "Gap": ranks.gap,
        "Tied": ranks.tied,
        "Edges": ranks.edges,
    }
    gap = st.column_config.NumberColumn(
        format="%.1f", help="How far its score is behind the best, in N · score. Lower is better."
    )
    table(
        pd.DataFrame(rows),
        13,
        column_config={"Gap": gap},
        key=key,
        on_select=select,
        selection_mode="single-cell",
    )
    part = f" These are the first {len(ranks)} of {len(fits):,}." * (len(fits) > len(ranks))
    if len(fits) > 1:
        st.caption(f"Click a row to see that graph.{part}")


def hidden_causes(result: Result) -> None:
    if not result.fit.settings.hidden:
        st.caption("No hidden cause is allowed. Raise Hidden causes (h̄) to look for one.")
        return
    chart(cached(figures.loadings_chart, result.fit, height=400), "loadings")
    st.caption(
        "How strongly each hidden cause acts on each variable. Its overall sign is arbitrary."
    )


def perturbations(result: Result) -> None:
    if len(result.fit.study.conditions) == 1:
        st.caption("There is only one condition, so there is nothing to compare with the control.")
        return
    if not result.fit.settings.hidden:
        st.caption("No hidden cause is allowed, so the conditions have none to shift.")
        return
    chart(cached(figures.hidden_shifts_chart, result.fit, height=400), "shifts")
    st.caption("How far each condition changes the hidden causes' variance from the control's.")


def notes(result: Result) -> None:
    """Caveats, and why the settings are what they are."""
    findings.notes(
        {
            "Bear in mind": [c.text for c in result.caveats if c.kind not in _GRAVE],
            "Why these settings": result.ranking.reasons.values(),
        }
    )


def search_again() -> None:
    """Offers a search when the graphs in the running were not searched for under these dials."""
    analysis = state.analysis()
    done = [s for s in analysis.found if s.method == "discover"]
    if state.session().request or any(
        s.complete and (s.settings or analysis.suggested) == analysis.settings for s in done
    ):
        st.empty()
        return
    if any(not s.complete and s.settings is None for s in done):
        again = "Runs the cancelled search to its end, choosing the dials from the data."
        st.button("Finish the search", icon=":material/search:", help=again, on_click=state.search)
        return
    st.button(
        "Search again" if done else "Search for a better graph",
        icon=":material/search:",
        help="The dials rank the graphs that are in the running. A search looks for new ones "
        "under these dials.",
        on_click=partial(state.search, settings=analysis.settings),
    )
