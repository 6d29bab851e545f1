"""Tables of a graph's wiring: its regulators, and the paths between two variables."""

from typing import Any

import streamlit as st

from dlcore.figures.focus import Part
from dlcore.inference.wiring import path_table, regulators, wiring_of
from dlcore.report.wiring import effect_in_words, size_in_words
from dlcore.ui import focusing
from dlcore.ui.results import Result
from dlcore.ui.widgets import clickable_table, literal
from dlcore.wording import status_in_words
from dlcore.workspace.cache import cached

_number = st.column_config.NumberColumn
_REGULATORS = {
    "variable": st.column_config.TextColumn("Variable"),
    "supported": _number("Supported", help="What it acts on directly, by a supported edge."),
    "targets": _number("Effects", help="All that it acts on directly, whatever the edge's status."),
    "reach": _number("Reach", help="The variables downstream of it, by any number of steps."),
    "influence": _number(
        "Influence", format="%.2f", help="The sizes of its standardized total effects, summed."
    ),
    "causes": _number("Causes", help="Its own direct causes."),
    "in_loop": st.column_config.CheckboxColumn("Loop", help="Its effects come back to it."),
}


def regulators_panel(result: Result) -> None:
    table = cached(regulators, result.ranking, result.fit)
    if table.empty:
        st.caption("This graph has no edge.")
        return
    clickable_table(
        table,
        10,
        "regulators",
        lambda row: focusing.turn_to(table.variable.iloc[row]),
        column_config=_REGULATORS,
        column_order=[name for name in _REGULATORS if name != "in_loop" or table.in_loop.any()],
    )
    st.caption("Click a heading to sort, and a row to see that variable's causes and effects.")


def paths(result: Result, part: Part, first: str, second: str) -> None:
    """A list, since a path is too long for a cell."""
    table = path_table(wiring_of(result.ranking, result.fit), list(part.paths))
    with st.container(height=385, border=False, gap="xsmall", key="paths"):
        for cause, effect in ((first, second), (second, first)):
            st.markdown(literal(cached(effect_in_words, result.fit, cause, effect)))
            own = [row for row in table.to_dict("records") if row["path"][0] == cause]
            if own:
                st.markdown("\n".join(map(_path_in_words, own)))
    st.caption(
        "A path's effect is the product of its standardized weights. Its status is that of its "
        "weakest edge."
    )


def _path_in_words(row: Any) -> str:
    way = "raises" if row["standardized"] >= 0 else "lowers"
    size = f"{way} by {size_in_words(row['standardized'])}, {status_in_words(row['status'], False)}"
    return f"1. {literal(' → '.join(row['path']))}  \n   :small[:gray[{size}]]"
