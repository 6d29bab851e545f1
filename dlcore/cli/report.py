"""`dlcore report`"""

from dataclasses import replace
from pathlib import Path

import typer

from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    KnowledgeOptions,
    OutputOptions,
    Search,
    Seed,
    SettingOptions,
    grouped,
)
from dlcore.cli.terminal import INTERRUPTED


@grouped
def report(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    output: OutputOptions,
    seed: Seed = 0,
    search: Search = False,
) -> None:
    """Write a report of a saved analysis or of data.

    It goes to report.html unless --out names other files. With no candidate, the search runs.

    Example: dlcore report analysis.dlcore -o report.html -o graph.svg
    """
    from dlcore.cli import computing, inputs, outputs

    output = replace(output, out=output.out or [Path("report.html")])
    outputs.check_outputs(output, data, graphs)
    analysis = inputs.read_analysis(data, graphs, settings, knowledge, search)
    if search := search or not analysis.graphs:
        analysis, ranking = computing.searched(analysis, seed)
    else:
        analysis, ranking = computing.scored(analysis)
    outputs.deliver(analysis, ranking, output, brief=True)
    raise typer.Exit(INTERRUPTED if search and not ranking.complete else 0)
