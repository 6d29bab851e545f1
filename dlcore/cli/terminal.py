"""Notes, progress and Ctrl-C. All of it goes to stderr, which leaves stdout to the result."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from dlcore.base.progress import Cancelled, Progress, TimeLeft

INTERRUPTED = 130
"""The exit code after Ctrl-C."""
_TIME_LEFT = TimeLeft()


def printable(text: object) -> str:
    """One line with no control code, so that a name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def say(text: object) -> None:
    _status("")
    print(printable(text), file=sys.stderr)


def show_progress(share: float, text: str) -> None:
    _TIME_LEFT.note(share)
    _status("  ".join(filter(None, [f"{share:4.0%}", printable(text), str(_TIME_LEFT)])))


@lru_cache(maxsize=1)  # a search reports the same line hundreds of times a second
def _status(text: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print("\r" + text[:width].ljust(width), end="\r", file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[Progress]:
    """The progress callback of a long call. Ctrl-C cancels through it; a second one quits."""
    from numba.core import event

    stopping, compiling = threading.Event(), threading.Lock()
    _TIME_LEFT.restart()

    class CompileNote(event.Listener):
        def on_start(self, event: object) -> None:
            if compiling.acquire(blocking=False):
                say("Compiling the solver. This happens once, and later runs start quickly.")

        def on_end(self, event: object) -> None:
            pass

    def interrupt(*_: object) -> None:
        stopping.set()
        os.write(2, b"\nStopping. Press Ctrl-C again to quit at once.\n")  # print is not re-entrant
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def progress(share: float, text: str) -> None:
        if stopping.is_set():
            raise Cancelled
        show_progress(share, text)

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with event.install_listener("numba:compile", CompileNote()):
            yield progress
    except Cancelled:
        say("Cancelled.")
        sys.exit(INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, before)
        _status("")
