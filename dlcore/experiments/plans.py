"""What an experiment simulates and which methods it runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

import numpy as np

from dlcore.base.errors import InputError, require_count
from dlcore.base.phrases import listed
from dlcore.base.seeds import generator
from dlcore.data.design import Design
from dlcore.data.simulation import Simulation, sample, simulate
from dlcore.experiments.methods import DIRECT_SEARCH, METHODS, ON_CANDIDATES
from dlcore.graph import Dag, Graph, equivalent_dags, reachable
from dlcore.model import Settings

MAX_TRIALS = 10_000
MAX_RUNS = 1_000_000
_SPURIOUS = (("X10", "X5"), ("X10", "X8"), ("X3", "X5"))


@dataclass(frozen=True)
class Scenario:
    """One way to draw data, with the settings under which the paper would fit them.

    Parameters
    ----------
    panel : str
        Its name in tables and charts.
    design : Design
        What is simulated.
    settings : Settings
        How it is fitted.
    hidden_shift_scale : float
        A factor on the design's hidden shifts ψ.
    sparse_hidden : bool
        Table 2's three hidden causes, of which two act on one variable each, and its candidates.

    Examples
    --------
    >>> import dlcore as dl
    >>> scenario = dl.experiments.figure_2(rows=[20]).scenarios[0]
    >>> scenario.draw(seed=0).study.sizes
    (300, 20, 20, 20, 20, 20, 20)
    """

    panel: str
    design: Design
    settings: Settings
    hidden_shift_scale: float = 1.0
    sparse_hidden: bool = False

    @property
    def rows(self) -> int:
        return self.design.condition_size

    def draw(self, seed: int) -> Simulation:
        """The data set of this `seed`, with its truth."""
        made, design = simulate(self.design, seed), self.design
        if self.hidden_shift_scale == 1 and not self.sparse_hidden:
            return made
        model, rng = made.model, generator(seed)
        shifts = self.hidden_shift_scale * (model.hidden - model.hidden[0])
        model = replace(model, hidden=model.hidden[0] + shifts)
        if self.sparse_hidden:
            dense = rng.uniform(size=design.variables)
            on_x5_and_x6 = np.eye(design.variables)[:, 4:6]
            model = replace(model, loadings=np.column_stack([on_x5_and_x6, dense * (dense >= 0.5)]))
        return sample(
            model,
            design.sizes,
            rng,
            distribution=design.distribution,
            nonlinearity=design.nonlinearity,
        )

    def candidates(self, truth: Graph, seed: int) -> list[Dag] | None:
        """The true class; the truth with three spurious edges; and that with a random edge more."""
        if not self.sparse_hidden:
            return None
        rng, dense = generator(seed), Dag(truth.variables, (*truth.edges, *_SPURIOUS))
        reaches = reachable(dense.adjacency)
        addable = [
            (truth.variables[a], truth.variables[b])
            for a, b in permutations(range(len(reaches)), 2)
            if not dense.adjacency[a, b] and not reaches[b, a]
        ]
        added = [addable[k] for k in rng.choice(len(addable), 11, replace=False)]
        graphs = [*equivalent_dags(truth.as_dag()), dense]
        graphs += [Dag(truth.variables, (*dense.edges, edge)) for edge in added]
        # Exact ties go to the graph listed first, which must not always be the true one.
        return [graphs[k] for k in rng.permutation(len(graphs))]


@dataclass(frozen=True)
class Experiment:
    """Each method, on `trials` data sets of each scenario. `run_experiment` runs it.

    Parameters
    ----------
    name : str
        Its title.
    scenarios : tuple of Scenario
        The ways to draw data.
    methods : list of str
        Names from `METHODS`, in any case or spacing.
    trials : int
        The data sets of each scenario.
    seed : int
        Draws them.
    changes : dict
        Fields of `Settings` to use in place of the scenarios'. With none, the direct search chooses
        its settings from the data.

    Examples
    --------
    >>> import dlcore as dl
    >>> scenarios = dl.experiments.table_2(rows=[50]).scenarios
    >>> plan = dl.experiments.Experiment("Mine", scenarios, ("ges", "backshift"), trials=3)
    >>> plan.methods, plan.runs
    (('GES', 'backShift'), 6)
    """

    name: str
    scenarios: tuple[Scenario, ...]
    methods: tuple[str, ...]
    trials: int = 10
    seed: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        generator(self.seed)
        if unknown := set(self.changes) - set(vars(Settings())):
            raise InputError(
                f"Unknown setting {listed(unknown)}. Choose from {listed(vars(Settings()))}."
            )
        Settings(**self.changes)
        require_count("trials", self.trials, most=MAX_TRIALS)
        if not self.scenarios:
            raise InputError("No sample size is chosen. Choose at least one.")
        known = [ON_CANDIDATES] * all(s.sparse_hidden for s in self.scenarios) + [*METHODS]
        object.__setattr__(self, "methods", _spelt_as(known, self.methods))
        if self.runs > MAX_RUNS:
            raise InputError(
                f"An experiment is limited to {MAX_RUNS:,} runs. Use fewer trials or methods."
            )

    @property
    def runs(self) -> int:
        return len(self.scenarios) * len(self.methods) * self.trials

    @property
    def panels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(scenario.panel for scenario in self.scenarios))

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(sorted({scenario.rows for scenario in self.scenarios}))

    @property
    def true_edges(self) -> int:
        design = self.scenarios[0].design
        return len(simulate(Design(design.graph, design.variables)).dag.edges) + design.loops

    def scenario_of(self, panel: str, rows: int) -> Scenario:
        return next(s for s in self.scenarios if (s.panel, s.rows) == (panel, rows))

    def data_seed(self, trial: int) -> int:
        """The same in every scenario, so that sample sizes and methods meet the same models."""
        return int(self.seed) * MAX_TRIALS + trial

    def settings_for(self, scenario: Scenario, method: str) -> Settings | None:
        if method != DIRECT_SEARCH:
            return replace(scenario.settings, **self.changes)
        changes = {"complexity": Settings.complexity, **self.changes}
        return replace(scenario.settings, **changes) if self.changes else None

    @property
    def definition(self) -> dict[str, Any]:
        """All that a run's score depends on. Experiments that agree here can share their runs."""
        return {
            "experiment": self.name,
            "seed": self.seed,
            "fit settings": dict(self.changes),
            "list of sizes": self.scenarios,
        }


def _spelt_as(known: list[str], methods: Iterable[str]) -> tuple[str, ...]:
    """Each method once, under its proper name, however it is cased, spaced or hyphenated."""

    def bare(name: str) -> str:
        return "".join(filter(str.isalnum, str(name).lower()))

    proper, choices = {bare(name): name for name in known}, listed(known, len(known))
    if unknown := [name for name in methods if bare(name) not in proper]:
        raise InputError(f"Unknown method {listed(unknown)}. Choose from {choices}.")
    if not methods:
        raise InputError(f"No method is chosen. Choose from {choices}.")
    return tuple(dict.fromkeys(proper[bare(name)] for name in methods))
