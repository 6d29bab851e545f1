"""The states that an analysis has been in, for undo and redo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from dlcore.workspace.analysis import Analysis
from dlcore.workspace.inputs import Inputs
from dlcore.workspace.searches import Request

MAX_STEPS = 200


@dataclass(frozen=True)
class Step:
    """One state: the analysis, and what the app needs to go on from it."""

    analysis: Analysis
    request: Request | None = None
    """The search that it waits for."""
    inputs: Inputs | None = None
    """What its study was read from, so that the reading can be corrected."""
    label: str = ""
    """The change that led here, in words that follow "Undo"."""


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    at: int = 0
    clipped: bool = False
    """Whether earlier steps have been dropped."""

    @property
    def present(self) -> Step:
        return self.steps[self.at]

    def after(self, step: Step) -> History:
        """With a new step, in place of any that were undone."""
        steps = (*self.steps[: self.at + 1], step)
        return History(steps, len(steps) - 1, self.clipped).within(len(steps) - MAX_STEPS)

    def amended(self, step: Step) -> History:
        """With the present step completed by something that is no change of the user's."""
        return replace(self, steps=(*self.steps[: self.at], step, *self.steps[self.at + 1 :]))

    def mapped(self, change: Callable[[Step], Step]) -> History:
        return replace(self, steps=tuple(map(change, self.steps)))

    def moved(self, by: int) -> History:
        return replace(self, at=min(max(self.at + by, 0), len(self.steps) - 1))

    def within(self, first: int, end: int | None = None) -> History:
        """Just these steps, which must include the present."""
        first = max(first, 0)
        return History(self.steps[first:end], self.at - first, self.clipped or first > 0)
