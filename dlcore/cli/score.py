"""`dlcore score`"""

from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    KnowledgeOptions,
    OutputOptions,
    SettingOptions,
    grouped,
)
from dlcore.cli.terminal import working
from dlcore.errors import InputError


@grouped
def score(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    output: OutputOptions,
) -> None:
    """Rank your candidate graphs.

    Example: dlcore score data.csv -g pathway.txt -g 'A -> B; B -> C' --equivalent
    """
    from dlcore.cli import inputs, outputs

    outputs.check_outputs(output, data, graphs)
    analysis = inputs.read_analysis(data, graphs, settings, knowledge)
    if not analysis.graphs:
        raise InputError("There is no graph to score. Add --graph FILE, or use dlcore discover.")
    with working() as progress:
        ranking = analysis.rank(progress)
    outputs.deliver(analysis, ranking, output)
