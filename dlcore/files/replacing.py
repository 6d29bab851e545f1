"""Writing a file whole, or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from dlcore.base.errors import InputError


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """A stream that becomes the file only once it is whole, so a failure leaves the old one."""
    try:
        given = Path(path).expanduser()
        if given.exists() and not (given.is_file() and os.access(given, os.W_OK)):
            with given.open("wb") as stream:  # a pipe takes it, and anything else refuses
                yield stream
            return
        target = Path(os.path.realpath(given))
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}. Choose another path.") from None
