"""What Explore shows of the graph: all of it, a part, or its total effects."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from dlcore import figures
from dlcore.figures.focus import Focus, Part, is_large
from dlcore.figures.results import ranked_part
from dlcore.graph import Edge
from dlcore.report.wiring import totals_key
from dlcore.ui import focusing, network, results, state
from dlcore.ui.explore import conditions, evidence
from dlcore.ui.results import Result
from dlcore.ui.widgets import bound, chart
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
    wide: bool = False
    """Whether the graph needs the page's whole width."""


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
    focus, chosen = focusing.current(), _chosen()
    part = cached(ranked_part, result.ranking, result.fit, state.analysis().threshold, focus)
    if part is None or chosen == _WHOLE:
        return View(totals=chosen == _TOTALS, wide=chosen == _WHOLE)
    return View(focus, part, chosen == _TOTALS)


def tools(result: Result) -> None:
    """Always one element, so that the graph below it is not rebuilt."""
    if not has_tools():
        st.empty()
        return
    variables = result.fit.study.variables
    with st.container(horizontal=True, vertical_alignment="center", key="tools"):
        with st.container(horizontal=True, vertical_alignment="center"):
            focusing.controls(variables)
        bound(
            st.segmented_control,
            "View",
            _chosen(),
            _choose,
            "view",
            options=[_GRAPH, *[_WHOLE] * is_large(variables), _TOTALS],
            required=True,
            label_visibility="collapsed",
        )


def _chosen() -> str:
    """Finding a variable leaves the whole graph, and clearing the search box returns to it."""
    chosen: str = state.notes().get("view", _GRAPH)
    whole = is_large(state.analysis().study.variables) and focusing.current().variable is None
    return _GRAPH if chosen == _WHOLE and not whole else chosen


def _choose(view: str) -> None:
    state.notes()["view"] = view
    if view == _WHOLE:
        focusing.turn_to(None)


def picture(result: Result, view: View) -> "figures.Drawing":
    return results.drawing(result, view.focus)


def graph(result: Result, view: View) -> None:
    network.graph(
        picture(result, view),
        "graph",
        445 if view.wide else 405 if has_tools() else 450,
        on_move=partial(focusing.move, view.focus) if view.focus else state.move,
        on_edge=_close_in if view.wide else evidence.open_for,
        on_condition=conditions.open_for,
        on_variable=focusing.turn_to if has_tools() else None,
    )
    if view.wide:
        st.caption("Ctrl and the wheel zoom. Click a variable or an edge to close in on it.")


def _close_in(edge: Edge) -> None:
    focusing.turn_to(edge[0])
    evidence.open_for(edge)


def totals(result: Result, view: View) -> None:
    causes = view.part.variables if view.part and view.focus and view.focus.variable else None
    chart(cached(figures.total_effects_chart, result.fit, causes, 430), "total effects")
    st.caption(cached(totals_key, result.fit))
