"""Lesson 11: a knock-down shows an effect that a hidden cause masks."""

import pandas as pd

from dlcore.figures import palette
from dlcore.graph import Dag
from dlcore.lessons import plots
from dlcore.lessons.estimates import Estimate, ratio, slope
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene, truth_panel
from dlcore.lessons.words import signed
from dlcore.lessons.worlds import Hit, World
from dlcore.model import Settings

ROWS = 400
_HIDDEN = "Cell size"
WORLD = World(
    {"A": (0, 100), "B": (75, 200), "C": (150, 100), _HIDDEN: (75, 0)},
    {("A", "B"): -0.5, (_HIDDEN, "A"): 1.0, (_HIDDEN, "B"): 1.6, (_HIDDEN, "C"): 1.0},
    (_HIDDEN,),
    dict.fromkeys("ABC", 0.3),
)
_SETTINGS = Settings(1, 1.0, "targeted")
_NOTE = (
    "These are the lesson's cells, with knock-downs of B and C too. Ranking holds the graph that "
    "the correlations suggest, and the one that the knock-down of A does."
)


def draw(seed: int, revealed: bool, depth: float, gene: str) -> Scene:
    study = WORLD.screen(ROWS, seed, {f"{name} down": Hit(name, -depth) for name in "ABC"})
    control, down = study.rows(study.control), study.rows("A down")
    slopes = {name: slope(control, "A", name) for name in "BC"}
    ratios = {name: ratio(control, down, "A", name) for name in "BC"}
    watched, found = slopes[gene], ratios[gene]
    truth = WORLD.weights.get(("A", gene), 0.0)
    panels = (
        Panel(
            "Watching",
            _clouds(gene, control, None, watched),
            f"{ROWS} untreated cells. The slope is {signed(watched.value)}.",
        ),
        Panel(
            "Knocking A down",
            _clouds(gene, control, down, found),
            "The line joins the two means." if found else "A has not clearly moved.",
        ),
        Panel(
            f"The effect of A on {gene}",
            _estimates(watched, found, truth if revealed else None),
            "With 99% intervals.",
            0.9,
        ),
        truth_panel(
            WORLD.drawing({("A", "B"): signed(WORLD.weights["A", "B"], 1)}),
            revealed,
            "Large cells have more of all three.",
            0.8,
        ),
    )
    graphs = {"From the correlations": _graph(slopes), "From the knock-down": _graph(ratios)}
    example = Example(study, WORLD.dag, graphs, _SETTINGS, _NOTE, places=WORLD.places)
    return Scene(panels, _finding(gene, watched, found, truth if revealed else None), example)


def _graph(effects: dict[str, Estimate] | dict[str, Estimate | None]) -> Dag:
    return Dag(WORLD.variables, [("A", name) for name, e in effects.items() if e and e.clear])


def _finding(gene: str, watched: Estimate, found: Estimate | None, truth: float | None) -> str:
    opening = f"Watching suggests that A {watched.verb} {gene}"
    if found is None:
        outcome = ", and a knock-down that fails to move A tells nothing"
    elif found.clear:
        outcome = f", and the knock-down that A {found.verb} it ({signed(found.value)})"
    else:
        outcome = ", but the knock-down shows no clear effect"
    if truth is not None:
        outcome += f": the true effect is {signed(truth) if truth else 'none'}"
    return f"{opening}{outcome}."


def _clouds(
    gene: str, control: pd.DataFrame, down: pd.DataFrame | None, estimate: Estimate | None
) -> "plots.Figure":
    traces = [plots.dots(control.A, control[gene], "Control", palette.GREY, showlegend=True)]
    if down is not None:
        traces.append(plots.dots(down.A, down[gene], "A down", palette.BLUE))
    if estimate and down is None:
        traces.append(
            plots.fitted_line(control.A, control[gene], estimate.value, "", palette.VERMILION)
        )
    elif estimate and down is not None:
        x, y = ([rows[name].mean() for rows in (control, down)] for name in ("A", gene))
        ends = {"mode": "lines+markers", "marker": {"size": 14}, "showlegend": False}
        traces.append(plots.line(x, y, "", palette.GREEN) | ends)
    return plots.chart(
        traces,
        xaxis=plots.bare_axis("Gene A", range=[-7.5, 4]),
        yaxis=plots.bare_axis(f"Gene {gene}", range=[-4.5, 6]),
    )


def _estimates(watched: Estimate, found: Estimate | None, truth: float | None) -> "plots.Figure":
    traces = [plots.intervals([0], [watched], "", palette.VERMILION, showlegend=False)]
    if found:
        traces.append(plots.intervals([1], [found], "", palette.GREEN, showlegend=False))
    if truth is not None:
        level = plots.line([-0.5, 1.5], [truth] * 2, "True effect", palette.GREY, "dash")
        traces.insert(0, level | {"showlegend": True})
    ticks = {"tickvals": [0, 1], "ticktext": ["Watching", "Knock-down"], "tickangle": 0}
    return plots.chart(
        traces,
        xaxis=plots.axis(range=[-0.5, 1.5], showgrid=False, zeroline=False) | ticks,
        yaxis=plots.axis(range=[-1.3, 1.3]),
    )


LESSON = Lesson(
    "knock-down",
    "What a knock-down shows",
    "Two genes rise together. Does one drive the other?",
    "A clean knock-down moves its gene and leaves the hidden causes alone, so whatever follows "
    "is an effect of that gene.",
    (
        Control(
            "depth",
            "How far A is lowered",
            {x: f"{x:g}" for x in (0, 0.5, 1, 1.5, 2, 3, 4)},
            3,
        ),
        Control("gene", "Look at", {name: f"Gene {name}" for name in "BC"}, "B", "choice"),
    ),
    draw,
)
