"""What Explore shows of the graph: all of it, a part, or its total effects."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from dlcore import figures
from dlcore.figures.focus import Focus, Part, is_large
from dlcore.figures.results import ranked_part
from dlcore.ui import focusing, network, results, state
from dlcore.ui.explore import conditions, evidence
from dlcore.ui.results import Result
from dlcore.ui.widgets import chart, kept
from dlcore.workspace.cache import cached

_MOST_PLAIN = 15
"""Up to so many variables, the search box waits to be asked for."""
_ASKED = "finding"
_GRAPH, _WHOLE, _TOTALS = "Graph", "Whole graph", "Total effects"


class View(NamedTuple):
    focus: Focus | None = None
    """None for the whole graph."""
    part: Part | None = None
    totals: bool = False


def has_tools() -> bool:
    return not is_plain() or bool(state.notes().get(_ASKED))


def is_plain() -> bool:
    return len(state.analysis().study.variables) <= _MOST_PLAIN


def switch_tools() -> None:
    state.notes()[_ASKED] = not has_tools()
    focusing.turn_to(None)


def current(result: Result) -> View:
    if not has_tools():
        return View()
    focus, chosen = focusing.current(), state.notes().get("view")
    part = cached(ranked_part, result.ranking, result.fit, state.analysis().threshold, focus)
    if part is None or (chosen == _WHOLE and focus.variable is None):
        return View(totals=chosen == _TOTALS)
    return View(focus, part, chosen == _TOTALS)


def tools(result: Result) -> None:
    """Always one element, so that the graph below it is not rebuilt."""
    if not has_tools():
        st.empty()
        return
    variables = result.fit.study.variables
    with st.container(horizontal=True, vertical_alignment="center", key="tools"):
        views = st.container(width="content")
        focus = focusing.controls(variables)
        whole = [_WHOLE] * (is_large(variables) and focus.variable is None)
        with views:
            kept(
                st.segmented_control,
                "View",
                _GRAPH,
                "view",
                state.notes(),
                options=[_GRAPH, *whole, _TOTALS],
                required=True,
                label_visibility="collapsed",
            )


def picture(result: Result, view: View) -> "figures.Drawing":
    return results.drawing(result, view.focus)


def graph(result: Result, view: View) -> None:
    network.graph(
        picture(result, view),
        "graph",
        450,
        on_move=partial(focusing.move, view.focus) if view.focus else state.move,
        on_edge=evidence.open_for,
        on_condition=conditions.open_for,
        on_variable=focusing.turn_to if has_tools() else None,
    )


def totals(result: Result, view: View) -> None:
    causes = view.part.variables if view.part and view.focus and view.focus.variable else None
    chart(cached(figures.total_effects_chart, result.fit, causes, 450), "total effects")
    st.caption(
        "How far each column moves when the row's variable is raised: blue is up, and orange is "
        "down. The graph sums over all paths. A measured row comes from the conditions that hit "
        "that variable alone, and is empty if none did. The graph was fitted to these same data."
    )
