import numpy as np
import pandas as pd
import pytest

import dlcore as dl

RNG = np.random.default_rng(0)


def table(scale=1.0, columns="ABC", rows=200):
    values = RNG.normal(size=(rows, len(columns))) * scale
    values[:, 1] += 0.8 * values[:, 0]
    return pd.DataFrame(values, columns=list(columns))


FILES = {"control.csv": table(), "drug.csv": table([3, 1, 1]), "heat.csv": table([1, 2, 2])}


def test_an_upload_leads_to_a_graph_with_no_further_input(open_app):
    app = open_app("data").upload(FILES)
    assert app.analysis.study.conditions == ("control", "drug", "heat")
    assert "Read 600 rows of 3 variables" in app.words
    assert app.go("explore").dataframe[0].value.Edge.tolist() == ["A → B"]


def test_each_guess_can_be_corrected_and_outlasts_a_page_switch(open_app):
    app = open_app("data").upload(FILES).go("explore").go("data")
    app.selectbox(key="upload control").set_value("heat").run()
    app.multiselect(key="upload conditions").set_value(["heat", "drug"]).run()
    app.multiselect(key="upload variables").set_value(["A", "B"]).run()
    app.segmented_control(key="upload transform").set_value("arcsinh").run()
    app.number_input(key="upload cofactor").set_value(2.0).run()
    app.selectbox(key="upload held in").set_value("drug").run()
    app.multiselect(key="upload held drug").set_value(["A"]).run()
    samples = {name: np.arcsinh(FILES[f"{name}.csv"][["A", "B"]] / 2) for name in ("heat", "drug")}
    study = app.analysis.study
    assert (study.conditions, study.do) == (("heat", "drug"), {"drug": ("A",)})
    assert np.allclose(study.covariances, dl.Study.from_samples(samples).covariances)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"cut.xlsx": b"PK\x03\x04 cut short"}, "cut.xlsx"),
        ({"none.csv": table(rows=0)}, "'none.csv'"),
        ({"huge.csv": table().assign(A=[np.inf, *range(199)])}, "not a usable number"),
    ],
)
def test_a_broken_upload_leaves_the_analysis_and_its_corrections(open_app, broken, cause):
    app = open_app("data").upload(FILES)
    before = app.selectbox(key="upload control").set_value("heat").run().analysis
    app.upload(broken)
    assert cause in app.words
    assert app.analysis is before
    assert app.multiselect(key="upload files").set_value(list(FILES)).run().analysis is before
    assert not app.error
    assert app.selectbox(key="upload control").value == "heat"


def test_a_constant_column_is_marked_as_held_in_one_click(open_app):
    app = open_app("data").upload(FILES | {"flat.csv": table().assign(A=1.0)})
    next(button for button in app.button if "held fixed" in button.label).click().run()
    assert app.analysis.study.do == {"flat": ("A",)}


def test_a_wide_table_asks_for_variables_and_suggests_those_that_change(open_app):
    genes = [f"g{k}" for k in range(250)]
    scale = np.where(np.arange(250) == 77, 6.0, 1.0)
    app = open_app("data").upload({"a.csv": table(1, genes, 99), "b.csv": table(scale, genes, 99)})
    assert "Variance changes most in 'g77'" in app.words
    assert any("suggested variables" in button.label for button in app.button)
    app.multiselect(key="upload variables").set_value(["g77", "g0", "g1"]).run()
    assert set(app.analysis.study.variables) == {"g77", "g0", "g1"}


def test_sachs_choices_keep_the_candidates_and_the_dials(open_app):
    app = open_app("data", hidden="0").tab("source", "Examples")
    app.multiselect(key="sachs conditions").set_value(["cd3cd28", "pma", "ly"]).run()
    app.selectbox(key="sachs control").set_value("pma").run()
    app.segmented_control(key="sachs scale").set_value("raw").run()
    assert app.analysis.study == dl.datasets.sachs(["pma", "cd3cd28", "ly"], log=False)
    assert (app.analysis.settings.hidden, len(app.analysis.graphs)) == (0, 358)
    app.multiselect(key="sachs conditions").set_value([]).run()
    assert "Choose at least one" in app.words
    assert len(app.analysis.study.conditions) == 3


