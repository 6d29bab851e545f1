"""Checks on output paths, made before any work is done."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from dlcore.base.errors import InputError


def check_destinations(paths: Sequence[Path], force: bool, inputs: Iterable[str] = ()) -> None:
    """Refuse to replace an input at all, and any other file without `force`."""
    sources = [Path(os.path.realpath(os.path.expanduser(text))) for text in inputs]  # noqa: PTH111
    targets = [Path(os.path.realpath(path.expanduser())) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        exists = os.path.exists(target)  # noqa: PTH110 (Path.exists raises on an overlong name)
        if targets.count(target) > 1:
            raise InputError(f"'{path}' is named twice as an output. Name it once.")
        if not os.path.isdir(target.parent):  # noqa: PTH112
            raise InputError(f"There is no folder '{path.parent}'. Create it, or choose another.")
        if exists and any(map(target.is_relative_to, sources)):
            raise InputError(f"'{path}' is among this command's inputs. Choose another name.")
        if exists and not force:
            raise InputError(f"'{path}' exists. Choose another name, or add --force to replace it.")
