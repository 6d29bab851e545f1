"""This browser's analyses, to reopen, rename, delete and save as a file."""

import time
from functools import partial

import streamlit as st

from dlcore.base.phrases import counted
from dlcore.ui import keeping, sidebar, state
from dlcore.ui.widgets import attempt, bound, literal, refusal
from dlcore.workspace.records import Record

_SHOWN = 12
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def show() -> None:
    shelf, current = keeping.shelf(), state.session().record
    st.caption(literal(keeping.whereabouts()))
    refusal("recent")
    # By the time of change, so that opening one does not move the others.
    listed = [record for record in shelf.recent() if record.kept or record is current]
    listed.sort(key=lambda record: -record.changed_at)
    everything = len(listed) > _SHOWN and st.toggle(f"Show all {len(listed)}", key="all recent")
    for record in listed if everything else listed[:_SHOWN]:
        _row(record, record is current)
    with st.container(horizontal=True):
        sidebar.save_button("Save the one on screen as a file")
    st.caption("The file reopens under Upload to the same numbers, in any browser.")


def _row(record: Record, is_open: bool) -> None:
    with st.container(
        border=True,
        horizontal=True,
        vertical_alignment="center",
        wrap=False,
        key=f"recent-{record.id}",
    ):
        st.markdown(
            f"**{literal(record.name)}**{' :blue-badge[On screen]' * is_open}  \n"
            f":small[:gray[{record.about} · {_ago(record.changed_at)}]]",
            width="stretch",
        )
        if not is_open:
            reopen = attempt(state.show, "recent")
            st.button("Open", key=f"open {record.id}", on_click=reopen, args=(record,))
        menu = st.popover("Manage", type="tertiary", key=f"manage {record.id}", on_change="rerun")
        if menu.open:
            with menu, st.container(width=300):
                rename = partial(keeping.shelf().rename, record)
                bound(st.text_input, "Name", record.name, rename, f"name {record.id}", max_chars=80)
                st.caption("Deleting removes its data and its history, and cannot be undone.")
                st.button(
                    "Delete for good",
                    icon=":material/delete:",
                    key=f"delete {record.id}",
                    on_click=state.delete,
                    args=(record,),
                )


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    spans = (counted(int(seconds // size), unit) for unit, size in _UNITS if seconds >= size)
    return f"{span} ago" if (span := next(spans, None)) else "just now"
