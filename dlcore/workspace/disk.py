"""A record as a folder. docs/saved-analyses.md lists its files.

Rows, uploads and steps are named after their content, and so written once. `record.json` names
those in use, and is replaced last: a kill at any moment leaves the last state that was whole.
"""

import gzip
import hashlib
import json
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from dlcore.base.errors import InputError
from dlcore.data.study import Study
from dlcore.files.choices import Choices, Options
from dlcore.files.replacing import replacing
from dlcore.model import Settings
from dlcore.workspace.analysis import Analysis
from dlcore.workspace.history import History, Step
from dlcore.workspace.inputs import File, Inputs
from dlcore.workspace.migration import VERSION, upgraded
from dlcore.workspace.records import Attempt
from dlcore.workspace.saving import from_index, index_of, json_bytes, open_analysis, write_analysis
from dlcore.workspace.searches import Request

DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, zlib.error)
_RECORD = "record.json"
_PRIVATE = 0o600


def make_private(folder: Path) -> None:
    """Create it, and any missing folder above it, for this user alone."""
    for level in [*reversed(folder.parents), folder]:
        if not level.is_dir():
            level.mkdir(mode=0o700, exist_ok=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path, _PRIVATE) as stream:
        stream.write(json_bytes(value))


@dataclass
class Folder:
    path: Path
    stamp: str | None = None
    """Of the `record.json` that this process last read or wrote."""
    _written: dict[int, tuple[Step, list[str]]] = field(default_factory=dict)

    def heading(self) -> dict[str, Any]:
        return json.loads((self.path / _RECORD).read_bytes())

    def changed_elsewhere(self) -> bool:
        """Whether another run of the app has saved here since."""
        try:
            return self.heading()["stamp"] != self.stamp
        except DAMAGE:
            return False

    def forget(self) -> None:
        self._written = {}

    def write(
        self, heading: dict[str, Any], history: History | None, attempt: Attempt | None
    ) -> None:
        """With no history, only the heading changes."""
        if history is None:
            write_json(self.path / _RECORD, self.heading() | heading)
            return
        make_private(self.path)
        present = {file.name for file in self.path.iterdir()}
        written = {}
        for step in history.steps:
            _, names = self._written.get(id(step), (step, [""]))
            whole = present.issuperset(names)
            written[id(step)] = step, names if whole else _Writer(self.path, present).step(step)
        steps = [written[id(step)][1][0] for step in history.steps]
        stamp, waiting = secrets.token_hex(8), _Writer(self.path, present)
        place = {"steps": steps, "at": history.at, "clipped": history.clipped, "stamp": stamp}
        tried = {"attempt": attempt and waiting.attempt(attempt)}
        write_json(self.path / _RECORD, heading | place | tried)
        self.stamp, self._written = stamp, written
        used = {name for _, names in written.values() for name in names}
        for name in present - {_RECORD, *used, *waiting.names}:
            (self.path / name).unlink(missing_ok=True)

    def read(self) -> tuple[History, Attempt | None]:
        """A damaged step costs only itself. If it is the present, the nearest stands in."""
        heading, reader = self.heading(), _Reader(self.path)
        steps: dict[int, Step] = {}
        problem = None
        for k, name in enumerate(heading["steps"]):
            try:
                steps[k] = reader.step(name)
            except DAMAGE as error:
                problem = error
        if not steps:
            raise InputError(str(problem))
        at = min(steps, key=lambda k: abs(k - heading["at"]))
        self.stamp = heading["stamp"]
        clipped = bool(heading["clipped"] or problem)
        attempt = None
        with suppress(*DAMAGE):  # it is no part of the analysis, which must still open
            attempt = heading["attempt"] and reader.attempt(heading["attempt"])
        return History(tuple(steps.values()), list(steps).index(at), clipped), attempt


