"""From uploaded files to the user's analysis. Nothing changes until they give a valid study."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dlcore import workspace
from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress
from dlcore.files.choices import Options, Reading
from dlcore.ui import keeping, state, tasks, visitor
from dlcore.workspace import Analysis, FileSource, changes
from dlcore.workspace.cache import CACHE, call_key
from dlcore.workspace.inputs import File, Inputs, analysis_of, belong_together, read
from dlcore.workspace.records import Attempt

_LABEL = "Reading the files"


@dataclass(frozen=True)
class Upload:
    """What the controls show: the reading in use, or else one that is being tried."""

    inputs: Inputs
    reading: Reading | None
    in_use: bool
    problem: str | None = None
    pending: bool = False


def upload() -> Upload | None:
    """None for data that were not read from files. May draw a progress bar."""
    if attempt := state.session().record.attempt:
        shown = Upload(attempt.inputs, attempt.reading, False, attempt.problem, attempt.pending)
    elif inputs := _in_use():
        outcome = tasks.background("Looking at the files", partial(_described, inputs), long=False)
        reading, source = outcome.value if outcome.fresh else None, state.analysis().source
        if reading and inputs.files and isinstance(source, FileSource):
            reading = replace(reading, choices=source.choices)
        shown = Upload(inputs, reading, True)
    else:
        return None
    st.session_state.offered = shown.reading and shown.reading.options
    return shown


def _in_use() -> Inputs | None:
    step = state.session().step
    study, source = step.analysis.study, step.analysis.source
    if step.inputs or not (source is None or isinstance(source, FileSource)):
        return step.inputs
    return Inputs(saved=Analysis(study, source))


def _described(inputs: Inputs, progress: Progress) -> Reading:
    return replace(read(inputs, None, progress)[1], study=None)


def taken(uploaded: Sequence[Any]) -> list[File]:
    """The files of an uploader, which then lets go of them: the analysis is their one home."""
    # A browser that has not seen the new uploader yet names the files again, as deleted ones.
    uploaded = [file for file in uploaded if isinstance(file, UploadedFile)]
    if uploaded:
        st.session_state.pop("uploaders", None)
    if context := get_script_run_ctx():
        for file in uploaded:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return [File.of(file.name, file.getvalue()) for file in uploaded]


def uploader_key(name: str) -> str:
    """A new key empties an uploader."""
    return f"{name} {st.session_state.setdefault('uploaders', secrets.token_hex(4))}"


def receive(files: Sequence[File], apart: bool = False) -> None:
    """Add files to those at hand, or with `apart` begin another analysis of them."""
    saved = [file for file in files if file.name.lower().endswith(workspace.ANALYSIS_SUFFIX)]
    data = tuple(file for file in files if file not in saved)
    _reopen(saved)
    if saved and len(files) > 1:
        state.tell(
            f"A saved analysis holds its own data, so {listed(file.name for file in saved)} "
            "opened on its own. You will find it under Recent, on the Data page."
        )
    if not data:
        return
    keeping.shelf().store.make_room({id(file.content): len(file.content) for file in data})
    old, label = _attempt(), f"adding {listed((file.name for file in data), 2)}"
    names = {file.name for file in data}
    if apart or saved:
        _try(Attempt(Inputs(data), label, apart=True))
    elif old and old.inputs.files and not names >= {*old.inputs.names}:
        _try(replace(old, inputs=old.inputs.adding(data), added=data, label=label))
    elif old and old.inputs.files:
        same = {*data} >= {*old.inputs.files}
        _try(replace(old, inputs=old.inputs.adding(data), label=label, apart=old.apart or not same))
    elif isinstance(source := state.analysis().source, FileSource) and _names(source) == names:
        _try(
            Attempt(Inputs(data, source.choices, source.decimal, source.header), label, apart=True)
        )
    else:
        _try(Attempt(Inputs(data), label, apart=True))


def receive_path(typed: str) -> None:
    """Begin another analysis, of a file on this computer. Its files are not for visitors."""
    if typed.strip() and not visitor.is_served():
        receive([File.at(typed)], apart=True)
        st.session_state.pop("uploaders", None)


def _names(source: FileSource) -> set[str]:
    return {PurePath(name).name for name in source.names}


def _reopen(files: Sequence[File]) -> None:
    for file in files:
        saved = workspace.open_analysis(file.path or file.content, file.name)
        state.load(saved, PurePath(file.name).stem)


def keep_files(names: Sequence[str]) -> None:
    """Take out the files that are not named."""
    if not (old := _attempt()):
        return
    kept = tuple(file for file in old.inputs.files if file.name in names)
    if kept:
        gone = listed((name for name in old.inputs.names if name not in names), 2)
        _try(
            replace(old, inputs=replace(old.inputs, files=kept), added=(), label=f"removing {gone}")
        )
    elif state.session().record.attempt:
        discard()
    else:
        raise InputError("An analysis needs at least one file. Add the new one first.")


def choose(name: str, value: Any) -> None:
    """Correct one field of the reader's `Choices`."""
    if old := _attempt():
        before, offered = old.before, st.session_state.get("offered")
        if before and hasattr(offered, name):
            before = replace(before, **{name: getattr(offered, name)})
        label = f"the correction of '{name.replace('_', ' ')}'"
        _try(replace(old, inputs=old.inputs.choosing(name, value), before=before, label=label))


