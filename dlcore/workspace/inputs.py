"""What a study is read from, with the user's corrections: files, or a saved analysis's rows."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from dlcore import files
from dlcore.base.errors import InputError
from dlcore.base.progress import Progress, silent
from dlcore.files.choices import Choices, Options, Reading
from dlcore.files.numbers import DecimalMark
from dlcore.files.reading import stages
from dlcore.files.sources import stamp_of, stays_on_disk
from dlcore.workspace.analysis import Analysis
from dlcore.workspace.cache import CACHE, MISSING
from dlcore.workspace.origins import FileSource
from dlcore.workspace.rereading import reread, source_after
from dlcore.workspace.saving import ANALYSIS_SUFFIX

_BLANK_SHEET = ("sheet", "it is empty")
_BY_CONDITION = ("do", "aimed_at")
# A way of grouping the rows, or of choosing the genes, rules out its rivals.
_RIVALS: dict[str, dict[str, Any]] = {
    "condition": {"indicators": ()},
    "indicators": {"condition": ""},
    "genes": {"variables": None},
}
_SELECTIONS = ("tables", "conditions")


@dataclass(frozen=True)
class File:
    """Equal to another with the same name and content."""

    name: str
    digest: str
    content: bytes = field(repr=False, compare=False)
    path: str | None = None
    """In place of the content, for a file that is read where it lies."""

    @classmethod
    def of(cls, name: str, content: bytes) -> File:
        return cls(name, hashlib.sha256(content).hexdigest(), content)

    @classmethod
    def at(cls, typed: str) -> File:
        """An h5ad file or a saved analysis. Only for a user whose own computer this is."""
        text = typed.replace("\0", "").strip().strip("\"'")  # as a file manager copies a path
        path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises on '~nobody')
        if not (stays_on_disk(path) or path.suffix.lower() == ANALYSIS_SUFFIX):
            raise InputError(
                "Only an .h5ad file or a saved analysis is opened by its path. Upload other files."
            )
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            raise InputError(f"There is no file '{path}'. Check the path.")
        return cls(path.name, hashlib.sha256(stamp_of(path).encode()).hexdigest(), b"", str(path))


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
    parsing, interpreting = stages(progress)
    if (tables := CACHE.get(key)) is MISSING:
        contents = [file.path or (file.name, file.content) for file in inputs.files]
        tables = files.load_tables(contents, inputs.decimal, inputs.header, parsing)
        if not any(file.path for file in inputs.files):  # one on disk may change
            CACHE.put(key, tables)
    choices = inputs.choices
    while True:  # each round gets further, and so learns what the next choices can be
        interpreting(0, "Finding the conditions and variables")
        reading = files.interpret(tables, choices, interpreting)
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
            known = set(getattr(before, name) if before and name in _SELECTIONS else ())
            new = [item for item in options if known and item not in known]
            changes[name] = list(filter(set(options).__contains__, (*value, *new))) or None
    if conditions := set(offered.conditions):
        variables = set(offered.variables)
        kept = changes.get("conditions") or conditions
        changes["control"] = choices.control if choices.control in kept else None
        for name in _BY_CONDITION:
            if pairs := getattr(choices, name, None):
                changes[name] = {
                    condition: [variable for variable in named if variable in variables]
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
    reading = replace(reading, left_out=telling)
    return Analysis(study, FileSource.of(inputs.names, reading, inputs.decimal, inputs.header))
