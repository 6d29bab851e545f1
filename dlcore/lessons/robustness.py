"""Lesson 10: the causal model is the one that survives stronger perturbations."""

from dataclasses import replace
from itertools import combinations

import pandas as pd

from dlcore.data.study import Study
from dlcore.figures import Drawing, palette
from dlcore.graph import Dag
from dlcore.inference import risk_curves
from dlcore.inference.ranking import fit
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene
from dlcore.lessons.worlds import World
from dlcore.model import Settings
from dlcore.workspace.cache import always_cached

ROWS, SEEN = 2000, 0.2
BOUNDS = (0, 1, 2, 4, 6, 8, 10, 15, 20)
_PLACES: dict[str, tuple[float, float]] = {"A": (0, 0), "B": (0, 75), "C": (0, 150), "D": (0, 225)}
WORLD = World(
    _PLACES | {"H": (85, 150)},
    {("A", "B"): 0.8, ("B", "C"): 0.8, ("C", "D"): 0.8} | {("H", name): 1.0 for name in "BCD"},
    ("H",),
    dict.fromkeys(_PLACES, 0.5),
)
_SETTINGS = Settings(hidden=1, max_hidden_shift=0.0, noise="equal")
_NOTE = (
    "Explore judges graphs by today's data, whose one faint shift hardly tells the causal model "
    "from the reversed. That is the lesson's point: they part only under stronger shifts."
)
MODELS = {
    "Reversed": (Dag(_PLACES, [edge[::-1] for edge in WORLD.dag.edges]), 1),
    "Causal": (WORLD.dag, 1),
    "All edges": (Dag(_PLACES, combinations(_PLACES, 2)), 0),
}
"""Each one's graph and number of hidden causes."""
_LOOKS = ((palette.VERMILION, "dash"), (palette.BLUE, "solid"), (palette.GREEN, "dot"))


@always_cached
def risks(seed: int) -> tuple[Study, pd.DataFrame]:
    """Data with one faint shift, and the risk of each model fitted to them."""
    study = WORLD.study(ROWS, seed, [[SEEN] * len(_PLACES)])
    fits = {
        name: fit(study, dag, replace(_SETTINGS, hidden=hidden))
        for name, (dag, hidden) in MODELS.items()
    }
    return study, risk_curves(fits, WORLD.model(), BOUNDS, _SETTINGS.max_hidden_shift)


def draw(seed: int, revealed: bool, shift: float) -> Scene:
    study, curves = risks(seed)
    now, so_far = curves.loc[shift], curves.loc[:shift]
    names = {name: name if revealed else f"Model {k}" for k, name in enumerate(MODELS, 1)}
    lines = []
    for name, (colour, dash) in zip(MODELS, _LOOKS, strict=True):
        tip = plots.spot(shift, now[name], showlegend=False, marker={"color": colour, "size": 13})
        lines += [plots.line(so_far.index, so_far[name], names[name], colour, dash), tip]
    top = 1.05 * curves.to_numpy().max()
    chart = plots.chart(
        lines,
        xaxis=plots.axis("Strongest shift to come", range=[0, BOUNDS[-1]]),
        yaxis=plots.axis("Worst-case risk", range=[-0.03 * top, top]),
    )
    caption = (
        f"All were fitted to shifts of at most {SEEN}. Risk is the distance (KL) from the true "
        "distribution to a model's, which may retune only its own shift."
    )
    panels = [Panel("How far off each model can be", chart, caption, 3.3)]
    panels += [Panel(names[name], _drawing(name), f"Risk {now[name]:.3f}") for name in MODELS]
    if shift:
        first, second, third = now.sort_values().index
        safest = f"the {first.lower()} model" if revealed else names[first].lower()
        finding = (
            f"Under shifts of up to {shift:g}, {safest} has a risk of {now[first]:.3f}, against "
            f"{now[second]:.3f} and {now[third]:.3f} for its rivals."
        )
    else:
        finding = f"With no shift, none of the three models has a risk above {now.max():.3f}."
    candidates = {name: dag for name, (dag, _) in MODELS.items()}
    example = Example(study, WORLD.dag, candidates, _SETTINGS, _NOTE, WORLD.dag)
    return Scene(tuple(panels), finding, example)


def _drawing(name: str) -> Drawing:
    dag, hidden = MODELS[name]
    places, loadings = _PLACES | {"B": (-45, 75), "C": (45, 150)}, {}
    if hidden:
        places, loadings = dict(WORLD.places), {("H", other): 1.0 for other in _PLACES}
    drawing = World(places, dict.fromkeys(dag.edges, 1.0) | loadings, ("H",) * hidden).drawing()
    return replace(drawing, legend=drawing.legend[1:])


LESSON = Lesson(
    "robustness",
    "Causality as robustness",
    "Three models fit today's data. Which survives a change?",
    "Only causal weights stay true when the noise is shifted, so the causal model's risk stays "
    "flat while the others' risks grow.",
    (Control("shift", "Strongest shift to come", {x: str(x) for x in BOUNDS}, 20),),
    draw,
)
