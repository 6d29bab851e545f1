"""The controls that choose which part of a graph is drawn. All pages share the choice."""

from collections.abc import Callable, Sequence

import streamlit as st

from dlcore.figures.focus import Focus
from dlcore.ui import state
from dlcore.ui.network import Places
from dlcore.ui.widgets import kept

_VARIABLE, _DEPTH, _OTHER, _MOVED = "focus", "focus depth", "focus other", "focus moved"
EDGE = "evidence of"
"""The note of the edge whose evidence is open."""
_DEPTHS = (1, 2, 3)


def current() -> Focus:
    notes, variables = state.notes(), state.analysis().study.variables
    variable, other = (
        notes.get(key) if notes.get(key) in variables else None for key in (_VARIABLE, _OTHER)
    )
    return Focus(variable, notes.get(_DEPTH, 1), other if variable not in (None, other) else None)


def turn_to(variable: str | None) -> None:
    """A callback, for a variable that was found or clicked."""
    notes = state.notes()
    notes[_VARIABLE], notes[_OTHER], notes[EDGE] = variable, None, []


def controls(variables: Sequence[str], paths: bool = True) -> Focus:
    """Draw them in a horizontal container, and return what they say."""
    focus = current()
    search_box(variables, focus.variable)
    if focus.variable is None:
        return focus
    if paths:
        others = [name for name in variables if name != focus.variable]
        _search_box("Paths to or from", focus.other, _set_other, _OTHER, others, 170)
    if not (paths and focus.other):
        kept(
            st.segmented_control,
            "Steps",
            1,
            _DEPTH,
            state.notes(),
            options=_DEPTHS,
            format_func=lambda depth: f"{depth} step{'s' * (depth > 1)}",
            required=True,
            label_visibility="collapsed",
        )
    return focus if paths else Focus(focus.variable, focus.depth)


def search_box(variables: Sequence[str], variable: str | None) -> None:
    _search_box("Find a variable", variable, turn_to, _VARIABLE, variables, 190)


def moved(focus: Focus) -> Places:
    """The nodes that were dragged since this part came into focus."""
    owner, places = state.notes().get(_MOVED) or (None, {})
    return {name: (x, y) for name, (x, y) in places.items()} if owner == repr(focus) else {}


def move(focus: Focus, places: Places) -> None:
    state.notes()[_MOVED] = [repr(focus), moved(focus) | places]


def tidy() -> None:
    state.notes()[_MOVED] = None


def _set_other(variable: str | None) -> None:
    state.notes()[_OTHER] = variable


def _search_box(
    label: str,
    value: str | None,
    on_change: Callable[[str | None], None],
    key: str,
    options: Sequence[str],
    width: int,
) -> None:
    """It has no default, and so can be cleared."""
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    st.selectbox(
        label,
        options,
        None,
        key=key,
        on_change=lambda: on_change(st.session_state[key]),
        placeholder=label + "…",
        label_visibility="collapsed",
        width=width,
    )
