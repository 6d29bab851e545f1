"""Lesson 9: hidden causes that are themselves perturbed."""

import numpy as np

from dlcore.baselines import backshift, ges
from dlcore.data.study import Study
from dlcore.figures import Drawing, draw_comparison, draw_graph, notable_loadings
from dlcore.figures.hidden import hidden_id
from dlcore.fitting import Fit
from dlcore.graph import Dag, MixedGraph
from dlcore.graph.metrics import wrong_edges
from dlcore.inference.discovery import discover
from dlcore.inference.ranking import fit as fit_graph
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene, truth_panel
from dlcore.lessons.words import counted
from dlcore.lessons.worlds import World
from dlcore.model import Settings
from dlcore.model.thresholds import Z_95
from dlcore.search import search_again
from dlcore.workspace.cache import always_cached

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
_USUAL = Settings(1, 5, "shift")
_FITTED = {"H1": (95, 100), "H2": (0, 205), "H3": (190, 205)}
_PLACES = {**WORLD.places, **_FITTED, **{hidden_id(name): at for name, at in _FITTED.items()}}


@always_cached
def study_and_rivals(seed: int) -> tuple[Study, MixedGraph, MixedGraph]:
    """The study, with the answers of GES and backShift."""
    study = WORLD.study(ROWS, seed, SHIFTS, HIDDEN_SHIFTS)
    return study, ges(study), backshift(study)


@always_cached
def best_fit(seed: int, settings: Settings) -> Fit:
    """A full search at the default dials, and at any others a quick one that starts from it."""
    study = study_and_rivals(seed)[0]
    if settings == _USUAL:
        return discover(study, settings).best
    start = fit_graph(study, best_fit(seed, _USUAL).dag, settings)
    found = search_again(study, start)
    return start if found == start.dag else fit_graph(study, found, settings)


def draw(seed: int, revealed: bool, hidden: int, bound: float) -> Scene:
    (study, by_ges, by_backshift), settings = (
        study_and_rivals(seed),
        Settings(hidden, bound, "shift"),
    )
    fit = best_fit(seed, settings.unscored())
    graphs: dict[str, Dag | MixedGraph] = {
        "DirectLikelihood": fit.dag,
        "GES": by_ges,
        "backShift": by_backshift,
    }
    if revealed:
        counts = [wrong_edges(graph, WORLD.dag) for graph in graphs.values()]
        titles = [f"{name}: {count} wrong" for name, count in zip(graphs, counts, strict=True)]
        pictures = [draw_comparison(x, WORLD.dag, _PLACES) for x in (fit, by_ges, by_backshift)]
    else:
        counts, titles = [len(MixedGraph.of(g).links) for g in graphs.values()], list(graphs)
        pictures = [_drawing(fit), *(draw_graph(g, _PLACES) for g in (by_ges, by_backshift))]
    captions = (
        _diagnosis(fit),
        "Assumes no hidden cause." + " An open direction counts as wrong." * revealed,
        "Assumes that hidden causes are never perturbed.",
    )
    panels = list(map(Panel, titles, pictures, captions))
    truth = f"One hidden cause, shifted by up to {max(HIDDEN_SHIFTS)}"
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
    example = Example(study, WORLD.dag, {"DirectLikelihood": fit.dag}, settings, places=_PLACES)
    return Scene(tuple(panels), finding, example)


def _drawing(fit: Fit) -> Drawing:
    """The graph with the hidden causes that the fit puts to use."""
    loadings = notable_loadings(fit)
    edges = [*fit.dag.edges, *((cause, name) for cause in loadings for name in loadings[cause])]
    return draw_graph(Dag([*WORLD.variables, *loadings], edges), _PLACES, hidden=list(loadings))


def _diagnosis(fit: Fit) -> str:
    """What the fit itself tells of its settings."""
    error = Z_95 * np.sqrt(fit.weight_covariance.diagonal()).mean()
    if not fit.settings.hidden:
        shifts = "No hidden cause is allowed."
    elif (top := fit.hidden_shifts.max()) >= fit.settings.max_hidden_shift - 1e-6:
        shifts = "Hidden shifts press on the bound."
    else:
        shifts = f"Hidden shifts reach {top:.1f}."
    return f"{shifts}\nA weight's margin is about ± {error:.3f}."


def _judged(hidden: int, bound: float) -> str:
    if hidden < len(WORLD.hidden):
        return "too few hidden causes"
    if bound < max(HIDDEN_SHIFTS):
        return "its bound below the true shift"
    return (
        "more hidden causes than needed"
        if hidden > len(WORLD.hidden)
        else "both bounds high enough"
    )


LESSON = Lesson(
    "perturbed-hidden",
    "Perturbed hidden causes",
    "What if the perturbations also reach a hidden cause?",
    "Both dials are upper bounds: set far too low they turn hidden effects into false edges, and "
    "set too high they mostly cost precision.",
    (
        Control("hidden", "Hidden causes (h̄)", {k: str(k) for k in range(4)}, _USUAL.hidden),
        Control(
            "bound",
            "Bound on hidden shifts (C_ψ)",
            {x: f"{x:g}" for x in (0, 0.25, 1, 5, 20)},
            _USUAL.max_hidden_shift,
        ),
    ),
    draw,
)
