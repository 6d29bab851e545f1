"""The parts of the Experiments page that work on simulated data."""

from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd
import streamlit as st

from dlcore import experiments, figures
from dlcore.base.errors import InputError
from dlcore.data.design import Design, Distribution, Shifts, Strength
from dlcore.experiments.methods import ALGORITHM_2, DIRECT_SEARCH, METHODS
from dlcore.experiments.opening import analysis_of_risks
from dlcore.files.writing import table_csv
from dlcore.ui import exploring, findings, keeping, tasks
from dlcore.ui.paper import trials
from dlcore.ui.widgets import chart, dimmed, download, kept, show_error
from dlcore.workspace.cache import cached
from dlcore.workspace.designs import without_effect

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_SIZES = (5, 10, 20, 80, 320, 1000, 5000)


def recovery() -> None:
    st.markdown(
        "**How many rows, and how strong a perturbation, does it take to find the graph?** The "
        "true one has 10 edges. There is a control of 300 rows, and six conditions that each add "
        "a variance of about ζ to every variable."
    )
    _figure(experiments.figure_2, "figure 2")


def robustness() -> None:
    st.markdown(
        "**Is the graph still found when the model is wrong?** The noise is not Gaussian, the "
        "hidden causes are correlated and shifted unequally, or each effect u is bent to "
        "u + ξ tanh(u)."
    )
    _figure(experiments.figure_3, "figure 3")


def _figure(plan: Any, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        strength = _strength(name, "mild")
        methods = kept(
            partial(st.pills, selection_mode="multi"),
            "Methods",
            [ALGORITHM_2, DIRECT_SEARCH],
            f"{name} methods",
            options=[ALGORITHM_2, DIRECT_SEARCH],
            help="The paper's Algorithm 2 scores only the graphs that GES finds in the pooled "
            "data. The direct search, which this app uses elsewhere, searches all graphs.",
        )
        options = trials.run_options(name)
    if not methods:
        st.info("Choose a method to run.")
        return
    trials.show(plan(strength, sorted(methods), **options), trials.draw_panels)


def _strength(name: str, default: Strength, disabled: bool = False) -> Any:
    return kept(
        partial(st.segmented_control, required=True),
        "Hidden effects",
        default,
        f"{name} strength",
        options=get_args(Strength),
        help="The paper's sources differ. Mild is as in the authors' scripts, and strong as in "
        "their text.",
        disabled=disabled,
    )


def rivals() -> None:
    st.markdown("**How do two other methods for hidden causes do on the same data?**")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        direct = kept(st.toggle, "With the direct search", True, "table 2 direct")
        options = trials.run_options("table 2")
    methods = experiments.table_2().methods + (DIRECT_SEARCH,) * direct
    trials.show(experiments.table_2(methods, **options), trials.draw_means)
    st.caption(
        "This design is hard on both rivals. Deconfounding needs hidden causes with many targets, "
        "and two of these have one. backShift needs uneven shifts, and these are nearly even. "
        "DirectLikelihood and deconfounding choose among 21 graphs that include the true one, and "
        "the other methods get no candidates."
    )


def own_design() -> None:
    st.markdown("**Which method would do best on an experiment like yours?**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = list(experiments.own_design(Design()).methods)
        methods = kept(st.multiselect, "Methods", usual, "own methods", options=list(METHODS))
        label = "Rows a condition"
        rows = kept(st.multiselect, label, [20, 320], "own rows", options=_SIZES, width=260)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields = _design_fields()
        options = trials.run_options("own")
    try:
        plan = experiments.own_design(Design(**fields), methods, rows, **options)
    except InputError as error:
        show_error(error)
        return
    trials.show(plan, trials.draw_means)


def _design_fields() -> dict[str, Any]:
    """A control whose field has no effect is disabled, and shows the value that holds."""
    fields: dict[str, Any] = {}

    def field(widget: Any, label: str, name: str, start: Any = None, **options: Any) -> None:
        default, key = getattr(Design, name) if start is None else start, f"own {name}"
        notes: Any = keeping.notes()
        if why := without_effect(fields).get(name):
            notes, options = {}, options | {"disabled": True, "help": why}
        elif "max_value" in options and notes.get(key, default) > options["max_value"]:
            notes[key] = options["max_value"]
        fields[name] = kept(widget, label, default, key, notes, **options)

    def number(label: str, name: str, low: Any, high: Any, **options: Any) -> None:
        field(st.number_input, label, name, min_value=low, max_value=high, **options)

    choice = partial(field, st.selectbox)
    new = "A random one is new each trial."
    choice("Graph", "graph", "random", options=("random", "paper"), width=120, help=new)
    number("Variables", "variables", 3, 30, width=130)
    number("Hidden causes", "hidden", 0, 5, width=130)
    number("Conditions", "conditions", 1, 30, width=130, help="The control included.")
    choice(
        "Shifts",
        "shifts",
        "uneven",
        options=get_args(Shifts),
        width=120,
        help="Whether a condition adds about the same variance to all variables (even), unequal "
        "amounts to all (uneven), or some to 30% of them (sparse).",
    )
    with st.popover("More of the design", icon=":material/science:"), st.container(width=480):
        left, right = st.columns(2)
        with left:
            fields["strength"] = _strength("own", "strong", "strength" in without_effect(fields))
            number("Shift size (ζ)", "shift_size", 0.0, 20.0, step=1.0)
            number("Control rows", "control_size", 20, 5000, step=100)
            number("Do-targets", "do_targets", 0, min(5, fields["variables"] - 1))
        with right:
            choice("Shape of the noise", "distribution", options=get_args(Distribution))
            number("Correlation of hidden causes", "hidden_correlation", 0.0, 0.9, step=0.1)
            number("Non-linear effects (ξ)", "nonlinearity", 0.0, 5.0, step=0.1)
            field(st.toggle, "Arbitrary units", "arbitrary_units")
    return fields


def risk() -> None:
    number = partial(kept, st.number_input, min_value=0, width=130)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        hidden = number("Hidden causes", 1, "risk hidden", max_value=5)
        strength = _strength("risk", "strong", disabled=not hidden)
        rows = kept(st.selectbox, "Rows a condition", 1000, "risk rows", options=_SIZES, width=130)
        seed = number("Seed", 0, "risk seed", max_value=10**6)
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
    about = {"hidden": hidden, "strength": strength, "rows": rows, "seed": seed}
    with st.container(horizontal=True):
        exploring.button(partial(analysis_of_risks, design, seed), disabled=outcome.stale)
        build = partial(table_csv, curves.assign(**about))
        download("Risks (CSV)", "risks.csv", build, disabled=outcome.stale)


def _risk_chart(curves: pd.DataFrame) -> "Figure":
    """On a log scale, since ignoring a hidden cause costs far more than reversing an edge."""
    return figures.risk_chart(curves, 360).update_yaxes(type="log", dtick="D2", tickformat="~g")
