"""Views of the current data, to check that they were read rightly."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from dlcore import datasets, figures, files
from dlcore.data.study import Study
from dlcore.ui import sidebar, state
from dlcore.ui.data import corrections
from dlcore.ui.widgets import attempt, chart, download, literal, refusal, table
from dlcore.workspace import Analysis, FileSource, SachsSource
from dlcore.workspace.cache import cached

_ROWS_SHOWN = 200
_NOTES_SHOWN = 6
_NO_ROWS = "These data hold covariances only, so there are no rows to show."


def overview(analysis: Analysis) -> None:
    """What was understood, and what looks wrong."""
    source, study = analysis.source, analysis.study
    notes = source.notes if isinstance(source, FileSource) else ()
    st.markdown(literal(notes[0] if notes else f"{source or sidebar.data_name(analysis)}."))
    columns: dict[str, object] = {
        "Condition": [
            study.control + " (control)" * (study.control != "control"),
            *study.conditions[1:],
        ],
        "Rows": study.sizes,
    }
    if study.wells:
        columns["Wells"] = study.well_counts
    if study.targets:
        columns["Targets"] = [", ".join(study.targets.get(name, ())) for name in study.conditions]
    if study.do:
        columns["Held fixed"] = [", ".join(study.do.get(name, ())) for name in study.conditions]
    if isinstance(source, SachsSource):
        columns["Reagent"] = [datasets.SACHS_REAGENTS.get(name) for name in study.conditions]
    table(pd.DataFrame(columns), 9, key="conditions")
    if not isinstance(source, FileSource):  # files have theirs among the other corrections
        _targets_editor(study)
    if first := notes[1:_NOTES_SHOWN]:
        st.caption("  \n".join(map(literal, first)))
    if rest := notes[_NOTES_SHOWN:]:
        st.expander(f"And {len(rest):,} more", type="compact").text("\n".join(rest))
    for warning in cached(files.data_warnings, study):
        st.warning(literal(warning), icon=":material/warning:")


def _targets_editor(study: Study) -> None:
    def correct(name: str, entries: Mapping[str, Sequence[str]]) -> None:
        now = state.analysis()
        changed = now.study.with_do(entries) if name == "do" else now.study.with_targets(entries)
        state.correct("the change of targets", Analysis(changed, now.source))

    current = {"aimed_at": study.targets, "do": study.do}
    change = attempt(correct, "targets")
    corrections.targets_editor(study.conditions, study.variables, current, change, "study")
    refusal("targets")


def distributions(analysis: Analysis) -> None:
    if _has_rows(study := analysis.study):
        variable = st.selectbox("Variable", study.variables, key="box", persist_state="session")
        chart(cached(figures.distribution_chart, study, variable, 420), "distributions")


def scatter(analysis: Analysis) -> None:
    if not _has_rows(study := analysis.study):
        return
    a, b, c = st.columns([1, 1, 2])
    x = a.selectbox("Across", study.variables, key="across", persist_state="session")
    y = b.selectbox("Up", study.variables, index=1, key="up", persist_state="session")
    shown = c.multiselect(
        "Only these conditions",
        study.conditions,
        placeholder="All",
        key="scattered",
        persist_state="session",
    )
    chart(cached(figures.scatter_chart, study, x, y, shown, height=430), "scatter")


def rows(analysis: Analysis) -> None:
    if not _has_rows(study := analysis.study):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        condition = st.selectbox("Condition", study.conditions, key="rows of")
        download("All data (CSV)", "data.csv", lambda: files.study_csv(study))
    first = (study.samples or ())[study.conditions.index(condition)][:_ROWS_SHOWN]
    table(pd.DataFrame(first, columns=list(study.variables)), 12, key="rows")
    st.caption(f"The first {len(first)} rows, as they are fitted: after any transform.")


def _has_rows(study: Study) -> bool:
    if study.samples is None:
        st.caption(_NO_ROWS)
    return study.samples is not None
