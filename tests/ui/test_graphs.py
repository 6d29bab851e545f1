import pytest

import dlcore as dl
from dlcore.ui.graphs.editor import TABS, Draft


@pytest.fixture
def app(open_app):
    return open_app("graphs", data="simulated", seed="1", hidden="1")


def type_graph(app, text):
    return app.text_area(key="editor text").set_value(text).run()


def test_edits_are_undone_and_redone_and_a_cycle_is_named():
    draft = Draft([dl.Dag("ABC")], loops=False)
    for action, edge in [("add", "AB"), ("add", "BC"), ("add", "AC"), ("delete", "AC")]:
        draft.edit(action, tuple(edge))
    with pytest.raises(dl.InputError, match="A → B → C → A"):
        draft.edit("add", ("C", "A"))
    draft.edit("reverse", ("A", "B"))
    assert draft.dag.edges == (("B", "A"), ("B", "C"))
    draft.step(-2)
    assert len(draft.dag.edges) == 3
    draft.step(1)
    assert draft.dag.edges == (("A", "B"), ("B", "C"))


def test_the_score_and_its_change_follow_the_text(app):
    type_graph(type_graph(app.tab(TABS, "Editor"), "X2 -> X1"), "X2 -> X1\nx10 -> x2")
    study, edges = app.analysis.study, [("X2", "X1"), ("X10", "X2")]
    one, two = (
        study.total_size * dl.fit(study, dl.Dag(study.variables, edges[:k])).score for k in (1, 2)
    )
    best = study.total_size * app.analysis.rank().best.score
    assert [each.value for each in app.metric] == [f"{two - best:+,.1f}", f"{two - one:+,.1f}"]
    assert app.click("Undo edit").metric[0].value == f"{one - best:+,.1f}"
    assert "X10 -> X2" not in app.text_area(key="editor text").value


@pytest.mark.parametrize(
    ("text", "cause"),
    [("X1 -> X2\nX2 -> X2", "X2"), ("X1 -> Zed", "'Zed'"), ("X1 -- X2", "Import")],
)
def test_bad_text_is_named_and_kept_for_correction(app, text, cause):
    score = app.tab(TABS, "Editor").metric[0].value
    type_graph(app, text)
    assert cause in app.error[0].value.replace("\\", "")
    assert (app.text_area(key="editor text").value, app.metric[0].value) == (text, score)


def test_own_graphs_rank_beside_those_of_both_searches(app):
    app.click("True graph").click("Run Algorithm 2").tab(TABS, "Import")
    app.text_area(key="graph text").set_value("X1 -- X2").run()
    app.click("Add every orientation to candidates").go("explore").tab("details", "Ranking")
    names = {name.split(",")[0] for name in app.dataframe[0].value.Graph}
    assert names == {"True graph", "Search", "Algorithm 2", "Typed graph"}


def test_a_class_of_millions_is_refused_at_once(app):
    names = app.analysis.study.variables
    complete = "\n".join(f"{a} -> {b}" for k, a in enumerate(names) for b in names[k + 1 :])
    type_graph(app.tab(TABS, "Editor"), complete).click("Add to candidates").tab(TABS, "Candidates")
    app.toggle(key="class My graph").set_value(True).run()
    assert "3,628,800 graphs" in app.words
    assert not app.toggle(key="class My graph").value


def test_knowledge_reruns_the_search_and_a_contradiction_is_refused(app):
    app.tab(TABS, "Prior knowledge").click("Add rule")
    assert ("X1", "X2") in app.analysis.rank().best.dag.edges
    app.selectbox(key="rule kind").set_value("forbidden")
    assert "both required and forbidden" in app.click("Add rule").words
    app.multiselect(key="tier 0").set_value(["X4"]).run()
    app.multiselect(key="tier 1").set_value(["X8"]).run()
    assert app.analysis.knowledge == dl.Knowledge([("X1", "X2")], tiers=[["X4"], ["X8"]])
    assert "imposed" in set(app.go("explore").dataframe[0].value.Status)


def test_two_graphs_are_compared_by_three_distances(open_app):
    app, networks = open_app("graphs").tab(TABS, "Compare"), dl.datasets.sachs_networks()
    app.selectbox(key="compared").set_value("Reconstructed").run()
    found = dl.compare_graphs(networks["Reconstructed"], networks["Consensus"])
    distances = [found.wrong_edges, found.class_distance, found.adjustment_distance]
    assert [int(metric.value) for metric in app.metric] == distances


def test_with_no_candidate_left_a_search_is_offered(app):
    assert "No graph is in the running" in app.click("Remove").go("explore").words
    assert "The best of" in app.click("Search for a graph").words


def add(app, text, name):
    type_graph(app.go("graphs").tab(TABS, "Editor"), text)
    app.text_input(key="editor name").set_value(name)
    return app.click("Add to candidates")


def test_a_removed_graph_is_no_longer_compared_with(app):
    add(app, "X1 -> X2", "Mine").go("explore").selectbox(key="overlay").set_value("Mine").run()
    app.go("graphs").tab(TABS, "Candidates").button(key="remove own Mine").click().run()
    overlay = add(app, "X3 -> X4", "Mine").go("explore").selectbox(key="overlay")
    assert overlay.value == "" and app.analysis.reference is None
    assert overlay.set_value("Mine").run() and app.analysis.reference.graph.edges == (("X3", "X4"),)


def test_a_flaw_typed_just_before_add_adds_nothing(app):
    app.tab(TABS, "Editor").text_area(key="editor text").set_value("X1 -> X2\nX2 -> X2")
    app.click("Add to candidates")
    assert app.error and not app.toast and not app.analysis.candidates


def test_a_graph_that_breaks_a_rule_is_told_which(app):
    app.tab(TABS, "Prior knowledge").click("Add rule")
    assert "breaks the rule that X1 causes X2" in add(app, "X3 -> X4", "Mine").words
    assert not app.toast


def test_a_name_never_stands_in_for_a_graph(app):
    add(app, "X3 -> X4", "True graph").tab(TABS, "Candidates").click("True graph")
    mine, truth = app.analysis.candidates
    assert (mine.name, truth.graph) == ("True graph (copy)", dl.simulate(seed=1).dag)


def test_a_graph_with_an_undirected_link_can_be_compared_with(app):
    cause, effect = app.analysis.rank().best.dag.edges[0]
    app.tab(TABS, "Import").text_area(key="graph text").set_value(f"{cause} -- {effect}").run()
    app.click("Add every orientation to candidates").go("explore")
    app.selectbox(key="overlay").set_value("Typed graph").run()
    assert app.dataframe[0].value.Compared.str.startswith("same").sum() == 1


def test_the_editors_graph_belongs_to_its_analysis_and_outlasts_the_tab(open_app):
    app = open_app("graphs", browser="mine", data="simulated", seed="1", hidden="1")
    type_graph(app.tab(TABS, "Editor"), "X3 -> X4")
    assert "X3 -> X4\n" in open_app("graphs", browser="mine").text_area(key="editor text").value
    app.load(dl.Analysis.of_simulation(seed=2))
    assert app.text_area(key="editor text").value == dl.files.graph_text(
        app.analysis.rank().best.dag
    )
