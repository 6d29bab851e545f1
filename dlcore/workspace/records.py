"""One analysis as the app keeps it: its name, its history and what its pages remember."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any, Protocol

from dlcore.base.phrases import counted
from dlcore.files.choices import Options, Reading
from dlcore.workspace.cache import footprint, study_bytes
from dlcore.workspace.history import History, Step
from dlcore.workspace.inputs import File, Inputs
from dlcore.workspace.origins import short_name

_STEP_BYTES = 5000


class Keeper(Protocol):
    """What a record needs of the store."""

    def changed(self, record: Record) -> None: ...
    def rename(self, record: Record, name: str) -> None: ...
    def load(self, record: Record) -> History: ...


class Notes(dict[str, Any]):
    """Choices on pages that are no part of an analysis, such as the open tab, as JSON values."""

    def __init__(
        self, changed: Callable[[str], None], values: dict[str, Any] | None = None
    ) -> None:
        super().__init__(values or {})
        self._changed = changed

    def __setitem__(self, key: str, value: Any) -> None:
        if key not in self or self[key] != value:
            super().__setitem__(key, value)
            self._changed(key)


@dataclass(frozen=True)
class Attempt:
    """Files or corrections that have not given a study yet. The analysis is as it was."""

    inputs: Inputs
    label: str
    added: tuple[File, ...] = ()
    """The files that have just come, which may be other data altogether."""
    apart: bool = False
    """Whether it is to begin another analysis."""
    before: Options | None = None
    reading: Reading | None = None
    problem: str | None = None
    pending: bool = True


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class Record:
    """Shared by all tabs that show it, and by the jobs that finish it. Any thread may change it."""

    keeper: Keeper
    name: str
    loaded: History | None
    """None while it lies on the disk alone."""
    id: str = field(default_factory=new_id)
    follows: str | None = None
    """The analysis that it replaced on screen, to which Undo leads back."""
    kept: bool = True
    """False for the opening example, until the user changes it."""
    about: str = ""
    changed_at: float = field(default_factory=time.time)
    seen_at: float = field(default_factory=time.time)
    revision: int = 0
    attempt: Attempt | None = None
    lock: RLock = field(default_factory=RLock)
    notes: Notes = field(init=False)

    def __post_init__(self) -> None:
        self.notes = Notes(lambda _: self.keeper.changed(self))
        self._describe()

    @property
    def history(self) -> History:
        with self.lock:
            if self.loaded is None:
                self.loaded = self.keeper.load(self)
            return self.loaded

    def edit(self, label: str, change: Callable[[Step], Step]) -> None:
        """Make a change that can be undone."""
        with self.lock:
            present = self.history.present
            if (step := replace(change(present), label=present.label)) != present:
                self.kept, self.changed_at = True, time.time()
                self.update(lambda history: history.after(replace(step, label=label)))

    def update(self, change: Callable[[History], History]) -> None:
        with self.lock:
            if (history := change(self.history)) != self.history:
                was, now = (short_name(h.present.analysis.source) for h in (self.history, history))
                if was != now and re.fullmatch(re.escape(was) + r"( \(\d+\))?", self.name):
                    self.keeper.rename(self, now)  # the user gave no name, so it follows the data
                self.loaded, self.revision = history, self.revision + 1
                self._describe()
                self.keeper.changed(self)

    def try_reading(self, attempt: Attempt | None) -> None:
        with self.lock:
            self.attempt, self.revision = attempt, self.revision + 1
            self.keeper.changed(self)

    def _describe(self) -> None:
        if self.loaded:
            study = self.loaded.present.analysis.study
            sizes = len(study.variables), len(study.conditions), study.total_size
            self.about = ", ".join(map(counted, sizes, ("variable", "condition", "row")))

    def parts(self) -> dict[int, int]:
        """The bytes in memory of each thing that it holds, by identity."""
        sizes = _files_of(self.attempt.inputs) if self.attempt else {}
        for step in self.loaded.steps if self.loaded else ():
            sizes |= parts_of(step, sizes)
        return sizes


def data_of(step: Step) -> dict[int, int]:
    """The bytes of a step's rows and files, by identity."""
    saved = step.inputs and step.inputs.saved
    studies = [step.analysis.study, *([saved.study] if saved else [])]
    return {id(study): study_bytes(study) for study in studies} | _files_of(step.inputs)


def parts_of(step: Step, known: dict[int, int] | None = None) -> dict[int, int]:
    graphs = [*step.analysis.found, *step.analysis.candidates]
    sizes = {id(part): footprint(part, {}) for part in graphs if id(part) not in (known or ())}
    return data_of(step) | sizes | {id(step): _STEP_BYTES}


def _files_of(inputs: Inputs | None) -> dict[int, int]:
    return {id(file.content): len(file.content) for file in inputs.files} if inputs else {}
