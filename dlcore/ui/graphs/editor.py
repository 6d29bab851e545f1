"""The graph editor: a picture and a text in step, with undo and a live score."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from dlcore import figures, files
from dlcore.base.errors import InputError
from dlcore.figures.focus import Focus, is_large
from dlcore.graph import Dag, Edge, Graph, graph_with
from dlcore.ui import focusing, network, results, state
from dlcore.ui.graphs import scoring
from dlcore.ui.widgets import attempt, bound, download, literal, refusal, show_error
from dlcore.workspace import Candidate
from dlcore.workspace.cache import cached
from dlcore.workspace.changes import broken_rule

TABS = "graph tools"
_MOST_STEPS, _MOST_LARGE_STEPS = 200, 30
"""A scored graph holds a p × p matrix, so fewer large ones are kept."""


@dataclass
class Draft:
    steps: list[Graph]
    position: int = 0
    typed: tuple[str, str] | None = None
    """Text that is no graph yet, and why. It stays for the user to correct."""
    loops: bool = True
    """Without them, a cycle is refused, and drawing over an opposite edge reverses it."""

    @property
    def dag(self) -> Graph:
        return self.steps[self.position]

    def become(self, dag: Graph) -> None:
        self.typed = None
        if dag != self.dag:
            most = _MOST_LARGE_STEPS if len(dag.variables) > 300 else _MOST_STEPS
            self.steps = [*self.steps[: self.position + 1], dag][-most:]
            self.position = len(self.steps) - 1

    def step(self, by: int) -> None:
        self.position, self.typed = min(max(self.position + by, 0), len(self.steps) - 1), None

    def edit(self, action: network.Action, edge: Edge) -> None:
        reverses = action == "reverse" or not self.loops
        edges = set(self.dag.edges) - {edge, edge[::-1] if reverses else edge}
        new = {"add": [edge], "reverse": [edge[::-1]], "delete": []}[action]
        self.become((graph_with if self.loops else Dag)(self.dag.variables, [*edges, *new]))

    def type(self, text: str) -> None:
        try:
            parsed = files.parse_graph(text, variables=self.dag.variables)
            if parsed.graph.pairs("--", "o-o"):
                raise InputError("Give each edge a direction, or add the graph under Import.")
            self.become(parsed.directed())
        except InputError as error:
            self.typed = text, str(error)


def draft(start: Graph | None = None) -> Draft | None:
    """This analysis's draft, if it suits the variables. With `start`, one is begun if need be."""
    drafts, variables = st.session_state.setdefault("drafts", {}), state.analysis().study.variables
    key, noted = (state.session().record.id, variables), state.notes().get("draft")
    if key not in drafts and noted and {name for edge in noted for name in edge} <= {*variables}:
        start = graph_with(variables, noted)
    if start is not None and key not in drafts:
        drafts[key] = Draft([start.over(variables)])
    if key in drafts and len(drafts[key].steps) > 1:
        state.notes()["draft"] = list(map(list, drafts[key].dag.edges))  # to outlast the tab
    return drafts.get(key)


def added(name: str, candidate: Candidate) -> None:
    """Say that a graph is now a candidate, or that a rule keeps it out of the ranking."""
    if rule := broken_rule(candidate.dags, state.analysis().knowledge):
        state.tell(
            f"'{name}' was added, but is left out of the ranking: it breaks the rule that {rule}. "
            "Change the graph, or remove the rule under Prior knowledge."
        )
    elif candidate.dags[0].loops and not scoring.takes_loops():
        state.tell(
            f"'{name}' was added, but is left out of the ranking: it has a feedback loop, which "
            "only the targeted model can fit. Choose that under What conditions do."
        )
    else:
        st.toast(f"{literal(name)} is now among the candidates.")


def open_with(dag: Graph) -> None:
    if current := draft(dag):
        current.become(dag.over(current.dag.variables))
    st.session_state[TABS] = "Editor"


