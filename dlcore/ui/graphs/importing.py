"""Graphs from a file or pasted text, shown before they are added."""

from pathlib import PurePath

import streamlit as st

from dlcore import figures, files
from dlcore.base.errors import InputError
from dlcore.figures.focus import Focus, is_large
from dlcore.files.graphs.draft import Rows
from dlcore.files.graphs.reading import MAX_GRAPH_BYTES
from dlcore.ui import network, state
from dlcore.ui.graphs import editor
from dlcore.ui.widgets import attempt, literal, refusal, show_error
from dlcore.workspace import Candidate
from dlcore.workspace.cache import cached

_ROWS: dict[Rows, str] = {"cause": "The cause", "effect": "The effect"}


def show() -> None:
    variables = state.analysis().study.variables
    left, right = st.columns([2, 3], gap="medium")
    with left:
        file = st.file_uploader(
            "A graph file", key="graph file", max_upload_size=MAX_GRAPH_BYTES // 10**6
        )
        st.caption(", ".join(about.title for about in files.GRAPH_FORMATS.values()) + ".")
        text = st.text_area(
            "Or type or paste one, then Ctrl+Enter",
            placeholder=f"{variables[0]} -> {variables[1]}",
            height=170,
            key="graph text",
            persist_state="session",
            disabled=file is not None,
        )
    with right:
        if file is None and not text.strip():
            st.info(
                "The graph will appear here. Names are matched to your variables whatever their "
                "case, and an undirected link (A -- B) stands for both directions."
            )
            return
        content, name = (file.getvalue(), file.name) if file else (text, "")
        rows, parsed = st.session_state.get("graph rows"), None
        try:
            parsed = cached(files.parse_graph, content, name, variables, rows)
        except InputError as error:
            show_error(error)
        else:
            _preview(parsed, PurePath(name).stem or "Typed graph")
    if parsed is None or parsed.format == "matrix":
        label = "In a matrix, a row is"
        left.segmented_control(label, _ROWS, format_func=_ROWS.__getitem__, key="graph rows")


def _preview(parsed: files.ParsedGraph, name: str) -> None:
    undirected = bool(parsed.graph.pairs("--", "o-o"))
    places = {} if is_large(parsed.graph.variables) else state.positions()
    network.graph(cached(figures.draw_graph, parsed.graph, places, focus=Focus()), "imported", 400)
    st.caption(
        literal(" ".join([f"Read as: {files.GRAPH_FORMATS[parsed.format].title}.", *parsed.notes]))
    )

    def add() -> None:
        candidate = Candidate(name, parsed.graph if undirected else parsed.directed())
        editor.added(state.add_candidate(candidate), candidate)

    with st.container(horizontal=True):
        label = "Add every orientation to candidates" if undirected else "Add to candidates"
        st.button(label, type="primary", on_click=attempt(add, "import"))
        edit = attempt(lambda: editor.open_with(next(parsed.dags())), "import")
        st.button("Open in the editor", on_click=edit)
    refusal("import")