class _Writer:
    """Writes the files that something needs, unless they are `present`, and notes their names."""

    def __init__(self, path: Path, present: set[str]) -> None:
        self._path, self._present = path, present
        self.names: list[str] = []

    def step(self, step: Step) -> list[str]:
        """The names of its files, its own first."""
        request, inputs = step.request and asdict(step.request), step.inputs
        about = {"label": step.label, "request": request, "inputs": inputs and self._inputs(inputs)}
        text = json_bytes(self._analysis(step.analysis) | about)
        name = f"step-{hashlib.sha256(text).hexdigest()[:32]}.json.gz"
        self._put(name, lambda stream: stream.write(gzip.compress(text, 1)))
        return self.names

    def attempt(self, attempt: Attempt) -> dict[str, Any]:
        """What was asked for. What came of it is found by reading again."""
        return {
            "inputs": self._inputs(attempt.inputs),
            "version": VERSION,
            "label": attempt.label,
            "added": [file.name for file in attempt.added],
            "apart": attempt.apart,
            "before": attempt.before and asdict(attempt.before),
        }

    def _inputs(self, inputs: Inputs) -> dict[str, Any]:
        return {
            "files": list(map(self._file, inputs.files)),
            "choices": asdict(inputs.choices),
            "decimal": inputs.decimal,
            "header": inputs.header,
            "saved": inputs.saved and self._analysis(inputs.saved),
        }

    def _analysis(self, analysis: Analysis) -> dict[str, Any]:
        name = f"rows-{analysis.study.digest[:32]}.dlcore"
        self._put(name, lambda stream: write_analysis(Analysis(analysis.study), stream))
        return {"rows": name, "index": index_of(analysis)}

    def _file(self, file: File) -> list[str]:
        if file.path:
            return [file.name, file.digest, file.path]
        self._put(f"file-{file.digest}", lambda stream: stream.write(file.content))
        return [file.name, file.digest]

    def _put(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        if name not in self._present:
            with replacing(self._path / name, _PRIVATE) as stream:
                write(stream)
            self._present.add(name)
        self.names.insert(0, name)


class _Reader:
    """Reads steps so that they share their rows, files and graphs, as they did when written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._studies: dict[str, Study] = {}
        self._contents: dict[str, bytes] = {}
        self._graphs: dict[Any, Analysis] = {}

    def step(self, name: str) -> Step:
        saved = json.loads(gzip.decompress((self._path / name).read_bytes()))
        request, inputs = saved["request"], saved["inputs"]
        return Step(
            self._analysis(saved),
            request and Request(**request | {"settings": Settings(**request["settings"])}),
            inputs and self._inputs(inputs, saved["index"]["version"]),
            saved["label"],
        )

    def attempt(self, saved: dict[str, Any]) -> Attempt:
        inputs, before = self._inputs(saved["inputs"], saved["version"]), saved["before"]
        added = tuple(file for file in inputs.files if file.name in saved["added"])
        offered = before and Options(**{name: tuple(each) for name, each in before.items()})
        return Attempt(inputs, saved["label"], added, saved["apart"], offered)

    def _inputs(self, saved: dict[str, Any], version: int) -> Inputs:
        return Inputs(
            tuple(self._file(*entry) for entry in saved["files"]),
            Choices.from_json(saved["choices"], version),
            saved["decimal"],
            saved["header"],
            saved["saved"] and self._analysis(saved["saved"]),
        )

    def _analysis(self, saved: dict[str, Any]) -> Analysis:
        rows, index = saved["rows"], upgraded(saved["index"])
        if rows not in self._studies:
            self._studies[rows] = open_analysis(self._path / rows).study
        study, key = self._studies[rows], (rows, json_bytes([index["candidates"], index["found"]]))
        if key not in self._graphs:
            self._graphs[key] = from_index(index, study)
        bare, shared = from_index(index | {"candidates": [], "found": []}, study), self._graphs[key]
        return replace(bare, candidates=shared.candidates, found=shared.found)

    def _file(self, name: str, digest: str, path: str | None = None) -> File:
        if path:
            return File(name, digest, b"", path)
        if digest not in self._contents:
            self._contents[digest] = (self._path / f"file-{digest}").read_bytes()
        return File(name, digest, self._contents[digest])