def test_the_simulator_offers_every_part_of_a_design(open_app):
    app = open_app("data").tab("source", "Simulate")
    offered = set()
    for kind in ("knockdown", "broad"):
        app.selectbox(key="design perturbation").set_value(kind).run()
        offered |= {field.key for field in (*app.selectbox, *app.number_input, *app.slider)}
    assert offered >= {f"design {name}" for name in vars(dl.Design())}
    app.selectbox(key="design distribution").set_value("laplace")
    app.slider(key="design nonlinearity").set_value(0.5)
    design = dl.Design(distribution="laplace", nonlinearity=0.5)
    assert app.click("Simulate").analysis.study == dl.simulate(design).study


def test_replaced_data_can_be_brought_back(open_app):
    app = open_app("data", hidden="0")
    first = app.analysis
    app.upload(FILES).tab("source", "Simulate").click("Simulate")
    last = app.analysis
    assert app.click("Undo").click("Undo").analysis is first
    assert app.click("Redo").click("Redo").analysis is last


@pytest.mark.parametrize("view", ["Distributions", "Scatter"])
def test_previews_follow_a_change_of_data(open_app, view):
    app = open_app("data").tab("preview", view)
    assert "Raf" in app.get("plotly_chart")[0].proto.spec
    assert "heat" in app.upload(FILES).get("plotly_chart")[0].proto.spec


def tuned(app):
    """With a dial, the threshold, a rule on A and C, one on A and B, and a graph of the user's."""
    app.go("graphs").tab("graph tools", "Prior knowledge").click("Add rule")
    app.selectbox(key="rule kind").set_value("forbidden")
    app.selectbox(key="rule second").set_value("C")
    app.click("Add rule").tab("graph tools", "Import")
    app.text_area(key="graph text").set_value("A -> B; B -> C").run().click("Add to candidates")
    app.go("explore").slider(key="threshold").set_value(0.2).run()
    app.slider(key="dial hidden").set_value(1).run()
    return app.go("data")


def test_a_correction_keeps_every_choice_that_still_applies(open_app):
    app = tuned(open_app("data").upload(FILES))
    before = app.analysis
    after = app.multiselect(key="upload variables").set_value(["A", "B"]).run().analysis
    assert (after.settings.hidden, after.threshold) == (1, 0.2)
    assert after.knowledge == dl.Knowledge([("A", "B")]) and after.positions == before.positions
    assert after.candidates[0].graph.edges == (("A", "B"),)
    assert "noise" in after.reasons and "hidden" not in after.reasons
    assert "Left out 1 rule and edges of 'Typed graph'" in app.words
    assert app.click("Undo").analysis == before and "Left out 1 rule" not in app.words


def test_another_file_or_decimal_mark_keeps_the_corrections(open_app):
    app = open_app("data").upload(FILES)
    app.selectbox(key="upload control").set_value("heat").run()
    app.multiselect(key="upload conditions").unselect("control").run()
    app.multiselect(key="upload variables").set_value(["A", "B"]).run()
    app.selectbox(key="upload held in").set_value("drug").run()
    app.multiselect(key="upload held drug").set_value(["A"]).run()
    app.go("explore").go("data").upload({"cold.csv": table()})
    study = app.selectbox(key="upload decimal").set_value(".").run().analysis.study
    assert (study.conditions, study.variables) == (("heat", "drug", "cold"), ("A", "B"))
    assert study.do == {"drug": ("A",)}
    study = app.multiselect(key="upload files").unselect("heat.csv").run().analysis.study
    assert ({*study.conditions}, study.do) == ({"drug", "cold"}, {"drug": ("A",)})


