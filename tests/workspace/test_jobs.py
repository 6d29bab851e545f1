from threading import Event

import pytest

import dlcore as dl
from dlcore.workspace import jobs
from dlcore.workspace.cache import MISSING, Cache

LIMIT = 20


class Bench:
    """A pool whose endless jobs run until they are cancelled."""

    def __init__(self):
        self.cache, self.gone = Cache(10**6), set()
        self.pool = jobs.Pool(self.cache, lambda tab: tab not in self.gone)

    def endless(self, user, name, key=None, tab=None):
        def work(job):
            while not Event().wait(0.005):
                job(0.5, "working")

        watcher = jobs.Watcher(user, tab or user, name)
        return self.pool.submit(watcher, key or (user, name), work, long=True)


def started(some):
    return any(all(job.started for job in some) or Event().wait(0.01) for _ in range(100 * LIMIT))


@pytest.fixture
def bench():
    yield (bench := Bench())
    bench.pool.end_all()


def test_identical_work_is_shared_until_its_last_user_leaves(bench):
    job = bench.endless("ann", "search", "same")
    assert bench.endless("bo", "search", "same") is job
    bench.pool.release("ann", "search")
    assert not job.stopping
    bench.pool.release("bo", "search")
    assert job.wait(LIMIT)


def test_a_superseded_job_ends(bench):
    first, second = bench.endless("ann", "search", 1), bench.endless("ann", "search", 2)
    assert first.wait(LIMIT)
    assert not second.stopping


def test_an_abandoned_job_ends(bench, monkeypatch):
    monkeypatch.setattr(jobs, "GRACE_SECONDS", 0)
    left, stayed = bench.endless("ann", "search"), bench.endless("bo", "search")
    bench.gone.add("ann")
    bench.pool.end_abandoned()
    assert left.wait(LIMIT)
    assert not stayed.stopping


def test_a_job_outlasts_a_lost_connection_unless_others_need_its_place(bench, monkeypatch):
    monkeypatch.setattr(jobs, "BUSY_GRACE_SECONDS", 0)
    running = [bench.endless(k, "search") for k in range(1, jobs.MAX_RUNNING + 1)]
    assert started(running)
    bench.gone.add(1)
    bench.pool.end_abandoned()
    assert not running[0].stopping
    waiting = bench.endless("bo", "search")
    bench.pool.end_abandoned()
    assert running[0].wait(LIMIT) and started([waiting])


def test_a_reloaded_tab_joins_its_job_and_can_end_it(bench):
    job = bench.endless("ann", "search", tab="before")
    bench.gone.add("before")
    assert bench.endless("ann", "search", tab="after") is job
    bench.pool.release("after", "search")
    assert job.wait(LIMIT)


def test_the_pool_is_bounded_and_a_refit_passes_the_searches(bench):
    searches = [bench.endless(f"user {k}", "search") for k in range(jobs.MAX_RUNNING + 3)]
    refit = bench.pool.submit(jobs.Watcher("cy", "cy", "rank"), "quick", lambda job: 42)
    assert refit.wait(LIMIT)
    assert bench.cache.get("quick") == 42
    assert started(searches[: jobs.MAX_RUNNING])
    assert sum(job.started for job in searches) == jobs.MAX_RUNNING


def test_a_free_place_goes_to_the_user_who_has_none(bench):
    others = [bench.endless(f"user {k}", "search") for k in range(jobs.MAX_RUNNING - 1)]
    greedy = [bench.endless("ann", f"task {k}") for k in range(4)]
    assert started([*others, greedy[0]])
    newcomer = bench.endless("bo", "search")
    bench.pool.release("user 0")
    assert others[0].wait(LIMIT)
    assert started([newcomer])
    assert [job.started for job in greedy] == [True, False, False, False]


def test_what_a_cancelled_call_returns_is_kept_but_not_cached(bench):
    def work(job):
        try:
            while not Event().wait(0.005):
                job(0, "")
        except dl.Cancelled:
            return "best so far"

    job = bench.pool.submit(jobs.Watcher("ann", "ann", "search"), "key", work)
    assert started([job])
    bench.pool.release("ann", "search")
    assert job.wait(LIMIT)
    assert job.value == "best so far"
    assert bench.cache.get("key") is MISSING


@pytest.mark.parametrize(
    ("error", "message"), [(dl.InputError("A cycle."), "A cycle."), (KeyError(1), jobs.UNEXPECTED)]
)
def test_a_failure_becomes_a_message(bench, error, message):
    def work(job):
        raise error

    job = bench.pool.submit(jobs.Watcher("ann", "ann", "rank"), "key", work)
    assert job.wait(LIMIT)
    assert job.error == message
