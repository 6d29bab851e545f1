import os
import signal
import time
from dataclasses import replace

import pytest

import dlcore as dl
from dlcore.files.choices import Options
from dlcore.workspace import history, store
from dlcore.workspace.cache import study_bytes
from dlcore.workspace.history import Step
from dlcore.workspace.inputs import File, Inputs
from dlcore.workspace.records import Attempt
from dlcore.workspace.store import Store

DESIGN = dl.Design("random", 4, conditions=2, control_size=8000, condition_size=8000)
SIZE = study_bytes(dl.simulate(DESIGN).study)


def step(seed):
    analysis = dl.Analysis.of_simulation(DESIGN, seed)
    return Step(replace(analysis, candidates=(analysis.reference,)))


def thin(record, threshold):
    record.edit("thinning", lambda s: replace(s, analysis=replace(s.analysis, threshold=threshold)))


def names(shelf):
    return sorted(record.name for record in shelf.recent())


def test_a_restart_brings_back_history_uploads_and_names(tmp_path):
    shelf = Store(tmp_path).shelf("ann")
    inputs = Inputs((File.of("a.csv", b"A,B\n1,2"),), dl.files.Choices(control="a"), ",")
    record = shelf.add(replace(step(0), inputs=inputs))
    for threshold in (0.1, 0.2):
        thin(record, threshold)
    record.update(lambda h: h.moved(-1))
    shelf.rename(record, "Monday")
    shelf.store.save()
    again = Store(tmp_path)
    (reopened,) = again.shelf("ann").recent()
    assert (reopened.name, reopened.history) == ("Monday", record.history)
    assert reopened.history.present.inputs.files[0].content == b"A,B\n1,2"
    assert len({id(each.analysis.study) for each in reopened.history.steps}) == 1
    assert again.shelf("bo").recent() == []
    assert "ann" not in "".join(path.name for path in tmp_path.rglob("*"))
    again.shelf("ann").delete(reopened)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.json"]


def test_an_upload_that_gave_no_study_yet_outlasts_a_restart(tmp_path):
    shelf = Store(tmp_path).shelf("ann")
    example = shelf.add(step(0), kept=False)
    files = (File.of("a.csv", b"A,B\n1,2"), File.of("b.csv", b"A,B\n3,4"))
    inputs, before = Inputs(files, dl.files.Choices(control="b")), Options(conditions=("a",))
    waiting = Attempt(inputs, "adding 'b.csv'", files[1:], True, before)
    example.try_reading(replace(waiting, problem="Too few rows.", pending=False))
    shelf.store.save()
    again = Store(tmp_path).shelf("ann")
    (reopened,) = again.recent()
    assert (reopened.history, reopened.attempt, reopened.kept) == (example.history, waiting, False)
    assert reopened.attempt.inputs.files[1].content == b"A,B\n3,4"
    reopened.try_reading(None)
    again.store.save()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.json"]


def test_a_dial_writes_no_row_again(tmp_path):
    shelf = Store(tmp_path).shelf("ann")
    record = shelf.add(step(0))
    shelf.store.save()
    (rows,) = tmp_path.rglob("rows-*")
    before = rows.stat()
    thin(record, 0.3)
    shelf.store.save()
    assert (rows.stat().st_ino, rows.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert dl.open_analysis(rows).study == record.history.present.analysis.study


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("call", ["fsync", "replace", "unlink"])
def test_a_kill_at_any_point_of_a_save_leaves_a_whole_state(tmp_path, call):
    old, new, outcomes = step(0), step(1), []
    for turn in range(1, 20):
        shelf = Store(folder := tmp_path / str(turn)).shelf("ann")
        record = shelf.add(old)
        shelf.store.save()
        if (child := os.fork()) == 0:
            real, calls = getattr(os, call), iter(range(1, 100))

            def deadly(*args, real=real, calls=calls, turn=turn):
                if next(calls) == turn:
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*args)

            try:
                setattr(os, call, deadly)
                record.update(lambda _: history.History((new,)))
                shelf.save()
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1] == signal.SIGKILL
        (found,) = Store(folder).shelf("ann").recent()
        outcomes.append([old, new].index(found.history.present))
        if not was_killed:
            break
    assert outcomes == sorted(outcomes) and (outcomes[0], outcomes[-1]) == (0, 1)