def parse_with(**options: Any) -> None:
    """Read the files afresh with another `decimal` or `header`."""
    if old := _attempt():
        _try(replace(old, inputs=replace(old.inputs, **options), label="the change of file layout"))


def discard() -> None:
    state.session().record.try_reading(None)


def _attempt() -> Attempt | None:
    """The reading that is being tried, or else the one in use as a start."""
    state.refresh()
    if attempt := state.session().record.attempt:
        return attempt
    inputs = _in_use()
    return Attempt(inputs, "", before=st.session_state.get("offered")) if inputs else None


def _try(attempt: Attempt) -> None:
    record = state.session().record
    if attempt.inputs == _in_use():
        record.try_reading(None)
    else:
        record.try_reading(replace(attempt, pending=True, problem=None))


def advance() -> None:
    """Call before anything is drawn from the analysis, since a finished reading replaces it."""
    record = state.session().record
    if (attempt := record.attempt) is None or not attempt.pending:
        tasks.forget(_LABEL)
        return
    call = partial(_read, attempt.inputs, attempt.before, attempt.added)
    outcome = tasks.background(_LABEL, call, long=False, lasting=False)
    if outcome.running:
        return
    tasks.forget(_LABEL)
    with record.lock:
        if record.attempt is not attempt:  # another tab has dealt with it
            return
        record.try_reading(None)
    if outcome.cancelled:
        return
    reading, problem = None, outcome.error
    if outcome.fresh and outcome.value:
        inputs, reading = outcome.value
        if inputs.files != attempt.inputs.files:
            attempt = Attempt(Inputs(inputs.files), attempt.label, apart=True)
        try:
            _adopt(attempt, inputs, reading)
            return
        except InputError as error:
            reading, problem = replace(reading, study=None), str(error)
    record.try_reading(replace(attempt, added=(), reading=reading, problem=problem, pending=False))


def _adopt(attempt: Attempt, inputs: Inputs, reading: Reading) -> None:
    new, old = analysis_of(inputs, reading), state.session().step
    CACHE.put(call_key(_described, (inputs,), {}), replace(reading, study=None))
    source = old.analysis.source
    if not attempt.apart:
        state.correct(attempt.label, new, inputs)
    elif isinstance(source, FileSource) and _names(source) == {*inputs.names}:
        state.load(state.carried_over(old, new, inputs))  # another version of the same files
    else:
        state.load(changes.first_step(new, inputs))


def _read(
    inputs: Inputs, before: Options | None, added: tuple[File, ...], progress: Progress
) -> tuple[Inputs, Reading]:
    if before and added and not belong_together(inputs, added, before.variables):
        return read(Inputs(added), None, progress)
    return read(inputs, before, progress)
