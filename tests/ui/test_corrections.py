"""The controls that answer the reader's questions."""

import numpy as np
import pandas as pd


def table(seed, rows=60):
    values = np.random.default_rng(seed).normal(size=(rows, 3))
    return pd.DataFrame(values, columns=["Raf", "Mek", "Erk"])


def test_suggested_targets_are_corrected_one_condition_at_a_time(open_app):
    names = ["ctrl", "siRaf", "Erk_KO", "U0126"]
    app = open_app("data").upload({f"{name}.csv": table(k) for k, name in enumerate(names)})

    def aim(condition, variables):
        app.selectbox(key="upload held in").set_value(condition).run()
        return app.multiselect(key=f"upload aimed {condition}").set_value(variables).run()

    assert aim("siRaf", []).analysis.study.targets == {"Erk_KO": ("Erk",)}
    assert aim("Erk_KO", []).analysis.study.targets == {}
    assert aim("U0126", ["Mek"]).analysis.study.targets == {"U0126": ("Mek",)}


def test_a_targets_column_can_be_made_the_column_of_what_was_held(open_app):
    screen = table(0).assign(targets=np.repeat(["", "Raf"], 30))
    app = open_app("data").upload({"screen.csv": screen})
    assert app.analysis.study.targets == {"Raf": ("Raf",)}
    study = app.selectbox(key="upload do_column").set_value("targets").run().analysis.study
    assert (study.do, study.targets) == ({"Raf": ("Raf",)}, {})


def test_none_answers_the_question_for_the_condition_column(open_app):
    files = {
        f"{n}.csv": table(k).assign(group=["m", "f"] * 30) for k, n in enumerate(["ctrl", "x"])
    }
    app = open_app("data").upload(files)
    assert app.selectbox(key="upload condition").value is None
    study = app.selectbox(key="upload condition").set_value("").run().analysis.study
    assert study.conditions == ("ctrl", "x")


def test_a_grouped_table_is_transposed_in_one_click(open_app):
    content = ",Rest,,,,LPS,,,\n" + table(0, rows=8).T.to_csv(header=False)
    app = open_app("data").upload({"prism.csv": content.encode()})
    study = app.click("Transpose: each column is one sample").analysis.study
    assert (study.variables, study.conditions) == (("Raf", "Mek", "Erk"), ("Rest", "LPS"))
    assert app.checkbox(key="upload transpose").value


def test_replicates_are_joined_and_can_be_parted_again(open_app):
    names = ["ctrl_rep1", "ctrl_rep2", "drug_rep1", "drug_rep2"]
    app = open_app("data").upload({f"{name}.csv": table(k) for k, name in enumerate(names)})
    study = app.analysis.study
    assert (study.conditions, study.well_counts) == (("ctrl", "drug"), (2, 2))
    app.selectbox(key="upload control").set_value("drug").run()
    study = app.multiselect(key="upload wells").set_value([]).run().analysis.study
    assert (sorted(study.conditions), study.wells) == (names, {})
