"""A bounded pool of background jobs, fair between users, with identical work shared."""

import logging
import os
import sys
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from threading import Condition, Event, Thread
from typing import Any

from dlcore.base.errors import InputError
from dlcore.base.progress import Cancelled
from dlcore.workspace.cache import Cache

MAX_RUNNING = 6
"""In each of the two lanes, so that refits never queue behind searches."""
MAX_RUNNING_A_USER = 2
FRESH_SECONDS = 1.0
"""Jobs younger than this take turns on the cores. Older ones no longer hold new ones up."""
GRACE_SECONDS = 5.0
"""How long a user may be disconnected before their jobs end."""
UNEXPECTED = (
    "This could not be computed because of a fault in the program. Your data and choices are "
    "kept. The terminal that runs the app has the details."
)
_LONGEST_PAUSE = 0.02
_drawing: set[object] = set()
_waiting: set[object] = set()


@contextmanager
def _counted(group: set[object]) -> Iterator[None]:
    group.add(token := object())
    try:
        yield
    finally:
        group.discard(token)


def right_of_way() -> AbstractContextManager[None]:
    """While a page is drawn, long jobs pause for moments, and leave it the interpreter lock."""
    return _counted(_drawing)


@dataclass(eq=False)
class Job:
    """One call. The job itself is the call's progress callback."""

    key: Hashable
    work: Callable[["Job"], Any] | None
    long: bool
    watchers: set[tuple[str, str]] = field(default_factory=set)
    """(user, name) of all who wait for it."""
    started: float | None = None
    share: float = 0.0
    text: str = ""
    partial: Any = None
    value: Any = None
    error: str | None = None
    stopping: bool = False
    done: Event = field(default_factory=Event)

    def __call__(self, share: float, text: str) -> None:
        if self.stopping:
            raise Cancelled
        resume = time.monotonic() + _LONGEST_PAUSE
        while self.long and len(_drawing) > len(_waiting) and time.monotonic() < resume:
            time.sleep(0.002)
        self.share, self.text = min(max(share, 0.0), 1.0), text

    def wait(self, seconds: float) -> None:
        """For a page that would rather show the result than a progress bar."""
        with _counted(_waiting):
            self.done.wait(seconds)

    def publish(self, partial: Any) -> None:
        self.partial = partial

    @property
    def users(self) -> set[str]:
        return {user for user, _ in self.watchers}


class Pool:
    """Runs each job in a thread and puts its result in the cache."""

    def __init__(self, cache: Cache, turns: int, is_present: Callable[[str], bool]) -> None:
        self._cache, self._turns, self._is_present = cache, turns, is_present
        self._jobs: list[Job] = []
        self._absent_since: dict[str, float] = {}
        self._changed = Condition()
        self._keeper: Thread | None = None

    def submit(
        self, user: str, name: str, key: Hashable, work: Callable[[Job], Any], long: bool = False
    ) -> Job:
        """Start the work, or join whoever has. The user's earlier job of this name is released."""
        with self._changed:
            job = next((j for j in self._jobs if j.key == key and not j.stopping), None)
            if job is None:
                self._jobs.append(job := Job(key, work, long))
            job.watchers.add((user, name))
            self.release(user, name, but=job)
            self._start_next()
            if self._keeper is None:
                self._keeper = Thread(target=self._keep, name="dlcore-pool", daemon=True)
                self._keeper.start()
            return job

    def release(self, user: str, name: str | None = None, but: Job | None = None) -> None:
        """Stop waiting for a job, or for all of a user's. One that nobody waits for ends."""
        with self._changed:
            for job in [job for job in self._jobs if job is not but]:
                job.watchers -= {w for w in job.watchers if w[0] == user and name in (None, w[1])}
                if not job.watchers:
                    job.stopping = True
                    if job.started is None:
                        self._finish(job)

    def _start_next(self) -> None:
        while True:
            now = time.monotonic()
            running = [job for job in self._jobs if job.started is not None]
            ready = []
            for job in self._jobs:
                if job.started is None:
                    lane = [other for other in running if other.long == job.long]
                    fresh = sum(now - (other.started or 0) < FRESH_SECONDS for other in lane)
                    own = min(sum(user in other.users for other in lane) for user in job.users)
                    if len(lane) < MAX_RUNNING and fresh < self._turns and own < MAX_RUNNING_A_USER:
                        ready.append((own, job))
            if not ready:
                return
            job = min(ready, key=lambda pair: pair[0])[1]
            job.started = now
            Thread(target=self._run, args=(job,), name="dlcore-job", daemon=True).start()

    def _run(self, job: Job) -> None:
        try:
            if job.long and sys.platform == "linux":
                # Pages get the cores first. Only Linux applies this to one thread and its children.
                with suppress(OSError):
                    os.nice(5)
            assert job.work is not None
            job.value = job.work(job)
            if not job.stopping:  # a cancelled search returns what it had so far
                self._cache.put(job.key, job.value)
        except Cancelled:
            pass
        except InputError as error:
            job.error = str(error)
        except BaseException:  # a panic in a compiled library is no Exception
            logging.getLogger("dlcore").exception("A background job failed")
            job.error = UNEXPECTED
        with self._changed:
            self._finish(job)
            self._changed.notify()  # a thread started from here would inherit a low priority

    def _finish(self, job: Job) -> None:
        self._jobs.remove(job)
        job.work = None
        job.done.set()

    def _keep(self) -> None:
        """While there are jobs: end the abandoned, and start those whose turn has come."""
        with self._changed:
            while self._jobs:
                now = time.monotonic()
                users = {user for job in self._jobs for user in job.users}
                self._absent_since = {
                    user: self._absent_since.get(user, now)
                    for user in users
                    if not self._is_present(user)
                }
                for user, since in self._absent_since.items():
                    if now - since >= GRACE_SECONDS:
                        self.release(user)
                self._start_next()
                self._changed.wait(0.2)
            self._keeper = None
