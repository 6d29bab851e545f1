"""Where data come from: the user's files, a saved analysis or the simulator."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, get_args

import streamlit as st

from dlcore import workspace
from dlcore.data.checking import MAX_CONDITIONS, MAX_VARIABLES
from dlcore.data.design import (
    MAX_WELLS,
    Design,
    Distribution,
    GraphKind,
    Perturbation,
    Shifts,
    Strength,
    fewest_rows,
)
from dlcore.files.sources import MAX_BYTES
from dlcore.model import MAX_HIDDEN
from dlcore.ui import keeping, state, visitor
from dlcore.ui.data import corrections, uploads
from dlcore.ui.widgets import attempt, bound, literal, refusal, show_error
from dlcore.workspace import SimulatedSource
from dlcore.workspace.designs import effective, following, without_effect
from dlcore.workspace.examples import example

_MOST_FILES_SHOWN = 6
_PERTURBATIONS = {
    "broad": "Adds variance to many variables, as in the paper",
    "knockdown": "Knocks one variable down",
    "knockout": "Knocks one variable out",
    "inhibitor": "Inhibits one variable's effects",
    "drug": "Moves one to three variables, as a drug does",
    "mixed": "Two knock-downs, then added variance, in turn",
}


def upload() -> None:
    with st.container():
        current = uploads.upload()
    names = list(current.inputs.names) if current else []
    key = uploads.uploader_key("files")

    def receive() -> None:
        apart = bool(names) and st.session_state.get(f"{key} apart", False)
        uploads.receive(uploads.taken(st.session_state[key]), apart)

    def open_path() -> None:
        uploads.receive_path(st.session_state[f"{key} path"])

    st.file_uploader(
        "Add files"
        if names
        else "Your files: one for each condition, or one with a condition column",
        accept_multiple_files=True,
        key=key,
        on_change=attempt(receive, "upload"),
        help=f"CSV, TSV, Excel, Parquet, FCS, h5ad, a zip of these, or a saved analysis. Up to "
        f"{MAX_BYTES // 10**6} MB, {MAX_VARIABLES:,} fitted variables and "
        f"{MAX_CONDITIONS:,} conditions.",
    )
    if not visitor.is_served():
        st.expander("Too large to upload?", type="compact").text_input(
            "The path of an h5ad file or a saved analysis",
            key=f"{key} path",
            on_change=attempt(open_path, "upload"),
            placeholder="~/data/screen.h5ad",
            help="It is read where it lies, and not copied. Press Enter to open it.",
        )
    refusal("upload")
    if current is None:
        st.caption(
            "A row is one cell or sample, and a column one variable. Choose all files at once. "
            f"A saved analysis ({workspace.ANALYSIS_SUFFIX}) opens here too. "
            + literal(keeping.whereabouts())
        )
        return
    if names:
        st.checkbox("The next files begin another analysis", key=f"{key} apart")
    with st.container():
        if current.problem:
            show_error(f"{current.problem} The current analysis is unchanged.")
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.caption("The choices below are not in use yet.", width="stretch")
                st.button("Discard them", on_click=uploads.discard)
        elif current.inputs.saved:
            st.caption(
                "These are the rows of a saved analysis. To bring back what they leave out, upload "
                "the files again."
            )
    if names:
        # While the bar polls, a slow browser sends the list as it was before the new files.
        busy = current.pending
        change = attempt(lambda kept: None if busy else uploads.keep_files(kept), "upload")
        many = len(names) > _MOST_FILES_SHOWN
        place = st.expander("The files", bool(current.problem)) if many else st
        bound(
            place.multiselect, "Files", names, change, "upload files", options=names, disabled=busy
        )
    corrections.show(current)


def simulator() -> None:
    source = state.analysis().source
    start = source if isinstance(source, SimulatedSource) else SimulatedSource()
    in_use = asdict(start.design) | {"seed": start.seed}
    draft = _drafted(in_use)
    notes, idle = state.notes(), without_effect(draft)

    def field(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        def change(value: Any) -> None:
            notes["design"] = notes.get("design", {}) | following(_drafted(in_use), name, value)

        options |= {"disabled": True, "help": idle[name]} if name in idle else {}
        bound(widget, label, draft[name], change, f"design {name}", **options)

    def choice(place: Any, label: str, name: str, kinds: Any, **options: Any) -> None:
        field(place.selectbox, label, name, options=get_args(kinds), **options)

    def count(place: Any, label: str, name: str, least: int, most: int | None, **more: Any) -> None:
        field(place.number_input, label, name, min_value=least, max_value=most, **more)

    def either(place: Any, label: str, name: str, words: list[str], meaning: str) -> None:
        options = {"options": [False, True], "format_func": words.__getitem__}
        field(place.selectbox, label, name, help=meaning, **options)

    broad, least = draft["perturbation"] == "broad", fewest_rows(draft["perturbation"])
    kind = {"format_func": _PERTURBATIONS.get}
    choice(st, "What each condition does", "perturbation", Perturbation, **kind)
    a, b, c = st.columns(3)
    choice(a, "Graph", "graph", GraphKind, help="The paper's graph, or a random one.")
    count(b, "Variables", "variables", 2, MAX_VARIABLES)
    count(c, "Conditions", "conditions", 1, MAX_CONDITIONS, help="The control included.")
    count(a, "Hidden causes", "hidden", 0, MAX_HIDDEN)
    choice(b, "Hidden effects", "strength", Strength)
    count(c, "Control rows", "control_size", least, None, step=100)
    if varied := draft["perturbation"] in ("broad", "mixed"):
        shifts = "The variance that a condition adds: much the same to all variables (even), "
        shifts += "anything from 0 to 6 (uneven), or a lot to three in ten (sparse)."
        choice(a, "Shifts", "shifts", Shifts, help=shifts)
        amount = {"min_value": 0.0, "step": 1.0, "format": "%g"}
        field(b.number_input, "Shift size", "shift_size", **amount)
    count(c, "Rows in others", "condition_size", least, None, step=100)
    if broad:
        held = "Variables held constant in each condition after the first perturbed one."
        count(a, "Do-targets", "do_targets", 0, draft["variables"] - 1, help=held)
    else:
        named = "Whether the data say what each condition hit, or the search has to find it."
        either(a, "Targets", "declared", ["unnamed", "named"], named)
    count(b, "Seed", "seed", 0, None)
    units = "Multiplies each variable by a factor between 0.01 and 100."
    either(c if varied else a, "Units", "arbitrary_units", ["alike", "arbitrary"], units)
    with st.expander("Break the model's assumptions"):
        loops = "Edges that close a feedback loop. Only the targeted model can hold them."
        count(st, "Feedback loops", "loops", 0, draft["variables"] // 2, help=loops)
        choice(st, "Shape of the noise", "distribution", Distribution)
        share = {"min_value": 0.0, "step": 0.05}
        field(
            st.slider, "Correlation of hidden causes", "hidden_correlation", max_value=0.99, **share
        )
        bend = max(2.0, draft["nonlinearity"])
        field(st.slider, "Non-linear effects", "nonlinearity", max_value=bend, **share)
        most = max(1.0, draft["offsets"])
        field(
            st.slider, "Batch offsets, in standard deviations", "offsets", max_value=most, **share
        )
        field(st.number_input, "Wells in each condition", "wells", min_value=1, max_value=MAX_WELLS)
        most, label = max(1.0, draft["well_offsets"]), "Offsets of wells, in standard deviations"
        field(st.slider, label, "well_offsets", max_value=most, **share)
        most = max(0.9, draft["measurement_error"])
        label = "Measurement error, as a share of the variance"
        field(st.slider, label, "measurement_error", max_value=most, **share)
    with st.container(horizontal=True, vertical_alignment="center"):
        simulate = attempt(_simulate, "simulate")
        st.button("Simulate", type="primary", on_click=simulate, args=(in_use,))
        if draft != effective(in_use) or start is not source:
            st.caption("The data on screen do not come from this design yet.", width="stretch")
    refusal("simulate")


def _drafted(in_use: dict[str, Any]) -> dict[str, Any]:
    return effective(in_use | state.notes().get("design", {}))


def _simulate(in_use: dict[str, Any]) -> None:
    notes, design = state.notes(), _drafted(in_use)
    seed = design.pop("seed")
    state.load(example(SimulatedSource(Design(**design), seed)))
    notes["design"] = {}
