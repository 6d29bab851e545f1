"""`dlcore discover`"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import dlcore as dl
from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    KnowledgeOptions,
    OutputOptions,
    Seed,
    SettingOptions,
    grouped,
)
from dlcore.cli.terminal import INTERRUPTED, working

if TYPE_CHECKING:
    from dlcore.report import Analysis
    from dlcore.search import Ranking


@grouped
def discover(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    output: OutputOptions,
    seed: Seed = 0,
    method: Annotated[
        Literal["direct", "algorithm-2"],
        typer.Option(help="The direct search, or the paper's, which starts from GES."),
    ] = "direct",
) -> None:
    """Find the graph. Ctrl-C keeps the best so far.

    Settings that you leave out are chosen from the data. Graphs given with --graph rank beside
    those found.

    Example: dlcore discover data.csv --require 'A -> B' -o report.html
    """
    from dlcore.cli import inputs, outputs

    outputs.check_outputs(output, data, graphs)
    analysis = inputs.read_analysis(data, graphs, settings, knowledge)
    if data.data == ["sachs"] and not graphs.graph:
        analysis = replace(analysis, candidates=())
    analysis, ranking = searched(analysis, settings, seed, method)
    outputs.deliver(analysis, ranking, output)
    raise typer.Exit(0 if ranking.complete else INTERRUPTED)


def searched(
    analysis: "Analysis", options: SettingOptions, seed: int, method: str = "direct"
) -> tuple["Analysis", "Ranking"]:
    """The analysis with a search's results, and its ranking."""
    study = analysis.study
    given = analysis.settings if options != SettingOptions() or analysis.found else None
    with working() as progress:
        if method == "direct":
            found = dl.discover(study, given, analysis.knowledge, seed, progress=progress)
            analysis = analysis.with_search(found, seed)
        else:
            found = dl.algorithm_2(study, given, progress=progress)
            analysis = analysis.with_search(found, method="algorithm_2")
    with working() as progress:
        return analysis, analysis.rank(progress)
