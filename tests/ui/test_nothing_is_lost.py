"""Random edits, undos, reloads, restarts, saves and reopenings, against a plain list of states."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.workspace import analysis_bytes
from dlcore.workspace.changes import penalty_multiple

STEPS = 45


def table(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(80, 4)) * rng.uniform(0.5, 3, 4)
    values[:, 1] += 0.8 * values[:, 0]
    return pd.DataFrame(values, columns=list("ABCD"))


FILES = {f"{name}.csv": table(k) for k, name in enumerate(["control", "drug", "heat", "cold"])}


class User:
    def __init__(self, open_app, seed):
        self.open_app, self.random = open_app, random.Random(seed)
        self.app = open_app("data", browser="mine").upload(dict(list(FILES.items())[:3]))
        self.states, self.at = [self.state], 0

    @property
    def state(self):
        """Nodes get their places when they are first drawn, which is no change of the user's."""
        return replace(self.app.analysis, positions={})

    def pick(self, widget, values=None):
        if not widget.disabled:
            widget.set_value(self.random.choice(values or widget.options)).run()

    def upload_tab(self):
        return self.app.go("data").tab("source", "Upload")

    def tune(self):
        app = self.app.go("data")
        self.random.choice(
            [
                lambda: self.pick(app.slider(key="dial hidden"), [0, 1]),
                lambda: self.pick(app.select_slider(key="dial penalty"), [1.0, 4.0]),
                lambda: self.pick(app.selectbox(key="dial noise"), ["shift", "free"]),
            ]
        )()

    def thin(self):
        self.pick(self.app.go("explore").slider(key="threshold"), [0.0, 0.2, 0.5])

    def add_graph(self):
        edge = " -> ".join(self.random.sample(self.state.study.variables, 2))
        app = self.app.go("graphs").tab("graph tools", "Import")
        app.text_area(key="graph text").set_value(edge).run().click("Add to candidates")

    def add_rule(self):
        app = self.app.go("graphs").tab("graph tools", "Prior knowledge")
        first, second = self.random.sample(self.state.study.variables, 2)
        app.selectbox(key="rule first").set_value(first)
        app.selectbox(key="rule second").set_value(second)
        app.selectbox(key="rule kind").set_value("forbidden")
        app.click("Add rule")

    def correct(self):
        before, app = self.state, self.upload_tab()
        if self.random.random() < 0.5:
            self.pick(app.selectbox(key="upload control"))
        else:
            offered = app.multiselect(key="upload variables")
            offered.set_value(self.random.choice([offered.options, offered.options[:3]])).run()
        self.assert_choices_kept(before)

    def add_or_remove_a_file(self):
        before, app = self.state, self.upload_tab()
        if app.session_state["session"].step.inputs is None or "saved analysis" in app.words:
            return
        if "cold" in before.study.conditions:
            app.multiselect(key="upload files").unselect("cold.csv").run()
        else:
            app.upload({"cold.csv": FILES["cold.csv"]})
        assert {*self.state.study.conditions} ^ {*before.study.conditions} == {"cold"}
        assert before.study.control in ("cold", self.state.study.control)
        self.assert_choices_kept(before)

    def assert_choices_kept(self, before):
        after, variables = self.state, set(self.state.study.variables)
        assert after.threshold == before.threshold
        assert penalty_multiple(after) == penalty_multiple(before)
        assert [c.name for c in after.candidates] == [c.name for c in before.candidates]
        rules = tuple(rule for rule in before.knowledge.forbidden if {*rule} <= variables)
        assert after.knowledge.forbidden == rules
        for name in ("hidden", "noise"):
            assert getattr(before.own_settings, name) in (None, getattr(after.settings, name))

    def save_and_reopen(self):
        before = self.app.analysis
        name = f"copy {self.random.random()}.dlcore"
        app = self.app.go("data").tab("source", "Upload")
        record = app.session_state["session"].record
        assert app.upload({name: analysis_bytes(before)}).analysis == before
        if app.session_state["session"].record is not record:
            self.states[self.at + 1 :], self.at = [self.state], self.at + 1

    def undo(self):
        if self.at:
            self.app.go("data").click("Undo")
            self.at -= 1
            assert self.state == self.states[self.at]

    def redo(self):
        if self.at + 1 < len(self.states):
            self.app.go("data").click("Redo")
            self.at += 1
            assert self.state == self.states[self.at]

    def reload(self):
        before = self.app.analysis
        if self.random.random() < 0.5:
            self.open_app.restart()
        self.app = self.open_app("data", browser="mine")
        assert self.app.analysis == before

    def act(self):
        edits = [self.tune, self.thin, self.add_graph, self.add_rule, self.correct]
        others = [self.add_or_remove_a_file, self.save_and_reopen, self.redo, self.reload]
        self.random.choice([*edits, *others, self.undo, self.undo, self.reload])()
        if self.state != self.states[self.at]:
            self.states[self.at + 1 :], self.at = [self.state], self.at + 1

    def assert_controls_match(self):
        app, analysis = self.upload_tab(), self.state
        study, settings = analysis.study, analysis.settings
        assert not app.error
        assert app.slider(key="dial hidden").value == settings.hidden
        assert app.select_slider(key="dial penalty").value == penalty_multiple(analysis)
        assert app.selectbox(key="dial noise").value == settings.noise
        assert app.selectbox(key="upload control").value == study.control
        assert app.multiselect(key="upload variables").value == list(study.variables)
        assert app.multiselect(key="upload conditions").value == list(study.conditions)


@pytest.mark.parametrize("seed", [0, 1])
def test_nothing_is_lost_and_the_controls_match(open_app, seed):
    user = User(open_app, seed)
    for _ in range(STEPS):
        user.act()
        user.assert_controls_match()
    assert len(user.states) > 5
    while user.at:
        user.undo()
    while user.at + 1 < len(user.states):
        user.redo()
    assert dl.open_analysis(analysis_bytes(user.state)) == user.state
