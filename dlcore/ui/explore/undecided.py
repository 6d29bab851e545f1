"""Why a graph has no supported edge, for whoever expected its arrows to be findings."""

import streamlit as st

from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.ui import state
from dlcore.ui.results import NOT_YET, Result
from dlcore.ui.widgets import literal
from dlcore.wording import edge_in_words
from dlcore.workspace import SachsSource
from dlcore.workspace.cache import cached
from dlcore.workspace.examples import FIRST_EXAMPLE, GALLERY, example

_RULE = "Going together is not enough: a perturbation has to show that the effect follows."
_ROWS_OF_TEXT, _ROWS_OF_BUTTON = 4, 2


def explain(result: Result) -> int:
    """Draws nothing if an edge is supported. Returns how many rows of a table it takes up."""
    # An early result keeps the room of the last one, so that the table does not jump.
    if not result.provisional:
        st.session_state.undecided = cached(_instance, result.ranking, result.fit)
    if not (instance := st.session_state.get("undecided")):
        return 0
    with st.container(border=True, gap="xsmall"):
        if result.provisional:
            st.markdown(f"**Is any edge supported?** {_RULE} {NOT_YET}")
        else:
            st.markdown(f"**Why is no edge supported?** {_RULE} {instance}")
        if not isinstance(state.analysis().source, SachsSource):
            return _ROWS_OF_TEXT
        st.button(
            "See an example where the data decide",
            type="primary",
            icon=":material/arrow_forward:",
            on_click=lambda: state.load(example(GALLERY[FIRST_EXAMPLE].source), FIRST_EXAMPLE),
        )
    return _ROWS_OF_TEXT + _ROWS_OF_BUTTON


def _instance(ranking: Ranking, fit: Fit) -> str:
    """The strongest edge's reason. A single condition has a warning of its own."""
    edges = ranking.edge_table(fit).query("not imposed")
    if edges.empty or (edges.status == "supported").any() or len(fit.study.conditions) == 1:
        return ""
    edge = edges.iloc[0]
    return literal(f"Take {edge_in_words(edge.cause, edge.effect, edge.status)}. {edge.reason}")
