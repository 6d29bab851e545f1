from dlcore.base import progress


def test_the_time_left_follows_the_pace_after_a_slow_start(monkeypatch):
    now = 0.0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    left = progress.TimeLeft()
    now = 90  # compiling
    assert str(left) == ""
    for step in range(1, 41):
        now += 4
        left.note(step / 100)
    assert str(left) == "about 4 min left"
    now += 120  # stuck
    assert str(left) == "about 6 min left"
    left.note(0.0)
    assert str(left) == ""
    now += 10
    left.note(0.25)
    assert str(left) == "about 30 s left"
