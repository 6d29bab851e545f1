"""The parts of the Experiments page that work on simulated data."""

from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd
import streamlit as st

from dlcore import experiments, figures
from dlcore.base.errors import InputError
from dlcore.data.simulation import Design, Distribution, Shifts, Strength
from dlcore.experiments.methods import ALGORITHM_2, DIRECT_SEARCH, METHODS
from dlcore.files.writing import table_csv
from dlcore.ui import findings, tasks
from dlcore.ui.paper import trials
from dlcore.ui.widgets import chart, dimmed, download, show_error
from dlcore.workspace.cache import cached

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_KEPT: dict[str, Any] = {"persist_state": "session"}
_SIZES = (5, 10, 20, 80, 320, 1000, 5000)
_CURVES = (
    "Each curve goes down a method's edges from the strongest, and counts the true and the false. "
    "The top left corner is perfect."
)


def recovery() -> None:
    _figure(experiments.figure_2, "figure 2")
    st.caption(
        f"{_CURVES} The true graph has 10 edges. There is a control of 300 rows, and six "
        "conditions that each add a variance of about ζ to every variable."
    )


def robustness() -> None:
    _figure(experiments.figure_3, "figure 3")
    st.caption(
        f"{_CURVES} These data break the model's assumptions: the noise is not Gaussian, the "
        "hidden causes are correlated and shifted unequally, or each effect u is bent to "
        "u + ξ tanh(u)."
    )


def _figure(plan: Any, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        strength = _strength(name, "mild")
        methods = st.pills(
            "Methods",
            [ALGORITHM_2, DIRECT_SEARCH],
            selection_mode="multi",
            default=[ALGORITHM_2, DIRECT_SEARCH],
            key=f"{name} methods",
            help="The paper's Algorithm 2 scores only the graphs that GES finds in the pooled "
            "data. The direct search, which this app uses elsewhere, searches all graphs.",
            **_KEPT,
        )
        options = trials.run_options(name)
    if not methods:
        st.info("Choose a method to run.")
        return
    trials.show(plan(strength, sorted(methods), **options), trials.draw_panels)


def _strength(name: str, default: Strength) -> Any:
    return st.segmented_control(
        "Hidden effects",
        get_args(Strength),
        default=default,
        required=True,
        key=f"{name} strength",
        help="The paper's sources differ. Mild is as in the authors' scripts, and strong as in "
        "their text.",
        **_KEPT,
    )


def rivals() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        direct = st.toggle("With the direct search", True, key="table 2 direct", **_KEPT)
        options = trials.run_options("table 2")
    methods = experiments.table_2().methods + (DIRECT_SEARCH,) * direct
    trials.show(experiments.table_2(methods, **options), trials.draw_means)
    st.caption(
        "This design is hard on both rivals. Deconfounding needs hidden causes with many targets, "
        "and two of these have one. backShift needs uneven shifts, and these are nearly even. "
        "DirectLikelihood and deconfounding choose among 21 graphs that include the true one, and "
        f"the other methods get no candidates. {_CURVES}"
    )


def own_design() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        methods = st.multiselect(
            "Methods",
            list(METHODS),
            experiments.own_design(Design()).methods,
            key="own methods",
            **_KEPT,
        )
        rows = st.multiselect(
            "Rows a condition", _SIZES, [20, 320], key="own rows", width=260, **_KEPT
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields = _design_fields()
        options = trials.run_options("own")
    try:
        plan = experiments.own_design(Design(**fields), methods, rows, **options)
    except InputError as error:
        show_error(error)
        return
    trials.show(plan, trials.draw_means)
    st.caption(
        f"{_CURVES} A method that gives no strengths is one point, "
        "and a true link that it leaves without a direction counts as wrong, but not as false."
    )


def _design_fields() -> dict[str, Any]:
    def number(label: str, name: str, low: Any, high: Any, **options: Any) -> None:
        default = getattr(Design, name)
        fields[name] = st.number_input(
            label, low, high, default, key=f"own {name}", **options, **_KEPT
        )

    def choice(label: str, name: str, values: Any, **options: Any) -> None:
        fields[name] = st.selectbox(label, values, key=f"own {name}", **options, **_KEPT)

    fields: dict[str, Any] = {}
    choice("Graph", "graph", ("random", "paper"), width=120, help="A random one is new each trial.")
    is_paper = fields["graph"] == "paper"
    number("Variables", "variables", 3, 30, width=130, disabled=is_paper)
    if is_paper:
        fields["variables"] = Design.variables
    number("Hidden causes", "hidden", 0, 5, width=130)
    number("Conditions", "conditions", 1, 30, width=130, help="The control included.")
    choice(
        "Shifts",
        "shifts",
        get_args(Shifts),
        index=1,
        width=120,
        help="Whether a condition adds about the same variance to all variables (even), unequal "
        "amounts to all (uneven), or some to 30% of them (sparse).",
    )
    with st.popover("More of the design", icon=":material/science:"), st.container(width=480):
        left, right = st.columns(2)
        with left:
            fields["strength"] = _strength("own", "strong")
            number("Shift size (ζ)", "shift_size", 0.0, 20.0, step=1.0)
            number("Control rows", "control_size", 20, 5000, step=100)
            number("Do-targets", "do_targets", 0, 5)
        with right:
            choice("Shape of the noise", "distribution", get_args(Distribution))
            number("Correlation of hidden causes", "hidden_correlation", 0.0, 0.9, step=0.1)
            number("Non-linear effects (ξ)", "nonlinearity", 0.0, 5.0, step=0.1)
            fields["arbitrary_units"] = st.toggle("Arbitrary units", key="own units", **_KEPT)
    return fields


def risk() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        strength = _strength("risk", "strong")
        hidden = st.number_input("Hidden causes", 0, 5, 1, key="risk hidden", width=130, **_KEPT)
        rows = st.selectbox("Rows a condition", _SIZES, 5, key="risk rows", width=130, **_KEPT)
        seed = st.number_input("Seed", 0, 10**6, key="risk seed", width=130, **_KEPT)
    design = Design(hidden=hidden, strength=strength, condition_size=rows, control_size=1000)
    outcome = tasks.background("Weighing risks", partial(experiments.risk_study, design, seed))
    if (curves := outcome.value) is None:
        return
    with dimmed(outcome.stale, "risk"):
        last = curves.iloc[-1].sort_values()
        findings.say(
            f"Under the strongest perturbations the safest model is “{last.index[0]}”, with a risk "
            f"of {last.iloc[0]:.3f}. The next has {last.iloc[1]:.3f}."
        )
        chart(cached(_risk_chart, curves), "risk")
    st.caption(
        "Each graph is fitted to one simulation of the paper's graph. Its risk is how badly it "
        "describes a new condition, at worst, even when it may refit that condition's shifts. By "
        "the paper's Section 4, with unlimited data no model has a lower risk than the causal one."
    )
    download("Risks (CSV)", "risks.csv", lambda: table_csv(curves))


def _risk_chart(curves: pd.DataFrame) -> "Figure":
    """On a log scale, since ignoring a hidden cause costs far more than reversing an edge."""
    return figures.risk_chart(curves, 360).update_yaxes(type="log", dtick="D2", tickformat="~g")
