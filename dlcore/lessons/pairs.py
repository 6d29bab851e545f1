"""Lessons 6 and 7: the direction of two variables, simulated or the user's own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.seeds import generator
from dlcore.baselines import Direction, DirectionFit, PairModel, causal_direction
from dlcore.baselines.direction import PLAUSIBLE, REFUTED
from dlcore.data.study import Study
from dlcore.figures import draw_graph, palette
from dlcore.graph import Dag, Link, MixedGraph, require_known
from dlcore.lessons import plots
from dlcore.lessons.scene import Control, Lesson, Panel, Scene, one_condition, truth_panel
from dlcore.lessons.words import p_text

ROWS = 800
_PLACES = {"X": (0, 0), "Y": (0, 130)}
MODELS: dict[PairModel, str] = {"additive": "Additive noise", "post-nonlinear": "Post-nonlinear"}


def draw_linear(seed: int, revealed: bool, gaussian: float) -> Scene:
    rng = generator(seed)
    flat, bell = rng.uniform(-np.sqrt(3), np.sqrt(3), (2, ROWS)), rng.standard_normal((2, ROWS))
    cause, noise = (1 - gaussian) * flat + gaussian * bell
    shape = {0.0: "uniform", 1.0: "Gaussian"}.get(gaussian, "partly Gaussian")
    recipe = f"A straight line plus {shape} noise"
    return _simulated(cause, cause + noise, "linear", rng, revealed, recipe, 0 < gaussian < 1)


def draw_curved(seed: int, revealed: bool, model: PairModel, bend: float) -> Scene:
    rng = generator(seed)
    cause, noise = rng.standard_normal((2, ROWS))
    effect = bend * cause**2 + (1 - bend / 2) * cause + 0.6 * noise
    recipe = f"A {'curve' if bend else 'straight line'} plus Gaussian noise"
    if model == "post-nonlinear":
        effect, recipe = np.logaddexp(0, effect - 1), recipe + ", distorted"
    return _simulated(cause, effect, model, rng, revealed, recipe)


def own_pair(
    study: Study, condition: str, x: str, y: str, model: PairModel, seed: int = 0
) -> Scene:
    """The lesson on the direction of two variables, on a study's own rows.

    Parameters
    ----------
    study : Study
        The data, with rows.
    condition : str
        One condition, since pooling them fakes non-Gaussian noise.
    x, y : str
        Two variables.
    model : {"linear", "additive", "post-nonlinear"}
        As in `causal_direction`.
    seed : int
        Draws 2,000 rows where there are more.

    Returns
    -------
    Scene

    Examples
    --------
    >>> import dlcore as dl
    >>> from dlcore.lessons import own_pair
    >>> own_pair(dl.datasets.sachs(), "cd3cd28", "Raf", "Mek", "linear").finding[:10]
    'Undecided.'
    """
    require_known({x, y}, study.variables)
    if x == y:
        raise InputError("Choose two different variables.")
    rows = study.rows(condition)
    found = causal_direction(rows[x], rows[y], model, seed, (x, y))
    lead = "Undecided." if found.verdict == "undecided" else "If they share no hidden cause:"
    return Scene(_panels(found, x, y), f"{lead} {found.reason}")


def _simulated(
    cause: np.ndarray,
    effect: np.ndarray,
    model: PairModel,
    rng: np.random.Generator,
    revealed: bool,
    recipe: str,
    faint: bool = False,
) -> Scene:
    """A coin decides which of the two is called X. `faint` says that there is a sign to miss."""
    forward = bool(rng.integers(2))
    found = causal_direction(*((cause, effect) if forward else (effect, cause)), model)
    lower = min(found.forward.p_value, found.backward.p_value)
    if found.verdict != "undecided":
        chosen = "X → Y" if found.verdict == "forward" else "Y → X"
        right = (found.verdict == "forward") == forward
        judged = ("rightly " if right else "wrongly ") * revealed
        finding = (
            f"Only {chosen} leaves noise that looks independent, so the test {judged}picks it."
        )
    elif lower >= PLAUSIBLE and faint:
        finding = (
            f"So near to Gaussian, {ROWS} rows show no dependence either way, and the direction is "
            "undecided."
        )
    elif lower >= PLAUSIBLE:
        finding = "The noise looks independent both ways, so the direction is undecided."
    elif lower >= REFUTED:
        finding = "Neither direction is clearly refuted, so the direction is undecided."
    elif max(found.forward.p_value, found.backward.p_value) < PLAUSIBLE:
        finding = "Neither fit leaves clearly independent noise, so the direction is undecided."
    else:
        finding = (
            "One fit fails, but on the log scale it would pass, so the direction is undecided."
        )
    dag = Dag("XY", [("X", "Y") if forward else ("Y", "X")])
    truth = draw_graph(dag, _PLACES)
    hidden = truth_panel(replace(truth, legend=()), revealed, recipe, 0.42)
    rows = pd.DataFrame({"X": cause, "Y": effect} if forward else {"X": effect, "Y": cause})
    links = {"forward": Link("X", "Y"), "backward": Link("Y", "X")}
    answer = MixedGraph(dag.variables, (links.get(found.verdict, Link("X", "Y", "--")),))
    study = Study.from_samples({"control": rows})
    example = one_condition(study, dag, "The test of noise", answer, _PLACES)
    return Scene((*_panels(found, "X", "Y"), hidden), finding, example)


def _panels(found: Direction, x: str, y: str) -> tuple[Panel, Panel]:
    return _panel(found.forward, x, y), _panel(found.backward, y, x)


def _panel(fit: DirectionFit, cause: str, effect: str) -> Panel:
    if fit.p_value >= PLAUSIBLE:
        colour, reading = palette.BLUE, "looks independent of"
    elif fit.p_value >= REFUTED:
        colour, reading = palette.AMBER, "may depend on"
    else:
        colour, reading = palette.VERMILION, "depends on"
    along = np.linspace(0, len(fit.cause) - 1, 200).astype(int)
    chart = plots.chart(
        [
            plots.dots(fit.cause, fit.effect, "Rows", palette.GREY),
            plots.line(fit.cause[along], fit.fitted[along], "Fit", colour),
            plots.dots(
                fit.cause,
                fit.residuals,
                "Noise: what the fit leaves",
                colour,
                xaxis="x2",
                yaxis="y2",
            ),
        ],
        xaxis=plots.bare_axis(cause, domain=[0, 0.45]),
        yaxis=plots.bare_axis(effect),
        xaxis2=plots.bare_axis(cause, domain=[0.55, 1], anchor="y2"),
        yaxis2=plots.bare_axis("Noise", anchor="x2"),
    )
    caption = f"The noise {reading} {cause}: {p_text(fit.p_value)}"
    return Panel(f"Suppose {cause} → {effect}", chart, caption)


LINEAR = Lesson(
    "non-gaussian",
    "Non-Gaussian noise",
    "Can the noise show which of two variables is the cause?",
    "The reverse fit of a straight line leaves dependent noise, but less so as cause and noise "
    "near the Gaussian, where no number of rows can tell.",
    (
        Control(
            "gaussian",
            "How Gaussian cause and noise are",
            {k / 10: f"{k / 10:.0%}" for k in range(11)},
            0.0,
        ),
    ),
    draw_linear,
)
CURVED = Lesson(
    "non-linear",
    "Non-linear effects",
    "If the noise is Gaussian, can a curve show the direction?",
    "A curve plus noise, even if distorted afterwards, can almost never be fitted in reverse, "
    "whereas a straight line with Gaussian noise always can.",
    (
        Control("model", "Model", MODELS, "additive", "choice"),
        Control("bend", "Bend of the curve", {k / 10: f"{k / 10:g}" for k in range(11)}, 0.6),
    ),
    draw_curved,
)
