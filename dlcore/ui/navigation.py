"""The pages, and links to them."""

from copy import copy
from functools import cache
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
    return copy(_page(name))  # Streamlit marks the one that is to run


def door() -> st.Page:
    """Streamlit serves the home page at / alone, so /explore is a second way to it."""
    return copy(_page(None))


@cache  # making one resolves its path, which for all pages is a twentieth of a rerun
def _page(name: str | None) -> st.Page:
    if name is None:
        return st.Page(APP_ROOT / "pages" / "explore.py", title="Explore", visibility="hidden")
    entry = next(entry for entry in PAGES if entry.name == name)
    script, icon = APP_ROOT / "pages" / f"{name}.py", f":material/{entry.icon}:"
    if entry is PAGES[0]:
        return st.Page(script, title=name.title(), icon=icon, url_path="home", default=True)
    return st.Page(script, title=name.title(), icon=icon, url_path=name)
