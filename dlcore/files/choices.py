"""What a user can decide about parsed tables, and what a reading reports back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd

from dlcore.base.errors import LARGEST, InputError
from dlcore.base.phrases import counted, listed
from dlcore.data.checking import DO_FORM, as_names
from dlcore.data.study import Study
from dlcore.files.knockdowns import Knockdown, knockdown_table
from dlcore.files.table import EMPTY, LeftOut, sentences

Transform: TypeAlias = Literal["none", "log", "arcsinh", "counts"]
KeptGenes: TypeAlias = Literal["worked", "targeted", "all"]
ByCondition: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Choices:
    """How to make a study of tables. None asks for a guess; "" or () says that there is none.

    Lists and dicts are accepted, and stored as tuples.

    Parameters
    ----------
    tables : list of str
        The files, sheets and FCS data sets to use.
    condition : str
        The column that names each row's condition. With no such column, no indicators and no
        targets column, each file or sheet is a condition.
    indicators : list of str
        Columns of 0 and 1 whose patterns are the conditions.
    targets : str
        The column that says what each condition was aimed at. A dict is taken for `aimed_at`.
    conditions : list of str
        The conditions to keep.
    control : str
        The unperturbed condition.
    variables : list of str
        The columns or genes to analyse.
    transform : {"none", "log", "arcsinh", "counts"}
        None or "auto" chooses it from the data, and "none" keeps the values as they are. "counts"
        puts raw sequencing counts on a log scale, adjusted for depth.
    cofactor : float
        The c of arcsinh(x / c).
    do : dict
        The variables that each condition held fixed. None takes them from `do_column`.
    aimed_at : dict
        The targets of the conditions that it names, in place of those that the targets column or
        the conditions' names suggest. An empty list clears one condition's, and `{}` clears all.
    do_column : str
        The column that says what each condition held fixed.
    without : list of str
        Variables to leave out.
    layer : str
        The matrix of an h5ad file ("X", "raw" or a layer), or "stored" for FCS values to which no
        spillover matrix is applied.
    transpose : bool
        Whether the rows are the variables, and the columns the samples.
    wells : str or list of str
        The columns that together tell a condition's wells or replicates apart. "(files)" stands
        for the file or sheet, and "(names)" joins conditions such as 'ctrl_rep1' and 'ctrl_rep2',
        or guides such as 'TP53_g1' and 'TP53_g2'.
    adjust : str or list of str
        The columns to adjust for: a batch, a donor, a cell type or any number.
    depth : str
        For counts, the column of each cell's total, or "(all genes)".
    genes : {"worked", "targeted", "all"}
        Without `variables`, which to keep: the targets whose knock-down worked, all targets, or
        all. By default "worked" for a screen of more than 200 genes, and else "all".

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.files.Choices(control="DMSO", aimed_at={"U0126": ["Mek"]}).aimed_at
    (('U0126', ('Mek',)),)
    """

    tables: tuple[str, ...] | None = None
    condition: str | None = None
    indicators: tuple[str, ...] | None = None
    targets: str | None = None
    conditions: tuple[str, ...] | None = None
    control: str | None = None
    variables: tuple[str, ...] | None = None
    transform: Transform | Literal["auto"] | None = None
    cofactor: float | None = None
    do: ByCondition | None = None
    aimed_at: ByCondition | None = None
    do_column: str | None = None
    without: tuple[str, ...] | None = None
    layer: str | None = None
    transpose: bool | None = None
    wells: tuple[str, ...] | None = None
    adjust: tuple[str, ...] | None = None
    depth: str | None = None
    genes: KeptGenes | None = None

    def __post_init__(self) -> None:
        if isinstance(self.targets, Mapping):  # as in Study.from_samples
            object.__setattr__(self, "aimed_at", self.targets)
            object.__setattr__(self, "targets", None)
        for names, convert in (
            (("tables", "indicators", "conditions", "variables", "without"), as_names),
            (("condition", "targets", "control", "do_column", "layer", "depth"), str),
            (("do", "aimed_at"), _pairs),
            (("wells", "adjust"), lambda names: tuple(filter(None, as_names(names)))),
        ):
            for name in names:
                if (value := getattr(self, name)) is not None:
                    object.__setattr__(self, name, convert(value))
        if self.transform not in (None, "auto", *get_args(Transform)):
            raise InputError(
                f"Unknown transform '{self.transform}'. Choose none, log, arcsinh or counts."
            )
        if self.genes not in (None, *get_args(KeptGenes)):
            raise InputError(
                f"`genes` is worked, targeted or all, not {self.genes!r}. To name the genes, give "
                "them as `variables`."
            )
        cofactor = 1 if self.cofactor is None else self.cofactor
        if not isinstance(cofactor, Real) or not 1 / LARGEST < float(cofactor) < LARGEST:
            raise InputError(f"The cofactor is {cofactor!r}. Give a positive number, such as 5.")

    @property
    def is_screen(self) -> bool:
        """Whether only the targeted genes, and the conditions aimed at them, are kept."""
        return self.genes in ("worked", "targeted")

    @property
    def is_log(self) -> bool:
        """Whether a difference of the transformed values is the log of a ratio."""
        return self.transform in ("log", "counts")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], version: int = 2) -> Choices:
        """The choices of a saved analysis of this format version, with their meaning then."""
        if unknown := sorted(set(saved) - {entry.name for entry in fields(cls)}):
            raise InputError(f"Unknown choice {listed(unknown)} for reading data. Remove it.")
        if version == 1:  # its targets column gave `do`, which is saved filled in
            unguessed = {"transform": "none", "aimed_at": (), "do_column": "", "wells": ()}
            saved = unguessed | {name: value for name, value in saved.items() if value is not None}
        return cls(**saved)


def _pairs(given: Any) -> ByCondition:
    try:
        return tuple((str(name), as_names(names)) for name, names in dict(given).items())
    except (TypeError, ValueError):
        raise InputError(DO_FORM) from None


@dataclass(frozen=True)
class Options:
    """The alternatives for the fields of `Choices` that have the same names.

    `targets` also lists the candidates for `do_column`.

    Examples
    --------
    >>> import dlcore as dl
    >>> parsed = dl.files.load_tables(("a.csv", b"A,B,well\\n1,2,x\\n3,5,y\\n"))
    >>> dl.files.interpret(parsed).options.variables
    ('A', 'B')
    """

    tables: tuple[str, ...] = ()
    condition: tuple[str, ...] = ()
    indicators: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    layer: tuple[str, ...] = ()
    wells: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    depth: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """What was understood of some tables. It holds a `study`, or else the `problem`.

    `interpret` makes one. After a problem, the fields are filled as far as the reading got.

    Examples
    --------
    >>> import dlcore as dl
    >>> content = dl.files.study_csv(dl.datasets.sachs())
    >>> reading = dl.files.interpret(dl.files.load_tables(("sachs.csv", content)))
    >>> reading.problem, reading.choices.condition, reading.sizes["pma"]
    (None, 'condition', 913)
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
    """For a table too wide to fit whole: the targets, or else those whose variance changes most."""
    suggested_transpose: bool = False
    """Whether the columns look like samples, and the rows like variables."""
    suggested_targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The targets that the targets column or the conditions' names give, before corrections."""
    knockdowns: tuple[Knockdown, ...] = ()
    """The rows of `knockdown_table`."""

    def knockdown_table(self) -> pd.DataFrame:
        """How far each condition moved each of its targets, also those that were then left out.

        `remaining` is the target's level as a share of the control's, where the scale is a log.
        `change` is in standard deviations, and `z` in standard errors. `kept` says whether the
        study has both the condition and the target.

        Examples
        --------
        >>> import dlcore as dl
        >>> content = dl.files.study_csv(dl.simulate(dl.Design.screen(variables=3)).study)
        >>> reading = dl.files.interpret(dl.files.load_tables(("screen.csv", content)))
        >>> reading.knockdown_table().worked.tolist()
        [True, True, True]
        """
        return knockdown_table(self.knockdowns, self.study)

    def require_study(self) -> Study:
        """The study, or an InputError with the problem."""
        if self.study is None:
            raise InputError(self.problem)
        return self.study

    def summary(self) -> list[str]:
        """Sentences for a terminal or a report."""
        lines = []
        if study := self.study:
            lines.append(
                f"Read {counted(study.total_size, 'row')} of {len(study.variables):,} variables in "
                f"{counted(len(study.conditions), 'condition')}. The control is "
                f"'{study.control}': {self.control_reason}."
            )
        if columns := [*filter(None, [self.choices.condition]), *(self.choices.indicators or ())]:
            lines.append(f"The conditions come from {listed(columns)}.")
        return [*lines, *self.notes, *sentences(x for x in self.left_out if x.reason != EMPTY)]


def chosen(reading: Reading, **choices: Any) -> Reading:
    return replace(reading, choices=replace(reading.choices, **choices))


def told(reading: Reading, left_out: Iterable[LeftOut] = (), notes: Iterable[str] = ()) -> Reading:
    return replace(
        reading,
        left_out=(*reading.left_out, *left_out),
        notes=tuple(dict.fromkeys([*reading.notes, *notes])),
    )
