from dataclasses import replace

import dlcore as dl
from dlcore.ui.graphs.editor import TABS


def test_a_loop_outlasts_a_change_of_the_noise_model(open_app, looped):
    app = open_app("data").load(looped).go("explore")
    assert "form a feedback loop" in app.words
    next(box for box in app.selectbox if box.label == "What conditions do").set_value("shift").run()
    assert "'Mine' has a feedback loop, and is left out" in app.words
    assert "Left out" in app.go("graphs").words
    app.tab(TABS, "Editor")
    assert "'A' and 'B' form a feedback loop" in app.words and not app.metric
    app.click("Use the targeted model")
    assert app.metric and app.analysis.candidates == looped.candidates


def test_a_loop_is_imported_and_compared(open_app, looped):
    app = open_app("data").load(looped).go("graphs").tab(TABS, "Import")
    app.text_area(key="graph text").set_value("C -> D -> E -> C").run().click("Add to candidates")
    assert app.analysis.candidates[-1].graph.loops == (("C", "D", "E"),)
    assert not app.tab(TABS, "Candidates").toggle
    app.tab(TABS, "Compare").selectbox(key="compared with").set_value("Typed graph").run()
    assert [metric.value for metric in app.metric] == ["4"]


def test_a_large_graph_is_searched_edited_and_compared(open_app, large):
    empty = dl.Candidate("Empty", dl.Dag(large.study.variables))
    analysis = replace(large, candidates=(*large.candidates, empty))
    app = open_app("data").load(analysis).go("explore")
    assert len(app.dataframe[0].value) == 33
    app.selectbox(key="focus").set_value("G17").run()
    assert {*app.dataframe[0].value.Edge} == {"G16 → G17", "G2 → G17", "G17 → G18"}
    app.selectbox(key="focus other").set_value("G0").run()
    assert "G0 → G2 → G17" in app.words and "No path leads from G17 to G0" in app.words
    assert app.tab("details", "Regulators").dataframe[0].value.variable[0] == "G0"
    app.go("graphs").tab(TABS, "Editor").selectbox(key="add effect").set_value("G5").run()
    assert "G17 -> G5" in app.text_area(key="editor text").value
    app.tab(TABS, "Compare").selectbox(key="compared with").set_value("The editor's graph").run()
    assert app.dataframe[0].value.to_numpy().tolist() == [["G17 → G5", "only in the second"]]
    assert not app.analysis.positions
