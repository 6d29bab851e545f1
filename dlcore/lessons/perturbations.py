"""Lesson 8: a perturbation parts the scores of an equivalence class."""

from itertools import pairwise

from dlcore.data.study import Study
from dlcore.figures import palette
from dlcore.graph import Dag, equivalent_dags
from dlcore.inference.ranking import rank
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene, truth_panel
from dlcore.lessons.worlds import World
from dlcore.model import Settings
from dlcore.model.thresholds import TIE

ROWS = 300
WORLD = World(
    {"A": (0, 80), "B": (55, 0), "C": (110, 80), "D": (110, 170)},
    {("B", "A"): 0.8, ("B", "C"): 0.8, ("C", "D"): 0.8},
)
_SETTINGS = Settings(0, 1.0, "free")
_NOTE = (
    "The ranking is the lesson's, which assumes that no cause is hidden. An edge's status asks for "
    "more: a perturbation must show that very edge, even if causes are hidden. One perturbation "
    "seldom does that for all."
)
_TARGETS = {name: [float(name == other) for other in "ABCD"] for name in "ABCD"}
_TARGETS["All"] = [0.1, 1.0, 0.1, 0.6]


def _name(dag: Dag) -> str:
    return "A" + "".join(f" {'→' if (a, b) in dag.edges else '←'} {b}" for a, b in pairwise("ABCD"))


MEMBERS = dict(sorted((_name(dag), dag) for dag in equivalent_dags(WORLD.dag)))


def draw(seed: int, revealed: bool, shift: float, target: str) -> Scene:
    study = WORLD.study(ROWS, seed, [[shift * share for share in _TARGETS[target]]])
    ranking = rank(study, MEMBERS.values(), _SETTINGS)
    gaps = {_name(fit.dag): float(gap) for fit, gap in zip(ranking.fits, ranking.gaps, strict=True)}
    if len(ties := ranking.ties) == 1:
        finding = f"{_name(ties[0].dag)} leads its class by {ranking.gaps[1]:.1f}"
        outcome = (
            ", and it is the truth" if ties[0].dag == WORLD.dag else ", but chance has misled it"
        )
    else:
        finding = (
            f"{'All' if len(ties) == len(MEMBERS) else f'{len(ties)} of the'} 4 graphs still tie"
        )
        among = any(fit.dag == WORLD.dag for fit in ties)
        outcome = ", the truth among them" if among else ", but by chance not the truth"
    hit = "every variable, unequally" if target == "All" else target
    rows = f"{ROWS} rows each. " + (
        f"The shift adds noise to {hit}." if shift else "Nothing differs."
    )
    panels = (
        Panel("Two conditions", _scatter(study, target), rows),
        Panel(
            "The scores of one equivalence class",
            _gaps_chart(gaps),
            f"With no hidden cause. Lower is better, and a gap of up to {TIE:g} is a tie.",
            1.6,
        ),
        truth_panel(WORLD.drawing(), revealed, _name(WORLD.dag), 0.7),
    )
    example = Example(study, WORLD.dag, MEMBERS, _SETTINGS, _NOTE, places=WORLD.places)
    return Scene(panels, finding + outcome * revealed + ".", example)


def _scatter(study: Study, target: str) -> "plots.Figure":
    x, y = {"A": ("B", "A"), "D": ("C", "D")}.get(target, ("B", "C"))
    control, shifted = map(study.rows, study.conditions)
    return plots.chart(
        [
            plots.dots(shifted[x], shifted[y], "Perturbed", palette.BLUE),
            plots.dots(control[x], control[y], "Control", palette.GREY),
        ],
        xaxis=plots.bare_axis(x, range=[-8, 8]),
        yaxis=plots.bare_axis(y, range=[-8, 8]),
    )


def _gaps_chart(gaps: dict[str, float]) -> "plots.Figure":
    traces = []
    for label, colour, tied in (
        ("Best, or tied", palette.BLUE, True),
        ("Behind", palette.GREY, False),
    ):
        shown = {name: gap for name, gap in gaps.items() if (gap <= TIE) == tied}
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": label,
                "x": [gap + 2 for gap in shown.values()],
                "base": -2,  # so that the best has a bar too
                "y": list(shown),
                "text": [f"{gap:.1f}" if gap else "best" for gap in shown.values()],
                "textposition": "outside",
                "textfont": {"size": 18},
                "marker": {"color": colour},
            }
        )
    names = plots.axis(type="category", categoryarray=list(MEMBERS), categoryorder="array")
    return plots.chart(
        traces,
        barmode="overlay",
        xaxis=plots.axis(
            "How far its score is behind the best", range=[-2, max(110, 1.2 * max(gaps.values()))]
        ),
        yaxis=names | {"tickfont": {"size": 19}},
    )


LESSON = Lesson(
    "perturbations",
    "Perturbations break the tie",
    "Four graphs tie in one condition. Can a second part them?",
    "The true graph's weights hold in every condition, so a rival falls behind once the shift "
    "would force its weights to change.",
    (
        Control(
            "shift",
            "Size of the shift",
            {x: f"{x:g}" for x in (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6)},
            3,
        ),
        Control("target", "Perturb", {name: name for name in _TARGETS}, "B", "choice"),
    ),
    draw,
)
