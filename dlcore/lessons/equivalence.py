"""Lesson 3: the skeleton, immoralities, CPDAG and class of a graph that the student draws."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from math import ceil, sqrt

from dlcore.figures import Positions, draw_graph, palette
from dlcore.graph import Dag, Edge, Link, MixedGraph, cpdag, equivalent_dags
from dlcore.lessons import plots
from dlcore.lessons.scene import NO_HIDDEN_CAUSE, Control, Example, Lesson, Panel, Scene
from dlcore.lessons.words import counted
from dlcore.lessons.worlds import World

PLACES = {"A": (0, 0), "B": (130, 0), "C": (130, 130), "D": (0, 130)}
_ROWS, _WEIGHT = 1000, 0.7
STARTS = {
    "Diamond": ("AB", "AD", "BC", "DC"),
    "Chain": ("AB", "BC", "CD"),
    "Collider": ("AC", "BC", "CD"),
    "Complete": ("AB", "AC", "AD", "BC", "BD", "CD"),
    "Empty": (),
}


def starting_graph(seed: int, start: str) -> Dag:
    """The named shape. Each seed takes the next way to put the variables on it."""
    namings = (dict(zip(PLACES, order, strict=True)) for order in permutations(PLACES))
    graphs = (Dag(PLACES, [(to[e[0]], to[e[1]]) for e in STARTS[start]]) for to in namings)
    distinct = list(dict.fromkeys(graphs))
    return distinct[seed % len(distinct)]


def draw(
    seed: int, revealed: bool, start: str, drawn: Dag | None = None, places: Positions = PLACES
) -> Scene:
    dag = drawn or starting_graph(seed, start)
    immoralities, pattern, members = dag.immoralities(), cpdag(dag), list(equivalent_dags(dag))
    arms = {(parent, child) for a, child, b in immoralities for parent in (a, b)}
    skeleton = MixedGraph(dag.variables, tuple(Link(*edge, "--") for edge in dag.edges))
    marked: list[str | Edge] = [*arms, *(child for _, child in arms)]
    named = [f"{a} → {child} ← {b}" for a, child, b in immoralities]
    fixed, open_ = pattern.pairs("->"), pattern.pairs("--")
    finding = (
        f"With {counted(len(dag.edges), 'edge')} and "
        f"{counted(len(named), 'immorality', 'immoralities')}, your graph leaves "
        f"{counted(len(open_), 'direction')} open"
    )
    if revealed:
        others = len(members) - 1
        finding += f" and is equivalent to {counted(others, 'other graph')}"
    outline = draw_graph(skeleton, places, highlight=marked, highlight_text="Immorality")
    panels = (
        Panel(
            "Your graph",
            replace(draw_graph(dag, places), legend=()),
            "Drag from cause to effect. Click an edge to change it.",
        ),
        Panel(
            "Skeleton and immoralities",
            replace(outline, legend=outline.legend[1:2]),
            ", ".join(named) or "No child has two unlinked parents.",
        ),
        Panel(
            "What all agree on (CPDAG)",
            draw_graph(pattern, places),
            f"{len(fixed)} directed, {len(open_)} open",
        ),
        Panel(
            "The class",
            _gallery(members) if revealed else None,
            f"{counted(len(members), 'graph')}, yours first" * revealed,
            1.3,
        ),
    )
    return Scene(panels, finding + ".", _example(members, seed, places))


def _example(members: Sequence[Dag], seed: int, places: Positions) -> Example:
    """Rows simulated from the first member, on which its whole class is ranked."""
    dag = members[0]
    study = World(PLACES, dict.fromkeys(dag.edges, _WEIGHT)).study(_ROWS, seed)
    names = ["Your graph", *(f"Equivalent graph {k}" for k in range(1, len(members)))]
    note = (
        f"These {_ROWS:,} rows were simulated from your graph, and nothing was perturbed. So every "
        "graph of its class has the same score, and no edge is supported."
    )
    graphs = dict(zip(names, members, strict=True))
    return Example(study, dag, graphs, NO_HIDDEN_CAUSE, note, dag, places)


def _gallery(members: Sequence[Dag]) -> "plots.Figure":
    """Every member in small, with the edges that differ from the first in colour."""
    columns = ceil(sqrt(len(members)))
    size = 30 / sqrt(columns) - 2
    kept, turned, nodes = [], [], []
    for k, member in enumerate(members):
        corner = 1.7 * complex(k % columns, k // columns)
        at = {name: corner + complex(*place) / 130 for name, place in PLACES.items()}
        nodes += list(at.values())
        kept += [(at[a], at[b]) for a, b in member.edges if (a, b) in members[0].edges]
        turned += [(at[a], at[b]) for a, b in member.edges if (a, b) not in members[0].edges]
    traces = (
        plots.arrows(kept, 0.2, 0.7 * size, "As drawn", palette.GREY),
        plots.arrows(turned, 0.2, 0.7 * size, "Reversed", palette.AMBER),
        plots.letters(nodes, list(PLACES) * len(members), size),
    )
    rows = ceil(len(members) / columns)
    return plots.chart(
        traces,
        xaxis={"visible": False, "range": [-0.3, 1.7 * columns - 0.4]},
        yaxis={"visible": False, "range": [1.7 * rows - 0.4, -0.3], "scaleanchor": "x"},
    )


LESSON = Lesson(
    "equivalence",
    "Markov equivalence",
    "How many other graphs imply the same independences as yours?",
    "Graphs with the same skeleton and the same immoralities imply the same independences, so no "
    "test of independence can choose among them.",
    (Control("start", "Start from", {name: name for name in STARTS}, "Diamond", "choice"),),
    draw,
)
