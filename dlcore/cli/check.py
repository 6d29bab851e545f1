"""`dlcore check`"""

import typer

from dlcore.cli.options import (
    CheckOptions,
    DataOptions,
    GraphOptions,
    Json,
    KnowledgeOptions,
    Search,
    Seed,
    SettingOptions,
    grouped,
)
from dlcore.cli.terminal import INTERRUPTED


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

    analysis = inputs.read_analysis(data, graphs, settings, knowledge, search)
    checking.require_variables(checks, analysis.study)
    if search := search or not analysis.graphs:
        analysis, ranking = computing.searched(analysis, seed, scheduler=checks.scheduler)
        if not ranking.complete:
            raise typer.Exit(INTERRUPTED)
    else:
        analysis, ranking = computing.scored(analysis)
    checking.deliver(analysis, ranking, checks, seed, as_json)
