import streamlit as st

from dlcore.ui.widgets import bound


class Form:
    def choice(self, label, value, key, on_change):
        self.changed = on_change


def test_a_value_that_the_browser_only_repeats_changes_nothing():
    form, changes = Form(), []
    bound(form.choice, "Aimed at", "Akt", changes.append, "repeated")
    for sent in ("Akt", "Mek", "Akt"):  # faster than the page is drawn again
        st.session_state["repeated"] = sent
        form.changed()
    assert changes == ["Mek", "Akt"]


def test_an_old_value_is_a_change_only_if_it_comes_alone(open_app):
    app, key = open_app(data="simulated", seed="4"), "dial max_hidden_shift"
    first = app.analysis.settings.max_hidden_shift
    for value in (10.0, 20.0):
        app.select_slider(key=key).set_value(value).run()
    app.click("Undo").select_slider(key=key).set_value(20.0).run()
    assert app.analysis.settings.max_hidden_shift == 20
    # A second click that leaves the browser before the first has moved the dial.
    app.click("Undo").select_slider(key=key).set_value(20.0)
    assert app.click("Undo").analysis.settings.max_hidden_shift == first
