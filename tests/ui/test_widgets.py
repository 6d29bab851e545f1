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
