"""Checks on output paths, made before any work is done."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed


def check_destinations(paths: Sequence[Path], force: bool, inputs: Iterable[str] = ()) -> None:
    """Refuse to replace an input at all, under whatever name, and another file without `force`."""
    targets = [Path(os.path.realpath(path.expanduser())) for path in paths]
    identities = [_identity(target) or target for target in targets]
    for path, target, identity in zip(paths, targets, identities, strict=True):
        if identities.count(identity) > 1:
            raise InputError(f"'{path}' is named twice as an output. Name it once.")
        if not os.path.isdir(target.parent):  # noqa: PTH112 (Path's raises on an overlong name)
            raise InputError(f"There is no folder '{path.parent}'. Create it, or choose another.")
        if identity is target:
            continue
        if any(identity in _identities(text) for text in inputs):
            raise InputError(f"'{path}' is among this command's inputs. Choose another name.")
        if not force:
            raise InputError(f"'{path}' exists. Choose another name, or add --force to replace it.")


def require_ending(path: Path, endings: Collection[str]) -> str:
    """The longest of these that the path has."""
    if ending := max(filter(path.name.lower().endswith, endings), key=len, default=""):
        return ending
    choice = "one of " * (len(endings) > 1) + listed(endings, len(endings))
    raise InputError(f"'{path}' names no kind of output. End it with {choice}.")


def _identity(path: Path) -> tuple[int, int] | None:
    """What links and other spellings of a file have in common. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _identities(text: str) -> set[tuple[int, int] | None]:
    """Of a file, or of a folder and all that it holds."""
    root = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on an unknown user)
    if (own := _identity(root)) is None:
        return set()
    held = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {own, *map(_identity, held)}
