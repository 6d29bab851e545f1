"""How long calls report progress and are cancelled."""

from collections.abc import Callable
from threading import Lock
from time import monotonic
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done (0 to 1) and a short text. Raise `Cancelled` in it to stop."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the call that it was given to.

    `discover` then returns its best graph so far, if it has one. Other calls let it through.

    Examples
    --------
    >>> import dlcore as dl
    >>> def stop(share, text):
    ...     raise dl.Cancelled
    >>> try:
    ...     dl.discover(dl.simulate().study, progress=stop)
    ... except dl.Cancelled:
    ...     print("Stopped before any graph")
    Stopped before any graph
    """


def silent(share: float, text: str) -> None:
    """The default progress callback."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one stage, which fills `start` to `end` of the whole."""
    return lambda share, text: progress(start + (end - start) * share, text)


class Reporter:
    """A progress callback that several threads share, and that stops them all once it raises."""

    def __init__(self, progress: Progress, text: str) -> None:
        self.stopped = False
        self._progress, self._share, self._text = progress, 0.0, text
        self._reported, self._lock = monotonic(), Lock()

    def __call__(self, share: float, text: str) -> None:
        with self._lock:
            self._share, self._text, self._reported = max(share, self._share), text, monotonic()
            try:
                self._progress(self._share, text)
            except BaseException:
                self.stopped = True
                raise

    def checkpoint(self) -> None:
        """Cheap enough for inner loops: lets the callback cancel or pause, every 3 ms."""
        if self.stopped:
            raise Cancelled
        if monotonic() - self._reported > 0.003:
            self(self._share, self._text)
