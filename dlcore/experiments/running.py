"""Running an experiment's trials."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from time import monotonic

from dlcore.base.errors import InputError
from dlcore.base.progress import Cancelled, Progress, Reporter, silent
from dlcore.baselines import WeightedGraph
from dlcore.data.simulation import Simulation
from dlcore.experiments.journal import File, resumed_trials
from dlcore.experiments.methods import find_graph
from dlcore.experiments.plans import Experiment
from dlcore.experiments.results import Results, Run, Score
from dlcore.graph import MixedGraph
from dlcore.graph.metrics import compare_edges, positives_curve, wrong_edges

_UPDATE_SECONDS = 0.5


def run_experiment(
    experiment: Experiment,
    *,
    earlier: Results | None = None,
    file: File = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_results: Callable[[Results], None] | None = None,
) -> Results:
    """Run every trial, here or on a Dask cluster, with the same results.

    Parameters
    ----------
    experiment : Experiment
        From `figure_2`, `figure_3`, `table_2` or `own_design`.
    earlier : Results, optional
        Runs that are not repeated, so that an experiment can grow by trials and methods.
    file : path, optional
        Each finished run is added to it, and those already there are not repeated.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    progress : callable, optional
        Called with the share done and a text. Raise `Cancelled` in it to stop.
    on_results : callable, optional
        Given the results so far, twice a second.

    Returns
    -------
    Results
        After a cancellation, those so far, with `complete` false.

    Examples
    --------
    >>> import dlcore as dl
    >>> plan = dl.experiments.own_design(dl.Design(hidden=0), ["GES"], trials=2)
    >>> results = dl.experiments.run_experiment(plan)
    >>> results.complete, len(results.trials())
    (True, 2)
    """
    runs = [
        Run(scenario.panel, scenario.rows, method, trial)
        for trial in range(experiment.trials)  # outermost, so that all curves fill in together
        for scenario in experiment.scenarios
        for method in experiment.methods
    ]
    known = earlier.scores if earlier else {}
    if earlier and earlier.experiment.definition != experiment.definition:
        raise InputError("The earlier results were made under other settings. Leave them out.")
    scores = {run: known[run] for run in runs if run in known}
    pending = [run for run in runs if run not in scores]
    report = Reporter(progress, "Starting")
    trial = partial(_score_run, experiment)
    finished = resumed_trials(trial, pending, Score, experiment.definition, file, report, scheduler)
    updated = -_UPDATE_SECONDS
    with suppress(Cancelled), closing(finished):
        try:
            for run, score in finished:
                scores[run] = score
                report(len(scores) / len(runs), f"Finished {len(scores):,} of {len(runs):,} runs")
                if on_results and monotonic() - updated >= _UPDATE_SECONDS:
                    on_results(Results(experiment, dict(scores)))
                    updated = monotonic()
        finally:
            report.stopped = True
    return Results(experiment, scores)


def _score_run(experiment: Experiment, progress: Progress, run: Run) -> Score:
    scenario = experiment.scenario_of(run.panel, run.rows)
    seed, settings = experiment.data_seed(run.trial), experiment.settings_for(scenario, run.method)
    made = scenario.draw(seed)
    candidates = scenario.candidates(made.graph, seed)
    try:
        graph = find_graph(run.method, made.study, settings, seed, candidates, progress)
    except InputError as refusal:
        return Score(refused=str(refusal))
    return score_graph(graph, made, own_units=not scenario.design.arbitrary_units)


def score_graph(graph: MixedGraph, made: Simulation, own_units: bool = True) -> Score:
    """Edges are ordered by weight in the data's `own_units`, as in the paper, or standardised."""
    wrong = wrong_edges(graph, made.graph)
    if not isinstance(graph, WeightedGraph):
        found = [edge.verdict for edge in compare_edges(graph, made.graph)]
        false = found.count("reversed") + found.count("extra")
        return Score(found.count("right"), false, found.count("undirected"), wrong)
    scale = dict(zip(made.study.variables, made.study.scales**own_units, strict=True))
    weights = {(a, b): value * scale[b] / scale[a] for (a, b), value in graph.strengths.items()}
    curve, true = positives_curve(weights, made.graph), set(made.graph.edges)
    marks = "".join("FT"[edge in true] for edge in zip(curve.cause, curve.effect, strict=True))
    return Score(marks.count("T"), marks.count("F"), 0, wrong, marks)
