"""Prior knowledge: what the user is sure of before looking at the data."""

from functools import partial
from typing import Any

import streamlit as st

from dlcore.base.errors import InputError
from dlcore.graph import Edge, Knowledge
from dlcore.ui import state
from dlcore.ui.widgets import attempt, bound, literal, refusal

_RULES = {
    "required": "causes",
    "forbidden": "does not cause",
    "no_link": "has no link with",
}


def show() -> None:
    st.caption(
        "The search obeys these rules, and candidates that break them are left out of the ranking. "
        "A required edge is marked as imposed, since it is not a finding."
    )
    refusal("knowledge")
    left, right = st.columns([3, 2], gap="large")
    with left:
        _edges()
    with right:
        _tiers()


def _change(**parts: Any) -> None:
    state.know(Knowledge(**vars(state.analysis().knowledge) | parts))


def _add_rule() -> None:
    first, rule, second = (st.session_state[f"rule {part}"] for part in ("first", "kind", "second"))
    if first == second:
        raise InputError("Choose two different variables.")
    _change(**{rule: (*getattr(state.analysis().knowledge, rule), (first, second))})


def _remove_rule(rule: str, edge: Edge) -> None:
    _change(**{rule: [e for e in getattr(state.analysis().knowledge, rule) if e != edge]})


def _edges() -> None:
    analysis = state.analysis()
    variables = analysis.study.variables
    st.subheader("Direct edges", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.selectbox("Variable", variables, key="rule first")
        st.selectbox("Rule", _RULES, format_func=_RULES.__getitem__, key="rule kind")
        st.selectbox("Other variable", variables, index=1, key="rule second")
        st.button("Add rule", type="primary", on_click=attempt(_add_rule, "knowledge"))
    for rule, words in _RULES.items():
        for edge in getattr(analysis.knowledge, rule):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f"**{literal(edge[0])}** {words} **{literal(edge[1])}**", width="stretch"
                )
                remove = partial(_remove_rule, rule, edge)
                st.button("Remove", key=f"rule {rule} {edge}", type="tertiary", on_click=remove)


def _set_tier(number: int, names: list[str]) -> None:
    tiers: list[Any] = [*state.analysis().knowledge.tiers, ()]
    tiers[number] = names
    _change(tiers=filter(None, tiers))


def _tiers() -> None:
    analysis = state.analysis()
    st.subheader("Tiers", anchor=False, help="No variable causes one in an earlier tier.")
    for number, tier in enumerate([*analysis.knowledge.tiers, ()]):
        bound(
            st.multiselect,
            f"Tier {number + 1}" + " (earliest)" * (not number),
            list(tier),
            attempt(partial(_set_tier, number), "knowledge"),
            f"tier {number}",
            options=analysis.study.variables,
            placeholder="Choose variables",
        )
