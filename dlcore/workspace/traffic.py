"""Who gets the interpreter lock: pages before jobs, and one page at a time.

Pages that are drawn at once hand the lock back and forth, and all finish later than the last one
of a queue would.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Condition, Lock, get_ident

_LONGEST_QUEUE, _LONGEST_PAUSE = 0.1, 0.05
"""Seconds, so that a page which is stuck stops nothing."""
_SENDING = 0.004
"""What the server needs to send off a page that has been drawn."""
_NICENESS = 5

_turn, _cleared = Lock(), Condition()
_whose_turn: set[int] = set()
_drawing: set[int] = set()


@contextmanager
def right_of_way() -> Iterator[None]:
    """For the thread that draws a page."""
    _drawing.add(get_ident())
    try:
        if _turn.acquire(timeout=_LONGEST_QUEUE):
            _whose_turn.add(get_ident())
        yield
    finally:
        _leave()


def let_others_pass() -> None:
    """A page that has something to compute gives up its turn."""
    if get_ident() in _whose_turn:
        _whose_turn.clear()
        _turn.release()


@contextmanager
def standing_by() -> Iterator[None]:
    """A page that waits for a job holds up nothing meanwhile."""
    was_drawing = get_ident() in _drawing
    _leave()
    try:
        yield
    finally:
        if was_drawing:
            _drawing.add(get_ident())


def _leave() -> None:
    let_others_pass()
    with _cleared:
        _drawing.discard(get_ident())
        if not _drawing:
            _cleared.notify_all()


def make_way(expected: bool = False) -> None:
    """Pauses a job while pages are drawn, or for one that is `expected` in a moment."""
    yield_the_cores()
    if expected:
        time.sleep(_SENDING)
    resume = time.monotonic() + _LONGEST_PAUSE
    while _drawing and (left := resume - time.monotonic()) > 0:
        with _cleared:
            _cleared.wait_for(lambda: not _drawing, left)
        time.sleep(_SENDING)


def yield_the_cores() -> None:
    """For good. Only Linux applies a priority to one thread and its children."""
    if sys.platform == "linux":
        with suppress(OSError):
            usual = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, 0, usual + _NICENESS)
