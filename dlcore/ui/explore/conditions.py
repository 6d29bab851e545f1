"""What the conditions acted on: all in one table, or one with its downstream effects."""

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.figures.focus import is_large
from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.report.targets import condition_in_words, surprises_first, target_rows
from dlcore.ui import focusing, state
from dlcore.ui.results import Result
from dlcore.ui.widgets import chart, clickable_table, kept, literal
from dlcore.workspace.cache import cached

_NOTE, _ALL = "acted on", ""
_MOST_NOTES = 4
_COLUMNS = {
    "Effect": st.column_config.TextColumn(
        help="The direct change of its mean in standard deviations (SD), or of its own spread. A "
        "knock-out cuts this share of what its causes do to it, and an inhibitor of its effects."
    ),
    "Status": st.column_config.TextColumn(
        help="Clear or doubtful: against chance and misfit. Missed: it was aimed at, and "
        "shows no change. Not held fixed: it was marked so, and still follows its causes."
    ),
}


def open_for(condition: str = _ALL) -> None:
    """A callback, for a click on a condition."""
    state.notes()[_NOTE] = condition
    st.session_state["details"] = "Perturbations"


def panel(result: Result) -> None:
    fit = result.fit
    condition = kept(
        st.selectbox,
        "Condition",
        _ALL,
        _NOTE,
        state.notes(),
        options=[_ALL, *fit.study.conditions[1:]],
        format_func=lambda name: f"What did {name or 'each condition'} act on?",
        label_visibility="collapsed",
    )
    if condition:
        hits = cached(Ranking.target_table, result.ranking, fit)
        _one(result, condition, hits[hits.condition == condition])
    elif (main := cached(_main_rows, result.ranking, fit)).empty:
        st.caption("No condition clearly acted on any variable.")
    else:
        if variable := focusing.current().variable:  # the hits on it come first
            main = main.sort_values("Variable", key=lambda names: names != variable, kind="stable")
        clickable_table(
            main,
            9 if is_large(fit.study.variables) else 11,
            "hits",
            lambda row: open_for(main.Condition.iloc[row]),
            column_config=_COLUMNS,
        )
        found = "Direct hits only" if fit.hits else "Direct changes, tested against the control"
        st.caption(f"{found}. Click a row for what followed, and for doubtful hits.")


def _main_rows(ranking: Ranking, fit: Fit) -> pd.DataFrame:
    return target_rows(surprises_first(ranking.target_table(fit)))


def _one(result: Result, condition: str, hits: pd.DataFrame) -> None:
    with st.container(gap="xsmall"):
        st.markdown(literal(cached(condition_in_words, result.fit, condition)))
        if result.fit.study.means is not None:
            chart(cached(figures.condition_chart, result.fit, condition, 320), "acted on chart")
        lines = hits.note.tolist()
        if len(lines) > _MOST_NOTES + 1:
            lines[_MOST_NOTES:] = [f"Export, Targets has {len(lines) - _MOST_NOTES} more."]
        st.caption("  \n".join(map(literal, lines)))
