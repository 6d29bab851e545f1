"""The controls that correct how uploaded files were understood."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dlcore import files
from dlcore.base.phrases import listed
from dlcore.files.names import Names
from dlcore.files.vocabulary import ALL_GENES, BY_FILE, BY_NAME
from dlcore.files.wide import WIDE
from dlcore.ui.data import targets, uploads
from dlcore.ui.widgets import attempt, bound, literal, refusal

_TRANSFORMS = {"none": "None", "log": "log", "arcsinh": "arcsinh", "counts": "Counts"}
_GENES = {"worked": "Knock-down worked", "targeted": "All targeted", "all": "All genes"}
_MOST_CHIPS = 40
"""A longer selection is edited as text."""
_LAYERS = {"compensated": "Compensated for spillover", "stored": "As stored, not compensated"}
_WELL_SOURCES = {BY_NAME: "Names (ctrl_rep1, TP53_g2)", BY_FILE: "Files or sheets"}
_DECIMALS = {"": "Detect", ".": "Point: 1.5", ",": "Comma: 1,5"}
_HEADERS = {"Detect": None, "Names": True, "Numbers": False}


def show(upload: uploads.Upload) -> None:
    if reading := upload.reading:
        _remedies(reading)
        _layer(upload, reading)
        _control_and_transform(upload, reading)
        _contents(upload, reading)
    if not upload.inputs.files:
        return
    stuck = bool(upload.problem and not (reading and reading.options.conditions))
    with st.expander("File layout", expanded=stuck):
        if reading:
            _grouping(upload, reading)
        _parsing(upload)


def _choice(
    widget: Callable[..., Any], label: str, upload: uploads.Upload, name: str, **options: Any
) -> None:
    """A widget for one field of `Choices`: the user's own choice, or else the reader's guess."""
    reading = upload.reading
    assert reading is not None
    value = getattr(reading.choices, name)
    if upload.pending and getattr(upload.inputs.choices, name) is not None:
        value = getattr(upload.inputs.choices, name)
    if widget is st.multiselect:
        value = list(filter(set(options["options"]).__contains__, value or ()))
    elif value is None and name == "condition":  # the reader asks, and None is an answer too
        options["options"] = (None, *options["options"])
    elif value not in options["options"]:
        value = options["options"][0]
    bound(widget, label, value, partial(_choose, reading, name), f"upload {name}", **options)


def _choose(reading: files.Reading, name: str, value: Any) -> None:
    if name == "variables" and reading.choices.is_screen:  # its conditions follow its genes
        uploads.choose("genes", reading.choices.genes)
    uploads.choose(name, value)


def _selection(
    label: str, upload: uploads.Upload, reading: files.Reading, name: str, **options: Any
) -> None:
    """Some of the conditions or variables: a few as chips, and of many a list to paste into."""
    offered, now = getattr(reading.options, name), getattr(reading.choices, name) or ()
    if len(now) <= _MOST_CHIPS:
        _choice(st.multiselect, label, upload, name, options=offered, **options)
        if len(offered) <= WIDE:
            return

    def change(text: str) -> None:
        names, kind = Names(offered), name.removesuffix("s")
        lines = [line.strip() for line in text.splitlines()]
        typed = [
            n for line in lines for n in ([line] if names.find(line) else re.split("[,\t]", line))
        ]
        _choose(reading, name, [names.require(n.strip(), kind) for n in typed if n.strip()] or None)

    with st.expander(f"{label}: {len(now):,} of {len(offered):,}", key=f"list of {name}"):
        about = "One a line. Edit the list or paste your own, or empty it for the usual choice."
        bound(
            st.text_area,
            about,
            "\n".join(now),
            attempt(change, name),
            f"upload listed {name}",
            height=160,
        )
        refusal(name)


def _remedies(reading: files.Reading) -> None:
    if suggested := reading.suggested_variables:
        st.button(
            f"Use the {len(suggested)} suggested variables",
            type="primary",
            on_click=uploads.choose,
            args=("variables", suggested),
        )
    if reading.suggested_transpose:
        st.button(
            "Transpose: each column is one sample",
            type="primary",
            on_click=uploads.choose,
            args=("transpose", True),
        )
    if constant := reading.suggested_do:
        do = dict(reading.choices.do or ())
        marked = do | {name: (*do.get(name, ()), *held) for name, held in constant.items()}
        names = dict.fromkeys(name for held in constant.values() for name in held)
        st.button(
            f"Mark {literal(listed(names, 3))} as held fixed",
            help="It is constant in a condition. A saturated sensor is not held fixed.",
            on_click=uploads.choose,
            args=("do", marked),
        )


def _layer(upload: uploads.Upload, reading: files.Reading) -> None:
    if len(layers := reading.options.layer) > 1:
        _choice(
            st.selectbox,
            "Values",
            upload,
            "layer",
            options=layers,
            format_func=lambda name: _LAYERS.get(name, name),
            help="The versions of the values that the files hold: an h5ad file's matrices, or "
            "cytometry events with and without their spillover matrix.",
        )


def _control_and_transform(upload: uploads.Upload, reading: files.Reading) -> None:
    choices = reading.choices
    if not choices.conditions:
        return
    left, right = st.columns([2, 3])
    why = f"The unperturbed condition. This one because {literal(reading.control_reason)}."
    kept = list(filter(set(choices.conditions).__contains__, reading.options.conditions))
    _choice(left.selectbox, "Control", upload, "control", options=kept, help=why)
    suggested = _TRANSFORMS[reading.suggested_transform or "none"]
    _choice(
        right.segmented_control,
        "Transform",
        upload,
        "transform",
        options=list(_TRANSFORMS),
        format_func=_TRANSFORMS.get,
        required=True,
        help="The model is linear, so skewed intensities need a log, or arcsinh where some are "
        "zero or negative. Counts puts raw sequencing counts on a log scale, adjusted for depth. "
        f"Suggested for these data: {suggested}.",
    )
    if choices.transform == "counts" and len(reading.options.depth) > 1:
        _choice(
            st.selectbox,
            "Sequencing depth from",
            upload,
            "depth",
            options=reading.options.depth,
            format_func=lambda name: "All genes in the file" if name == ALL_GENES else name,
            help="If the file holds only some of the genes, choose the column of total counts.",
        )
    if choices.transform == "arcsinh":
        change = attempt(partial(uploads.choose, "cofactor"), "upload")
        label = "Cofactor c in arcsinh(x / c)"
        bound(st.number_input, label, choices.cofactor, change, "upload cofactor", format="%g")


def _contents(upload: uploads.Upload, reading: files.Reading) -> None:
    choices, offered = reading.choices, reading.options
    if offered.conditions:
        _selection("Conditions", upload, reading, "conditions")
    if upload.inputs.files and offered.conditions:
        _choice(
            st.multiselect,
            "Wells or replicates are told apart by",
            upload,
            "wells",
            options=[name for name in offered.wells if name != choices.condition],
            format_func=lambda name: _WELL_SOURCES.get(name, name),
            placeholder="Nothing: each condition is one well",
            select_all=False,
            help="Rows from one well, dish or animal share its quirks. Once those are named, "
            "what differs between them counts as uncertainty, and not as an effect.",
        )
    if upload.inputs.files and offered.conditions and offered.adjust:
        _choice(
            st.multiselect,
            "Adjust for",
            upload,
            "adjust",
            options=[name for name in offered.adjust if name != choices.condition],
            placeholder="Nothing",
            select_all=False,
            help="A batch, donor, cell type or number whose effect is taken out. Do not choose "
            "what the perturbations themselves change: that part of their effect would go too.",
        )
    if choices.genes:
        _choice(
            st.segmented_control,
            "Genes of the screen",
            upload,
            "genes",
            options=list(_GENES),
            format_func=_GENES.get,
            required=True,
            help="A gene's effects show when its knock-down works. A condition whose gene is left "
            "out is left out too. The tab Targets shows how well each did.",
        )
    if offered.variables:
        _selection("Variables", upload, reading, "variables", placeholder="Type to find a variable")
    if choices.variables and choices.conditions:
        # A suggestion that was cleared keeps an empty entry, or it would come back.
        aimed = dict.fromkeys(reading.suggested_targets, ()) | dict(choices.aimed_at or ())
        targets.editor(
            choices.conditions,
            choices.variables,
            {"aimed_at": aimed, "do": dict(choices.do or ())},
            uploads.choose,
            "upload",
        )


def _grouping(upload: uploads.Upload, reading: files.Reading) -> None:
    offered = reading.options
    if len(offered.tables) > 1:
        _choice(
            st.multiselect, "Files, sheets and data sets", upload, "tables", options=offered.tables
        )
    for name, columns, label, nothing in (
        ("condition", offered.condition, "the condition", "None: each file or sheet is one"),
        ("targets", offered.targets, "what it was aimed at", "None: the names suggest it"),
        ("do_column", offered.targets, "what it held fixed", "None"),
    ):
        if columns:
            about = {"options": ("", *columns), "format_func": partial(_or, nothing)}
            _choice(st.selectbox, f"Column that names {label}", upload, name, **about)
    if offered.indicators:
        label = "Columns of 0 and 1 that mark the conditions"
        _choice(st.multiselect, label, upload, "indicators", options=offered.indicators)


def _or(nothing: str, name: str | None) -> str:
    return "Choose one" if name is None else name or nothing


def _parsing(upload: uploads.Upload) -> None:
    left, right = st.columns(2)
    bound(
        left.selectbox,
        "Decimal mark",
        upload.inputs.decimal or "",
        lambda mark: uploads.parse_with(decimal=mark or None),
        "upload decimal",
        options=list(_DECIMALS),
        format_func=_DECIMALS.get,
    )
    bound(
        right.selectbox,
        "First row holds",
        next(text for text, header in _HEADERS.items() if header is upload.inputs.header),
        lambda text: uploads.parse_with(header=_HEADERS[text]),
        "upload header",
        options=list(_HEADERS),
    )
    bound(
        st.checkbox,
        "Rows are variables, and columns are samples",
        bool(upload.inputs.choices.transpose),
        partial(uploads.choose, "transpose"),
        "upload transpose",
    )
