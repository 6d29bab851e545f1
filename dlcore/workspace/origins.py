"""Where a study came from. Each kind describes itself with `str`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

import pandas as pd

from dlcore.base.phrases import counted, joined, listed
from dlcore.data.design import Design
from dlcore.data.study import Study
from dlcore.datasets import SACHS_PAPER_CONDITIONS
from dlcore.files.choices import Choices, Reading
from dlcore.files.knockdowns import Knockdown, knockdown_table, knockdowns_in
from dlcore.files.numbers import DecimalMark
from dlcore.graph import Edge

_PERTURBATIONS = {
    "broad": "{}",
    "knockdown": "knock-downs",
    "knockout": "knock-outs",
    "inhibitor": "inhibitors",
    "drug": "drugs",
    "mixed": "{} among knock-downs",
}


@dataclass(frozen=True)
class SachsSource:
    """The arguments of `datasets.sachs`.

    Parameters
    ----------
    conditions : tuple of str
        The control first.
    log : bool

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.Analysis.of_sachs(["cd3cd28", "pma"]).source
    SachsSource(conditions=('cd3cd28', 'pma'), log=True)
    """

    conditions: tuple[str, ...] = SACHS_PAPER_CONDITIONS
    log: bool = True

    def __str__(self) -> str:
        scale = "log" if self.log else "raw"
        return f"The flow-cytometry data of Sachs et al. (2005), on the {scale} scale"


@dataclass(frozen=True)
class SimulatedSource:
    """The arguments of `simulate`.

    Parameters
    ----------
    design : Design
    seed : int

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.Analysis.of_simulation(seed=3).source.seed
    3
    """

    design: Design = field(default_factory=Design)
    seed: int = 0

    def __str__(self) -> str:
        design = self.design
        graph = "the paper's graph" if design.graph == "paper" else "a random graph"
        hidden = f"{design.strength} hidden effects" if design.hidden else "no hidden cause"
        perturbed = _PERTURBATIONS[design.perturbation].format(f"{design.shifts} shifts")
        unnamed = not design.declared and design.perturbation != "broad"
        parts = [hidden, perturbed + " of unnamed targets" * unnamed]
        parts += [counted(design.loops, "feedback loop")] * bool(design.loops)
        parts += [f"offsets of {design.offsets:g} SD"] * bool(design.offsets)
        parts += [f"{design.wells} wells a condition"] * (design.wells > 1)
        error = design.measurement_error
        parts += [f"{100 * error:g}% measurement error"] * bool(error)
        return f"Simulated from {graph}, with {joined(parts)} (seed {self.seed})"


@dataclass(frozen=True)
class FileSource:
    """The names of the user's files, and how they were read.

    Parameters
    ----------
    names : tuple of str
    choices : Choices
        `Reading.choices`, with each guess filled in.
    decimal, header : optional
        As given to `files.load_tables`.
    notes : tuple of str
        `Reading.summary()`.
    from_saved_rows : bool
        Whether the reading was corrected without the files, which then no longer give the study.
    knockdowns : tuple
        `Reading.knockdowns` of a wide screen, with the genes that the study then left out.

    Examples
    --------
    >>> import dlcore as dl
    >>> print(dl.workspace.FileSource(("control.csv",)))
    Read from 'control.csv'
    """

    names: tuple[str, ...]
    choices: Choices = field(default_factory=Choices)
    decimal: DecimalMark | None = None
    header: bool | None = None
    notes: tuple[str, ...] = ()
    from_saved_rows: bool = False
    knockdowns: tuple[Knockdown, ...] = field(default=(), repr=False)

    @classmethod
    def of(
        cls,
        names: tuple[str, ...],
        reading: Reading,
        decimal: DecimalMark | None,
        header: bool | None,
    ) -> FileSource:
        """Of files with these `names`, their `reading`, and the `decimal` and `header` given."""
        knockdowns = reading.knockdowns if reading.choices.is_screen else ()
        return cls(
            names, reading.choices, decimal, header, tuple(reading.summary()), False, knockdowns
        )

    def __str__(self) -> str:
        return f"Read from {listed(self.names, 12)}"


@dataclass(frozen=True)
class ExampleSource:
    """Data that a lesson or an experiment made.

    Parameters
    ----------
    title : str
    truth : tuple of (cause, effect), or None
        The edges of the true graph, if it is known.
    note : str
        How the analysis relates to the page that it came from.

    Examples
    --------
    >>> import dlcore as dl
    >>> print(dl.workspace.ExampleSource("Lesson 8", (("A", "B"),)))
    Lesson 8
    """

    title: str
    truth: tuple[Edge, ...] | None = None
    note: str = ""

    def __str__(self) -> str:
        return self.title


Source: TypeAlias = SachsSource | SimulatedSource | FileSource | ExampleSource


def knockdowns_of(study: Study, source: Source | None) -> pd.DataFrame:
    """As `Reading.knockdown_table`, for data from any source."""
    if isinstance(source, FileSource):
        found, is_log = source.knockdowns, source.choices.is_log
    else:
        found, is_log = (), isinstance(source, SachsSource) and source.log
    return knockdown_table(found or knockdowns_in(study, study.targets, is_log), study)


def short_name(source: Source | None) -> str:
    """A few words that name the data."""
    if isinstance(source, SachsSource):
        return "Sachs data" + ", raw scale" * (not source.log)
    if isinstance(source, SimulatedSource):
        return f"Simulation, seed {source.seed}"
    if isinstance(source, FileSource):
        first, *others = source.names or ("Files",)
        return first + f" and {counted(len(others), 'other')}" * bool(others)
    return str(source or "Saved data")
