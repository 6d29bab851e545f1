"""`dlcore discover`"""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from dlcore.base.errors import InputError
from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    KnowledgeOptions,
    OutputOptions,
    Seed,
    SettingOptions,
    grouped,
    option,
)
from dlcore.cli.terminal import INTERRUPTED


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
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run the direct search's starts on this Dask cluster.")
    ] = None,
) -> None:
    """Find the graph. Ctrl-C keeps the best so far.

    Settings that you leave out are chosen from the data. Graphs given with --graph rank beside
    those found.

    Example: dlcore discover data.csv --require 'A -> B' -o report.html
    """
    from dlcore.cli import computing, inputs, outputs

    if scheduler and method != "direct":
        raise InputError("Algorithm 2 has no starts to send to a cluster. Leave out --scheduler.")
    outputs.check_outputs(output, data, graphs)
    analysis = inputs.read_analysis(data, graphs, settings, knowledge, searching=True)
    if data.data == ["sachs"] and not graphs.graph:
        analysis = replace(analysis, candidates=())
    analysis, ranking = computing.searched(
        analysis, seed, "discover" if method == "direct" else "algorithm_2", scheduler
    )
    outputs.deliver(analysis, ranking, output)
    raise typer.Exit(0 if ranking.complete else INTERRUPTED)
