"""The visitor's shelf of analyses, and what the app says of where they are."""

import os
from pathlib import Path
from threading import Lock

import streamlit as st

from dlcore.ui import visitor
from dlcore.workspace.records import Notes
from dlcore.workspace.store import KEPT_HOURS, MAX_BYTES, Shelf, Store

STORES: dict[Path | None, Store] = {}
_opening = Lock()


def shelf() -> Shelf:
    if (known := st.session_state.get("visitor")) is None:
        secret = visitor.secret()
        store = _store(visitor.folder() if secret else None)
        known = st.session_state.visitor = store, secret, None if secret else store.shelf(None)
    store, secret, fleeting = known
    return fleeting or store.shelf(secret)


def _store(folder: Path | None) -> Store:
    with _opening:
        if folder not in STORES:
            megabytes = float(os.environ.get("DLCORE_MEMORY_MB") or MAX_BYTES / 1e6)
            STORES[folder] = Store(folder, 1e6 * megabytes)
        return STORES[folder]


def notes() -> Notes:
    """This tab's choices on pages. A new or reloaded tab starts from the browser's latest."""
    if "notes" not in st.session_state:
        own = Notes(lambda key: shelf().notes.__setitem__(key, own[key]), shelf().notes)
        st.session_state.notes = own
    return st.session_state.notes


def whereabouts() -> str:
    """Where the analyses and their data are, and for how long."""
    kept = shelf()
    if st.session_state.visitor[1] is None:
        return (
            "This browser refuses the app's cookie, so its analyses end when this tab is closed or "
            "reloaded. Save what you need."
        )
    if kept.store.folder is None:
        return (
            "Your analyses, data included, are held in the server's memory for this browser alone, "
            f"and never written to its disk. They go {KEPT_HOURS} hours after your last visit, or "
            "when the server stops. Save what you need for longer."
        )
    return (
        "Your analyses, data included, are kept for this browser until you delete them, on the "
        f"computer that runs the app, in {kept.store.folder}."
    )
