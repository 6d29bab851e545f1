"""The control for what each condition was aimed at, for files and for built-in data alike."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st

from dlcore.ui.widgets import bound

_ROLES = {
    "aimed_at": (
        "Aimed at",
        "aimed",
        "The variables that the drug, guide or knock-down was meant to hit, however it acts on "
        "them. Names such as siTP53 fill this in.",
    ),
    "do": (
        "Held fixed",
        "held",
        "Variables that the condition cuts off from their causes and sets from outside, as a "
        "clamp does. A drug that only pushes a variable needs no entry.",
    ),
}


def editor(
    conditions: Sequence[str],
    variables: Sequence[str],
    current: Mapping[str, Mapping[str, Sequence[str]]],
    on_change: Callable[[str, dict[str, Sequence[str]]], None],
    key: str,
) -> None:
    """Choose, for one condition at a time, what it was aimed at and what it held fixed.

    `current` has the entries "aimed_at" and "do". `on_change` gets such a name and its new value.
    """
    condition = st.selectbox(
        "In condition", conditions, min(1, len(conditions) - 1), key=f"{key} held in"
    )
    for column, (name, entries) in zip(st.columns(len(current)), current.items(), strict=True):
        label, word, meaning = _ROLES[name]
        bound(
            column.multiselect,
            label,
            [variable for variable in entries.get(condition, ()) if variable in variables],
            partial(_report, on_change, name, entries, condition),
            f"{key} {word} {condition}",
            options=variables,
            placeholder="None",
            select_all=False,
            help=meaning,
        )


def _report(
    on_change: Callable[[str, dict[str, Sequence[str]]], None],
    name: str,
    entries: Mapping[str, Sequence[str]],
    condition: str,
    chosen: Sequence[str],
) -> None:
    on_change(name, {**entries, condition: chosen})
