"""The pages, and links to them."""

from typing import NamedTuple

import streamlit as st

from dlcore.base.paths import APP_ROOT


class Entry(NamedTuple):
    name: str
    """Its script is pages/NAME.py, and its link /NAME."""
    icon: str
    analysis: bool
    """Whether it works on the user's analysis, and so has the sidebar."""


# In the order Explore, Data, Graphs, Check, Sachs, Experiments, Learn.
PAGES = (
    Entry("explore", "hub", analysis=True),
    Entry("data", "table_chart", analysis=True),
    Entry("graphs", "schema", analysis=True),
    Entry("check", "fact_check", analysis=True),
    Entry("sachs", "biotech", analysis=False),
    Entry("experiments", "science", analysis=False),
    Entry("learn", "school", analysis=False),
)


def page(name: str) -> st.Page:
    """A page for `st.page_link` or `st.switch_page`."""
    entry = next(entry for entry in PAGES if entry.name == name)
    script, icon = APP_ROOT / "pages" / f"{name}.py", f":material/{entry.icon}:"
    if entry is PAGES[0]:
        return st.Page(script, title=name.title(), icon=icon, url_path="home", default=True)
    return st.Page(script, title=name.title(), icon=icon, url_path=name)
