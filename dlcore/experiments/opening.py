"""Results of the experiments as analyses, to be looked at closely."""

from dataclasses import replace

from dlcore.base.errors import InputError
from dlcore.base.progress import Cancelled, Progress, silent
from dlcore.data.design import Design
from dlcore.data.simulation import Simulation, simulate
from dlcore.data.study import Study
from dlcore.datasets import sachs
from dlcore.experiments.methods import ALGORITHM_2, DIRECT_SEARCH, ON_CANDIDATES, find_graph
from dlcore.experiments.plans import Experiment
from dlcore.experiments.results import Run
from dlcore.experiments.robustness import risk_fits
from dlcore.experiments.votes import SachsResult
from dlcore.graph import Dag, Knowledge
from dlcore.model import Settings
from dlcore.workspace import Analysis, Candidate, ExampleSource, SachsSource
from dlcore.workspace.analysis import TRUE_GRAPH
from dlcore.workspace.examples import rankable, same_rows
from dlcore.workspace.searches import Method, Request, run_search

_SEARCHES: dict[str, Method] = {DIRECT_SEARCH: "discover", ALGORITHM_2: "algorithm_2"}


def analysis_of_run(experiment: Experiment, run: Run, progress: Progress = silent) -> Analysis:
    """One method's graph for one data set, against the truth."""
    scenario = experiment.scenario_of(run.panel, run.rows)
    seed, settings = experiment.data_seed(run.trial), experiment.settings_for(scenario, run.method)
    made, settings = scenario.draw(seed), settings or Settings()
    setting = " ".join(dict.fromkeys([experiment.name, run.panel]))
    title = f"{setting}, {run.rows:,} rows, trial {run.trial + 1}"
    analysis = replace(_simulated(made, title), settings=settings)
    candidates = scenario.candidates(made.graph, seed)
    if method := _SEARCHES.get(run.method):
        request = Request(method, settings, seed=seed)
        ranking = run_search(request, made.study, Knowledge(), progress)
        if not ranking.complete:
            raise Cancelled
        return analysis.with_search(ranking, seed, method, given=settings)
    if run.method == ON_CANDIDATES:
        named = (Candidate(f"Candidate {k}", dag) for k, dag in enumerate(candidates or (), 1))
        return replace(analysis, candidates=tuple(named))
    graph = find_graph(run.method, made.study, settings, seed, candidates, progress)
    note = f"The graph is {run.method}'s. Its weights and statuses are DirectLikelihood's."
    candidate = rankable(run.method, graph)
    return replace(_simulated(made, title, note), settings=settings, candidates=(candidate,))


def analysis_of_risks(design: Design, seed: int, progress: Progress = silent) -> Analysis:
    """The graphs of `risk_study` on its data, with the causal one on show."""
    made = simulate(design, seed)
    fits = risk_fits(made, design.hidden, progress)
    graphs = {fit.dag: name.partition(",")[0] for name, fit in reversed(fits.items())}
    note = (
        "Explore ranks these graphs on the data at hand, all under the same dials. Their risk is "
        "about stronger perturbations than the data hold."
    )
    return replace(
        _simulated(made, f"Worst-case risk, seed {seed}", note),
        candidates=tuple(Candidate(name, dag) for dag, name in graphs.items()),
        settings=next(iter(fits.values())).settings,
        selected=made.graph,
    )


def _simulated(made: Simulation, title: str, note: str = "") -> Analysis:
    source, truth = ExampleSource(title, made.graph.edges, note), Candidate(TRUE_GRAPH, made.graph)
    return Analysis(made.study, source, reference=truth, compare=True)


def analysis_of_sachs(study: Study, settings: Settings) -> Analysis:
    """The data of the Sachs page, with no graph yet."""
    for log in (True, False):
        if same_rows(study, sachs(study.conditions, log)):
            return Analysis(study, SachsSource(study.conditions, log), settings=settings)
    return Analysis(study, ExampleSource("Sachs data, arcsinh scale"), settings=settings)


def analysis_of_protocol(result: SachsResult) -> Analysis:
    """The edges that the winners agree on, as one graph on all conditions."""
    try:
        graph = Candidate("The protocol's graph", Dag(result.study.variables, result.edges))
    except InputError:
        raise InputError(
            "The kept edges come from several winners and form a cycle, so no one graph holds them."
        ) from None
    return replace(analysis_of_sachs(result.study, result.settings), candidates=(graph,))
