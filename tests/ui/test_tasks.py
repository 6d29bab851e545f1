from dataclasses import replace
from threading import Event

import pytest

import dlcore as dl
from dlcore.base.progress import Cancelled, silent
from dlcore.ui import results, tasks
from dlcore.workspace import refits, searches
from dlcore.workspace.cache import MISSING


def settle(app):
    for slot in app.session_state["tasks"].values():
        assert slot.job is None or slot.job.wait(60)
    return app.run()


@pytest.fixture
def gate(monkeypatch):
    """Holds every new fit until it is set."""
    gate, fit_each = Event(), refits.fit_each

    def held(study, dags, settings, progress=silent):
        while not gate.wait(0.01):
            progress(0.5, "Held")
        return fit_each(study, dags, settings, progress)

    yield gate, lambda: monkeypatch.setattr(refits, "fit_each", held)
    gate.set()


def test_the_last_result_stays_while_a_refit_runs_or_is_cancelled(open_app, monkeypatch, gate):
    app = open_app(data="simulated", seed="11")
    before = app.dataframe[0].value
    release, hold = gate
    hold()
    monkeypatch.setattr(tasks, "PATIENCE", 0)
    app.slider(key="dial hidden").set_value(0).run()
    assert "out of date" in app.get("progress")[0].proto.text
    assert "Fitting was cancelled" in settle(app.click("Cancel")).words
    assert app.dataframe[0].value.equals(before)
    release.set()
    settle(app.click("Start again")).run()
    assert not app.dataframe[0].value.equals(before)
    assert "out of date" not in app.words


@pytest.mark.parametrize("users", [1, 2])
def test_cancel_keeps_the_best_graph_so_far(open_app, monkeypatch, users):
    found = Event()

    def endless(study, settings, knowledge, seed, progress, on_best, scheduler):
        on_best(dl.Dag(study.variables, [("X2", "X1")]))
        found.set()
        while not Event().wait(0.01):
            progress(0.5, "Searching for ever")

    monkeypatch.setattr(searches, "discover", endless)
    monkeypatch.setattr(tasks, "PATIENCE", 0)
    app = open_app(data="simulated", seed="12")
    job = app.session_state["tasks"]["Searching"].job
    job.watchers |= {tasks.Watcher("bo", tasks.SERVER, "same search")} if users == 2 else set()
    assert found.wait(60)
    assert "The best graph so far has 1 edge" in app.run().words
    app.click("Cancel")
    assert job.stopping == (users == 1)
    tasks.POOL.release(tasks.SERVER)
    assert job.wait(60)
    settle(app.run())
    assert "The search was cancelled" in app.words
    assert app.analysis.rank().best.dag.edges == (("X2", "X1"),)


def test_cancel_does_not_wait_for_a_refit_that_is_slow_to_stop(open_app, monkeypatch):
    app, release = open_app(data="simulated", seed="13"), Event()

    def stuck(*_):
        release.wait(60)
        raise Cancelled

    monkeypatch.setattr(refits, "fit_each", stuck)
    monkeypatch.setattr(tasks, "PATIENCE", 0)
    app.slider(key="dial hidden").set_value(3).run()
    assert "Fitting was cancelled" in app.click("Cancel").words
    release.set()


def test_a_cancelled_search_does_not_pass_on_its_half_chosen_settings(open_app, monkeypatch):
    def cancelled(study, *_, **__):
        ranking = dl.rank(study, [dl.Dag(study.variables)], dl.Settings(0, 1.0, "shift"))
        return replace(ranking, complete=False)

    with monkeypatch.context() as patch:
        patch.setattr(searches, "discover", cancelled)
        patch.setattr(tasks.CACHE, "put", lambda *_: None)
        app = open_app(data="simulated", seed="14")
    assert app.click("Finish the search").analysis.settings.hidden == 1


def test_a_search_that_ends_with_no_tab_open_is_kept(open_app, monkeypatch):
    go_on, discover = Event(), searches.discover
    monkeypatch.setattr(searches, "discover", lambda *a, **k: go_on.wait(60) and discover(*a, **k))
    monkeypatch.setattr(tasks, "PATIENCE", 0)
    app = open_app("data", browser="mine", data="simulated", seed="15")
    job, saved = app.session_state["tasks"]["Searching"].job, Event()
    job.ended.add_done_callback(lambda _: saved.set())
    go_on.set()
    assert saved.wait(60)
    open_app.restart()
    monkeypatch.setattr(searches, "discover", None)
    assert open_app("data", browser="mine").analysis.found[0].complete


def test_the_leader_is_shown_first_and_claims_nothing(open_app, monkeypatch):
    app, go_on, fit_each = open_app(), Event(), refits.fit_each
    ranking = app.session_state["tasks"]["Fitting"].value.ranking
    leaders = [fit.graph for fit in ranking.fits[:16]]
    monkeypatch.setattr(refits, "_SETTINGS", 1)  # forget the leaders of other tests' settings
    refits.note_leaders(ranking)

    def held(study, dags, settings, progress=silent):
        while len(dags) > 1 and not go_on.wait(0.01):
            progress(0.5, "Held")
        return fit_each(study, dags, settings, progress)

    def turned_to(bound):
        app.select_slider(key="dial max_hidden_shift").set_value(bound).run()
        return app.session_state["tasks"]["Fitting"].job

    monkeypatch.setattr(refits, "fit_each", held)
    monkeypatch.setattr(refits, "NOTICEABLE_SECONDS", 0)
    first = turned_to(50.0)
    assert first.partial.fit.graph in leaders
    assert "best so far" in app.get("progress")[0].proto.text
    assert "best so far. Until all 358 are scored" in app.words
    assert set(app.dataframe[0].value.Status) == {"not yet judged"}
    app.session_state["export"] = True
    assert app.tab("details", "Ranking").words.count(results.NOT_YET) == 2
    assert not app.dataframe and not app.get("download_button")

    second = turned_to(20.0)
    assert first.wait(60) and first.value is None and tasks.CACHE.get(first.key) is MISSING
    go_on.set()
    assert "The best of 358 graphs" in settle(app).words
    assert second.value.ranking.table().equals(app.analysis.rank().table())
