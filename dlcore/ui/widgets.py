"""Small pieces that every page uses, so that all pages look and behave alike."""

import re
from collections.abc import Callable, Iterable, MutableMapping
from functools import cache, partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dlcore.base.errors import InputError
from dlcore.ui import echoes, keeping
from dlcore.workspace.cache import MISSING, always_cached

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji and arrows even in escaped text. An unseen joiner breaks them up.
_STILL_LIVE = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)
_ROW_HEIGHT = 30


def literal(text: object) -> str:
    """Text that Markdown shows as it is. Use it on anything that may hold a user's names."""
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_LIVE.sub("\u2060", str(text)))


def show_error(error: object) -> None:
    st.error(literal(error), icon=":material/error:")


def heading(question: str) -> DeltaGenerator:
    """The top of a page: the question that it answers. Buttons may be added to the row."""
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title(question, anchor=False)
    return row


def dimmed(stale: bool, name: str = "result") -> DeltaGenerator:
    """A container whose content fades while it is out of date."""
    box = st.container(key=f"result-{name}")
    # A style, not another key, so that the content is not rebuilt when it turns stale.
    st.html(f"<style>.st-key-result-{name} {{ opacity: {0.45 if stale else 1} }}</style>")
    return box


def open_tab(labels: Iterable[str], key: str) -> tuple[str, DeltaGenerator]:
    """Draw tabs, and return the open one's label and container. Fill only that one."""
    labels = list(labels)
    remembered = keeping.notes()
    if key not in st.session_state and remembered.get(key) in labels:
        st.session_state[key] = remembered[key]
    tabs = st.tabs(labels, key=key, on_change="rerun")
    position = next((k for k, tab in enumerate(tabs) if tab.open), 0)
    remembered[key] = labels[position]
    return labels[position], tabs[position]


def chart(figure: "Figure", key: str) -> None:
    """Show a plotly figure. Build it through `cache.cached`."""
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})


def table(frame: pd.DataFrame | pa.Table, rows: int = 10, **options: Any) -> Any:
    """A compact `st.dataframe`. Beyond `rows` it scrolls, and says so."""
    height = 37 + _ROW_HEIGHT * max(1, min(rows, len(frame)))
    with st.container(gap="xxsmall"):
        shown = st.dataframe(
            frame, height=height, row_height=_ROW_HEIGHT, hide_index=True, **options
        )
        if len(frame) > rows:
            st.caption(f"{rows} of {len(frame):,} rows are in view. Scroll the table for the rest.")
    return shown


def clickable_table(
    frame: pd.DataFrame, rows: int, key: str, on_click: Callable[[int], object], **options: Any
) -> None:
    """A `table` that reports the position of a clicked row. The same row can be clicked again."""

    def report() -> None:
        for row, _ in st.session_state[key].selection.cells:
            on_click(row)
            st.session_state[key] = {"selection": {"cells": []}}

    # Without columns to select, a click on a header would count as one on the first row.
    modes = ["single-cell", "single-column"]
    table(_as_arrow(frame), rows, key=key, on_select=report, selection_mode=modes, **options)


@always_cached  # Streamlit would convert it in every rerun
def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def download(label: str, file_name: str, build: Callable[[], bytes | str], **options: Any) -> None:
    """A download that is built only when clicked. `build` must not use Streamlit."""
    options = {"icon": ":material/download:", "key": f"download {file_name}"} | options
    st.download_button(label, build, file_name, on_click="ignore", **options)


def bound(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    on_change: Callable[[Any], object],
    key: str,
    **options: Any,
) -> None:
    """A widget that shows `value` and reports each change, so that the state is the only truth."""
    # After a restart the browser sends the value that it last had, which may be out of date.
    if (shown := st.session_state.get(key, MISSING)) != value:
        echoes.note_replaced(key, shown)
        st.session_state[key] = value
    # A value that is set is sent only once. A browser that misses it shows the default.
    name = _default_parameter(getattr(widget, "func", widget).__func__)  # type: ignore[union-attr]
    options[name] = list(options["options"]).index(value) if name == "index" else value

    def report() -> None:
        nonlocal value
        # A slow browser repeats the value of a widget that has gone, perhaps with other data.
        if (new := st.session_state[key]) != value and not echoes.is_echo(key, new):
            on_change(value := new)

    widget(label, key=key, on_change=report, **options)


def kept(
    widget: Callable[..., Any],
    label: str,
    default: Any,
    key: str,
    notes: MutableMapping[str, Any] | None = None,
    **options: Any,
) -> Any:
    """A widget whose value outlasts a page switch and a reload. Returns that value.

    For a choice that is no part of the analysis, of a type that JSON holds. If it is about the
    user's data, pass `notes=state.notes()`.
    """
    notes = keeping.notes() if notes is None else notes
    value = notes.get(key, default)
    if "options" in options and isinstance(default, list):
        value = [item for item in value if item in options["options"]]
    elif "options" in options and value not in options["options"]:
        value = default
    bound(widget, label, value, partial(notes.__setitem__, key), key, **options)
    return value


@cache
def _default_parameter(method: Callable[..., Any]) -> str:
    parameters = signature(method).parameters
    return next(name for name in ("index", "default", "value") if name in parameters)


def attempt(action: Callable[..., object], where: str) -> Callable[..., None]:
    """A callback whose InputError is kept for `refusal(where)`, in place of stopping the page."""

    def guarded(*args: Any) -> None:
        st.session_state.pop(f"refusal {where}", None)
        try:
            action(*args)
        except InputError as error:
            st.session_state[f"refusal {where}"] = str(error)

    return guarded


def refusal(where: str) -> None:
    """Show why the last `attempt` failed, once."""
    place = st.empty()
    if message := st.session_state.pop(f"refusal {where}", None):
        with place:
            show_error(message)
