"""Where a study came from. Each kind describes itself with `str`."""

from dataclasses import dataclass, field
from typing import TypeAlias

from dlcore.base.phrases import listed
from dlcore.data.simulation import Design
from dlcore.datasets import SACHS_PAPER_CONDITIONS
from dlcore.files.choices import Choices
from dlcore.files.numbers import DecimalMark


@dataclass(frozen=True)
class SachsSource:
    """The arguments of `datasets.sachs`."""

    conditions: tuple[str, ...] = SACHS_PAPER_CONDITIONS
    log: bool = True

    def __str__(self) -> str:
        scale = "log" if self.log else "raw"
        return f"The flow-cytometry data of Sachs et al. (2005), on the {scale} scale"


@dataclass(frozen=True)
class SimulatedSource:
    """The arguments of `simulate`."""

    design: Design = field(default_factory=Design)
    seed: int = 0

    def __str__(self) -> str:
        design = self.design
        graph = "the paper's graph" if design.graph == "paper" else "a random graph"
        hidden = f"{design.strength} hidden effects" if design.hidden else "no hidden cause"
        return (
            f"Simulated from {graph}, with {hidden} and {design.shifts} shifts (seed {self.seed})"
        )


@dataclass(frozen=True)
class FileSource:
    """The names of the user's files, and how they were read."""

    names: tuple[str, ...]
    choices: Choices = field(default_factory=Choices)
    """`Reading.choices`, with each guess filled in."""
    decimal: DecimalMark | None = None
    header: bool | None = None
    notes: tuple[str, ...] = ()
    """`Reading.summary()`."""

    def __str__(self) -> str:
        return f"Read from {listed(self.names, 12)}"


Source: TypeAlias = SachsSource | SimulatedSource | FileSource
