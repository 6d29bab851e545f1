"""An experiment on a page: its controls, its run in the background, and its results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.base.progress import Progress
from dlcore.experiments import Experiment, Results, run_experiment
from dlcore.experiments.opening import analysis_of_run
from dlcore.experiments.presets import ROWS_PER_T
from dlcore.experiments.results import Run
from dlcore.files.writing import table_csv
from dlcore.model import Noise
from dlcore.ui import exploring, findings, tasks
from dlcore.ui.widgets import chart, download, kept, literal, show_error, table
from dlcore.workspace.cache import CACHE, MISSING, cached, content_key

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_LABEL, _OPENING = "Running trials", "Repeating that run"
_RUN_PARTS = {"Setting": 270, "Rows": 110, "Method": 230, "Trial": 90}
_MOST_TRIALS = 100
_USUAL = "default"
_HELP = {
    "True edges": "True positives: edges of the true graph, in their own direction.",
    "False edges": "False positives: edges that the true graph lacks or has the other way round.",
    "Open": "True links that the method leaves without a direction.",
    "Wrong edges": "Pairs of variables that are not joined as in the true graph.",
}


def run_options(name: str) -> dict[str, Any]:
    """Draw the controls that all experiments share, and return their fields of `Experiment`."""
    number = partial(kept, st.number_input)
    trials = number("Trials", 10, f"{name} trials", min_value=1, max_value=_MOST_TRIALS, width=130)
    with st.popover("More settings", icon=":material/tune:"):
        choice = partial(kept, st.selectbox, default=_USUAL)
        counts, models = [_USUAL, *range(6)], [_USUAL, *get_args(Noise)]
        hidden = choice("Hidden causes to fit (h̄)", key=f"{name} fit hidden", options=counts)
        noise = choice("Noise model", key=f"{name} noise", options=models)
        seed = number("Seed", 0, f"{name} seed", min_value=0, max_value=10**6)
        st.caption("With both at their default, the direct search chooses its own from the data.")
    changes = {key: x for key, x in {"hidden": hidden, "noise": noise}.items() if x != _USUAL}
    return {"trials": trials, "seed": seed, "changes": changes}


def show(experiment: Experiment, draw: Callable[[Results], None]) -> None:
    """Run the experiment when asked to, and `draw` its results as they come in."""
    call = partial(_run, experiment)
    # One label for all, so that a user runs one at a time. Another's results must not linger.
    if st.session_state.get("experiment") != experiment:
        st.session_state.experiment = None
        tasks.forget(_LABEL)
        if not tasks.is_at_hand(call):
            _offer(experiment)
            return
        st.session_state.experiment = experiment
    outcome = tasks.background(_LABEL, call, publish="on_results", draw=draw)
    results = outcome.value if outcome.fresh else outcome.partial
    if outcome.running or results is None or not results.scores:
        return
    verdict, refusals = cached(Results.verdict, results), cached(Results.refusals, results)
    if not results.complete:
        verdict = f"After {len(results.scores):,} of {experiment.runs:,} runs. {verdict}"
    findings.say(verdict)
    for sentence in refusals:
        st.warning(literal(sentence), icon=":material/block:")
    draw(results)
    st.caption(
        "Each curve goes down a method's edges from the strongest, and counts the true and the "
        "false. The top left corner is perfect. A method that gives no strengths is one point. A "
        "true link that is left without a direction counts as wrong, but not as false."
    )
    numbers = st.expander("The numbers", key="numbers", on_change="rerun")
    if numbers.open:
        with numbers:
            _means_table(cached(Results.readable, results))
    stem = experiment.name.lower().replace(" ", "-")
    with st.container(horizontal=True):
        for title, part in (("Trials", "trials"), ("Means", "summary"), ("Curves", "curves")):
            build = partial(_csv, results, part)
            download(f"{title} (CSV)", f"{stem}-{title.lower()}.csv", build)
    _one_run(results)


def _offer(experiment: Experiment) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.button(
            "Run the experiment",
            type="primary",
            icon=":material/play_arrow:",
            on_click=partial(st.session_state.__setitem__, "experiment", experiment),
        )
        st.markdown(
            f"{counted(experiment.runs, 'run')}: {counted(len(experiment.methods), 'method')} on "
            f"{counted(experiment.trials * len(experiment.scenarios), 'simulated data set')}. The "
            "curves fill in as the runs finish.",
            width="stretch",
        )


def _csv(results: Results, part: str) -> bytes:
    return table_csv(results.with_settings(getattr(results, part)()))


def _one_run(results: Results) -> None:
    """Any one of the runs behind the curves, to open in Explore."""
    experiment = results.experiment
    with st.container(horizontal=True, vertical_alignment="bottom"):
        runs = [run for run, score in results.scores.items() if not score.refused]
        picked: list[Any] = []
        for k, (label, width) in enumerate(_RUN_PARTS.items()):
            options = sorted({run[k] for run in runs if list(run[:k]) == picked})
            if not options:
                return
            shown = (lambda trial: str(trial + 1)) if label == "Trial" else str
            start = options[-1] if label == "Rows" else options[0]
            picked.append(
                kept(
                    st.selectbox,
                    label,
                    start,
                    f"run {label}",
                    options=options,
                    format_func=shown,
                    width=width,
                )
            )
        wanted = experiment, Run(*picked)
        if st.button("Open in Explore", icon=":material/hub:"):
            st.session_state.opening = wanted
    if st.session_state.get("opening") != wanted:
        return
    outcome = tasks.background(_OPENING, partial(analysis_of_run, *wanted), lasting=False)
    if outcome.running:
        return
    del st.session_state.opening
    tasks.forget(_OPENING)
    if outcome.error:
        show_error(outcome.error)
    elif outcome.fresh and outcome.value:
        exploring.go(outcome.value)


def draw_panels(results: Results) -> None:
    """As the paper's figures: a panel a setting and a curve a sample size, for each method."""
    for method in results.experiment.methods:
        chart(cached(_size_curves, results, method), f"curves {method}")


