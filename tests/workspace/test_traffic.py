from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from dlcore.workspace import traffic

LIMIT = 20


def draw():
    with traffic.right_of_way():
        pass


@pytest.fixture
def beside(monkeypatch):
    monkeypatch.setattr(traffic, "_LONGEST_QUEUE", 3 * LIMIT)
    monkeypatch.setattr(traffic, "_LONGEST_PAUSE", 3 * LIMIT)
    with ThreadPoolExecutor(2) as threads:
        yield threads.submit


def test_a_page_holds_up_pages_until_it_computes_and_jobs_until_it_waits(beside):
    with traffic.right_of_way():
        page, job = beside(draw), beside(traffic.make_way)
        assert not wait([page, job], 0.05).done
        traffic.let_others_pass()
        page.result(LIMIT)
        assert not job.done()
        with traffic.standing_by():
            job.result(LIMIT)


def test_a_page_that_is_stuck_stops_nothing():
    with ThreadPoolExecutor(2) as threads, traffic.right_of_way():
        others = [threads.submit(draw), threads.submit(traffic.make_way)]
        assert not wait(others, LIMIT).not_done


def test_a_page_that_fails_gives_up_its_turn(beside):
    with pytest.raises(KeyError), traffic.right_of_way():
        raise KeyError
    assert not wait([beside(draw), beside(traffic.make_way)], LIMIT).not_done
