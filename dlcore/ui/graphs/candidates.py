"""The graphs in the running, and ways to add more."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dlcore.base.phrases import counted
from dlcore.figures.focus import is_large
from dlcore.graph import Dag, Graph, class_size
from dlcore.ui import results, state
from dlcore.ui.graphs import editor
from dlcore.ui.results import Result
from dlcore.ui.widgets import attempt, bound, literal, refusal
from dlcore.workspace import Candidate
from dlcore.workspace.cache import cached
from dlcore.workspace.changes import broken_rule
from dlcore.workspace.examples import known_graphs


def show() -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        result, stale = results.latest()
        refusal("candidates")
        _entries(None if stale else result)
    with right:
        _searches()
        _known()


def _entries(result: Result | None) -> None:
    analysis = state.analysis()
    places = {fit.graph: k for k, fit in enumerate(result.ranking.fits)} if result else {}

    def describe(name: str, dags: tuple[Graph, ...], note: str = "") -> Graph:
        """Draw a group's name and standing, and return its best graph."""
        best = min(dags, key=lambda dag: places.get(dag, len(places)))
        standing = ""
        if result and best in places:
            place = places[best]
            gap = result.ranking.gaps[place]
            standing = f":gray-badge[Rank {place + 1:,}, {gap:,.1f} behind]"
            if place < len(result.ranking.ties):
                standing = ":blue-badge[Tied with the best]" if place else ":blue-badge[Best]"
        elif all(dag.over(analysis.study.variables) not in analysis.fittable for dag in dags):
            standing = ":orange-badge[Left out]"
            note += "; only the targeted model can fit a loop"
        elif result:
            standing = ":orange-badge[Left out]"
            note += f"; breaks the rule that {literal(broken_rule(dags, analysis.knowledge))}"
        note = ", with feedback" * bool(best.loops) + note
        size = f"{counted(len(dags), 'graph')}, {counted(len(best.edges), 'edge')}{note}"
        st.markdown(f"**{literal(name)}** {standing}  \n:small[{size}]", width="stretch")
        return best

    row = partial(st.container, border=True, horizontal=True, vertical_alignment="center")
    for name, search in zip(analysis.search_names, analysis.found, strict=True):
        with row():
            best = describe(name, search.graphs, ", cancelled" * (not search.complete))
            _buttons(f"found {name}", best, partial(state.remove_search, search))
    for candidate in analysis.candidates:
        with row():
            best = describe(candidate.name, candidate.dags)
            _class_switch(candidate)
            _buttons(f"own {candidate.name}", best, partial(state.remove_candidate, candidate.name))


def _class_switch(candidate: Candidate) -> None:
    def switch(on: bool) -> None:
        state.put_candidate(replace(candidate, whole_class=on))

    if isinstance(graph := candidate.graph, Dag) and (
        candidate.whole_class or not is_large(graph.variables)
    ):
        size = counted(cached(class_size, graph), "graph")
        bound(
            st.toggle,
            "Whole class",
            candidate.whole_class,
            attempt(switch, "candidates"),
            f"class {candidate.name}",
            help=f"Ranks its equivalence class of {size}: those that data without perturbations "
            "could not tell from it.",
        )


def _buttons(key: str, best: Graph, remove: partial[None]) -> None:
    st.button("Edit", key=f"edit {key}", type="tertiary", on_click=editor.open_with, args=(best,))
    st.button("Remove", key=f"remove {key}", type="tertiary", on_click=remove)


def _searches() -> None:
    st.subheader("Search", anchor=False)
    st.caption(
        "Looks for the best graph, within the prior knowledge. To keep your own dials, search from "
        "Explore."
    )
    st.button("Choose the dials and search", type="primary", on_click=state.search)
    if state.analysis().study.is_pooled:  # the paper's models need each condition's covariance
        return
    with st.expander("The paper's procedure (Algorithm 2)"):
        st.caption(
            "Runs GES on the pooled data and scores its equivalence class. Strong hidden causes "
            "mislead it."
        )
        st.checkbox(
            "Then delete edges while the score improves", key="prune", persist_state="session"
        )
        st.number_input(
            "Then drop edges weaker than", 0.0, step=0.05, key="weakest", persist_state="session"
        )
        st.button("Run Algorithm 2", on_click=_algorithm_2)


def _algorithm_2() -> None:
    options = {"prune": st.session_state.prune, "threshold": st.session_state.weakest}
    chosen = {name: value for name, value in options.items() if value}
    state.search("algorithm_2", state.analysis().settings, **chosen)


def _known() -> None:
    analysis = state.analysis()
    present = [(candidate.name, candidate.graph) for candidate in analysis.candidates]
    if offered := [c for c in known_graphs(analysis).values() if (c.name, c.graph) not in present]:
        st.subheader("Add a known graph", anchor=False)
        with st.container(horizontal=True):
            for candidate in offered:
                add = attempt(partial(state.add_candidate, candidate), "candidates")
                st.button(candidate.name, icon=":material/add:", on_click=add)
