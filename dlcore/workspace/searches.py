"""A search that is asked for, and one that has been run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Literal

from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.graph import Graph, Knowledge
from dlcore.inference.discovery import discover
from dlcore.inference.paper import algorithm_2
from dlcore.inference.ranking import Ranking
from dlcore.model import Settings

Method = Literal["discover", "algorithm_2"]
METHOD_NAMES = {"discover": "Search", "algorithm_2": "Algorithm 2"}
RELEASE = version("directlikelihood")


@dataclass(frozen=True)
class Request:
    """A search that is yet to finish. It chooses whatever its settings leave out."""

    method: Method = "discover"
    settings: Settings = field(default_factory=Settings)
    options: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0


def run_search(
    request: Request,
    study: Study,
    knowledge: Knowledge,
    progress: Progress = silent,
    on_best: Callable[[Graph], None] | None = None,
    scheduler: str | None = None,
) -> Ranking:
    settings, seed = request.settings, request.seed
    if request.method == "algorithm_2":
        return algorithm_2(study, settings, progress=progress, **request.options)  # type: ignore[arg-type]
    return discover(
        study, settings, knowledge, seed, progress=progress, on_best=on_best, scheduler=scheduler
    )


@dataclass(frozen=True)
class Search:
    """The graphs that one search found, and how it was run. `Analysis.with_search` makes one.

    Parameters
    ----------
    graphs : tuple of Graph
        The best first.
    settings : Settings
        As they were given. The search chose those that are left out.
    knowledge : Knowledge
        The rules that it obeyed.
    seed : int
    complete : bool
        False if it was cancelled.
    method : {"discover", "algorithm_2"}
    options : dict
        The method's other keyword arguments, such as `prune`.
    used : Settings or None
        The settings that it ended with.
    release : str or None
        The version of this program that finds just these graphs again, if any does.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> search = analysis.with_search(dl.discover(analysis.study)).found[0]
    >>> search.method, search.complete, search.settings.hidden, search.used.hidden
    ('discover', True, None, 1)
    """

    graphs: tuple[Graph, ...]
    settings: Settings = field(default_factory=Settings)
    knowledge: Knowledge = field(default_factory=Knowledge)
    seed: int = 0
    complete: bool = True
    method: Method = "discover"
    options: Mapping[str, float] = field(default_factory=dict)
    used: Settings | None = None
    release: str | None = RELEASE

    @property
    def repeatable(self) -> bool:
        """Whether running it again here gives the same graphs."""
        return self.complete and self.release == RELEASE

    @property
    def request(self) -> Request:
        return Request(self.method, self.settings, self.options, self.seed)
