"""Lesson 9: hidden causes that are themselves perturbed."""

from functools import lru_cache

import numpy as np

from dlcore.baselines import backshift, ges
from dlcore.figures import draw_comparison, draw_graph
from dlcore.fitting import Fit
from dlcore.fitting.result import Z_95
from dlcore.graph import Dag, MixedGraph
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene, truth_panel
from dlcore.lessons.words import counted
from dlcore.lessons.worlds import World
from dlcore.metrics import wrong_edges
from dlcore.model import Settings
from dlcore.search import discover
from dlcore.study import Study

ROWS = 500
WORLD = World(
    {
        "A": (95, 0),
        "B": (0, 55),
        "C": (190, 55),
        "D": (0, 145),
        "E": (190, 145),
        "F": (95, 200),
        "H": (95, 100),
    },
    {("A", "B"): 0.8, ("A", "C"): -0.7, ("B", "D"): 0.7, ("C", "E"): 0.8, ("E", "F"): -0.7}
    | {("H", "B"): 1.2, ("H", "C"): 1.2, ("H", "D"): 1.0, ("H", "F"): 1.2},
    ("H",),
    dict.fromkeys("ABCDEF", 0.5),
)
SHIFTS = ((5, 1, 3, 1, 4, 2), (1, 5, 1, 4, 2, 5), (3, 2, 6, 2, 1, 1), (1, 3, 1, 6, 5, 3))
HIDDEN_SHIFTS = (0.5, 4, 1, 3)


@lru_cache(maxsize=16)
def data(seed: int) -> tuple[Study, MixedGraph, MixedGraph]:
    """The study, with the answers of GES and backShift."""
    study = WORLD.study(ROWS, seed, SHIFTS, HIDDEN_SHIFTS)
    return study, ges(study), backshift(study)


@lru_cache(maxsize=128)
def best_fit(seed: int, settings: Settings) -> Fit:
    return discover(data(seed)[0], settings).best


def draw(seed: int, revealed: bool, hidden: int, bound: float) -> Scene:
    (study, by_ges, by_backshift), settings = data(seed), Settings(hidden, bound)
    fit = best_fit(seed, settings.unscored())
    answers: tuple[tuple[str, Dag | MixedGraph, str], ...] = (
        ("DirectLikelihood", fit.dag, _diagnosis(fit)),
        ("GES", by_ges, "Assumes that there is no hidden cause."),
        ("backShift", by_backshift, "Assumes that hidden causes are never perturbed."),
    )
    panels, counts = [], []
    for name, graph, caption in answers:
        if revealed:
            counts.append(wrong_edges(graph, WORLD.dag))
            title = f"{name}: {counts[-1]} wrong"
            panels.append(Panel(title, draw_comparison(graph, WORLD.dag, WORLD.places), caption))
        else:
            counts.append(len(MixedGraph.of(graph).links))
            panels.append(Panel(name, draw_graph(graph, WORLD.places), caption))
    truth = f"One hidden cause, shifted by up to ψ = {max(HIDDEN_SHIFTS)}"
    panels.append(truth_panel(WORLD.drawing(), revealed, truth))
    if revealed:
        finding = (
            f"With {_judged(hidden, bound)}, DirectLikelihood gets {counted(counts[0], 'edge')} "
            f"wrong, GES {counts[1]} and backShift {counts[2]}."
        )
    else:
        finding = (
            f"From the same {len(study.conditions)} conditions DirectLikelihood draws "
            f"{counted(counts[0], 'edge')}, GES {counts[1]} and backShift {counts[2]}."
        )
    return Scene(
        tuple(panels), finding, Example(study, WORLD.dag, {"Lesson's answer": fit.dag}, settings)
    )


def _diagnosis(fit: Fit) -> str:
    """What the fit itself tells of its settings."""
    margin = f"Weights ± {Z_95 * np.sqrt(fit.weight_covariance.diagonal()).mean():.3f} on average."
    if not fit.settings.hidden:
        return f"{margin} No hidden cause is allowed."
    if (top := fit.hidden_shifts.max()) >= fit.settings.max_hidden_shift - 1e-6:
        return f"{margin} ψ is held at its bound."
    return f"{margin} ψ reaches {top:.1f}."


def _judged(hidden: int, bound: float) -> str:
    if hidden < len(WORLD.hidden):
        return "h̄ too low"
    if bound < max(HIDDEN_SHIFTS):
        return "its bound on ψ too low"
    return "h̄ higher than needed" if hidden > len(WORLD.hidden) else "both bounds high enough"


LESSON = Lesson(
    "perturbed-hidden",
    "Perturbed hidden causes",
    "What if the perturbations also reach a hidden cause?",
    "Both dials are upper bounds: set far too low they turn hidden effects into false edges, and "
    "set too high they mostly cost precision.",
    (
        Control("hidden", "Hidden causes (h̄)", {k: str(k) for k in range(4)}, 1),
        Control(
            "bound", "Bound on hidden shifts (C_ψ)", {x: f"{x:g}" for x in (0, 0.25, 1, 5, 20)}, 5
        ),
    ),
    draw,
)
