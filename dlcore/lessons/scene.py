"""What a lesson is, and what it puts on the screen."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.data.study import Study
from dlcore.figures import Drawing
from dlcore.graph import Dag
from dlcore.model import Settings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Picture: TypeAlias = "Drawing | Figure | None"
"""None stands for a picture that waits for Reveal."""


@dataclass(frozen=True)
class Control:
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
    candidates: Mapping[str, Dag]
    """With none, the graph is to be searched for."""
    settings: Settings


@dataclass(frozen=True)
class Scene:
    panels: tuple[Panel, ...]
    finding: str
    """The takeaway's first sentence: what the data on screen show."""
    example: Example | None = None


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    question: str
    moral: str
    """The takeaway's second sentence: what holds in general."""
    controls: tuple[Control, ...]
    draw: Callable[..., Scene]
    """From the seed, whether the truth is revealed, and each control by name."""

    @property
    def defaults(self) -> dict[str, Any]:
        return {control.name: control.default for control in self.controls}

    def scene(self, seed: int = 0, revealed: bool = False, **chosen: Any) -> Scene:
        """The screen with these controls, and the others at their defaults."""
        for control in self.controls:
            if chosen.get(control.name, control.default) not in control.options:
                raise InputError(
                    f"{control.name} must be one of {listed(control.options, 30)}, "
                    f"not {chosen[control.name]!r}."
                )
        return self.draw(seed, revealed, **self.defaults | chosen)


def truth_panel(
    drawing: Drawing,
    revealed: bool,
    caption: str = "",
    width: float = 1.0,
    title: str = "The truth",
) -> Panel:
    return Panel(title, drawing if revealed else None, caption if revealed else "", width)
