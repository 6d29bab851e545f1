import dlcore as dl
from dlcore.workspace import refits


def test_the_leaders_of_the_nearest_setting_go_first_and_are_overtaken(monkeypatch):
    made = dl.simulate(dl.Design(shifts="uneven"), 41)
    study, dags = made.study, list(dl.equivalent_dags(made.dag))
    settings = dl.Settings(1, 1.0, "shift")
    whole = dl.rank(study, dags, settings)
    worst, middling = whole.fits[-1].graph, whole.fits[4].graph
    refits.note_leaders(dl.rank(study, [worst], dl.Settings(1, 2.0, "shift")))
    refits.note_leaders(dl.rank(study, [middling], dl.Settings(1, 1.0, "free")))
    for name in ("NOTICEABLE_SECONDS", "_REPAINT_SECONDS"):
        monkeypatch.setattr(refits, name, -1)
    monkeypatch.setattr(refits, "cores", lambda: len(dags) - 1)  # so one is fitted ahead

    shown = []
    fits = refits.fits_of(study, dags, settings, on_leader=shown.append)
    assert [shown[0].graph, shown[1].graph, shown[-1].graph] == [worst, middling, whole.best.graph]
    assert dl.Ranking.of(fits, settings).table().equals(whole.table())
    assert [fit.graph for fit in fits] == dags
