"""How long calls report progress and are cancelled."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done (0 to 1) and a short text. Raise `Cancelled` in it to stop."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the call that it was given to."""


def silent(share: float, text: str) -> None:
    """The default progress callback."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one stage, which fills `start` to `end` of the whole."""
    return lambda share, text: progress(start + (end - start) * share, text)
