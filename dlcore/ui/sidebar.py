"""The current data and the dials, beside every analysis page."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, get_args

import streamlit as st

from dlcore import workspace
from dlcore.base.phrases import counted
from dlcore.model import MAX_HIDDEN, PAPER_SETTINGS, Complexity, HiddenCovariance, Noise
from dlcore.ui import state
from dlcore.ui.widgets import bound, download, literal
from dlcore.workspace import Analysis

_BOUNDS = (0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)
_MULTIPLES = (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32, 64)
_HELP = {
    "hidden": "How many unmeasured causes may act on several variables at once.",
    "max_hidden_shift": "How far a condition may raise the variance of the hidden causes: "
    "0 is not at all, and 1 is up to double.",
    "penalty": "How much better the fit must get to pay for one more edge, in multiples of BIC's "
    "price: higher favours sparser graphs.",
    "noise": "Whether a perturbation only adds variance (shift), adds the same to every variable "
    "(equal), or may also lower it, as inhibitors do (free).",
    "complexity": "Whether the price is paid on the moral graph's edges, as in the paper (moral), "
    "or on the mean of that count and the graph's own (balanced).",
    "hidden_covariance": "Whether a condition scales all hidden causes alike (scaled), or may "
    "change them in any way, with no bound (full).",
}


def show() -> None:
    session = state.session()
    with st.sidebar:
        _data(session.analysis)
        choosing = session.request is not None and session.request.settings is None
        _dials(session.analysis, choosing)


def data_name(analysis: Analysis) -> str:
    source = analysis.source
    if isinstance(source, workspace.SachsSource):
        return f"Sachs data, {'log' if source.log else 'raw'} scale"
    if isinstance(source, workspace.SimulatedSource):
        return f"Simulation, seed {source.seed}"
    if isinstance(source, workspace.FileSource):
        return source.names[0] if len(source.names) == 1 else counted(len(source.names), "file")
    return "Example data"


def save_button(label: str, **options: Any) -> None:
    build = partial(workspace.analysis_bytes, state.analysis())
    download(
        label, "analysis" + workspace.ANALYSIS_SUFFIX, build, icon=":material/save:", **options
    )


def _data(analysis: Analysis) -> None:
    study = analysis.study
    with st.container(border=True, gap=None, key="current-data"):
        st.markdown(f"**{literal(data_name(analysis))}**")
        st.caption(
            f"{len(study.variables)} variables, {counted(len(study.conditions), 'condition')}  \n"
            f"{study.total_size:,} rows" + ", with prior knowledge" * bool(analysis.knowledge)
        )


def _dials(analysis: Analysis, choosing: bool) -> None:
    settings = analysis.settings.filled_from(PAPER_SETTINGS)
    suggested = analysis.suggested or settings

    def dial(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        value = options.pop("value", getattr(settings, name))
        change = options.pop("change", lambda new: state.tune(**{name: new}))
        options["disabled"] = choosing or options.get("disabled", False)
        bound(widget, label, value, change, f"dial {name}", help=_HELP[name], **options)

    most = max(min(MAX_HIDDEN, len(analysis.study.variables) - 1), settings.hidden)
    dial(st.slider, "Hidden causes (h̄)", "hidden", min_value=0, max_value=most)
    dial(
        st.select_slider,
        "Bound on hidden shifts (C_ψ)",
        "max_hidden_shift",
        value=float(settings.max_hidden_shift),
        options=_steps(_BOUNDS, settings.max_hidden_shift, suggested.max_hidden_shift),
        format_func="{:.3g}".format,
        disabled=settings.hidden == 0 or settings.hidden_covariance == "full",
    )
    dial(
        st.select_slider,
        "Price of complexity (λ)",
        "penalty",
        value=(multiple := state.penalty_multiple(analysis)),
        change=lambda new: state.tune(penalty=state.penalty_at(new, state.analysis())),
        options=_steps(_MULTIPLES, multiple),
        format_func="{:.3g} × BIC".format,
    )
    choice = partial(dial, st.segmented_control, required=True, width="stretch")
    choice("Noise model", "noise", options=get_args(Noise))
    more = st.expander("More settings", key="more settings", on_change="rerun", type="compact")
    if more.open:
        with more:
            choice("Complexity count", "complexity", options=get_args(Complexity))
            choice("Hidden covariance", "hidden_covariance", options=get_args(HiddenCovariance))
    if choosing:
        st.caption("The search is choosing these from the data.")
    elif settings != suggested:
        st.button(
            "Back to the chosen settings",
            icon=":material/undo:",
            type="tertiary",
            on_click=partial(state.change, settings=suggested, selected=None),
        )
    elif analysis.suggested:
        st.caption("These were chosen from the data. Explore says why, below the graph.")


def _steps(usual: Iterable[float], *more: float) -> list[float]:
    return sorted(map(float, {*usual, *more}))
