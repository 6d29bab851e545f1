"""Background jobs: bounded in number, fair between users, with identical work shared."""

import logging
import time
from collections.abc import Callable, Hashable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import RLock, Thread
from typing import Any, NamedTuple

from dlcore.base.errors import InputError
from dlcore.base.progress import Cancelled, TimeLeft
from dlcore.workspace import traffic
from dlcore.workspace.cache import Cache

MAX_RUNNING = 6
"""In each of the two lanes, so that refits never queue behind searches."""
MAX_RUNNING_A_USER = 2
GRACE_SECONDS = 900.0
"""How long a job goes on with nobody connected."""
BUSY_GRACE_SECONDS = 10.0
"""The same while others wait for its place: still long enough for a reload."""
UNEXPECTED = (
    "This could not be computed because of a fault in the program. Your data and choices are "
    "kept. The terminal that runs the app has the details."
)
_QUICK_SECONDS = 0.02
"""A refit that has taken longer makes way for pages, as long jobs do from the start."""


class Watcher(NamedTuple):
    """One who waits for a job."""

    user: Hashable
    """Whose share of the places the job takes."""
    tab: Hashable
    name: str


@dataclass(eq=False)
class Job:
    """One call. The job itself is the call's progress callback."""

    key: Hashable
    work: Callable[["Job"], Any] | None
    long: bool
    watchers: set[Watcher] = field(default_factory=set)
    started: bool = False
    began: float = 0.0
    share: float = 0.0
    text: str = ""
    time_left: TimeLeft = field(default_factory=TimeLeft)
    partial: Any = None
    value: Any = None
    error: str | None = None
    stopping: bool = False
    ended: Future[None] = field(default_factory=Future)
    _published: Future[None] = field(default_factory=Future)

    def __call__(self, share: float, text: str) -> None:
        if self.stopping:
            raise Cancelled
        if self.long or time.monotonic() - self.began > _QUICK_SECONDS:
            traffic.make_way()
        self.share, self.text = min(max(share, 0.0), 1.0), text
        self.time_left.note(self.share)

    def wait(self, seconds: float | None = None, or_partial: bool = False) -> bool:
        """Whether it ends in time. For a page that would rather show no progress bar."""
        awaited = [self.ended, self._published] if or_partial else [self.ended]
        with traffic.standing_by():
            return bool(wait(awaited, seconds, FIRST_COMPLETED).done)

    def on_result(self, take: Callable[[Any], None]) -> None:
        """Hand over the result, if the call runs to its end."""
        self.ended.add_done_callback(
            lambda _: None if self.stopping or self.value is None else take(self.value)
        )

    def publish(self, partial: Any) -> None:
        self.partial = partial
        if not (self.long or self._published.done()):
            self._published.set_result(None)
            traffic.make_way(expected=True)

    @property
    def users(self) -> set[Hashable]:
        return {watcher.user for watcher in self.watchers}


class Pool:
    """Runs jobs in threads and puts their results in the cache.

    The rule of fairness: a free thread takes the oldest job of whoever has the fewest running.
    """

    def __init__(self, cache: Cache, is_present: Callable[[Hashable], bool]) -> None:
        self._cache, self._is_present = cache, is_present
        self._lanes = {
            False: ThreadPoolExecutor(MAX_RUNNING, "dlcore-quick"),
            True: ThreadPoolExecutor(MAX_RUNNING, "dlcore-long"),
        }
        self._jobs: list[Job] = []
        self._absent_since: dict[Hashable, float] = {}
        self._lock = RLock()

    def submit(
        self, watcher: Watcher, key: Hashable, work: Callable[[Job], Any], long: bool = False
    ) -> Job:
        """Start the work, or join whoever has. The watcher's earlier job is released."""
        with self._lock:
            job = next((j for j in self._jobs if j.key == key and not j.stopping), None)
            if job is None:
                self._jobs.append(job := Job(key, work, long))
            job.watchers.add(watcher)
            self.release(watcher.tab, watcher.name, but=job)
            self._lanes[job.long].submit(self._serve, job.long)
            return job

    def release(self, tab: Hashable, name: str | None = None, but: Job | None = None) -> None:
        """Stop waiting for a job, or for all of a tab's. One that nobody waits for ends."""
        with self._lock:
            for job in [job for job in self._jobs if job is not but]:
                leaving = {w for w in job.watchers if w.tab == tab and name in (None, w.name)}
                users = {watcher.user for watcher in leaving}
                # The same user's tab from before a reload must not keep the job going.
                leaving |= {
                    w for w in job.watchers if w.user in users and not self._is_present(w.tab)
                }
                self._leave(job, leaving)

    def is_running(self, key: Hashable, user: Hashable) -> bool:
        with self._lock:
            return any(job.key == key and user in job.users for job in self._jobs)

    def end_abandoned(self) -> None:
        """Call every few seconds."""
        with self._lock:
            now, tabs = time.monotonic(), {w.tab for j in self._jobs for w in j.watchers}
            self._absent_since = {
                tab: self._absent_since.get(tab, now) for tab in tabs if not self._is_present(tab)
            }
            busy = not all(job.started for job in self._jobs)
            grace = min(GRACE_SECONDS, BUSY_GRACE_SECONDS) if busy else GRACE_SECONDS
            gone = {tab for tab, since in self._absent_since.items() if now - since >= grace}
            for job in list(self._jobs):
                self._leave(job, {watcher for watcher in job.watchers if watcher.tab in gone})

    def end_all(self) -> None:
        with self._lock:
            for job in list(self._jobs):
                self._leave(job, set(job.watchers))

    def _leave(self, job: Job, watchers: set[Watcher]) -> None:
        job.watchers -= watchers
        if not job.watchers:
            job.stopping = True
            if not job.started:
                self._finish(job)

    def _serve(self, long: bool) -> None:
        while job := self._take(long):
            # A thread cannot take back the priority that it gave up, so each job has its own.
            (thread := Thread(target=self._run, args=(job,), name="dlcore-job")).start()
            thread.join()
            self._finish(job)

    def _take(self, long: bool) -> Job | None:
        with self._lock:
            lane = [job for job in self._jobs if job.long == long]

            def load(job: Job) -> int:
                return min(sum(j.started and user in j.users for j in lane) for user in job.users)

            job = min((job for job in lane if not job.started), key=load, default=None)
            if job is None or load(job) >= MAX_RUNNING_A_USER:
                return None
            job.started, job.began = True, time.monotonic()
            job.time_left.restart()
            return job

    def _run(self, job: Job) -> None:
        try:
            assert job.work is not None
            if job.long:
                traffic.yield_the_cores()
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

    def _finish(self, job: Job) -> None:
        with self._lock:
            self._jobs.remove(job)
        job.work = None
        job.ended.set_result(None)
