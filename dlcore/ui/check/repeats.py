"""The checks that repeat the analysis: on other rows, shuffled labels or other dials."""

from functools import partial
from typing import Any, get_args

import pandas as pd
import streamlit as st

from dlcore import figures, inference
from dlcore.base.phrases import counted
from dlcore.files.writing import table_csv
from dlcore.inference.applicability import why_not
from dlcore.inference.dials import Dial
from dlcore.model.thresholds import STABLE_SHARE
from dlcore.ui import state
from dlcore.ui.check.summary import ICONS
from dlcore.ui.results import Result
from dlcore.ui.tasks import background, is_at_hand
from dlcore.ui.widgets import chart, dimmed, download, kept, literal, table
from dlcore.wording import SETTING_TITLES
from dlcore.workspace.cache import cached, call_key

_RESAMPLE, _LEAVE_OUT = "Resample the rows", "Leave out each condition"
_NO_SEARCH = " With no search, an edge that the candidates share cannot be lost."


def negative_control(result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        rounds = kept(
            st.selectbox,
            "Shuffles",
            1 if (screen := result.fit.scorer.pooled) else 3,
            "shuffles" + " of a screen" * screen,
            options=(1, 3, 10),
            format_func=partial(counted, noun="shuffle"),
            width=160,
            label_visibility="collapsed",
        )
        st.caption(
            "The rows are dealt out to the conditions at random, and the analysis is repeated. "
            "Variables still go together, so a graph is found, but no edge should be supported."
        )
    search = result.analysis.repeats_search
    call = partial(inference.negative_control, result.ranking, rounds, search=search)
    if not _is_wanted(result, call, f"This repeats the analysis {_times(rounds)}."):
        return
    outcome = background("Shuffling the labels", call)
    if (found := outcome.value) is None or outcome.error:
        return
    with dimmed(outcome.stale, "negative control"):
        st.markdown(f"{ICONS['good' if found.passed else 'bad']} {literal(found)}")
        titles = ["Labels", "Edges found", "Supported", "Direction open", "Supported hits"]
        table(found.counts.set_axis(titles, axis=1), 11)
        if len(found.claims):
            st.markdown("**What the shuffled labels claim**")
            claims = found.claims.assign(kind=found.claims.kind.str.replace("_", " "))
            table(claims.set_axis(["Labels", "Claim", "From", "To"], axis=1), 6)


def stability(result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = kept(
            st.segmented_control,
            "Repeat",
            _RESAMPLE,
            "stability kind",
            options=[_RESAMPLE, _LEAVE_OUT],
            required=True,
            label_visibility="collapsed",
        )
        search = _searching(result, "stability search")
        rounds = _resamples(result.fit.scorer.pooled) if kind == _RESAMPLE else 0
    call = partial(inference.leave_one_out, result.ranking, search=search)
    if kind == _RESAMPLE:
        call = partial(inference.bootstrap, result.ranking, rounds, search=search)
    elif reason := why_not("leave one out", result.fit):
        st.caption(reason)
        return
    if not _is_wanted(result, call, f"This repeats the analysis {_times(rounds)}."):
        return
    outcome = background("Repeating the analysis", call)
    if (found := outcome.value) is None or outcome.error:
        return
    with dimmed(outcome.stale, "stability"):
        frequencies = found.edge_table()
        own = frequencies[frequencies.in_graph]
        runs = counted(len(found.winners), "run")
        _survivors(
            own.frequency >= STABLE_SHARE,
            f"came back in at least {STABLE_SHARE:.0%} of {runs}",
            search,
        )
        if frequencies.empty:
            return
        chart(cached(figures.stability_chart, found), "stability")
        notes = [f"'{name}' is never left out. {why}" for name, why in found.skipped.items()]
        st.caption(literal(" ".join(["A stable edge can still be wrong if the model is.", *notes])))
        download(
            "All edges (CSV)", "stability.csv", partial(table_csv, frequencies), type="tertiary"
        )


def _resamples(of_screen: bool) -> Any:
    return kept(
        st.selectbox,
        "Resamples",
        20 if of_screen else 100,
        "stability rounds" + " of a screen" * of_screen,
        options=(5, 20, 100) if of_screen else (20, 100, 500),
        format_func="{} resamples".format,
        width=160,
        label_visibility="collapsed",
    )


def dials(result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        dial: Any = kept(
            st.segmented_control,
            "Dial",
            "hidden",
            "dial path",
            options=[name for name in get_args(Dial) if not why_not(name, result.fit)],
            required=True,
            format_func=SETTING_TITLES.__getitem__,
            label_visibility="collapsed",
        )
        search = _searching(result, "dial search")
    call = partial(inference.dial_path, result.ranking, dial, search=search)
    if not _is_wanted(result, call, "This repeats the analysis at about six values."):
        return
    outcome = background("Turning the dial", call)
    if (path := outcome.value) is None or outcome.error:
        return
    with dimmed(outcome.stale, "dials"):
        survived = (path.survival().iloc[: len(path.graph.edges)] == 1).all(axis=1)
        _survivors(survived, "stayed at every value", search)
        left, right = st.columns([3, 2], gap="medium")
        with left:
            if len(path.survival()):
                chart(cached(figures.survival_chart, path), "survival")
        with right:
            chart(cached(figures.dial_score_chart, path), "dial scores")
            for notice in path.notices():
                st.caption(literal(notice))


def _is_wanted(result: Result, call: partial[Any], cost: str) -> bool:
    """Repeating the analysis of a whole screen can take an hour, so it waits to be asked for."""
    wanted, key = st.session_state.setdefault("wanted checks", set()), call_key(call, (), {})
    if not result.fit.scorer.pooled or key in wanted or is_at_hand(call):
        return True
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        run = partial(wanted.add, key)
        st.button("Run the check", type="primary", icon=":material/play_arrow:", on_click=run)
        st.markdown(f"{cost} You can cancel at any time.", width="stretch")
    return False


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _survivors(survived: pd.Series, how: str, search: bool) -> None:
    text = f"Of the best graph's {counted(len(survived), 'edge')}, **{survived.sum()}** {how}."
    st.markdown(
        text + _NO_SEARCH * (not search) if len(survived) else "The best graph has no edge."
    )


def _searching(result: Result, key: str) -> bool:
    return kept(
        st.toggle,
        "Search each time",
        searched := result.analysis.repeats_search,
        f"{key} {searched}",
        state.notes(),
        help="Off, only the graphs that are in the running compete.",
    )
