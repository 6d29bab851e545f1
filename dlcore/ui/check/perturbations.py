"""Whether the perturbations are enough to find the graph."""

import streamlit as st

from dlcore import figures, inference
from dlcore.fitting import Fit
from dlcore.ui import state
from dlcore.ui.check.summary import ICONS
from dlcore.ui.results import Result
from dlcore.ui.widgets import chart, kept, literal
from dlcore.workspace.cache import cached

_WHOLE = ""


def show(result: Result) -> None:
    study = result.fit.study
    target = kept(
        st.selectbox,
        "Are the perturbations enough to find",
        _WHOLE,
        "identified",
        state.notes(),
        options=[_WHOLE, *study.variables],
        format_func=lambda name: f"the causes of {name}" if name else "the whole graph",
        width=320,
    )
    answer = cached(inference.identifiability, result.fit, target or None)
    if target:
        st.markdown(f"**{literal(answer.headline)}**")
    for met, text in answer.requirements:
        st.markdown(f"{ICONS['good' if met else 'caution']} {literal(text)}")
    st.caption(
        "These requirements are checked on this fit. They are enough, but not needed: where they "
        "fail, each edge's status says what the data still decide."
    )
    # The paper's models learn from the pattern of all changes, and not from single hits.
    if len(study.conditions) > 1 and not result.fit.hits:
        _changes(result.fit)


def _changes(fit: Fit) -> None:
    found, variables = cached(inference.condition_hits, fit), fit.study.variables
    # Long names are slanted, and take room below the cells.
    names = 4 * min(max(map(len, variables)), 30)
    height = min(max(80 + 28 * len(found.held), 190) + names, 1400)
    places = st.columns(2) if len(variables) <= 16 else [st.container(), st.container()]
    with places[0]:
        st.markdown("**Each variable's own variance, times the control's**")
        chart(cached(figures.variance_hits_chart, found, height), "variance hits")
    with places[1]:
        st.markdown("**Shift in mean that its causes do not explain**")
        if fit.study.means is None:
            st.caption("Covariances say nothing of means.")
        else:
            chart(cached(figures.mean_hits_chart, found, height), "mean hits")
    st.caption(
        "A cell is coloured if it is significant at 5%, allowing for all cells. Shifts are in the "
        "control's standard deviations, and may also come through a hidden cause."
    )
