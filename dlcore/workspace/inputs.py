"""What a study is read from, with the user's corrections: files, or a saved analysis's rows."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from dlcore import files
from dlcore.base.errors import InputError
from dlcore.base.progress import Progress, silent
from dlcore.files.choices import Choices, Options, Reading
from dlcore.files.numbers import DecimalMark
from dlcore.workspace.analysis import Analysis
from dlcore.workspace.cache import CACHE, MISSING
from dlcore.workspace.origins import FileSource
from dlcore.workspace.rereading import reread, source_after

_BLANK_SHEET = ("sheet", "it is empty")
_BY_CONDITION = ("do", "aimed_at")
# A way of grouping the rows rules out its rivals.
_RIVALS: dict[str, dict[str, Any]] = {
    "condition": {"indicators": ()},
    "indicators": {"condition": ""},
}
_SELECTIONS = ("tables", "conditions")


@dataclass(frozen=True)
class File:
    """Equal to another with the same name and content."""

    name: str
    digest: str
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, name: str, content: bytes) -> File:
        return cls(name, hashlib.sha256(content).hexdigest(), content)


@dataclass(frozen=True)
class Inputs:
    files: tuple[File, ...] = ()
    choices: Choices = field(default_factory=Choices)
    """The user's corrections alone. A reading has the guesses too."""
    decimal: DecimalMark | None = None
    header: bool | None = None
    saved: Analysis | None = None
    """In place of files: the study and the source of a reopened analysis."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(file.name for file in self.files)

    def choosing(self, name: str, value: Any) -> Inputs:
        """With one field of `Choices` corrected."""
        changes = (_RIVALS.get(name, {}) if value else {}) | {name: value}
        return replace(self, choices=replace(self.choices, **changes))

    def adding(self, new: Sequence[File]) -> Inputs:
        """With these files too, each in place of any of the same name."""
        return replace(self, files=tuple({f.name: f for f in (*self.files, *new)}.values()))


def read(
    inputs: Inputs, before: Options | None = None, progress: Progress = silent
) -> tuple[Inputs, Reading]:
    """The reading, and the inputs without the corrections that no longer apply.

    `before` is what was on offer when the corrections were made. A file or a condition that has
    come since is taken in, even if others were left out.
    """
    if inputs.saved:
        return inputs, reread(inputs.saved, inputs.choices)
    key = ("tables", tuple((f.name, f.digest) for f in inputs.files), inputs.decimal, inputs.header)
    if (tables := CACHE.get(key)) is MISSING:
        contents = [(file.name, file.content) for file in inputs.files]
        tables = files.load_tables(contents, inputs.decimal, inputs.header, progress)
        CACHE.put(key, tables)
    choices = inputs.choices
    while True:  # each round gets further, and so learns what the next choices can be
        progress(0.9, "Finding the conditions and variables")
        reading = files.interpret(tables, choices)
        if (fitting := _applicable(choices, reading.options, before)) == choices:
            return replace(inputs, choices=choices), reading
        choices = fitting


def _applicable(choices: Choices, offered: Options, before: Options | None) -> Choices:
    """The choices as far as they name what is on offer. A reading offers nothing past a problem."""
    changes: dict[str, Any] = {}
    for name in (entry.name for entry in fields(Options)):
        value, options = getattr(choices, name, None), getattr(offered, name)
        if not value or not (options or (offered.variables and name != "conditions")):
            continue
        if isinstance(value, str):
            changes[name] = value if value in options else None
        else:
            known = getattr(before, name) if before and name in _SELECTIONS else ()
            new = [item for item in options if known and item not in known]
            changes[name] = [item for item in (*value, *new) if item in options] or None
    if conditions := offered.conditions:
        kept = changes.get("conditions") or conditions
        changes["control"] = choices.control if choices.control in kept else None
        for name in _BY_CONDITION:
            if pairs := getattr(choices, name, None):
                changes[name] = {
                    condition: [variable for variable in named if variable in offered.variables]
                    for condition, named in pairs
                    if condition in conditions
                } or None
    return replace(choices, **changes)


def belong_together(inputs: Inputs, new: Sequence[File], variables: Sequence[str]) -> bool:
    """False if the new files make a study of their own, of other variables."""
    try:
        offered = read(Inputs(tuple(new), decimal=inputs.decimal))[1].options.variables
    except InputError:
        return True
    shared = {name.casefold() for name in offered} & {name.casefold() for name in variables}
    return len(offered) < 2 or len(shared) >= 2


def analysis_of(inputs: Inputs, reading: Reading) -> Analysis:
    """The study of a reading that gave one, with its source."""
    study = reading.require_study()
    if inputs.saved:
        return Analysis(study, source_after(inputs.saved, reading))
    telling = tuple(i for i in reading.left_out if (i.kind, i.reason) != _BLANK_SHEET)
    notes = tuple(replace(reading, left_out=telling).summary())
    source = FileSource(inputs.names, reading.choices, inputs.decimal, inputs.header, notes)
    return Analysis(study, source)
