"""The groups of options that commands share."""

import csv
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dlcore.cli.destinations import check_destinations, require_ending

Noise = Literal["shift", "equal", "free", "targeted"]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Force = Annotated[bool, typer.Option("--force", help="Replace output files that exist.")]
Search = Annotated[bool, typer.Option("--search", help="Search even if there are candidates.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses, whose fields typer then sees as its options."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def run(**values: Any) -> None:
        for name, members in groups.items():
            values[name] = own[name].annotation(**{key: values.pop(key) for key in members})
        command(**values)

    flat = [
        member.replace(kind=member.KEYWORD_ONLY)
        for name, parameter in own.items()
        for member in groups.get(name, {name: parameter}).values()
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {member.name: member.annotation for member in flat}
    return run


def names_in(values: Iterable[str] | None) -> tuple[str, ...] | None:
    """The names in a repeated, comma-separated option. One with a comma goes in double quotes."""
    rows = csv.reader((value.replace("\n", ",") for value in values or ()), skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip()) if values else None


@dataclass(frozen=True)
class DataOptions:
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...", help="Files, folders, a saved analysis (.dlcore), or 'sachs'."
        ),
    ]
    condition: Annotated[str | None, option("COLUMN", "The column of conditions.")] = None
    control: Annotated[str | None, option("NAME", "The unperturbed condition.")] = None
    conditions: Annotated[list[str] | None, option("A,B", "The conditions to keep.")] = None
    variables: Annotated[list[str] | None, option("A,B", "The variables to keep.")] = None
    without: Annotated[list[str] | None, option("A,B", "The variables to leave out.")] = None
    transform: Annotated[
        Literal["auto", "log", "arcsinh", "counts", "none"] | None,
        typer.Option(help="auto, the default, transforms raw counts and skewed data."),
    ] = None
    genes: Annotated[
        Literal["worked", "targeted", "all"] | None,
        typer.Option(help="Of a wide screen, by default the targets whose knock-down worked."),
    ] = None
    adjust: Annotated[
        list[str] | None, option("A,B", "Columns to adjust for: batch, donor, cell type, a number.")
    ] = None
    depth: Annotated[
        str | None, option("COLUMN", "For counts, the column of totals, or '(all genes)'.")
    ] = None
    cofactor: Annotated[float | None, option("C", "The c of arcsinh(x / c).")] = None
    do: Annotated[
        list[str] | None, option("CONDITION=A,B", "Variables that a condition sets from outside.")
    ] = None
    aim: Annotated[
        list[str] | None,
        option(
            "CONDITION=A,B",
            "What a condition was aimed at, in place of what its name suggests. "
            "'none' clears all targets.",
        ),
    ] = None
    targets: Annotated[str | None, option("COLUMN", "The column of targets.")] = None
    do_column: Annotated[str | None, option("COLUMN", "The column of what was held fixed.")] = None
    wells: Annotated[
        list[str] | None,
        option("A,B", "The columns that tell wells, guides or replicates apart, or 'none'."),
    ] = None
    indicators: Annotated[list[str] | None, option("A,B", "Columns that mark treatments.")] = None
    tables: Annotated[
        list[str] | None, option("A,B", "The files, sheets and FCS data sets to keep.")
    ] = None
    layer: Annotated[
        str | None, option("NAME", "The matrix of an h5ad file; 'stored' for uncompensated FCS.")
    ] = None
    transpose: Annotated[
        bool | None, typer.Option("--transpose", help="Rows are variables, columns samples.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")] = None
    header: Annotated[bool | None, typer.Option(help="Whether the first row holds names.")] = None


@dataclass(frozen=True)
class GraphOptions:
    graph: Annotated[
        list[str] | None,
        option(
            "GRAPH",
            "A candidate: a file, edges such as 'A -> B; B -> C', or a Sachs network's name. "
            "Repeat it for more.",
            "--graph",
            "-g",
        ),
    ] = None
    equivalent: Annotated[
        bool, typer.Option("--equivalent", help="Add each graph's whole equivalence class.")
    ] = False
    matrix_rows: Annotated[
        Literal["cause", "effect"] | None, typer.Option(help="What a matrix's rows are.")
    ] = None
    reference: Annotated[str | None, option("GRAPH", "A graph to compare the result with.")] = None


@dataclass(frozen=True)
class SettingOptions:
    hidden: Annotated[int | None, option("N", "The most hidden causes (h̄).")] = None
    max_hidden_shift: Annotated[
        float | None, option("X", "How far a condition may raise their variance (C_ψ).")
    ] = None
    noise: Annotated[
        Noise | None,
        typer.Option(
            help="Perturbations add variance, add the same to all, change any variance, or each "
            "hit a few variables."
        ),
    ] = None
    penalty: Annotated[float | None, option("X", "The price of complexity (λ).")] = None
    penalty_bic: Annotated[float | None, option("X", "λ in multiples of BIC; 2 by default.")] = None
    complexity: Annotated[
        Literal["balanced", "moral"] | None, typer.Option(help="What λ is charged on.")
    ] = None
    hidden_covariance: Annotated[
        Literal["scaled", "full"] | None, typer.Option(help="How hidden causes may change.")
    ] = None


@dataclass(frozen=True)
class KnowledgeOptions:
    require: Annotated[list[str] | None, option("'A -> B'", "Impose an edge.")] = None
    forbid: Annotated[list[str] | None, option("'A -> B'", "Rule out a direction.")] = None
    no_link: Annotated[list[str] | None, option("A,B", "Rule out both directions.")] = None
    tier: Annotated[
        list[str] | None, option("A,B", "A tier, earliest first: none causes an earlier one.")
    ] = None


@dataclass(frozen=True)
class OutputOptions:
    out: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "Write a report (.html), the analysis (.dlcore), a picture (.svg, .png), the edges "
            "(.csv), the hits (.targets.csv), all tables (.xlsx), a script (.py) or the graph "
            "(.txt, .dot, ...). Repeat it for more.",
            "--out",
            "-o",
        ),
    ] = None
    threshold: Annotated[
        float | None, option("X", "Hide edges of a smaller standardized weight.")
    ] = None
    show_conditions: Annotated[
        bool, typer.Option("--show-conditions", help="Draw what each condition hit, in pictures.")
    ] = False
    force: Force = False
    as_json: Json = False


