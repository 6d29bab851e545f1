"""What an experiment simulates and which methods it runs: the paper's three, or the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

import numpy as np

from dlcore.base.errors import InputError, require_count
from dlcore.base.phrases import listed
from dlcore.base.seeds import generator
from dlcore.data.design import Design, Strength
from dlcore.data.simulation import Simulation, sample, simulate
from dlcore.experiments.methods import ALGORITHM_2, DIRECT_SEARCH, METHODS, ON_CANDIDATES
from dlcore.graph import Dag, equivalent_dags
from dlcore.model import MAX_HIDDEN, Settings

MAX_TRIALS = 10_000
MAX_RUNS = 1_000_000
ROWS_PER_T = 5
"""The paper gives a perturbed condition's size as t, for 5 t rows."""
TABLE_2_METHODS = (
    ON_CANDIDATES,
    "Two-stage deconfounding",
    "backShift",
    "backShift with stability",
)
_PAPER_ROWS = (5, 10, 20, 80, 320)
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

    def candidates(self, truth: Dag, seed: int) -> list[Dag] | None:
        """The true class; the truth with three spurious edges; and that with a random edge more."""
        if not self.sparse_hidden:
            return None
        rng, dense = generator(seed), Dag(truth.variables, (*truth.edges, *_SPURIOUS))
        reaches = np.linalg.matrix_power(dense.adjacency | np.eye(10, dtype=bool), 10)
        addable = [
            (truth.variables[a], truth.variables[b])
            for a, b in permutations(range(10), 2)
            if not dense.adjacency[a, b] and not reaches[b, a]
        ]
        added = [addable[k] for k in rng.choice(len(addable), 11, replace=False)]
        graphs = [*equivalent_dags(truth), dense]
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
        return len(simulate(Design(design.graph, design.variables)).dag.edges)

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


def figure_2(
    strength: Strength = "mild",
    methods: Iterable[str] = (ALGORITHM_2,),
    rows: Sequence[int] | None = None,
    **options: Any,
) -> Experiment:
    """Recovery of the paper's graph in four settings.

    Parameters
    ----------
    strength : {"mild", "strong"}
        Hidden effects as in the authors' scripts, or as in the paper's text.
    methods : list of str
        Names from `METHODS`.
    rows : list of int, optional
        The sizes of a perturbed condition. By default the paper's.
    **options : dict
        Further fields of `Experiment`: `trials`, `seed` and `changes`.

    Returns
    -------
    Experiment
        Give it to `run_experiment`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.experiments.figure_2(rows=[20, 320], trials=5).runs
    40
    """
    base = Design(strength=strength)
    panels = {
        "(a) 1 hidden cause, ζ = 5": base,
        "(b) 2 hidden causes, ζ = 5": replace(base, hidden=2),
        "(c) 1 hidden cause, ζ = 2": replace(base, shift_size=2.0),
        "(d) As (a), with do-targets": replace(base, do_targets=2),
    }
    scenarios = [
        scenario
        for panel, design in panels.items()
        for scenario in _scenarios_by_size(panel, design, design.hidden + 1, rows, _PAPER_ROWS)
    ]
    return Experiment("Figure 2", tuple(scenarios), _names(methods), **options)


