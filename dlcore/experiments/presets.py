"""The paper's three experiments, and one on the user's own design."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from dlcore.data.checking import as_names
from dlcore.data.design import Design, Strength
from dlcore.experiments.methods import ALGORITHM_2, DIRECT_SEARCH, ON_CANDIDATES
from dlcore.experiments.plans import Experiment, Scenario
from dlcore.model import MAX_HIDDEN, Settings

ROWS_PER_T = 5
"""The paper gives a perturbed condition's size as t, for 5 t rows."""
TABLE_2_METHODS = (
    ON_CANDIDATES,
    "Two-stage deconfounding",
    "backShift",
    "backShift with stability",
)
_PAPER_ROWS = (5, 10, 20, 80, 320)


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
    return Experiment("Figure 2", tuple(scenarios), as_names(methods), **options)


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
    return Experiment("Figure 3", tuple(scenarios), as_names(methods), **options)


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
    return Experiment("Table 2", scenarios, as_names(methods), **options)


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
    return Experiment("Own design", tuple(scenarios), as_names(methods), **options)


def _scenarios_by_size(
    panel: str, design: Design, hidden: int, rows: Sequence[int] | None, usual: Sequence[int]
) -> list[Scenario]:
    bound = 0.5 if design.strength == "strong" else 1.0
    settings = Settings(hidden, bound, "shift", complexity="moral")
    designs = {replace(design, condition_size=size) for size in (usual if rows is None else rows)}
    scenarios = [Scenario(panel, sized, settings) for sized in designs]
    return sorted(scenarios, key=lambda scenario: scenario.rows)