def show() -> None:
    result, _ = results.latest()
    analysis = state.analysis()
    empty = Dag(analysis.study.variables)
    if result is None and results.awaited() and draft() is None:
        st.caption("The editor opens on the search's graph once that is found.")
        st.button("Begin with an empty graph", on_click=open_with, args=(empty,))
        return
    current = draft(result.fit.graph if result else next(iter(analysis.graphs), empty))
    assert current is not None
    left, right = st.columns([3, 2], gap="medium")
    with left:
        edit = attempt(current.edit, "editor")
        if is_large(current.dag.variables):
            _part(current.dag, edit)
        else:
            picture = cached(figures.draw_graph, current.dag, state.positions())
            state.keep_places(picture.positions)
            network.graph(picture, "editor", 480, on_move=state.move, on_edit=edit)
        with st.container(horizontal=True, vertical_alignment="center"):
            at, last = current.position, len(current.steps) - 1
            st.button(
                "Undo edit",
                icon=":material/undo:",
                disabled=not at,
                on_click=current.step,
                args=(-1,),
            )
            st.button(
                "Redo edit",
                icon=":material/redo:",
                disabled=at == last,
                on_click=current.step,
                args=(1,),
            )
            st.button("Clear", on_click=current.become, args=(empty,))
            st.caption(
                "Drag from a cause to its effect.  \nClick an edge to reverse or delete it.",
                width="content",
            )
    with right:
        refusal("editor")
        scoring.show(
            current.dag,
            current.steps[max(current.position - 1, 0)],
            result.ranking if result else None,
        )
        _text(current)
        _keep(current)


def _part(graph: Graph, edit: Callable[[network.Action, Edge], None]) -> None:
    """A large graph is edited around one variable. Its partners are found by name."""

    def join(role: str) -> None:
        partner, st.session_state[f"add {role}"] = st.session_state[f"add {role}"], None
        if partner:
            edit("add", (partner, variable) if role == "cause" else (variable, partner))

    variable = focusing.current().variable or st.session_state.get("editor hub", "")
    if variable not in graph.variables:
        ends = Counter(name for edge in graph.edges for name in edge)
        variable = st.session_state["editor hub"] = max(graph.variables, key=ends.__getitem__)
    with st.container(horizontal=True, wrap=False):
        focusing.search_box(graph.variables, variable)
        for role, label in (("cause", "Add a cause"), ("effect", "Add an effect")):
            st.selectbox(
                label,
                [name for name in graph.variables if name != variable],
                None,
                key=f"add {role}",
                on_change=partial(join, role),
                placeholder=f"{label}…",
                label_visibility="collapsed",
            )
    focus = Focus(variable)
    picture = cached(figures.draw_graph, graph, focusing.moved(focus), focus=focus)
    network.graph(picture, "editor", 430, on_move=partial(focusing.move, focus), on_edit=edit)


def _text(current: Draft) -> None:
    bound(
        st.text_area,
        "As text: one edge a line, then Ctrl+Enter",
        current.typed[0] if current.typed else cached(files.graph_text, current.dag),
        current.type,
        "editor text",
        height=215,
    )
    place = st.empty()
    if current.typed:
        with place:
            show_error(current.typed[1])


def _keep(current: Draft) -> None:
    def add() -> None:
        if current.typed:  # the text came with this click, before the button could be disabled
            raise InputError("Nothing was added, because the text is not a usable graph yet.")
        candidate = Candidate(st.session_state["editor name"].strip() or "My graph", current.dag)
        added(state.add_candidate(candidate), candidate)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", "My graph", 60, key="editor name", persist_state="session")
        st.button(
            "Add to candidates",
            type="primary",
            on_click=attempt(add, "editor"),
            disabled=bool(current.typed),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        formats = files.GRAPH_FORMATS
        chosen = st.selectbox(
            "File format",
            formats,
            format_func=lambda key: formats[key].title,
            key="editor format",
            persist_state="session",
        )
        try:
            text = cached(files.graph_text, current.dag, chosen)
            download(
                "Export the graph",
                "graph" + formats[chosen].suffix,
                lambda: text,
                disabled=bool(current.typed),
            )
        except InputError as error:
            show_error(error)
