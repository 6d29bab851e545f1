"""The current data and the dials, beside every analysis page."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any, get_args

import streamlit as st

from dlcore import workspace
from dlcore.base.phrases import counted
from dlcore.data.signals import why_variances_lack
from dlcore.data.study import Study
from dlcore.data.within import MOST_VARIABLES_APART
from dlcore.fitting import most_hidden
from dlcore.model import MAX_HIDDEN, NOISE_MODELS, Complexity, HiddenCovariance, Noise
from dlcore.ui import state
from dlcore.ui.widgets import bound, download, literal
from dlcore.workspace import Analysis
from dlcore.workspace.analysis import CHOOSABLE
from dlcore.workspace.changes import penalty_at, penalty_multiple
from dlcore.workspace.dials import idle_settings, needless_settings
from dlcore.workspace.origins import short_name
from dlcore.workspace.records import Record
from dlcore.workspace.saving import MAX_UNPACKED_BYTES, saved_size, without_rows

_MANY_BYTES = 20_000_000
_MANY_HIDDEN = (6, 8, 10, 15, 20, 30)
_BOUNDS = (0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)
_MULTIPLES = (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32, 64)
_NOISE_NAMES = {
    "shift": "Add variance (shift)",
    "equal": "Add it equally (equal)",
    "free": "Change variance (free)",
    "targeted": "Hit targets (targeted)",
}
_HELP = {
    "hidden": "How many unmeasured causes may act on several variables at once.",
    "max_hidden_shift": "How far a condition may raise the variance of the hidden causes: "
    "0 is not at all, and 1 is up to double.",
    "penalty": "How much better the fit must get to pay for one more edge: higher gives fewer "
    "edges. The unit is the price that the Bayesian information criterion (BIC) sets.",
    "noise": "The noise model. Knock-downs, knock-outs and drugs hit a few targets. "
    f"The others take up to {MOST_VARIABLES_APART} variables.\n\n"
    + "\n".join(f"- **{name}**: {model.meaning}." for name, model in NOISE_MODELS.items()),
    "complexity": "Whether the price is paid on the moral graph's edges, as in the paper (moral), "
    "or on the mean of that count and the graph's own (balanced).",
    "hidden_covariance": "Whether a condition scales all hidden causes alike (scaled), or may "
    "change them in any way, with no bound (full).",
}


def show() -> None:
    session = state.session()
    with st.sidebar:
        _data(session.record, session.analysis)
        _undo_and_redo()
        _dials(session.analysis, session.request.settings.left_out if session.request else ())


def data_name(analysis: Analysis) -> str:
    return short_name(analysis.source)


def save_button(label: str, **options: Any) -> None:
    """Large data can be saved without their rows too, and each button then gives its size."""
    analysis, name = state.analysis(), "analysis" + workspace.ANALYSIS_SUFFIX
    options["icon"], size = ":material/save:", saved_size(analysis.study)
    rows = 8 * analysis.study.total_size * len(analysis.study.variables)
    if analysis.study.samples is None or rows < _MANY_BYTES:
        download(label, name, partial(workspace.analysis_bytes, analysis), **options)
        return
    download(
        f"{label} ({size / 1e6:,.0f} MB)",
        name,
        partial(workspace.analysis_bytes, analysis),
        disabled=size > MAX_UNPACKED_BYTES,
        help=_on_size(size),
        **options,
    )
    download(
        f"Without its rows ({max((size - rows) / 1e6, 0.1):,.1f} MB)",
        name,
        lambda: workspace.analysis_bytes(without_rows(analysis)),
        icon=options["icon"],
        key="download without rows",
        help="Reopens to the same graph and statuses. The reading can then no longer be corrected, "
        "and the checks take the data as Gaussian.",
    )


def _on_size(size: int) -> str | None:
    if size > MAX_UNPACKED_BYTES:
        return f"A saved analysis holds at most {MAX_UNPACKED_BYTES / 1e6:,.0f} MB."
    if size > 2**20 * (most := st.get_option("server.maxUploadSize")):
        return (
            f"The app takes uploads of up to {most:,} MB, so reopen this file by its path, under "
            "Upload. That needs the app to run on your own computer."
        )
    return None


def _data(record: Record, analysis: Analysis) -> None:
    study = analysis.study
    with st.container(border=True, gap=None, key="current-data"):
        st.markdown(f"**{literal(record.name)}**")
        st.caption(
            f"{counted(len(study.variables), 'variable')}, "
            f"{counted(len(study.conditions), 'condition')}  \n"
            f"{study.total_size:,} rows" + ", with prior knowledge" * bool(analysis.knowledge)
        )


def _undo_and_redo() -> None:
    with st.container(horizontal=True, wrap=False):
        for verb, act, what, why_not in (
            ("Undo", state.undo, state.undoable(), state.why_no_undo()),
            ("Redo", state.redo, state.redoable(), "There is nothing to redo."),
        ):
            st.button(
                verb,
                icon=f":material/{verb.lower()}:",
                key=verb.lower(),
                help=literal(f"{verb} {what}." if what else why_not),
                disabled=not what,
                on_click=act,
                width="stretch",
            )


def _dials(analysis: Analysis, choosing: Collection[str]) -> None:
    """`choosing` names the dials that a running search will set."""
    settings, suggested = analysis.settings, analysis.suggested or analysis.settings
    needless = needless_settings(analysis.study, settings)
    idle = {*choosing, *idle_settings(analysis.study, settings)}

    def dial(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        if name in needless:
            return
        if name in settings.left_out:
            st.markdown(f":small[{label}]  \n:gray[To be chosen from the data]", help=_HELP[name])
            return
        value = options.pop("value", getattr(settings, name))
        change = options.pop("change", lambda new: state.tune(**{name: new}))
        options["disabled"] = name in idle or options.get("disabled", False)
        bound(widget, label, value, change, f"dial {name}", help=_HELP[name], **options)

    most = max(most_hidden(analysis.study, settings), settings.hidden or 0)
    if most <= MAX_HIDDEN:
        dial(st.slider, "Hidden causes (h̄)", "hidden", min_value=0, max_value=most)
    else:  # the usual few would be too close together to choose from
        counts = {*range(6), *_MANY_HIDDEN, most, settings.hidden or 0, suggested.hidden or 0}
        steps = sorted(count for count in counts if count <= most)
        dial(st.select_slider, "Hidden causes (h̄)", "hidden", options=steps)
    dial(
        st.select_slider,
        "Bound on hidden shifts (C_ψ)",
        "max_hidden_shift",
        value=(limit := float(settings.max_hidden_shift or 0)),
        options=_steps(_BOUNDS, limit, suggested.max_hidden_shift or 0),
        format_func="{:.3g}".format,
    )
    dial(
        st.select_slider,
        "Price of complexity (λ)",
        "penalty",
        value=(multiple := penalty_multiple(analysis)),
        change=lambda new: state.tune(penalty=penalty_at(new, state.analysis())),
        options=_steps(_MULTIPLES, multiple),
        format_func="{:.3g} × BIC".format,
    )
    choice = partial(dial, st.segmented_control, required=True, width="stretch")
    models = [n for n in NOISE_MODELS if n == settings.noise or _can_fit(n, analysis.study)]
    dial(
        st.selectbox,
        "What conditions do",
        "noise",
        options=models,
        format_func=_NOISE_NAMES.get,
        change=_choose_noise,
        disabled=len(models) == 1,
    )
    # A search that is choosing the model may yet choose the targeted one.
    if "complexity" not in needless and "noise" not in choosing:
        more = st.expander("More settings", key="more settings", on_change="rerun", type="compact")
        if more.open:
            with more:
                choice("Complexity count", "complexity", options=get_args(Complexity))
                choice("Hidden covariance", "hidden_covariance", options=get_args(HiddenCovariance))
    if choosing:
        st.caption("The search is choosing from the data.")
    elif settings != suggested:
        st.button(
            "Back to the chosen settings",
            icon=":material/restart_alt:",
            type="tertiary",
            on_click=partial(state.change, settings=suggested, selected=None),
        )
    elif analysis.reasons:
        which = "These" if {*analysis.reasons} >= {*CHOOSABLE} else "Some of these"
        st.caption(f"{which} were chosen from the data. Explore says why, below the graph.")


def _can_fit(noise: Noise, study: Study) -> bool:
    if NOISE_MODELS[noise].hits:
        return study.means is not None
    return not (study.is_pooled or why_variances_lack(study))


def _choose_noise(noise: Noise) -> None:
    only_scaled = NOISE_MODELS[noise].hits
    state.tune(noise=noise, **({"hidden_covariance": "scaled"} if only_scaled else {}))


def _steps(usual: Iterable[float], *more: float) -> list[float]:
    return sorted(map(float, {*usual, *more}))
