"""What a user can decide about parsed tables, and what a reading reports back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.study import DO_FORM, Study, as_names
from dlcore.files.table import EMPTY, LeftOut

Transform: TypeAlias = Literal["none", "log", "arcsinh"]


@dataclass(frozen=True)
class Choices:
    """How to make a study of tables. None asks for a guess; "" or () says that there is none.

    With no condition, indicator or targets column, each file or sheet is a condition.
    Lists, and a dict for `do`, are accepted and stored as tuples.
    """

    tables: tuple[str, ...] | None = None
    """The files and sheets to use."""
    condition: str | None = None
    indicators: tuple[str, ...] | None = None
    targets: str | None = None
    conditions: tuple[str, ...] | None = None
    """The conditions to keep."""
    control: str | None = None
    variables: tuple[str, ...] | None = None
    transform: Transform | Literal["auto"] | None = None
    """None or "auto" chooses it from the data, and "none" keeps the values as they are."""
    cofactor: float | None = None
    """The c of arcsinh(x / c)."""
    do: tuple[tuple[str, tuple[str, ...]], ...] | None = None
    """(condition, its do-targets) pairs. None takes them from the targets column."""

    def __post_init__(self) -> None:
        for name in ("tables", "indicators", "conditions", "variables"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_names(value))
        for name in ("condition", "targets", "control"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        if self.do is not None:
            try:
                pairs = tuple((str(name), as_names(held)) for name, held in dict(self.do).items())
            except (TypeError, ValueError):
                raise InputError(DO_FORM) from None
            object.__setattr__(self, "do", pairs)
        if self.transform not in (None, "auto", *get_args(Transform)):
            raise InputError(f"Unknown transform '{self.transform}'. Choose none, log or arcsinh.")
        cofactor = 1 if self.cofactor is None else self.cofactor
        if not isinstance(cofactor, Real) or not 1e-100 < float(cofactor) < 1e100:
            raise InputError(f"The cofactor is {cofactor!r}. Give a positive number, such as 5.")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], version: int = 2) -> Choices:
        """The choices of a saved analysis of this format version, with their meaning then."""
        if unknown := sorted(set(saved) - {entry.name for entry in fields(cls)}):
            raise InputError(f"Unknown choice {listed(unknown)} for reading data. Remove it.")
        if version == 1:
            saved = {**saved, "transform": saved.get("transform") or "none"}
        return cls(**saved)


@dataclass(frozen=True)
class Options:
    """The alternatives for the fields of `Choices` that have the same names."""

    tables: tuple[str, ...] = ()
    condition: tuple[str, ...] = ()
    indicators: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """What was understood of some tables. It holds a `study`, or else the `problem`.

    After a problem, the fields are filled as far as the reading got.
    """

    choices: Choices
    """The choices given, with each guess filled in."""
    options: Options = Options()
    study: Study | None = None
    problem: str | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The rows of every condition found. Those of a kept condition are counted without gaps."""
    control_reason: str = ""
    left_out: tuple[LeftOut, ...] = ()
    gap_rows: int = 0
    notes: tuple[str, ...] = ()
    suggested_transform: Transform | None = None
    """The transform that suits the data, or None if they need none."""
    suggested_do: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The variables that are constant in a condition and not yet its do-targets."""
    suggested_variables: tuple[str, ...] = ()
    """For a table too wide to fit whole: those whose variance changes most."""

    def require_study(self) -> Study:
        if self.study is None:
            raise InputError(self.problem)
        return self.study

    def summary(self) -> list[str]:
        """Sentences for a terminal or a report."""
        lines = []
        if study := self.study:
            lines.append(
                f"Read {counted(study.total_size, 'row')} of {len(study.variables)} variables in "
                f"{counted(len(study.conditions), 'condition')}. The control is "
                f"'{study.control}': {self.control_reason}."
            )
        if columns := [*filter(None, [self.choices.condition]), *(self.choices.indicators or ())]:
            lines.append(f"The conditions come from {listed(columns)}.")
        return [*lines, *self.notes, *(str(x) for x in self.left_out if x.reason != EMPTY)]
