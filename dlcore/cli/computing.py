"""The long part of a command, with progress and Ctrl-C."""

from dlcore.cli.terminal import working
from dlcore.inference.ranking import Ranking
from dlcore.workspace import Analysis
from dlcore.workspace.searches import Method, Request, run_search


def scored(analysis: Analysis) -> tuple[Analysis, Ranking]:
    """The analysis with the settings that were left out chosen, and its ranking."""
    with working() as progress:
        ranking = analysis.rank(progress)
    if analysis.settings.left_out:
        analysis = analysis.with_settings_of(ranking)
    return analysis, _judged(analysis, ranking)


def searched(
    analysis: Analysis, seed: int, method: Method = "discover", scheduler: str | None = None
) -> tuple[Analysis, Ranking]:
    """The analysis with a search's results, and its ranking."""
    request = Request(method, analysis.settings, seed=seed)
    with working() as progress:
        found = run_search(request, analysis.study, analysis.knowledge, progress, None, scheduler)
    analysis = analysis.with_search(found, seed, method, given=request.settings)
    graphs = [fit.graph for fit in found.fits]
    if (graphs, found.knowledge) != (list(analysis.graphs), analysis.knowledge):
        return scored(analysis)
    return analysis, _judged(analysis, analysis.annotated(found))


def _judged(analysis: Analysis, ranking: Ranking) -> Ranking:
    """With its edge statuses ready."""
    with working() as progress:
        ranking.edge_table(analysis.shown(ranking), progress=progress)
    return ranking
