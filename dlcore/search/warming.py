"""Compiling the kernels ahead of the first request."""

from dlcore.base.progress import silent
from dlcore.data.simulation import Design, simulate
from dlcore.fitting.compiled.compiling import cache_folder
from dlcore.model import Settings
from dlcore.search.direct import find_graphs

_KERNELS = ("relax", "descend", "propose_starts", "reorder")


def is_compiled() -> bool:
    """Whether the kernels are on disk, so that the first fit takes no compiling."""
    return all(any(cache_folder().glob(f"*/*.{name}-*.nbc")) for name in _KERNELS)


def warm_up() -> None:
    """Compile the kernels, or load them from disk, by searching a tiny study."""
    study = simulate(Design(graph="random", variables=3, conditions=2)).study
    find_graphs(study, Settings(), None, 0, silent, None)
