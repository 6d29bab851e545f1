"""The controls that correct how uploaded files were understood."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from dlcore import files
from dlcore.base.phrases import listed
from dlcore.data.study import MAX_VARIABLES
from dlcore.ui.data import uploads
from dlcore.ui.widgets import attempt, bound, literal

_TRANSFORMS = {"none": "None", "log": "log", "arcsinh": "arcsinh"}
_DECIMALS = {"": "Detect", ".": "Point: 1.5", ",": "Comma: 1,5"}
_HEADERS = {"Detect": None, "Names": True, "Numbers": False}


def show(upload: uploads.Upload) -> None:
    if reading := upload.reading:
        _remedies(reading)
        _control_and_transform(upload, reading)
        _contents(upload, reading)
    if not upload.inputs.files:
        return
    with st.expander("File layout", expanded=bool(upload.problem and not reading)):
        if reading:
            _grouping(upload, reading)
        _parsing(upload)


def do_targets(
    conditions: Sequence[str],
    variables: Sequence[str],
    do: Mapping[str, Sequence[str]],
    on_change: Callable[[dict[str, Sequence[str]]], None],
    key: str,
) -> None:
    """Choose, for one condition at a time, the variables that it sets from outside."""
    left, right = st.columns(2)
    condition = left.selectbox("In condition", conditions, key=f"{key} held in")
    bound(
        right.multiselect,
        "Set from outside (do-targets)",
        [name for name in do.get(condition, ()) if name in variables],
        lambda held: on_change({**do, condition: held}),
        f"{key} held {condition}",
        options=variables,
        placeholder="None",
        select_all=False,
        help="Variables that the condition cuts off from their causes, as a knockout or a clamp "
        "does. A drug that only pushes a variable needs no entry.",
    )


def _choice(
    widget: Callable[..., Any], label: str, upload: uploads.Upload, name: str, **options: Any
) -> None:
    """A widget for one field of `Choices`: the user's own choice, or else the reader's guess."""
    assert upload.reading is not None
    value = getattr(upload.reading.choices, name)
    if upload.pending and getattr(upload.inputs.choices, name) is not None:
        value = getattr(upload.inputs.choices, name)
    if widget is st.multiselect:
        value = [item for item in value or () if item in options["options"]]
    elif value not in options["options"]:
        value = options["options"][0]
    bound(widget, label, value, partial(uploads.choose, name), f"upload {name}", **options)


def _remedies(reading: files.Reading) -> None:
    if suggested := reading.suggested_variables:
        st.button(
            f"Use the {len(suggested)} variables whose variance changes most",
            type="primary",
            on_click=uploads.choose,
            args=("variables", suggested),
        )
    if constant := reading.suggested_do:
        do = dict(reading.choices.do or ())
        marked = do | {name: (*do.get(name, ()), *held) for name, held in constant.items()}
        names = dict.fromkeys(name for held in constant.values() for name in held)
        st.button(
            f"Mark {literal(listed(names, 3))} as held fixed",
            type="primary",
            on_click=uploads.choose,
            args=("do", marked),
        )


def _control_and_transform(upload: uploads.Upload, reading: files.Reading) -> None:
    choices = reading.choices
    if not choices.conditions:
        return
    left, right = st.columns(2)
    why = f"The unperturbed condition. This one because {literal(reading.control_reason)}."
    kept = [name for name in reading.options.conditions if name in choices.conditions]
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
        f"zero or negative. Suggested for these data: {suggested}.",
    )
    if choices.transform == "arcsinh":
        change = attempt(partial(uploads.choose, "cofactor"), "upload")
        label = "Cofactor c in arcsinh(x / c)"
        bound(st.number_input, label, choices.cofactor, change, "upload cofactor", format="%g")


def _contents(upload: uploads.Upload, reading: files.Reading) -> None:
    choices, offered = reading.choices, reading.options
    if offered.conditions:
        _choice(st.multiselect, "Conditions", upload, "conditions", options=offered.conditions)
    if offered.variables:
        _choice(
            st.multiselect,
            "Variables",
            upload,
            "variables",
            options=offered.variables,
            max_selections=MAX_VARIABLES,
            placeholder="Type to find a variable",
        )
    if choices.variables and choices.conditions:
        change = partial(uploads.choose, "do")
        do_targets(choices.conditions, choices.variables, dict(choices.do or ()), change, "upload")


def _grouping(upload: uploads.Upload, reading: files.Reading) -> None:
    offered = reading.options
    if len(offered.tables) > 1:
        _choice(st.multiselect, "Files and sheets", upload, "tables", options=offered.tables)
    for name, label, nothing in (
        ("condition", "Column that names the condition", "None: each file or sheet is one"),
        ("targets", "Column that names the do-targets", "None"),
    ):
        if columns := getattr(offered, name):
            shown = partial(_or, nothing)
            _choice(st.selectbox, label, upload, name, options=("", *columns), format_func=shown)
    if offered.indicators:
        label = "Columns of 0 and 1 that mark the conditions"
        _choice(st.multiselect, label, upload, "indicators", options=offered.indicators)


def _or(nothing: str, name: str) -> str:
    return name or nothing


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
