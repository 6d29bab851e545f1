"""Compiling the kernels ahead of the first request."""

import subprocess
import sys
from contextlib import ExitStack

from dlcore.base.parallel import cores
from dlcore.data.design import Design
from dlcore.data.simulation import simulate
from dlcore.fitting import is_compiled
from dlcore.graph import Knowledge
from dlcore.model import PAPER_SETTINGS, Settings
from dlcore.search.direct import find_graphs
from dlcore.search.whole_screens import best_graph

_ELSEWHERE = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as m; m.warm_up_screens()"


def warm_up(targeted: bool = True) -> None:
    """Compile the kernels, or load them from disk, by searching a tiny study under each solver."""
    with ExitStack() as waiting:
        if targeted and cores() > 1 and not is_compiled(targeted=True):
            # numba compiles one function at a time, and holds up every thread meanwhile.
            waiting.enter_context(subprocess.Popen([sys.executable, "-c", _ELSEWHERE, *sys.path]))
        study = simulate(Design(graph="random", variables=3, conditions=2)).study
        find_graphs(study, PAPER_SETTINGS, Knowledge())
    if targeted:
        warm_up_screens()


def warm_up_screens() -> None:
    screen = simulate(Design.screen(variables=3, hidden=0)).study
    settings = Settings(0, 1.0, "targeted")
    find_graphs(screen, settings, Knowledge())
    best_graph(screen, settings, Knowledge())
