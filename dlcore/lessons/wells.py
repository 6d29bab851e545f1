"""Lesson 12's second trap: the cells of one well are no independent replicates."""

from collections.abc import Mapping
from math import cos, sin, tau

import numpy as np
import pandas as pd

from dlcore.figures import palette
from dlcore.graph import Dag
from dlcore.lessons import plots
from dlcore.lessons.estimates import Estimate, change
from dlcore.lessons.scene import Example, Panel, Scene, truth_panel
from dlcore.lessons.words import counted
from dlcore.lessons.worlds import Hit, World
from dlcore.model import Settings

WELLS, CELLS = 6, 300
GENES = "BCDEFGH"
_RING = {g: (90 * sin(tau * k / 7), -90 * cos(tau * k / 7)) for k, g in enumerate(GENES)}
WORLD = World({"A": (0, 0), **_RING}, {("A", "B"): 0.8})
_MOST_OFFSET = 0.5
"""In standard deviations."""
_SETTINGS = Settings(0, 1.0, "targeted")
_NOTE = (
    "These data name their wells, so Explore allows for what a well's cells share. Ranking holds "
    "the graphs from the pooled cells and from the wells."
)


def draw(seed: int, revealed: bool, strength: float) -> Scene:
    hits, offsets = {"A down": Hit("A", -3.0)}, _MOST_OFFSET * strength
    study = WORLD.screen(WELLS * CELLS, seed, hits, WELLS, offsets)
    cells = [study.rows(name) for name in study.conditions]
    labels = map(study.well_labels.get, study.conditions)
    wells = [rows.groupby(label).mean() for rows, label in zip(cells, labels, strict=True)]
    pooled, by_well = ({g: change(a[g], b[g]) for g in GENES} for a, b in (cells, wells))
    careless, careful = (
        Dag(WORLD.variables, [("A", g) for g in GENES if changes[g].clear])
        for changes in (pooled, by_well)
    )
    panels = (
        Panel("A is knocked down", _wells(*wells), f"A dot is the mean of a well's {CELLS} cells."),
        Panel(
            "Careless: cells pooled",
            _changes(pooled),
            f"{WELLS * CELLS:,} replicates a side. 99% intervals.",
        ),
        Panel("Careful: well by well", _changes(by_well), f"{WELLS} replicates a side."),
        truth_panel(WORLD.drawing(), revealed, "A acts on B alone.", 0.9),
    )
    falsely = [
        f" ({len({*graph.edges} - {*WORLD.edges}) or 'none'} falsely)" * revealed
        for graph in (careless, careful)
    ]
    finding = (
        f"Pooled cells say that A acts on {counted(len(careless.edges), 'gene')}{falsely[0]}, and "
        f"the wells that it acts on {len(careful.edges) or 'none'}{falsely[1]}."
    )
    graphs = {"From the pooled cells": careless, "From the wells": careful}
    example = Example(study, WORLD.dag, graphs, _SETTINGS, _NOTE, places=WORLD.places)
    return Scene(panels, finding, example)


def _wells(control: pd.DataFrame, down: pd.DataFrame) -> "plots.Figure":
    traces = []
    for name, means, side, colour in (
        ("Control", control, -0.17, palette.GREY),
        ("A down", down, 0.17, palette.BLUE),
    ):
        places = np.tile(np.arange(len(GENES)) + side, WELLS)
        dots = plots.dots(places, means[list(GENES)].to_numpy().ravel(), name, colour)
        traces.append(dots | {"marker": dots["marker"] | {"size": 9}})
    return _by_gene(traces, "Level")


def _changes(changes: Mapping[str, Estimate]) -> "plots.Figure":
    traces = []
    for name, clear, colour in (
        ("Clear", True, palette.VERMILION),
        ("Unclear", False, palette.GREY),
    ):
        if shown := {GENES.index(g): e for g, e in changes.items() if e.clear == clear}:
            estimates = list(shown.values())
            traces.append(plots.intervals(list(shown), estimates, name, colour, showlegend=True))
    zero = plots.line([-1, len(GENES)], [0, 0], "", palette.faded(palette.GREY, 0.5))
    return _by_gene([zero | {"showlegend": False}, *traces], "Change")


def _by_gene(traces: list[plots.Trace], title: str) -> "plots.Figure":
    ticks = {"tickvals": list(range(len(GENES))), "ticktext": list(GENES), "tickangle": 0}
    across = plots.axis("Gene", range=[-0.6, len(GENES) - 0.4], showgrid=False, **ticks)
    return plots.chart(
        traces, xaxis=across | {"zeroline": False}, yaxis=plots.axis(title, range=[-4.2, 2.2])
    )