def draw_means(results: Results) -> None:
    """Method against method: the means, beside any published ones, and then the curves."""
    rows = cached(Results.readable, results).drop(columns="Setting")
    if "Published true" in rows:
        _means_table(rows)
    else:
        chart(cached(_wrong_edges, results), "wrong edges")
    chart(cached(_method_curves, results), "method curves")


def _means_table(rows: pd.DataFrame) -> None:
    number = st.column_config.NumberColumn
    floats = rows.select_dtypes("float").columns
    columns = {name: number(format="%.1f", help=_HELP.get(name)) for name in floats}
    table(rows, 12, column_config=columns, placeholder="")


def _size_curves(results: Results, method: str) -> "Figure":
    def label(rows: int) -> str:
        return f"{rows} rows (t = {rows / ROWS_PER_T:g})"

    experiment, curves = results.experiment, results.curves()
    own = curves[curves.method == method]
    figure = figures.curves_chart(
        own.assign(series=own.rows.map(label)),
        experiment.panels,
        [label(rows) for rows in reversed(experiment.sizes)],
        *_extent(results, curves),
    )
    if len(experiment.methods) == 1:
        return figure
    # Stacked, the rows share the first one's legend and titles.
    figure.update_layout(height=215, yaxis_title_text=f"<b>{method}</b><br>True edges")
    if method != experiment.methods[0]:
        figure.update_layout(height=170, showlegend=False, margin_t=8)
        figure.layout.annotations = []
    return figure


def _method_curves(results: Results) -> "Figure":
    label, experiment, curves = "{:,} rows a condition".format, results.experiment, results.curves()
    return figures.curves_chart(
        curves.assign(panel=curves.rows.map(label), series=curves.method),
        list(map(label, experiment.sizes)),
        experiment.methods,
        *_extent(results, curves),
    )


def _extent(results: Results, curves: pd.DataFrame) -> tuple[int, float]:
    """The true edges, and as many false ones as are worth showing: curves run flat far beyond."""
    true_edges, false = results.experiment.true_edges, curves.false_positives
    reach = false.where(~curves.ranked.astype(bool), false.clip(upper=2 * true_edges))
    return true_edges, max([5, *reach])


def _wrong_edges(results: Results) -> "Figure":
    experiment = results.experiment
    return figures.wrong_edges_chart(results.summary(), experiment.methods, experiment.sizes, 300)


def _run(
    experiment: Experiment, progress: Progress, on_results: Callable[[Results], None]
) -> Results:
    """Runs that anyone has finished are not repeated, even those from before a Cancel."""
    key = ("runs", content_key(experiment.definition))
    earlier = None if (found := CACHE.get(key)) is MISSING else found
    results = run_experiment(experiment, earlier=earlier, progress=progress, on_results=on_results)
    CACHE.put(
        key, replace(results, scores={**(earlier.scores if earlier else {}), **results.scores})
    )
    return results