@dataclass(frozen=True)
class CheckOptions:
    target: Annotated[
        str | None, option("VARIABLE", "Ask whether the data identify its causes.")
    ] = None
    what_if: Annotated[
        str | None, option("A[=X]", "Give A's effects, and the result of setting it to X.")
    ] = None
    details: Annotated[
        bool, typer.Option("--details", help="Add residuals, held-out rows and what was hit.")
    ] = False
    bootstrap: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Repeat the analysis on N resamples.")
    ] = None
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Repeat it without each condition.")
    ] = False
    shuffle: Annotated[
        int | None,
        typer.Option(min=1, max=100, metavar="N", help="Repeat it N times with shuffled labels."),
    ] = None
    dial: Annotated[
        Literal["hidden", "max-hidden-shift", "penalty"] | None,
        typer.Option(help="Repeat it along this setting."),
    ] = None
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Threads for the repeats.")
    ] = None
    scheduler: Annotated[
        str | None, option("ADDRESS", "Search and repeat on this Dask cluster.")
    ] = None


@dataclass(frozen=True)
class RunOptions:
    out: Annotated[
        Path | None, option("FILE", "Write each trial, or Table 3, as CSV.", "--out", "-o")
    ] = None
    results: Annotated[
        Path | None,
        option(
            "FILE",
            "Keep the finished trials here, to resume or extend the run. By default they are "
            "kept in your cache folder until the run ends.",
        ),
    ] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Work on this Dask cluster.")] = None
    force: Force = False
    as_json: Json = False

    def __post_init__(self) -> None:
        if self.out is None:
            return
        require_ending(self.out, [".csv"])
        check_destinations([self.out], self.force)
        if self.results:
            check_destinations([self.out, self.results], force=True)
