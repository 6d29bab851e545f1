"""Compiling the kernels ahead of the first request."""

from dlcore.data.design import Design
from dlcore.data.simulation import simulate
from dlcore.graph import Knowledge
from dlcore.model import PAPER_SETTINGS, Settings
from dlcore.search.direct import find_graphs
from dlcore.search.whole_screens import best_graph


def warm_up(targeted: bool = True) -> None:
    """Compile the kernels, or load them from disk, by searching a tiny study under each solver."""
    study = simulate(Design(graph="random", variables=3, conditions=2)).study
    find_graphs(study, PAPER_SETTINGS, Knowledge())
    if targeted:
        screen = simulate(Design.screen(variables=3, hidden=0)).study
        settings = Settings(0, 1.0, "targeted")
        find_graphs(screen, settings, Knowledge())
        best_graph(screen, settings, Knowledge())
