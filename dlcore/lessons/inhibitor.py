"""Lesson 12's first trap: an inhibitor lowers what a kinase does, and not how much there is."""

import pandas as pd

from dlcore.figures import palette
from dlcore.graph import Dag
from dlcore.lessons import plots
from dlcore.lessons.estimates import Estimate, slope
from dlcore.lessons.scene import Example, Panel, Scene, truth_panel
from dlcore.lessons.words import signed
from dlcore.lessons.worlds import Hit, World
from dlcore.model import Settings

ROWS = 300
_EDGE = _CAUSE, _EFFECT = "Kinase", "Substrate"
WORLD = World(
    {_CAUSE: (0, 0), _EFFECT: (0, 150)}, {_EDGE: 0.8}, noise={_EFFECT: 0.4}, levels={_CAUSE: 4.0}
)
_PILE_UP = 2.0
"""How far the kinase's level rises when it is wholly blocked, as Mek's does under U0126."""
_SETTINGS = Settings(0, 1.0, "targeted")
_NOTE = (
    "The targeted model fits each condition as it is, so the edge keeps its sign. Perturbations "
    "says what the drug did to the kinase."
)


def draw(seed: int, revealed: bool, blocked: float) -> Scene:
    study = WORLD.screen(ROWS, seed, {"drug": Hit(_CAUSE, _PILE_UP * blocked, blocked)})
    control, drug = map(study.rows, study.conditions)
    both = pd.concat([control, drug])
    pooled, untreated, treated = (slope(rows, *_EDGE) for rows in (both, control, drug))
    apart = [("Control", control, untreated, palette.GREY), ("Drug", drug, treated, palette.BLUE)]
    panels = (
        Panel(
            "Careless: all cells pooled",
            _clouds([("All cells", both, pooled, palette.VERMILION)]),
            f"The slope is {signed(pooled.value)}.",
            1.3,
        ),
        Panel(
            "Careful: each condition apart",
            _clouds(apart),
            f"The slope is {signed(untreated.value)} in the control, and "
            f"{signed(treated.value)} under the drug.",
            1.3,
        ),
        truth_panel(
            WORLD.drawing({_EDGE: signed(WORLD.weights[_EDGE], 1)}),
            revealed,
            f"The drug blocks {blocked:.0%} of this effect"
            + ", and the idle kinase piles up" * bool(blocked)
            + ".",
            0.8,
        ),
    )
    finding = (
        f"Pooled cells say that the kinase {pooled.verb} its substrate, and the control alone "
        f"{'rightly says ' * (revealed and untreated.verb == 'raises')}that it {untreated.verb} it."
    )
    graphs = {"The kinase acts": WORLD.dag, "The reverse": Dag(WORLD.variables, [_EDGE[::-1]])}
    example = Example(study, WORLD.dag, graphs, _SETTINGS, _NOTE, places=WORLD.places)
    return Scene(panels, finding, example)


def _clouds(groups: list[tuple[str, pd.DataFrame, Estimate, str]]) -> "plots.Figure":
    dots, lines = [], []
    for name, rows, estimate, colour in groups:
        dots.append(plots.dots(rows[_CAUSE], rows[_EFFECT], name, colour, showlegend=True))
        lines.append(plots.fitted_line(rows[_CAUSE], rows[_EFFECT], estimate.value, name, colour))
    return plots.chart(
        dots + lines,
        xaxis=plots.bare_axis("Level of the kinase", range=[0, 10]),
        yaxis=plots.bare_axis("Modified substrate", range=[-2.5, 7]),
    )