def test_other_data_begin_another_analysis_even_under_the_same_name(open_app):
    app = open_app("data").upload({"data.csv": table()})
    first = app.go("explore").slider(key="threshold").set_value(0.2).run().analysis
    second = app.go("data").upload({"data.csv": table()}).analysis
    assert second.study != first.study and second.threshold == 0.2
    assert app.upload({"genes.csv": table(columns="XYZ")}).analysis.study.variables == (*"XYZ",)
    next(box for box in app.checkbox if "another analysis" in box.label).check().run()
    assert app.upload({"more.csv": table(columns="XYZ")}).analysis.study.conditions == ("more",)
    records = {record.name: record for record in app.shelf.recent()}
    assert {*records} == {"Sachs data", "data.csv", "data.csv (2)", "genes.csv", "more.csv"}
    app.tab("source", "Recent").button(key=f"open {records['data.csv'].id}").click().run()
    assert app.analysis == first


def test_a_reopened_analysis_is_corrected_from_its_rows(open_app):
    positive = {name: np.exp(values) for name, values in FILES.items()}
    app = open_app("data").upload(positive)
    saved = app.segmented_control(key="upload transform").set_value("log").run().analysis
    app = open_app("data").upload({"mine.dlcore": dl.workspace.analysis_bytes(saved)})
    assert app.segmented_control(key="upload transform").value == "log"
    app.selectbox(key="upload control").set_value("heat").run()
    app.multiselect(key="upload variables").set_value(["A", "B"]).run()
    app.multiselect(key="upload variables").set_value(["A", "B", "C"]).run()
    study = app.segmented_control(key="upload transform").set_value("none").run().analysis.study
    assert study.conditions == ("heat", "control", "drug")
    assert np.allclose(study.rows("drug"), positive["drug.csv"])
    assert "open_analysis" in dl.report.python_script(app.analysis, app.analysis.rank())


def test_a_saved_analysis_beside_a_table_is_opened_too(open_app):
    saved = dl.workspace.analysis_bytes(dl.Analysis.of_simulation(dl.Design("random", 3)))
    app = open_app("data").upload(FILES | {"old.dlcore": saved})
    assert (
        app.analysis.study.variables == (*"ABC",) and "'old.dlcore' opened on its own" in app.words
    )
    assert "old" in {record.name for record in app.shelf.recent()}


def test_a_part_of_a_design_that_has_no_effect_is_disabled(open_app):
    app = open_app("data").tab("source", "Simulate")
    app.selectbox(key="design graph").set_value("random").run()
    app.number_input(key="design variables").set_value(6).run()
    app.number_input(key="design do_targets").set_value(3).run()
    app.selectbox(key="design graph").set_value("paper").run()
    app.selectbox(key="design shifts").set_value("uneven").run()
    app.number_input(key="design conditions").set_value(2).run()
    for name in ("variables", "shift_size", "do_targets"):
        control = app.number_input(key=f"design {name}")
        assert control.disabled and control.value == getattr(dl.Design, name)


def test_do_targets_always_leave_a_variable_to_respond(open_app):
    app = open_app("data").tab("source", "Simulate")
    app.selectbox(key="design graph").set_value("random").run()
    app.number_input(key="design do_targets").set_value(5).run()
    app.number_input(key="design variables").set_value(3).run()
    assert app.number_input(key="design do_targets").value == 2
    assert app.click("Simulate").analysis.source.design.do_targets == 2


def test_files_that_each_hold_a_group_column_can_be_read_as_one_condition_each(open_app):
    grouped = {name: rows.assign(group=["a", "b"] * 100) for name, rows in FILES.items()}
    app = open_app("data").upload(grouped)
    if app.selectbox(key="upload condition").value == "":
        app.selectbox(key="upload condition").set_value("group").run()
    app.selectbox(key="upload condition").set_value("").run()
    assert app.analysis.study.conditions == ("control", "drug", "heat")
