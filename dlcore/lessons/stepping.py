"""Lesson 4: PC, step by step."""

from dataclasses import replace

import numpy as np

from dlcore.base.seeds import generator
from dlcore.baselines import PCStep, pc, pc_steps
from dlcore.data.study import Study
from dlcore.figures import Drawing, draw_graph, palette
from dlcore.graph import MixedGraph, cpdag
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Lesson, Panel, Scene, one_condition, truth_panel
from dlcore.lessons.words import counted
from dlcore.lessons.worlds import World
from dlcore.workspace.cache import always_cached

ORACLE = 0
SOURCES = {n: f"{n:,} rows" for n in (30, 70, 100, 150, 300, 1000)} | {ORACLE: "Oracle"}
WORLD = World(
    {"A": (35, 0), "B": (110, 165), "C": (150, 0), "D": (200, 105), "E": (0, 105)},
    {("E", "A"): 0.8, ("A", "C"): 0.9, ("B", "C"): 0.6, ("B", "D"): -1.0, ("C", "D"): 0.8},
)
_TRIALS = 40
_PHASES = {
    "start": ("the start", ""),
    "test": ("a test", "Tested"),
    "removal": ("a removal", "Just separated"),
    "collider": ("a collider", "Just directed"),
    "rule": ("a forced direction", "Just directed"),
    "end": ("the end", ""),
}


@always_cached
def steps(seed: int, rows: int) -> tuple[PCStep, ...]:
    return tuple(pc_steps(WORLD.dag if rows == ORACLE else WORLD.study(rows, seed)))


def next_change(seed: int, rows: int, step: int) -> int:
    """The first step after this one that is more than a test."""
    run = steps(seed, rows)
    return next((k for k in range(step + 1, len(run)) if run[k].kind != "test"), len(run) - 1)


def mistakes(graph: MixedGraph) -> int:
    """The pairs that are not joined as in the true CPDAG."""
    return len({frozenset(link[:2]) for link in set(graph.links) ^ set(cpdag(WORLD.dag).links)})


@always_cached
def success_rates() -> dict[int, float]:
    """How often PC ends on the true CPDAG, over fresh data sets of each size."""
    rng, root = generator(0), np.linalg.cholesky(WORLD.model().covariances()[0])

    def study(rows: int) -> Study:
        covariance = np.cov(root @ rng.standard_normal((len(root), rows)))
        return Study(WORLD.variables, ("control",), (rows,), covariance[None])

    return {
        rows: float(np.mean([not mistakes(pc(study(rows))) for _ in range(_TRIALS)]))
        if rows != ORACLE
        else float(not mistakes(pc(WORLD.dag)))
        for rows in SOURCES
    }


def draw(seed: int, revealed: bool, rows: int, step: int = 0) -> Scene:
    run = steps(seed, rows)
    step = len(run) - 1 if step < 0 else min(step, len(run) - 1)
    now, last = run[step], run[-1].graph
    source = "With an oracle that never errs" if rows == ORACLE else f"From {SOURCES[rows]}"
    finding = f"{source}, PC runs {sum(s.kind == 'test' for s in run)} tests and ends "
    if not revealed:
        finding += f"with {counted(len(last.links), 'edge')}."
    elif wrong := mistakes(last):
        finding += f"with {counted(wrong, 'edge')} missing, extra or wrongly marked."
    else:
        finding += "on exactly the true equivalence class."
    panels = (
        Panel(
            f"Step {step} of {len(run) - 1}: {_PHASES[now.kind][0]}", _drawing(now), now.reason, 1.9
        ),
        Panel(
            "How often PC gets it right",
            _rates_chart(rows),
            f"Out of {_TRIALS} other data sets of each size",
        ),
        truth_panel(WORLD.drawing(), revealed, "No test can direct A – E."),
    )
    if rows == ORACLE:
        return Scene(panels, finding)
    example = one_condition(WORLD.study(rows, seed), WORLD.dag, "PC", last, WORLD.places)
    return Scene(panels, finding, example)


def _drawing(step: PCStep) -> Drawing:
    marked = step.pairs[0] if step.kind == "removal" else step.pairs
    given = step.given if step.kind == "test" else ()
    wide = {name: (1.6 * x, y) for name, (x, y) in WORLD.places.items()}
    drawing = draw_graph(
        step.graph, wide, highlight=[*marked, *given], highlight_text=_PHASES[step.kind][1]
    )
    legend = [
        entry._replace(text="Given") if given and entry.sample == "highlight" else entry
        for entry in drawing.legend
    ]
    return replace(drawing, legend=tuple(legend))


@always_cached
def _rates_chart(rows: int) -> "plots.Figure":
    rates = success_rates()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(rates.values()),
        "y": list(SOURCES.values()),
        "text": [f"{rate:.0%}" for rate in rates.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [palette.HIGHLIGHT if n == rows else palette.BLUE for n in rates]},
    }
    xaxis, yaxis = {"visible": False, "range": [0, 1.3]}, plots.axis(type="category")
    return plots.chart([bars], xaxis=xaxis, yaxis=yaxis, showlegend=False)


LESSON = Lesson(
    "pc",
    "PC step by step",
    "How does PC get from tests of independence to arrows?",
    "PC removes edges, finds colliders and then follows forced directions, so one wrong test can "
    "spoil every step after it.",
    (Control("rows", "Answer the tests from", SOURCES, 1000),),
    draw,
)
