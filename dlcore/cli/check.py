"""`dlcore check`"""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    Json,
    KnowledgeOptions,
    Search,
    Seed,
    SettingOptions,
    grouped,
    option,
)
from dlcore.cli.terminal import INTERRUPTED


@dataclass(frozen=True)
class CheckOptions:
    target: Annotated[
        str | None, option("VARIABLE", "Ask whether the data identify its causes.")
    ] = None
    what_if: Annotated[
        str | None, option("A[=X]", "Give A's effects, and the result of setting it to X.")
    ] = None
    details: Annotated[
        bool, typer.Option("--details", help="Add residuals, held-out rows and what was hit.")
    ] = False
    bootstrap: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Repeat the analysis on N resamples.")
    ] = None
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Repeat it without each condition.")
    ] = False
    dial: Annotated[
        Literal["hidden", "max-hidden-shift", "penalty"] | None,
        typer.Option(help="Repeat it along this setting."),
    ] = None
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Threads for the repeats.")
    ] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Repeat on this Dask cluster.")] = None


@grouped
def check(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    checks: CheckOptions,
    seed: Seed = 0,
    search: Search = False,
    as_json: Json = False,
) -> None:
    """Say how far the result can be trusted, and what to measure next.

    With no candidate, the search runs.

    Example: dlcore check data.csv --bootstrap 100 --what-if A=2
    """
    from dlcore.cli import checking, computing, inputs

    analysis = inputs.read_analysis(data, graphs, settings, knowledge)
    checking.require_variables(checks, analysis.study)
    if search := search or not analysis.graphs:
        analysis, ranking = computing.searched(analysis, settings, seed)
        if not ranking.complete:
            raise typer.Exit(INTERRUPTED)
    else:
        analysis, ranking = computing.scored(analysis, data, settings)
    checking.deliver(analysis, ranking, checks, seed, as_json)
