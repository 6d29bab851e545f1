"""Where the model misses the data, and what breaks it."""

from functools import partial

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from dlcore import figures, inference
from dlcore.fitting import Fit
from dlcore.inference import screens
from dlcore.inference.applicability import why_not
from dlcore.inference.leftovers import residual_scatters
from dlcore.model.thresholds import LEAST_ROWS_FOR_CURVES, NOTICE_LEVEL
from dlcore.ui.check.summary import ICONS
from dlcore.ui.results import Result
from dlcore.ui.tasks import background
from dlcore.ui.widgets import chart, dimmed, literal, table
from dlcore.workspace.cache import cached


def show(result: Result) -> None:
    study = result.fit.study
    test = background("Testing the fit", partial(inference.goodness_of_fit, result.fit))
    left, right = st.columns(2, gap="medium")
    with left, dimmed(test.stale, "misfit"):
        st.markdown("**Where the model misses**")
        if test.value and test.value.grade == "untestable":
            st.caption(str(test.value))
        elif test.value:
            chart(cached(figures.misfit_chart, test.value), "misfit")
            if result.fit.scorer.pooled:
                st.caption("The conditions whose means fit worst. By chance some exceed their bar.")
    with right:
        _residuals(result.fit)
    if test.value and test.value.grade in ("imperfect", "bad"):
        _culprits(result.fit)
    if study.samples is None:
        st.caption("Curved effects, heavy tails and held-out rows cannot be checked without rows.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Straight lines and light tails**")
        notices = cached(inference.shape_notices, result.fit)
        for notice in notices:
            st.markdown(f"{ICONS['caution']} {literal(notice)}")
        if cached(_too_few_for_curves, result.fit):
            st.caption(
                f"A curve shows only in a condition of {LEAST_ROWS_FOR_CURVES} rows or more."
            )
        elif not notices:
            st.markdown(f"{ICONS['good']} No curved effect or heavy tail stands out.")
    with right:
        _held_out(result.fit)


def _residuals(of: Fit) -> None:
    if of.scorer.pooled:
        st.markdown("**The clearest correlations left over**")
        condition = screens.ALL
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Correlations left over in**", width="content")
            options = cached(_worst_first, of)
            condition = st.selectbox("Condition", options, label_visibility="collapsed")
    chart(cached(_residuals_chart, of, condition), "residuals")
    st.caption("Beyond what edges and hidden causes explain. A dot marks a significant one.")


def _culprits(of: Fit) -> None:
    found = cached(inference.culprits, of).table
    if (found := found[found.p_value < NOTICE_LEVEL].head(5)).empty:
        return
    st.markdown("**What breaks the model**")
    shown = {
        "Suspect": found.name,
        "Kind": found.kind.str.capitalize(),
        "Mostly in": found.condition.fillna(""),
        "Share of the misfit": 100 * found.share,
    }
    share = st.column_config.ProgressColumn(
        min_value=0, max_value=100, format="%.0f%%", color="blue"
    )
    table(pd.DataFrame(shown), column_config={"Share of the misfit": share})
    st.caption("Shares overlap: one fault can show both in a condition and in an edge.")


def _too_few_for_curves(of: Fit) -> bool:
    if of.scorer.pooled:
        return of.study.freedom < LEAST_ROWS_FOR_CURVES
    return bool(residual_scatters(of).freedom.max() + 1 < LEAST_ROWS_FOR_CURVES)


def _worst_first(of: Fit) -> list[str]:
    worst = cached(inference.residual_correlations, of).condition.unique()
    return list(worst) or list(of.study.conditions)


def _residuals_chart(of: Fit, condition: str) -> Figure:
    rows = cached(inference.residual_correlations, of)
    return figures.residuals_chart(rows[rows.condition == condition], of.study.variables, 250)


def _held_out(of: Fit) -> None:
    st.markdown("**Prediction of held-out rows**")
    if reason := why_not("held out", of):
        st.caption(reason)
        return
    outcome = background("Holding rows out", partial(inference.held_out_likelihood, of))
    if outcome.value is None:
        return
    number = st.column_config.NumberColumn
    columns = {
        "model": "Model",
        "log_likelihood": number("Log-likelihood", format="%.3f"),
        "difference": number("Lead", format="%+.3f"),
        "std_error": number("± error", format="%.3f"),
    }
    with dimmed(outcome.stale, "held-out"):
        table(outcome.value, column_config=columns)
        st.caption("For each row, in five folds. A model with a clear lead predicts better.")