def figure_3(
    strength: Strength = "mild",
    methods: Iterable[str] = (ALGORITHM_2,),
    rows: Sequence[int] | None = None,
    **options: Any,
) -> Experiment:
    """Recovery from data that break the model's assumptions.

    Parameters
    ----------
    strength : {"mild", "strong"}
        Hidden effects as in the authors' scripts, or as in the paper's text.
    methods : list of str
        Names from `METHODS`.
    rows : list of int, optional
        The sizes of a perturbed condition. By default the paper's.
    **options : dict
        Further fields of `Experiment`: `trials`, `seed` and `changes`.

    Returns
    -------
    Experiment
        Give it to `run_experiment`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.experiments.figure_3().panels[0]
    '(a) Uniform noise'
    """
    one, two = Design(strength=strength), Design(strength=strength, hidden=2)
    # In the first two panels the text draws ψ from U(0, 0.2), where it has U(0, 0.5) elsewhere.
    scale = 0.4 if strength == "strong" else 1.0
    linear = {
        "(a) Uniform noise": replace(two, distribution="uniform"),
        "(b) Dependent hidden causes": replace(two, hidden_correlation=0.2),
    }
    bent = {
        "(c) Non-linear, ξ = 0.1": replace(one, nonlinearity=0.1),
        "(d) Non-linear, ξ = 1": replace(one, nonlinearity=1.0),
    }
    scenarios = [
        replace(scenario, hidden_shift_scale=scale)
        for panel, design in linear.items()
        for scenario in _scenarios_by_size(panel, design, 3, rows, _PAPER_ROWS)
    ]
    for panel, design in bent.items():
        scenarios += _scenarios_by_size(panel, design, 1, rows, _PAPER_ROWS[2:])
    return Experiment("Figure 3", tuple(scenarios), _names(methods), **options)


def table_2(
    methods: Iterable[str] = TABLE_2_METHODS,
    rows: Sequence[int] | None = None,
    **options: Any,
) -> Experiment:
    """DirectLikelihood against its two nearest rivals, under hidden causes with few targets.

    Parameters
    ----------
    methods : list of str
        Names from `METHODS`, or "DirectLikelihood", which ranks the paper's candidates.
    rows : list of int, optional
        The sizes of a perturbed condition. By default the paper's.
    **options : dict
        Further fields of `Experiment`: `trials`, `seed` and `changes`.

    Returns
    -------
    Experiment
        Give it to `run_experiment`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.experiments.table_2().sizes
    (50, 1000)
    """
    design = Design(hidden=3, shift_size=2.0, conditions=5, control_size=1000)
    sized = _scenarios_by_size("3 hidden causes, ζ = 2", design, 3, rows, (50, 1000))
    scenarios = tuple(replace(scenario, sparse_hidden=True) for scenario in sized)
    return Experiment("Table 2", scenarios, _names(methods), **options)


def own_design(
    design: Design,
    methods: Iterable[str] = (DIRECT_SEARCH, ALGORITHM_2, "GES", "backShift"),
    rows: Sequence[int] | None = None,
    **options: Any,
) -> Experiment:
    """Any methods on any design.

    Parameters
    ----------
    design : Design
        What is simulated.
    methods : list of str
        Names from `METHODS`.
    rows : list of int, optional
        The sizes of a perturbed condition. By default the design's own.
    **options : dict
        Further fields of `Experiment`: `trials`, `seed` and `changes`.

    Returns
    -------
    Experiment
        Give it to `run_experiment`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.experiments.own_design(dl.Design(), ["GES", "PC"], rows=[20, 320], trials=3).runs
    12
    """
    allowed = min(design.hidden + 1, design.variables - 1, MAX_HIDDEN)
    scenarios = _scenarios_by_size("Own design", design, allowed, rows, [design.condition_size])
    return Experiment("Own design", tuple(scenarios), _names(methods), **options)


def _scenarios_by_size(
    panel: str, design: Design, hidden: int, rows: Sequence[int] | None, usual: Sequence[int]
) -> list[Scenario]:
    bound = 0.5 if design.strength == "strong" else 1.0
    settings = Settings(hidden, bound, "shift", complexity="moral")
    designs = {replace(design, condition_size=size) for size in (usual if rows is None else rows)}
    scenarios = [Scenario(panel, sized, settings) for sized in designs]
    return sorted(scenarios, key=lambda scenario: scenario.rows)


def _names(methods: Iterable[str]) -> tuple[str, ...]:
    return (methods,) if isinstance(methods, str) else tuple(methods)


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
