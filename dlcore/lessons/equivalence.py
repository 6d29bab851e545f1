"""Lesson 3: the skeleton, immoralities, CPDAG and class of a graph that the student draws."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, sqrt

from dlcore.figures import draw_graph, palette
from dlcore.graph import Dag, Link, MixedGraph, cpdag, equivalent_dags
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Lesson, Panel, Scene
from dlcore.lessons.words import counted, joined
from dlcore.simulation import generator

PLACES = {"A": (0, 0), "B": (130, 0), "C": (130, 130), "D": (0, 130)}
STARTS = {
    "Diamond": ("AB", "AD", "BC", "DC"),
    "Chain": ("AB", "BC", "CD"),
    "Collider": ("AC", "BC", "CD"),
    "Complete": ("AB", "AC", "AD", "BC", "BD", "CD"),
    "Empty": (),
}


def starting_graph(seed: int, start: str) -> Dag:
    """The named shape. Past seed 0 its variables are shuffled."""
    order = generator(seed).permutation(list(PLACES)).tolist() if seed else PLACES
    name = dict(zip(PLACES, order, strict=True))
    return Dag(PLACES, [(name[edge[0]], name[edge[1]]) for edge in STARTS[start]])


def draw(seed: int, revealed: bool, start: str, drawn: Dag | None = None) -> Scene:
    dag = drawn or starting_graph(seed, start)
    immoralities, pattern, members = dag.immoralities(), cpdag(dag), list(equivalent_dags(dag))
    arms = {(parent, child) for a, child, b in immoralities for parent in (a, b)}
    skeleton = MixedGraph(dag.variables, tuple(Link(*edge, "--") for edge in dag.edges))
    marked = [*arms, *(child for _, child in arms)]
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
    outline = draw_graph(skeleton, PLACES, highlight=marked, highlight_text="Immorality")
    panels = (
        Panel(
            "Your graph",
            replace(draw_graph(dag, PLACES), legend=()),
            "Drag from cause to effect. Click an edge to change it.",
        ),
        Panel(
            "Skeleton and immoralities",
            replace(outline, legend=outline.legend[1:2]),
            joined(named) or "No child has two unlinked parents.",
        ),
        Panel(
            "What all agree on (CPDAG)",
            draw_graph(pattern, PLACES),
            f"{len(fixed)} directed, {len(open_)} open",
        ),
        Panel(
            "The class",
            _gallery(members) if revealed else None,
            f"{counted(len(members), 'graph')}, yours first" * revealed,
            1.3,
        ),
    )
    return Scene(panels, finding + ".")


def _gallery(members: Sequence[Dag]) -> "plots.Figure":
    """Every member in small, with the edges that differ from the first in colour."""
    columns = ceil(sqrt(len(members)))
    size = 30 / sqrt(columns) - 2
    arrows: dict[bool, list[complex | None]] = {False: [], True: []}
    nodes = []
    for k, member in enumerate(members):
        corner = 1.6 * complex(k % columns, k // columns)
        at = {name: corner + complex(*place) / 130 for name, place in PLACES.items()}
        nodes += at.values()
        for a, b in member.edges:
            gap = 0.19 * (at[b] - at[a]) / abs(at[b] - at[a])
            arrows[(a, b) not in members[0].edges] += [at[a] + gap, at[b] - gap, None]
    traces = [
        plots.line(
            [z if z is None else z.real for z in points],
            [z if z is None else z.imag for z in points],
            "Reversed" if reverse else "As drawn",
            palette.AMBER if reverse else palette.GREY,
        )
        for reverse, points in arrows.items()
    ]
    for trace in traces:
        sizes = [0, 0.75 * size, 0] * (len(trace["x"]) // 3)
        trace["marker"] = {"symbol": "arrow", "angleref": "previous", "size": sizes}
        trace["mode"], trace["line"]["width"] = "lines+markers", 2
    names = plots.line([z.real for z in nodes], [z.imag for z in nodes], "", "", showlegend=False)
    names |= {"mode": "text", "text": list(PLACES) * len(members), "textfont": {"size": size}}
    rows = ceil(len(members) / columns)
    return plots.chart(
        [*traces, names],
        xaxis={"visible": False, "range": [-0.3, 1.6 * columns - 0.3]},
        yaxis={"visible": False, "range": [1.6 * rows - 0.3, -0.3], "scaleanchor": "x"},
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
