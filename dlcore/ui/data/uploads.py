"""From uploaded files to the user's analysis. Nothing changes until they give a valid study."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from dlcore import files, workspace
from dlcore.base.progress import Progress
from dlcore.files.choices import Choices, Reading
from dlcore.files.numbers import DecimalMark
from dlcore.ui import state, tasks
from dlcore.workspace.cache import CACHE, MISSING

if TYPE_CHECKING:
    from streamlit.runtime.uploaded_file_manager import UploadedFile

_LABEL = "Reading the files"
_BLANK_SHEET = ("sheet", "it is empty")
_REGROUPED = {"conditions": None, "control": None, "do": None, "variables": None}
# What has to be guessed afresh once a choice changes.
_DEPENDENT: dict[str, dict[str, Any]] = {
    "tables": {"condition": None, "indicators": None, "targets": None, **_REGROUPED},
    "condition": {"indicators": (), **_REGROUPED},
    "indicators": {"condition": "", **_REGROUPED},
    "targets": _REGROUPED,
}


@dataclass(frozen=True)
class Bundle:
    digest: str
    files: tuple[tuple[str, bytes], ...] = field(repr=False, compare=False)


@dataclass
class Upload:
    bundle: Bundle
    choices: Choices = field(default_factory=Choices)
    """The user's corrections alone. The reading has the guesses too."""
    decimal: DecimalMark | None = None
    header: bool | None = None
    reading: Reading | None = None
    problem: str | None = None
    pending: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.bundle.files)


def upload() -> Upload | None:
    return st.session_state.get("upload")


def receive(uploaded: Sequence["UploadedFile"]) -> None:
    if not uploaded:
        return
    if len(uploaded) == 1 and uploaded[0].name.lower().endswith(workspace.ANALYSIS_SUFFIX):
        reopen(uploaded[0])
        return
    contents = tuple((file.name, file.getvalue()) for file in uploaded)
    parts = [(name, hashlib.sha256(content).hexdigest()) for name, content in contents]
    bundle = Bundle(hashlib.sha256(repr(parts).encode()).hexdigest(), contents)
    # Taking a broken file out again must not cost the corrections made before it came.
    earlier = st.session_state.setdefault("corrections", {})
    if last := upload():
        earlier[last.bundle.digest] = last.choices, last.decimal, last.header
    st.session_state.upload = Upload(bundle, *earlier.get(bundle.digest, ()))


def reopen(file: "UploadedFile | None") -> None:
    if file is not None:
        state.load(workspace.open_analysis(file.getvalue(), file.name))


def choose(name: str, value: Any) -> None:
    """Correct one field of the reader's `Choices`."""
    if current := upload():
        changes = _DEPENDENT.get(name, {}) | {name: value}
        if name == "conditions" and current.choices.control not in value:
            changes["control"] = None
        current.choices, current.pending = replace(current.choices, **changes), True


def parse_with(**options: Any) -> None:
    """Read the files afresh with another `decimal` or `header`."""
    if current := upload():
        parsing: dict[str, Any] = {"decimal": current.decimal, "header": current.header}
        st.session_state.upload = Upload(current.bundle, **parsing | options)


def retry() -> None:
    if current := upload():
        current.pending = True


def advance() -> None:
    """Call before anything is drawn from the analysis, since a finished reading replaces it."""
    current = upload()
    if current is None or not current.pending:
        return
    call = partial(_read, current.bundle, current.decimal, current.header, current.choices)
    outcome = tasks.background(_LABEL, call, long=False, lasting=False)
    if outcome.running:
        return
    tasks.forget(_LABEL)
    current.pending = False
    if not (outcome.fresh and (reading := outcome.value)):
        current.problem = outcome.error
        return
    current.reading, current.problem = reading, reading.problem
    if reading.study:
        telling = tuple(i for i in reading.left_out if (i.kind, i.reason) != _BLANK_SHEET)
        notes = tuple(replace(reading, left_out=telling).summary())
        source = workspace.FileSource(
            current.names, reading.choices, current.decimal, current.header, notes
        )
        state.load_data(workspace.Analysis(reading.study, source))


def _read(
    bundle: Bundle,
    decimal: DecimalMark | None,
    header: bool | None,
    choices: Choices,
    progress: Progress,
) -> Reading:
    key = ("tables", bundle.digest, decimal, header)
    if (tables := CACHE.get(key)) is MISSING:
        tables = files.load_tables(list(bundle.files), decimal, header, progress)
        CACHE.put(key, tables)
    progress(0.9, "Finding the conditions and variables")
    return files.interpret(tables, choices)
