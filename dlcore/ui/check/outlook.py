"""The parts of Check that look ahead: setting a variable, and the next experiment."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import floor, log10, sqrt

import pandas as pd
import streamlit as st

from dlcore import figures, inference
from dlcore.inference.doubts import doubtful_edges, links
from dlcore.inference.planning import KNOCKDOWN, kind_to_plan
from dlcore.ui import state
from dlcore.ui.results import Result
from dlcore.ui.tasks import background
from dlcore.ui.widgets import chart, dimmed, kept, literal, table
from dlcore.workspace.cache import cached

_ONE_DOSE = (
    "One fixed dose will do, up or down, if it acts on that variable alone. Declare its target."
)
_MANY_DOSES = (
    "Under this noise model the perturbation must vary from row to row, as a range of doses does. "
    "The targeted model learns from one fixed dose too."
)


def what_if(result: Result) -> None:
    study, fit = result.fit.study, result.fit
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Set", width="content")
        cause = kept(
            st.selectbox,
            "Variable to set",
            study.variables[int(abs(fit.standardized.effects).sum(axis=0).argmax())],
            "set variable",
            state.notes(),
            options=study.variables,
            width=200,
            label_visibility="collapsed",
        )
        j = study.variables.index(cause)
        if study.means is not None:
            mean, spread = float(study.means[0, j]), float(study.scales[j])
            digits = _decimals(spread / 10)
            st.markdown("to", width="content")
            value = kept(
                st.number_input,
                "Value",
                round(mean + spread, digits),
                f"set {cause} from {mean:.6g}",  # other data or another transform start afresh
                state.notes(),
                step=float(f"{spread / 4:.1g}"),
                format=f"%.{digits}f",
                width=180,
                label_visibility="collapsed",
            )
            st.caption(f"Its mean in the control is {mean:z.{digits}f}.")
    effects = cached(inference.effects_of, result.ranking, cause, fit)
    spreads = dict(zip(study.variables, study.scales.tolist(), strict=True))
    shown = {
        "Variable": effects.effect,
        "Direct effect": _intervals(effects.direct, effects.direct_high),
        "Total effect": _intervals(effects.total, effects.total_high),
    }
    if measured := bool(effects.measured.notna().all()):
        shown["Measured"] = effects.measured.map("{:z.3g}".format)
    if study.means is not None:
        levels = cached(inference.predict_setting, result.ranking, cause, value, fit)
        shown |= _levels(levels, spreads)
    if doubts := dict.fromkeys(edge for edges in effects.doubts for edge in edges):
        shown["Doubtful edges"] = effects.doubts.map(links)
        st.warning(
            literal(
                f"Some of these effects rest on {links(doubts)}, which the data do not "
                "support. They would change if such an edge were reversed or absent."
            ),
            icon=":material/warning:",
        )
    chart(cached(figures.effects_chart, effects, spreads=spreads), "effects")
    table(pd.DataFrame(shown))
    st.caption(
        "Effects are for one unit more, with 95% intervals that take the graph as given. A plain "
        "regression in the control also counts common causes and reverse effects."
        + bool(fit.graph.loops) * " The variable is held, and feedback among the others settles."
        + measured * " Measured is what the conditions that shifted this variable alone did."
    )


def next_experiment(result: Result) -> None:
    label = "Variance that you can add, in multiples of the variable's own"
    in_words: Callable[[float], str] = "{:g} ×".format
    if knockdown := kind_to_plan(result.ranking.best) == KNOCKDOWN:
        label, in_words = "How far you can move a variable's mean", _as_shift
    strength = 3.0
    if cached(doubtful_edges, result.ranking, result.ranking.best):
        strength = kept(
            st.select_slider,
            label,
            strength,
            "strength",
            options=(0.5, 1.0, strength, 10.0, 25.0),
            format_func=in_words,
            width=400,
        )
    call = partial(inference.next_experiments, result.ranking, strength)
    outcome = background("Weighing experiments", call)
    if (plan := outcome.value) is None:
        return
    with dimmed(outcome.stale, "plan"):
        st.markdown(f"**{literal(inference.advice(plan))}**")
        if not (useful := plan[plan.rows.notna() | (plan.separation >= 0.01)]).empty:
            shown = {
                "Knock down" if knockdown else "Perturb": useful.variable,
                "Evidence gained": useful.separation.round(2),
                "Rows needed": ["" if pd.isna(n) else f"{n:,}" for n in useful.rows],
                "Edges that this could settle": useful.edges.map(partial(links, most=6)),
                "Expected at the usual size": useful.settles,
            }
            expected = st.column_config.NumberColumn(
                format="%.1f",
                help="Edges settled by a condition with as many rows as your median one.",
            )
            parting = st.column_config.ProgressColumn(
                min_value=0,
                max_value=1,
                format="percent",
                color="blue",
                help="How much of the lacking evidence a condition of the usual size would add.",
            )
            columns = {"Expected at the usual size": expected, "Evidence gained": parting}
            table(pd.DataFrame(shown), 7, column_config=columns)
            st.caption(
                f"{_ONE_DOSE if knockdown else _MANY_DOSES} The rows are a rough guide, which "
                "takes the best graph as true."
            )


def _as_shift(strength: float) -> str:
    return f"{sqrt(strength):.2g} SD"


def _decimals(size: float) -> int:
    """Enough to give two digits of a difference of this size."""
    return max(1 - floor(log10(size)), 0)


def _levels(levels: pd.DataFrame, scales: Mapping[str, float]) -> dict[str, list[str]]:
    """A row's numbers have the same decimals, so that they can be told apart however large."""
    rows = []
    for row in levels.itertuples():
        margin = row.high - row.predicted
        form = f"z.{_decimals(margin if margin > 0 else scales[row.effect] / 10)}f"
        predicted = f"{row.predicted:{form}}" + f" ± {margin:{form}}" * (margin > 0)
        rows.append((f"{row.control:{form}}", predicted, f"{row.regression:{form}}"))
    titles = ("Mean now", "If set", "Regression says")
    return {title: [row[k] for row in rows] for k, title in enumerate(titles)}


def _intervals(values: Iterable[float], highs: Iterable[float]) -> list[str]:
    texts = []
    for value, high in zip(values, highs, strict=True):
        digits = _decimals(high - value) if high > value else 0
        texts.append(f"{value:z.{digits}f}" + f" ± {high - value:.{digits}f}" * (high > value))
    return texts
