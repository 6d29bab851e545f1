"""The parts of Check that judge a result. Each computes only when its tab is open."""

from functools import partial
from typing import Any, get_args

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from dlcore import figures, inference
from dlcore.base.phrases import counted
from dlcore.files.writing import table_csv
from dlcore.fitting import Fit
from dlcore.inference import screens
from dlcore.inference.applicability import why_not
from dlcore.inference.dials import Dial
from dlcore.inference.leftovers import residual_scatters
from dlcore.model.thresholds import LEAST_ROWS_FOR_CURVES, NOTICE_LEVEL, STABLE_SHARE
from dlcore.ui import state
from dlcore.ui.results import Result
from dlcore.ui.tasks import background, is_at_hand
from dlcore.ui.widgets import chart, dimmed, download, kept, literal, table
from dlcore.wording import SETTING_TITLES, edge_in_words, status_in_words
from dlcore.workspace.cache import cached, call_key

_ICONS = {
    "good": ":green[:material/check_circle:]",
    "caution": ":orange[:material/warning:]",
    "bad": ":red[:material/error:]",
}
_RESAMPLE, _LEAVE_OUT = "Resample the rows", "Leave out each condition"
_NO_SEARCH = " With no search, an edge that the candidates share cannot be lost."
number = st.column_config.NumberColumn


def verdict(result: Result) -> None:
    """Does the model fit, can these data answer, and how many edges are supported?"""
    outcome = background(
        "Checking", partial(inference.check, result.ranking, result.fit), long=False
    )
    with dimmed(outcome.stale, "verdict"), st.container(border=True, gap="xsmall"):
        if result.position:
            st.caption(
                f"This is about the graph on show, ranked {result.position + 1:,}. Stability, "
                "Negative control, Dials and Next experiment are about the best one."
            )
        for topic, level, text in outcome.value.findings if outcome.value else ():
            with st.container(horizontal=True, wrap=False):
                st.markdown(f"{_ICONS[level]} **{topic}**", width=125)
                st.markdown(literal(text), width="stretch")


def edges(result: Result) -> None:
    rows = list(result.edges.itertuples())
    if not rows:
        st.caption("The graph has no edge.")
        return
    shown = {
        "Edge": [edge_in_words(e.cause, e.effect, e.status, e.imposed) for e in rows],
        "Weight": result.edges.weight,
        "95% interval": [f"{e.low:.3g} to {e.high:.3g}" for e in rows],
        "Status": [status_in_words(e.status, e.imposed) for e in rows],
        "Why": result.edges.reason,
    }
    table(pd.DataFrame(shown), 20, column_config={"Weight": number(format="%.3g")})
    st.caption(
        "An edge is supported when a condition shows it, and nothing else explains that as well. "
        "Intervals take the graph as given, and widen where the model fits badly."
    )


def fit(result: Result) -> None:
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
            st.markdown(f"{_ICONS['caution']} {literal(notice)}")
        if cached(_too_few_for_curves, result.fit):
            st.caption(
                f"A curve shows only in a condition of {LEAST_ROWS_FOR_CURVES} rows or more."
            )
        elif not notices:
            st.markdown(f"{_ICONS['good']} No curved effect or heavy tail stands out.")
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
    columns = {
        "model": "Model",
        "log_likelihood": number("Log-likelihood", format="%.3f"),
        "difference": number("Lead", format="%+.3f"),
        "std_error": number("± error", format="%.3f"),
    }
    with dimmed(outcome.stale, "held-out"):
        table(outcome.value, column_config=columns)
        st.caption("For each row, in five folds. A model with a clear lead predicts better.")


def perturbations(result: Result) -> None:
    target = kept(
        st.selectbox,
        "Can these data identify",
        None,
        "identified",
        state.notes(),
        options=[None, *result.fit.study.variables],
        format_func=lambda name: "the whole graph" if name is None else f"the causes of {name}",
        width=320,
    )
    answer = cached(inference.identifiability, result.fit, target)
    if target is not None:
        st.markdown(f"**{literal(answer.headline)}**")
    for met, text in answer.requirements:
        st.markdown(f"{_ICONS['good' if met else 'caution']} {literal(text)}")
    st.caption(
        "These requirements are checked on this fit. They are enough, but not needed: where they "
        "fail, each edge's status says what the data still decide."
    )


def hits(result: Result) -> None:
    study = result.fit.study
    if len(study.conditions) == 1:
        st.caption("There is only one condition, so there is nothing to compare with the control.")
        return
    if result.fit.hits:
        _targets(result)
    if result.fit.scorer.pooled:  # its hits are shifts of means, which the table has in full
        return
    found = cached(inference.condition_hits, result.fit)
    # Long names are slanted, and take room below the cells.
    names = 4 * min(max(map(len, study.variables)), 30)
    height = min(max(80 + 28 * len(found.held), 190) + names, 1400)
    places = st.columns(2) if len(study.variables) <= 16 else [st.container(), st.container()]
    with places[0]:
        st.markdown("**Noise variance, times the control's**")
        chart(cached(figures.variance_hits_chart, found, height), "variance hits")
    with places[1]:
        st.markdown("**Shift in mean that parents do not explain**")
        if study.means is None:
            st.caption("Covariances say nothing of means.")
        else:
            chart(cached(figures.mean_hits_chart, found, height), "mean hits")
    unit = "the control's standard deviations, and may also come through a hidden cause"
    st.caption(
        "A cell is coloured if it is significant at 5%, allowing for all cells. Shifts are in "
        f"{'standard deviations' if result.fit.hits else unit}."
    )


def _targets(result: Result) -> None:
    """The declared targets that failed come first, and then the hits that nobody declared."""
    found = cached(_surprises_first, result.ranking, result.fit)
    shown = {
        "Condition": found.condition,
        "Variable": found.variable,
        "Declared": found.declared.map({True: "yes", False: "no"}),
        "What it did": found.note,
    }
    if len(found):
        table(pd.DataFrame(shown), 14 if result.fit.scorer.pooled else 6)


def _surprises_first(ranking: inference.Ranking, of: Fit) -> pd.DataFrame:
    found = ranking.target_table(of)
    found = found.assign(worked=~found.status.isin(["missed", "partial"]))
    return found.sort_values(["worked", "declared"], kind="stable")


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
        st.markdown(f"{_ICONS['good' if found.passed else 'bad']} {literal(found)}")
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
        rounds = kept(
            st.selectbox,
            "Resamples",
            20 if (screen := result.fit.scorer.pooled) else 100,
            "stability rounds" + " of a screen" * screen,
            options=(5, 20, 100) if screen else (20, 100, 500),
            format_func="{} resamples".format,
            width=160,
            label_visibility="collapsed",
            disabled=kind != _RESAMPLE,
        )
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
        _download(frequencies, "stability.csv")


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


def _download(frame: pd.DataFrame, name: str) -> None:
    download("All edges (CSV)", name, partial(table_csv, frame), type="tertiary")