def test_a_damaged_step_costs_only_itself(tmp_path):
    shelf = Store(tmp_path).shelf("ann")
    record = shelf.add(step(0))
    shelf.store.save()
    (first,) = tmp_path.rglob("step-*")
    thin(record, 0.3)
    shelf.store.save()
    first.write_bytes(b"bad sector")
    assert Store(tmp_path).shelf("ann").recent()[0].history.present == record.history.present
    next(tmp_path.rglob("rows-*")).write_bytes(b"bad sector")
    with pytest.raises(dl.InputError, match="'Simulation, seed 0' cannot be read"):
        _ = Store(tmp_path).shelf("ann").recent()[0].history


def test_two_runs_of_the_app_keep_each_others_changes(tmp_path):
    first = Store(tmp_path).shelf("ann")
    one = first.add(step(0))
    first.store.save()
    second = Store(tmp_path).shelf("ann")
    for shelf, record, threshold in ((second, second.recent()[0], 0.1), (first, one, 0.2)):
        thin(record, threshold)
        shelf.store.save()
    found = Store(tmp_path).shelf("ann").recent()
    assert sorted(record.history.present.analysis.threshold for record in found) == [0.1, 0.2]


def test_a_failed_save_is_told_and_tried_again(tmp_path):
    (blocked := tmp_path / "analyses").write_text("a file in the way")
    shelf = Store(blocked).shelf("ann")
    shelf.add(step(0))
    shelf.store.save()
    assert shelf.trouble == "File exists"
    blocked.unlink()
    shelf.store.tidy()
    shelf.store.save()
    assert shelf.trouble is None and len(Store(blocked).shelf("ann").recent()) == 1


def test_memory_is_bounded_at_the_cost_of_whoever_holds_most_and_they_are_told():
    memory = Store(None, 4.5 * SIZE)
    ann, bo = memory.shelf("ann"), memory.shelf("bo")
    bo.add(step(10))
    for seed in range(4):
        ann.add(step(seed))
    assert names(ann) == [f"Simulation, seed {seed}" for seed in (1, 2, 3)]
    assert "'Simulation, seed 0' was dropped" in ann.notices[0]
    assert len(bo.recent()) == 1 and not bo.notices


def test_what_is_in_use_is_never_dropped_and_shared_data_count_once():
    memory, shared = Store(None, 2.5 * SIZE), step(0)
    shelves = [memory.shelf(f"student {k}") for k in range(10)]
    for shelf in shelves:
        shelf.add(shared)
    memory.shelf("ann").add(step(1))
    with pytest.raises(dl.InputError, match="no room"):
        memory.shelf("bo").add(step(2))
    assert all(len(shelf.recent()) == 1 and not shelf.notices for shelf in shelves)


def test_with_a_disk_nothing_is_dropped(tmp_path):
    shelf = Store(tmp_path, 2.5 * SIZE).shelf("ann")
    records = [shelf.store.save() or shelf.add(step(seed)) for seed in range(5)]
    assert sum(record.loaded is not None for record in records) <= 2
    assert [record.history.present for record in records] == list(map(step, range(5)))
    assert not shelf.notices


def test_undo_gives_up_old_readings_only_with_a_word():
    shelf = Store(None).shelf("ann")
    record = shelf.add(step(0))
    for seed in (1, 2, 3):
        record.edit("correcting", lambda _, seed=seed: step(seed))
    shelf.limit_undo(record, 1.5 * SIZE)
    assert [each.analysis.source.seed for each in record.history.steps] == [2, 3]
    assert "Undo" in shelf.notices[0] and record.history.clipped


def test_redo_on_the_same_data_outlasts_the_loss_of_old_readings():
    shelf = Store(None).shelf("ann")
    record = shelf.add(step(0))
    record.edit("correcting", lambda _: step(1))
    record.edit("thinning", lambda old: replace(old, analysis=replace(old.analysis, threshold=0.5)))
    record.update(lambda history: history.moved(-1))
    shelf.limit_undo(record, 0)
    assert [each.label for each in record.history.steps] == ["correcting", "thinning"]


def test_memory_lets_go_after_a_school_day(monkeypatch):
    memory, start = Store(None), time.time()
    memory.shelf("ann").add(step(0))
    for hours, left in ((store.KEPT_HOURS - 1, 1), (store.KEPT_HOURS + 1, 0)):
        monkeypatch.setattr(time, "time", lambda hours=hours: start + 3600 * hours)
        memory.tidy()
        assert len(memory.shelf("ann").recent()) == left
