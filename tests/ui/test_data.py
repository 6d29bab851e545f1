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


def upload(app, files):
    contents = {
        name: data if isinstance(data, bytes) else data.to_csv(index=False).encode()
        for name, data in files.items()
    }
    return (
        app.file_uploader(key="files").set_value([(*f, "text/csv") for f in contents.items()]).run()
    )


def test_an_upload_leads_to_a_graph_with_no_further_input(open_app):
    app = upload(open_app("data"), FILES)
    assert app.analysis.study.conditions == ("control", "drug", "heat")
    assert "Read 600 rows of 3 variables" in app.words
    assert app.go("explore").dataframe[0].value.Edge.tolist() == ["A → B"]


def test_each_guess_can_be_corrected_and_outlasts_a_page_switch(open_app):
    app = upload(open_app("data"), FILES).go("explore").go("data")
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
        ({"one.csv": table(rows=1)}, "'one'"),
        ({"flat.csv": table().assign(A=1.0)}, "'A' is constant"),
    ],
)
def test_a_broken_upload_leaves_the_analysis_and_its_corrections(open_app, broken, cause):
    app = upload(open_app("data"), FILES)
    before = app.selectbox(key="upload control").set_value("heat").run().analysis
    upload(app, FILES | broken)
    assert cause in app.words
    assert app.analysis is before
    assert upload(app, FILES).analysis is before
    assert not app.error


def test_a_constant_column_is_marked_as_held_in_one_click(open_app):
    app = upload(open_app("data"), FILES | {"flat.csv": table().assign(A=1.0)})
    next(button for button in app.button if "held fixed" in button.label).click().run()
    assert app.analysis.study.do == {"flat": ("A",)}


def test_a_wide_table_asks_for_variables_and_suggests_those_that_change(open_app):
    genes = [f"g{k}" for k in range(250)]
    scale = np.where(np.arange(250) == 77, 6.0, 1.0)
    app = upload(open_app("data"), {"a.csv": table(1, genes), "b.csv": table(scale, genes)})
    assert "Variance changes most in 'g77'" in app.words
    assert any("whose variance changes most" in button.label for button in app.button)
    app.multiselect(key="upload variables").set_value(["g77", "g0", "g1"]).run()
    assert set(app.analysis.study.variables) == {"g77", "g0", "g1"}


def test_sachs_choices_keep_the_candidates_and_the_dials(open_app):
    app = open_app("data", hidden="0").tab("source", "Sachs")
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
    assert all(f"design {name}" in app.session_state for name in vars(dl.Design()))
    app.selectbox(key="design distribution").set_value("laplace")
    app.slider(key="design nonlinearity").set_value(0.5)
    design = dl.Design(distribution="laplace", nonlinearity=0.5)
    assert app.click("Simulate").analysis.study == dl.simulate(design).study


def test_replaced_data_can_be_brought_back(open_app):
    app = open_app("data", hidden="0")
    first = app.analysis
    upload(app, FILES).tab("source", "Simulate").click("Simulate")
    app.menu_button(key="earlier").click(1).run()
    assert app.analysis is first


@pytest.mark.parametrize("view", ["Distributions", "Scatter"])
def test_previews_follow_a_change_of_data(open_app, view):
    app = open_app("data").tab("preview", view)
    assert "Raf" in app.get("plotly_chart")[0].proto.spec
    assert "heat" in upload(app, FILES).get("plotly_chart")[0].proto.spec
