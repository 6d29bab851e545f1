"""Lesson 1: chain, fork and collider."""

import numpy as np

from dlcore.base.seeds import generator
from dlcore.baselines import d_separated, partial_correlation
from dlcore.baselines.pooling import Pooled
from dlcore.data.study import Study
from dlcore.figures import palette
from dlcore.graph import Dag
from dlcore.lessons import plots
from dlcore.lessons.scene import NO_HIDDEN_CAUSE, Control, Example, Lesson, Panel, Scene
from dlcore.lessons.words import counted, joined, p_text, signed
from dlcore.lessons.worlds import World
from dlcore.workspace.cache import always_cached

LEVEL = 0.01
_PLACES = {"A": (0, 0), "B": (1, 0), "C": (2, 0)}
# Every variable has variance 1, so that the chain and the fork have one distribution.
SHAPES = {
    "chain": World(_PLACES, {("A", "B"): 0.8, ("B", "C"): 0.8}, noise={"B": 0.36, "C": 0.36}),
    "fork": World(_PLACES, {("B", "A"): 0.8, ("B", "C"): 0.8}, noise={"A": 0.36, "C": 0.36}),
    "collider": World(_PLACES, {("A", "B"): 0.62, ("C", "B"): 0.62}, noise={"B": 0.2312}),
}
_CANDIDATES = {name.capitalize(): world.dag for name, world in SHAPES.items()}
_ROW = {"A": (0, 0), "B": (130, 80), "C": (260, 0)}
_NOTE = (
    "The three shapes are ranked on this data set. The chain and the fork always tie, and no edge "
    "is supported, since nothing was perturbed."
)


@always_cached
def studies(seed: int, rows: int) -> dict[str, Study]:
    """A data set of each shape, in an order that gives nothing away."""
    rng = generator(seed)
    return {name: SHAPES[name].study(rows, rng) for name in rng.permutation(list(SHAPES)).tolist()}


def draw(seed: int, revealed: bool, given: str, rows: int) -> Scene:
    panels, linked, examples, errors = [], [], [], 0
    for number, (shape, study) in enumerate(studies(seed, rows).items(), 1):
        dag, query = SHAPES[shape].dag, np.array([[0, 2, 1][: 2 + bool(given)]])
        r = partial_correlation(study, "A", "C", list(given))
        p_value = float(Pooled.of(study).p_values(query)[0])
        dependent, blocked = p_value <= LEVEL, d_separated(dag, "A", "C", list(given))
        errors += dependent == blocked
        linked += [f"the {shape}" if revealed else f"data set {number}"] * dependent
        caption = (
            f"{'Partial correlation' if given else 'Correlation'} {signed(r)}, {p_text(p_value)}\n"
        )
        if revealed:
            caption += "Path blocked: d-separated" if blocked else "Path open: not d-separated"
        else:
            caption += "Dependent" if dependent else "No sign of dependence"
        title = f"Data set {number}" + f": a {shape}" * revealed
        colour = palette.BLUE if dependent else palette.GREY
        panels.append(Panel(title, _chart(study, dag, revealed, given, colour), caption))
        examples.append(Example(study, dag, _CANDIDATES, NO_HIDDEN_CAUSE, _NOTE, None, _ROW))
    finding = (
        f"With B {'given' if given else 'ignored'}, A and C test as dependent in "
        f"{joined(linked) or 'no data set'}"
    )
    if revealed and errors:
        finding += f", so chance has set {counted(errors, 'test')} against d-separation"
    elif revealed:
        finding += ", just as d-separation predicts"
    return Scene(tuple(panels), finding + ".", examples[0], tuple(examples[1:]))


def _chart(study: Study, dag: Dag, revealed: bool, given: str, colour: str) -> "plots.Figure":
    """The graph, with arrows once revealed, above what is left of A and C."""
    a, b, c = (study.rows(study.control).to_numpy() - study.means).T
    if given:
        a, c = (values - b * (values @ b) / (b @ b) for values in (a, c))
    a, c, ends = a / a.std(), c / c.std(), np.array([-3.2, 3.2])
    at = {name: complex(*place) for name, place in _PLACES.items()}
    ring = {"size": 42, "color": palette.faded(palette.HIGHLIGHT, 0.55 * bool(given))}
    graph = (
        plots.arrows([(at[u], at[v]) for u, v in dag.edges], 0.2, 16 * revealed, "", palette.GREY),
        plots.spot(*_PLACES["B"], marker=ring),
        plots.letters(list(at.values()), list(at), 26),
    )
    across, up = (name + " given B" * bool(given) for name in "AC")
    return plots.chart(
        [
            plots.dots(a, c, "Rows", colour),
            plots.line(ends, ends * np.mean(a * c), "Trend", palette.AMBER),
            *(trace | {"xaxis": "x2", "yaxis": "y2"} for trace in graph),
        ],
        xaxis=plots.bare_axis(across, range=[-3.5, 3.5]),
        yaxis=plots.bare_axis(up, range=[-3.5, 3.5], domain=[0, 0.8]),
        xaxis2={"visible": False, "range": [-0.4, 2.4], "anchor": "y2"},
        yaxis2={"visible": False, "range": [-1, 1], "domain": [0.82, 1], "anchor": "x2"},
        showlegend=False,
    )


LESSON = Lesson(
    "chain-fork-collider",
    "Chain, fork and collider",
    "Can the data tell a chain, a fork and a collider apart?",
    "Knowing the middle variable blocks a chain or a fork and opens a collider, so only the "
    "collider can be picked out.",
    (
        Control("given", "Compare A and C", {"": "Ignoring B", "B": "Given B"}, "", "choice"),
        Control("rows", "Rows", {n: str(n) for n in (10, 20, 50, 100, 200, 400)}, 200),
    ),
    draw,
)
