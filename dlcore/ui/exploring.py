"""The way from a result on another page into Explore."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from dlcore.base.errors import InputError
from dlcore.graph import MixedGraph
from dlcore.ui import keeping, navigation, state
from dlcore.ui.widgets import show_error
from dlcore.workspace import Analysis
from dlcore.workspace.changes import broken_rule, free_name, with_candidate
from dlcore.workspace.examples import rankable


def button(
    build: Callable[[], Analysis],
    name: str | None = None,
    *,
    tab: str = "Edges",
    note: str = "",
    label: str = "Open in Explore",
    **look: Any,
) -> None:
    """Opens `build()` beside the user's other analyses, with this tab of details open."""
    if st.button(label, icon=":material/hub:", **look):
        try:
            go(build(), name, tab, note)
        except InputError as error:
            show_error(error)


def beside_the_candidates(name: str, graph: MixedGraph) -> None:
    """Show another method's answer for the current data."""
    try:
        candidate = rankable(name, graph)
        named = replace(candidate, name=free_name(state.analysis(), candidate))
        if rule := broken_rule(named.dags, state.analysis().knowledge):
            raise InputError(f"It breaks your rule that {rule}, and so cannot be ranked.")
        state.apply(
            f"adding '{named.name}'",
            lambda old: replace(with_candidate(old, named), selected=named.dags[0]),
        )
    except InputError as error:
        show_error(error)
    else:
        st.switch_page(navigation.page("explore"))


def go(analysis: Analysis, name: str | None = None, tab: str = "Edges", note: str = "") -> None:
    state.load(analysis, name)
    keeping.notes()["details"] = tab
    if note:
        state.tell(note, warn=False)
    st.switch_page(navigation.page("explore"))
