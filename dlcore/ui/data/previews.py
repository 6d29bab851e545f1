"""Views of the current data, to check that they were read correctly."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from dlcore import datasets, figures, files
from dlcore.data.study import Study
from dlcore.figures.charts import MOST_SCATTERED
from dlcore.ui import sidebar, state
from dlcore.ui.data import targets
from dlcore.ui.widgets import attempt, chart, download, literal, refusal, table
from dlcore.workspace import Analysis, FileSource, SachsSource
from dlcore.workspace.cache import cached
from dlcore.workspace.origins import knockdowns_of

_ROWS_SHOWN, _COLUMNS_SHOWN = 200, 100
_MOST_VALUES_WRITTEN = 20_000_000
"""More would make a CSV file that is too large to read again."""
_NOTES_SHOWN = 6
_NO_ROWS = "These data are kept without their rows, so there are none to show."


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
    targets.editor(study.conditions, study.variables, current, change, "study")
    refusal("targets")


def knockdowns(analysis: Analysis) -> None:
    """How far each condition moved its target, the weakest first."""
    found = knockdowns_of(analysis.study, analysis.source)
    if found.empty:
        st.caption("No condition is aimed at a variable. Name its targets to see how they moved.")
        return
    moved = f"**{found.worked.sum():,} of {len(found):,}**"
    st.markdown(f"{moved} targets clearly moved from their level in the control.")
    shown = found.sort_values("z", key=abs, kind="stable").assign(remaining=100 * found.remaining)
    column = st.column_config
    columns = {
        "condition": None if (found.condition == found.target).all() else "Condition",
        "target": "Target",
        "rows": column.NumberColumn("Rows", format="localized"),
        "wells": column.NumberColumn("Wells", help="Or guides") if analysis.study.wells else None,
        "remaining": column.NumberColumn(
            "Level", format="%.0f%%", help="As a share of the control's"
        ),
        "change": column.NumberColumn("Change", format="%+.2f", help="In standard deviations"),
        "z": column.NumberColumn("z", format="%+.1f", help="The change in standard errors"),
        "worked": "Moved",
        "kept": None if found.kept.all() else "Kept",
    }
    columns["change" if found.remaining.notna().any() else "remaining"] = None
    table(shown, 12, key="knockdowns", column_config=columns)
    st.caption(
        "The weakest come first. An inhibitor or a knock-out can work and leave its target's "
        "measured level as it was."
    )
    download("This table (CSV)", "knockdowns.csv", lambda: files.table_csv(found))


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
        placeholder="All" if len(study.conditions) <= MOST_SCATTERED else "Those that differ most",
        key="scattered",
        persist_state="session",
    )
    chart(cached(figures.scatter_chart, study, x, y, shown, height=430), "scatter")


def rows(analysis: Analysis) -> None:
    if not _has_rows(study := analysis.study):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        condition = st.selectbox("Condition", study.conditions, key="rows of")
        if study.total_size * len(study.variables) <= _MOST_VALUES_WRITTEN:
            download("All data (CSV)", "data.csv", lambda: files.study_csv(study))
    first = (study.samples or ())[study.position_of(condition)][:_ROWS_SHOWN, :_COLUMNS_SHOWN]
    table(pd.DataFrame(first, columns=list(study.variables[:_COLUMNS_SHOWN])), 12, key="rows")
    cut = f" of the first {_COLUMNS_SHOWN} variables" * (len(study.variables) > _COLUMNS_SHOWN)
    st.caption(f"The first {len(first)} rows{cut}, as they are fitted: after any transform.")


def _has_rows(study: Study) -> bool:
    if study.samples is None:
        st.caption(_NO_ROWS)
    return study.samples is not None
