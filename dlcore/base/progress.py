"""How long calls report progress and are cancelled."""

from bisect import bisect_right
from collections.abc import Callable
from threading import Lock
from time import monotonic
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done (0 to 1) and a short text. Raise `Cancelled` in it to stop."""
_PATIENT_SECONDS, _TELLING_SHARE, _FINEST_SHARE = 3, 0.005, 0.001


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


class TimeLeft:
    """Estimates from the pace over the latter half of the work so far, which skips a slow start."""

    def __init__(self) -> None:
        self.restart()

    def restart(self, share: float = 0.0) -> None:
        self._marks = [(share, monotonic())]

    def note(self, share: float) -> None:
        if share < self._marks[-1][0]:  # other work has begun
            self.restart(share)
        elif share >= self._marks[-1][0] + _FINEST_SHARE:
            self._marks.append((share, monotonic()))

    def __str__(self) -> str:
        """Such as "about 3 min left". Empty while there is too little to go by."""
        marks, now = self._marks, monotonic()
        share, reached = marks[-1]
        if now - marks[0][1] < _PATIENT_SECONDS or not marks[0][0] + _TELLING_SHARE < share < 1:
            return ""
        earlier, then = marks[max(bisect_right(marks, (share / 2, now)) - 1, 0)]
        if earlier == share:
            return ""
        pace, waited = (reached - then) / (share - earlier), now - reached
        step = pace * (share - marks[-2][0])
        # The estimate counts down within a step, and grows if that takes longer than the last.
        left = pace * (1 - share) - min(waited, step) + max(waited - step, 0)
        if left < 55:
            return f"about {max(5, 5 * round(left / 5))} s left"
        return (
            f"about {left / 60:.0f} min left" if left < 5400 else f"about {left / 3600:.1f} h left"
        )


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
