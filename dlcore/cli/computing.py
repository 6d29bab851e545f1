"""The long part of a command, with progress and Ctrl-C."""

from dataclasses import replace

from dlcore.cli.inputs import overridden
from dlcore.cli.options import DataOptions, SettingOptions
from dlcore.cli.terminal import working
from dlcore.inference.discovery import discover
from dlcore.inference.paper import algorithm_2
from dlcore.inference.ranking import Ranking
from dlcore.search.choice import why_variances_fall
from dlcore.workspace import ANALYSIS_SUFFIX, Analysis, FileSource


def ranked(analysis: Analysis, known: Ranking | None = None) -> Ranking:
    """The analysis's ranking, with its edge statuses ready. `known` may be that ranking already."""
    with working() as progress:
        same_graphs = known and [fit.dag for fit in known.fits] == list(analysis.graphs)
        if known and same_graphs and known.knowledge == analysis.knowledge:
            ranking = analysis.annotated(known)
        else:
            ranking = analysis.rank(progress)
    return _judged(ranking)


def _judged(ranking: Ranking) -> Ranking:
    with working() as progress:
        ranking.edge_table(progress=progress)
    return ranking


def scored(
    analysis: Analysis, data: DataOptions, options: SettingOptions
) -> tuple[Analysis, Ranking]:
    """The candidates' ranking. New data with falling variances get free noise, as in the app."""
    with working() as progress:
        ranking = analysis.rank(progress)
    undecided = options.noise is None and not data.data[0].lower().endswith(ANALYSIS_SUFFIX)
    if (
        undecided
        and isinstance(analysis.source, FileSource)
        and (why := why_variances_fall(ranking.best))
    ):
        free = replace(analysis.settings, noise="free")
        analysis = replace(
            analysis, settings=free, suggested=free, reasons={"noise": f"Free noise: {why}."}
        )
        return analysis, ranked(analysis)
    return analysis, _judged(ranking)


def searched(
    analysis: Analysis, options: SettingOptions, seed: int, method: str = "direct"
) -> tuple[Analysis, Ranking]:
    """The analysis with a search's results, and its ranking."""
    study, knowledge = analysis.study, analysis.knowledge
    decided = analysis.found or None not in (
        options.hidden,
        options.noise,
        options.max_hidden_shift,
    )
    with working() as progress:
        if method != "direct":
            found = algorithm_2(study, analysis.settings, progress=progress)
            analysis = analysis.with_search(found, method="algorithm_2")
        else:
            settings = analysis.settings if decided else None
            found = discover(study, settings, knowledge, seed, progress=progress)
            analysis = analysis.with_search(found, seed)
            # The search chooses all settings or none, so a few given ones take a second search.
            settings = overridden(found.settings, options, study.total_size)
            if found.complete and settings != found.settings:
                found = discover(study, settings, knowledge, seed, progress=progress)
                analysis = analysis.with_search(found, seed)
    return analysis, ranked(analysis, found)
