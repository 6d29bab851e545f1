"""`dlcore score`"""

from dlcore.base.errors import InputError
from dlcore.cli.options import (
    DataOptions,
    GraphOptions,
    KnowledgeOptions,
    OutputOptions,
    SettingOptions,
    grouped,
)


@grouped
def score(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    output: OutputOptions,
) -> None:
    """Rank your candidate graphs.

    Settings that you leave out are chosen from the data.

    Example: dlcore score data.csv -g pathway.txt -g 'A -> B; B -> C' --equivalent
    """
    from dlcore.cli import computing, inputs, outputs

    outputs.check_outputs(output, data, graphs)
    analysis = inputs.read_analysis(data, graphs, settings, knowledge)
    if not analysis.graphs:
        raise InputError("There is no graph to score. Add --graph FILE, or use dlcore discover.")
    outputs.deliver(*computing.scored(analysis), output)
