"""Lesson 5: a hidden cause misleads PC, and FCI's marks allow for it."""

from dataclasses import replace

from dlcore.baselines import fci, pc
from dlcore.figures import draw_graph
from dlcore.graph import Link, MixedGraph
from dlcore.lessons.scene import Control, Lesson, Panel, Scene, one_condition, truth_panel
from dlcore.lessons.worlds import World

ROWS = 2000
_PLACES = {
    "Paint": (0, 0),
    "Dust": (190, 0),
    "Stains": (0, 85),
    "Cough": (190, 85),
    "Insomnia": (190, 170),
    "Smoking": (70, 170),
}
_PAIR = {"Stains", "Cough"}
_READINGS = {
    "->": "that {0} causes {1}",
    "--": "that one of {0} and {1} causes the other",
    "<->": "that a hidden cause joins {0} and {1}",
    "o->": "only that {1} is no cause of {0}",
    "o-o": "only that {0} and {1} are linked",
}
_MARKS = (
    "An arrowhead at X: X does not cause the other end. A plain end: it does. "
    "A circle: the data cannot say."
)


def world(strength: float, paint: bool) -> World:
    weights = {("Dust", "Cough"): 0.9, ("Cough", "Insomnia"): 0.6}
    weights |= {("Smoking", name): strength for name in sorted(_PAIR)}
    weights |= {("Paint", "Stains"): 0.9} if paint else {}
    places = {name: place for name, place in _PLACES.items() if paint or name != "Paint"}
    return World(places, weights, ("Smoking",))


def draw(seed: int, revealed: bool, strength: float, paint: bool) -> Scene:
    truth = world(strength, paint)
    study = truth.study(ROWS, seed)
    by_pc, by_fci = pc(study), fci(study)
    first, second = _link(by_pc), _link(by_fci)
    if first is None:
        claim = "finds no link between stains and cough"
    elif first.kind == "<->":
        claim = "contradicts itself with arrows both ways"
    else:
        claim = f"{'wrongly ' * revealed}says {_reading(first)}"
    answer = f"says {_reading(second)}" if second else "leaves stains and cough unlinked"
    drawn = draw_graph(by_pc, _PLACES)
    legend = tuple(
        entry._replace(text="Conflict") if entry.text == "Hidden common cause" else entry
        for entry in drawn.legend
    )
    reason = "No. Smoking, which nobody recorded, " + (
        "stains fingers and causes coughs." if strength else "has no effect here."
    )
    panels = (
        Panel(
            "PC's answer",
            replace(drawn, legend=legend),
            "PC assumes that every common cause is measured.",
        ),
        Panel("FCI's answer", draw_graph(by_fci, _PLACES), _MARKS, 1.3),
        truth_panel(truth.drawing(), revealed, reason),
    )
    example = one_condition(study, truth.dag, "PC", by_pc, _PLACES)
    return Scene(panels, f"PC {claim}, and FCI {answer}.", example)


def _link(graph: MixedGraph) -> Link | None:
    return next((link for link in graph.links if set(link[:2]) == _PAIR), None)


def _reading(link: Link) -> str:
    names = ("staining" if name == "Stains" else "coughing" for name in link[:2])
    return _READINGS[link.kind].format(*names)


LESSON = Lesson(
    "hidden-cause",
    "A hidden confounder",
    "Do stained fingers cause a cough?",
    "PC has to explain every dependence by an edge, while FCI allows for hidden causes and pays "
    "with vaguer answers.",
    (
        Control(
            "strength",
            "Strength of an unmeasured factor",
            {k / 4: f"{k / 4:g}" for k in range(7)},
            1.0,
        ),
        Control(
            "paint", "Add a measured cause of stains", {False: "No", True: "Yes"}, False, "choice"
        ),
    ),
    draw,
)
