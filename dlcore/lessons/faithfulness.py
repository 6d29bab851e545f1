"""Lesson 2: two paths that cancel."""

import numpy as np
from scipy.special import ndtri

from dlcore.baselines import partial_correlation, pc
from dlcore.data.study import Study
from dlcore.figures import draw_graph, palette
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Lesson, Panel, Scene, one_condition, truth_panel
from dlcore.lessons.words import joined, signed
from dlcore.lessons.worlds import World
from dlcore.workspace.cache import always_cached

LEVEL = 0.01
_CLEAR = 0.2
"""A correlation that the eye can see."""
EFFECTS = [round(-1.0 + 0.05 * k, 2) for k in range(17)]
_PLACES = {"Exercise": (0, 130), "Appetite": (100, 0), "Weight": (200, 130)}
_DIRECT = ("Exercise", "Weight")
_DETOUR = {("Exercise", "Appetite"): 1.0, ("Appetite", "Weight"): 0.6}


def world(effect: float) -> World:
    return World(_PLACES, _DETOUR | {_DIRECT: effect})


@always_cached
def studies(seed: int, rows: int) -> dict[float, Study]:
    """The same people under each direct effect."""
    base, found = world(0).study(rows, seed), {}
    for effect in EFFECTS:
        adding = np.eye(3)
        adding[2, 0] = effect
        covariances = adding @ base.covariances @ adding.T
        found[effect] = Study(base.variables, base.conditions, base.sizes, covariances)
    return found


@always_cached
def correlations(seed: int, rows: int) -> dict[float, float]:
    return {x: partial_correlation(study, *_DIRECT) for x, study in studies(seed, rows).items()}


def draw(seed: int, revealed: bool, effect: float, rows: int) -> Scene:
    truth, answer = world(effect), pc(studies(seed, rows)[effect], LEVEL)
    measured, limit = correlations(seed, rows), np.tanh(ndtri(1 - LEVEL / 2) / np.sqrt(rows - 3))
    band = {
        "type": "scatter",
        "mode": "none",
        "name": "Looks independent",
        "x": [-2, 0, 0, -2],
        "y": [-limit, -limit, limit, limit],
        "fill": "toself",
        "fillcolor": palette.faded(palette.GREY, 0.28),
    }
    chart = plots.chart(
        [
            band,
            plots.line(EFFECTS, list(measured.values()), "Measured", palette.BLUE),
            plots.spot(effect, measured[effect], showlegend=False),
        ],
        xaxis=plots.axis("Direct effect", range=[-1.02, -0.18]),
        yaxis=plots.axis("Correlation", range=[-0.55, 0.55]),
    )
    kept = {frozenset(link[:2]) for link in answer.links}
    lost = [f"{a} – {b}" for a, b in truth.edges if frozenset((a, b)) not in kept]
    if abs(measured[effect]) < limit:
        finding = "Exercise and weight look independent, so PC drops their edge"
        finding += ", although it is really there." if revealed else "."
    elif frozenset(_DIRECT) in kept and abs(measured[effect]) < _CLEAR:
        finding = (
            f"The correlation of {signed(measured[effect])} is faint, but {rows:,} rows tell it "
            "from none, so PC keeps the edge."
        )
    elif frozenset(_DIRECT) in kept:
        finding = "Exercise and weight are clearly correlated, and PC keeps their edge."
    else:
        finding = "Given appetite, the direct effect is too faint to see, so PC drops its edge."
    detour = float(np.prod(list(_DETOUR.values())))
    sums = (
        f"{signed(detour)} through appetite and {signed(effect)} directly make "
        f"{signed(detour + effect)}."
    )
    verdict = f"It drops {joined(lost)}." if lost else "It keeps all three edges."
    if answer.pairs("->"):
        verdict += f" That makes {answer.pairs('->')[0][1]} look like a collider."
    labels = {edge: signed(weight) for edge, weight in truth.weights.items()}
    panels = (
        Panel(
            "Exercise against weight",
            chart,
            f"Their correlation is {signed(measured[effect])}.",
            1.25,
        ),
        Panel("PC's answer", draw_graph(answer, _PLACES), verdict),
        truth_panel(truth.drawing(labels), revealed, sums),
    )
    study = studies(seed, rows)[effect]
    return Scene(panels, finding, one_condition(study, truth.dag, "PC", answer, _PLACES))


LESSON = Lesson(
    "faithfulness",
    "Faithfulness",
    "Can a real cause leave no trace in the data?",
    "Tests of independence must assume faithfulness, that paths never cancel, and with few rows "
    "a near miss does the same harm.",
    (
        Control(
            "effect", "Direct effect of exercise on weight", {x: signed(x) for x in EFFECTS}, -0.6
        ),
        Control("rows", "Rows", {n: f"{n:,}" for n in (100, 200, 500, 1000, 5000)}, 500),
    ),
    draw,
)
