"""What a lesson is, and what it puts on the screen."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.data.study import Study
from dlcore.figures import Drawing, Positions
from dlcore.graph import Dag, MixedGraph
from dlcore.model import Settings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Picture: TypeAlias = "Drawing | Figure | None"
"""None stands for a picture that waits for Reveal."""
NO_HIDDEN_CAUSE = Settings(0, 1.0, "shift")


@dataclass(frozen=True)
class Control:
    """A slider or a choice of a lesson."""

    name: str
    label: str
    options: Mapping[Any, str]
    """Each value with its label, in order."""
    default: Any
    kind: Literal["slider", "choice"] = "slider"


@dataclass(frozen=True)
class Panel:
    """A column of the screen. All text is plain."""

    title: str
    picture: Picture
    caption: str = ""
    width: float = 1.0


class Example(NamedTuple):
    """A scene's data, for further analysis."""

    study: Study
    truth: Dag
    candidates: Mapping[str, Dag | MixedGraph]
    """With none, the graph is to be searched for."""
    settings: Settings
    note: str = ""
    """How to read the analysis beside the lesson."""
    shown: Dag | None = None
    """The candidate to show, unless it is the best."""
    places: Positions | None = None


@dataclass(frozen=True)
class Scene:
    """One screen of a lesson.

    Attributes
    ----------
    panels : tuple of Panel
        Each has a `title`, a `caption` and a `picture`: a plotly figure, a drawing of a graph, or
        None until the truth is revealed.
    finding : str
        The takeaway's first sentence: what the data on screen show.
    example : Example or None
        The data, for further analysis.
    others : tuple of Example
        Where each panel has data of its own, those of the later panels.

    Examples
    --------
    >>> from dlcore.lessons import LESSONS
    >>> LESSONS["faithfulness"].scene(revealed=False).panels[-1].picture is None
    True
    """

    panels: tuple[Panel, ...]
    finding: str
    example: Example | None = None
    others: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """One lesson of `LESSONS`.

    Attributes
    ----------
    slug : str
        Its name in a link.
    title, question : str
        What the screen opens with.
    moral : str
        The takeaway's second sentence: what holds in general.
    controls : tuple of Control
        Each has a `name`, its `options` and a `default`.
    draw : callable
        From the seed, whether the truth is revealed, and each control by name, to a `Scene`.

    Examples
    --------
    >>> from dlcore.lessons import LESSONS
    >>> list(LESSONS["faithfulness"].defaults)
    ['effect', 'rows']
    """

    slug: str
    title: str
    question: str
    moral: str
    controls: tuple[Control, ...]
    draw: Callable[..., Scene]

    @property
    def defaults(self) -> dict[str, Any]:
        return {control.name: control.default for control in self.controls}

    def scene(self, seed: int = 0, revealed: bool = False, **chosen: Any) -> Scene:
        """The screen with these controls, and the others at their defaults.

        Parameters
        ----------
        seed : int
            Draws the data.
        revealed : bool
            Whether the truth is shown.
        **chosen : dict
            A control's name with one of its `options`.

        Returns
        -------
        Scene

        Examples
        --------
        >>> from dlcore.lessons import LESSONS
        >>> scene = LESSONS["faithfulness"].scene(revealed=True, effect=-0.6)
        >>> scene.panels[-1].title
        'The truth'
        """
        for control in self.controls:
            if chosen.get(control.name, control.default) not in control.options:
                raise InputError(
                    f"{control.name} must be one of {listed(control.options, 30)}, "
                    f"not {chosen[control.name]!r}."
                )
        return self.draw(seed, revealed, **self.defaults | chosen)


def one_condition(
    study: Study, truth: Dag, method: str, answer: MixedGraph, places: Positions
) -> Example:
    """The example of a lesson on a classical method, with that method's answer as the graph."""
    note = (
        f"{method} gave this graph, from the lesson's assumptions. Explore supports an edge only "
        "if a perturbation shows it, and these data have none, so it calls every edge uncertain."
    )
    return Example(study, truth, {method: answer}, NO_HIDDEN_CAUSE, note, None, places)


def truth_panel(
    drawing: Drawing,
    revealed: bool,
    caption: str = "",
    width: float = 1.0,
    title: str = "The truth",
) -> Panel:
    return Panel(title, drawing if revealed else None, caption if revealed else "", width)
