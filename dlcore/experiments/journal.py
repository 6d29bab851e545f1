"""A file of finished trials, from which an interrupted run resumes.

It holds a line of JSON with the run's settings, then a line for each trial.
"""

import json
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from dlcore.base.errors import InputError
from dlcore.base.parallel import in_parallel
from dlcore.base.phrases import listed
from dlcore.base.progress import Progress, Reporter, silent

Key = TypeVar("Key", bound=tuple[Any, ...])
Record = TypeVar("Record")
File: TypeAlias = str | os.PathLike[str] | None

_FORMAT = "dlcore trials 1"


def resumed_trials(
    trial: Callable[[Progress, Key], Record],
    keys: Sequence[Key],
    kind: Callable[..., Record],
    settings: dict[str, Any],
    file: File,
    report: Reporter,
    scheduler: str | None,
    workers: int | None = None,
) -> Generator[tuple[Key, Record], None, None]:
    """Yield each key's record: first those that `file` holds, then the rest in order.

    A record is a dataclass of `kind` with JSON values. `settings` must hold all that a record
    depends on besides its key. `report` can stop the run, also while it waits for a cluster.
    """
    within: Progress = silent if scheduler else lambda share, text: report.checkpoint()

    def computed(pending: Sequence[Key]) -> Generator[Record, None, None]:
        return in_parallel(partial(trial, within), pending, workers, scheduler, report.checkpoint)

    if file is None:
        with closing(computed(keys)) as results:
            yield from zip(keys, results, strict=True)
        return
    path = Path(file).expanduser()
    with _writing(path):
        finished = _recover(path, header_line(settings), kind)
    yield from ((key, finished[key]) for key in keys if key in finished)
    if pending := [key for key in keys if key not in finished]:
        with closing(computed(pending)) as results:
            for key, record in zip(pending, results, strict=True):
                with _writing(path), path.open("ab") as output:
                    output.write(_line([key, record]))
                yield key, record


def header_line(settings: dict[str, Any]) -> bytes:
    return _line({"format": _FORMAT, "version": version("directlikelihood"), **settings})


def _line(content: object) -> bytes:
    def plain(value: Any) -> Any:
        return value.item() if hasattr(value, "item") else asdict(value)

    return json.dumps(content, default=plain).encode() + b"\n"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep the trials in '{path}': {error.strerror}. Choose another results file."
        ) from None


def _recover(path: Path, header: bytes, kind: Callable[..., Record]) -> dict[Any, Record]:
    """The file's records, leaving it ready for more. A file that is refused is left as it was."""
    with path.open("a+b") as file:
        file.seek(0)
        first = file.readline(len(header) + 1_000_000)
        if not first.endswith(b"\n") and header.startswith(first):
            file.write(header[len(first) :])
            return {}
        _require_same(path, first, json.loads(header))
        records, end = {}, file.tell()
        for number, line in enumerate(file, 2):
            if not line.endswith(b"\n"):  # cut off by the interruption
                break
            end += len(line)
            try:
                key, fields = json.loads(line)
                records[tuple(key)] = kind(**fields)
            except (ValueError, TypeError):
                raise InputError(
                    f"Line {number} of '{path}' is damaged. Delete that line to run its trial "
                    "again, or choose another results file."
                ) from None
        file.truncate(end)
        return records


def _require_same(path: Path, first: bytes, ours: dict[str, Any]) -> None:
    try:
        theirs = json.loads(first)
    except (ValueError, RecursionError):
        theirs = None
    if not isinstance(theirs, dict) or theirs.get("format") != _FORMAT:
        raise InputError(
            f"'{path}' is not a file of trials, and was left as it is. Choose another results file."
        )
    if differing := list(dict.fromkeys(_differences(ours, theirs, ""))):
        raise InputError(
            f"'{path}' holds the trials of a run that differs in {listed(differing, 3)}. "
            "Repeat that run's settings to resume it, or choose another results file."
        )


def _differences(ours: Any, theirs: Any, name: str) -> Iterator[str]:
    """The innermost names of the settings that differ."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            yield from _differences(ours[key], theirs[key], key)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for pair in zip(ours, theirs, strict=True):
            yield from _differences(*pair, name)
    elif ours != theirs:
        yield name or "experiment"
