"""Telling a user's change of a widget from the echo of a value that the app has just replaced.

Each message from the browser holds every widget's value. One that was sent before the new value
arrived holds the old, and Streamlit takes that for a change.
"""

import time
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_IN_FLIGHT_SECONDS = 3.0


def note_replaced(key: str, old: Any) -> None:
    st.session_state["replaced values"] = [*_recent(), (key, old, time.monotonic())]


def is_echo(key: str, value: Any) -> bool:
    """For a widget's callback. A user who goes back to the old value changes nothing else."""
    if not any(entry[:2] == (key, value) for entry in _recent()):
        return False
    context: Any = get_script_run_ctx()
    state = context.session_state._state
    return is_poll() or sum(map(state._widget_changed, list(state._new_widget_state))) > 1


def is_poll() -> bool:
    """Whether only a fragment runs, and the rest of the page is already there."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def _recent() -> list[tuple[str, Any, float]]:
    since = time.monotonic() - _IN_FLIGHT_SECONDS
    return [entry for entry in st.session_state.get("replaced values", ()) if entry[2] > since]
