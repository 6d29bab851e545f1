from threading import Event

import pytest

import dlcore as dl
from dlcore.workspace import jobs
from dlcore.workspace.cache import MISSING, Cache

LIMIT = 20


class Bench:
    """A pool whose endless jobs run until they are cancelled."""

    def __init__(self):
        self.cache, self.gone, self.users = Cache(10**6), set(), set()
        self.pool = jobs.Pool(self.cache, 100, lambda user: user not in self.gone)

    def endless(self, user, name, key=None):
        def work(job):
            while not Event().wait(0.005):
                job(0.5, "working")

        self.users.add(user)
        return self.pool.submit(user, name, key or (user, name), work, long=True)


@pytest.fixture
def bench():
    yield (bench := Bench())
    for user in bench.users:
        bench.pool.release(user)


def test_identical_work_is_shared_until_its_last_user_leaves(bench):
    job = bench.endless("ann", "search", "same")
    assert bench.endless("bo", "search", "same") is job
    bench.pool.release("ann", "search")
    assert not job.stopping
    bench.pool.release("bo", "search")
    assert job.done.wait(LIMIT)


def test_a_superseded_job_ends(bench):
    first, second = bench.endless("ann", "search", 1), bench.endless("ann", "search", 2)
    assert first.done.wait(LIMIT)
    assert not second.stopping


def test_an_abandoned_job_ends(bench, monkeypatch):
    monkeypatch.setattr(jobs, "GRACE_SECONDS", 0)
    left, stayed = bench.endless("ann", "search"), bench.endless("bo", "search")
    bench.gone.add("ann")
    assert left.done.wait(LIMIT)
    assert not stayed.stopping


def test_the_pool_is_bounded_and_a_refit_passes_the_searches(bench):
    searches = [bench.endless(f"user {k}", "search") for k in range(jobs.MAX_RUNNING + 3)]
    refit = bench.pool.submit("cy", "rank", "quick", lambda job: 42)
    assert refit.done.wait(LIMIT)
    assert bench.cache.get("quick") == 42
    assert sum(job.started is not None for job in searches) == jobs.MAX_RUNNING


def test_a_free_place_goes_to_the_user_who_has_none(bench):
    others = [bench.endless(f"user {k}", "search") for k in range(jobs.MAX_RUNNING - 1)]
    greedy = [bench.endless("ann", f"task {k}") for k in range(4)]
    newcomer = bench.endless("bo", "search")
    bench.pool.release("user 0")
    assert others[0].done.wait(LIMIT)
    assert any(newcomer.started or Event().wait(0.01) for _ in range(100 * LIMIT))
    assert [job.started is not None for job in greedy] == [True, False, False, False]


def test_what_a_cancelled_call_returns_is_kept_but_not_cached(bench):
    def work(job):
        try:
            while not Event().wait(0.005):
                job(0, "")
        except dl.Cancelled:
            return "best so far"

    job = bench.pool.submit("ann", "search", "key", work)
    bench.pool.release("ann", "search")
    assert job.done.wait(LIMIT)
    assert job.value == "best so far"
    assert bench.cache.get("key") is MISSING


@pytest.mark.parametrize(
    ("error", "message"), [(dl.InputError("A cycle."), "A cycle."), (KeyError(1), jobs.UNEXPECTED)]
)
def test_a_failure_becomes_a_message(bench, error, message):
    def work(job):
        raise error

    job = bench.pool.submit("ann", "rank", "key", work)
    assert job.done.wait(LIMIT)
    assert job.error == message
