"""`dlcore simulate`"""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import dlcore as dl
from dlcore.cli.destinations import check_destinations, require_ending
from dlcore.cli.options import Force, Json, Seed, grouped, option
from dlcore.cli.terminal import printable


@dataclass(frozen=True)
class DesignOptions:
    """The fields of `Design`. None keeps its default."""

    graph: Annotated[
        Literal["paper", "random"] | None,
        typer.Option(help="The paper's graph, unless --variables asks for another size."),
    ] = None
    variables: Annotated[int | None, option("N", "The size of a random graph.")] = None
    hidden: Annotated[int | None, option("N", "Hidden causes.")] = None
    strength: Annotated[
        Literal["strong", "mild"] | None, typer.Option(help="Of the hidden effects.")
    ] = None
    shifts: Annotated[
        Literal["even", "uneven", "sparse"] | None, typer.Option(help="How variance is added.")
    ] = None
    shift_size: Annotated[float | None, option("X", "ζ, for even shifts.")] = None
    conditions: Annotated[int | None, option("N", "Conditions, the control included.")] = None
    control_size: Annotated[int | None, option("N", "Rows in the control.")] = None
    condition_size: Annotated[int | None, option("N", "Rows in each other condition.")] = None
    do_targets: Annotated[int | None, option("N", "Variables held constant a condition.")] = None
    arbitrary_units: Annotated[
        bool | None,
        typer.Option("--arbitrary-units/--like-units", help="Rescale each column at random."),
    ] = None
    distribution: Annotated[
        Literal["gaussian", "uniform", "laplace"] | None, typer.Option(help="Of the noise.")
    ] = None
    hidden_correlation: Annotated[float | None, option("X", "Between hidden causes.")] = None
    nonlinearity: Annotated[float | None, option("X", "How far effects bend (ξ).")] = None
    perturbation: Annotated[
        Literal["broad", "knockdown", "knockout", "inhibitor", "drug", "mixed"] | None,
        typer.Option(help="Any but broad makes a screen: a random graph, a condition a variable."),
    ] = None
    declared: Annotated[
        bool, typer.Option("--declared/--undeclared", help="Whether a screen names its targets.")
    ] = True
    offsets: Annotated[float | None, option("X", "Batch offsets, in standard deviations.")] = None
    measurement_error: Annotated[
        float | None, option("X", "The share of each measured variance that is error.")
    ] = None
    wells: Annotated[int | None, option("N", "Wells in each condition.")] = None
    well_offsets: Annotated[float | None, option("X", "Their offsets, as for --offsets.")] = None
    loops: Annotated[int | None, option("N", "Edges that close negative feedback loops.")] = None

    def design(self) -> "dl.Design":
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if given.get("perturbation", "broad") != "broad":
            graph = given.pop("graph", "random")
            return replace(dl.Design.screen(**given), graph=graph)
        if given.get("variables", dl.Design.variables) != dl.Design.variables:
            given.setdefault("graph", "random")
        return dl.Design(**given)


@grouped
def simulate(
    options: DesignOptions,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A table (.csv) or an analysis (.dlcore).")
    ] = Path("simulated.csv"),
    truth: Annotated[
        Path | None, option("FILE", "Write the true graph here, in any graph format.")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Make data with a known answer.

    The defaults are the paper's first setting, or with --perturbation those of a screen.

    Example: dlcore simulate --variables 20 --shifts uneven -o data.csv --truth truth.txt
    """
    is_analysis = require_ending(out, [".csv", dl.workspace.ANALYSIS_SUFFIX]) != ".csv"
    check_destinations([out, *filter(None, [truth])], force)
    design = options.design()
    made = dl.simulate(design, seed)
    study, dag, hits = made.study, made.graph, made.hits if design.perturbation != "broad" else {}
    if truth:
        dl.write_graph(dag, truth)
    if is_analysis:
        dl.save_analysis(dl.Analysis.of_simulation(design, seed), out)
    else:
        dl.write_study(study, out)
    if as_json:
        about = {"file": str(out), "design": asdict(design), "seed": seed, "edges": dag.edges}
        print(json.dumps(about | {"hits": hits}, indent=2))
    else:
        print(f"{dl.workspace.SimulatedSource(design, seed)}.")
        print(
            f"Wrote {study.total_size:,} rows of {design.variables} variables to {printable(out)}."
        )
        print("True edges:", "; ".join(f"{cause} -> {effect}" for cause, effect in dag.edges))
        if hits:
            print(
                "True hits:", "; ".join(f"{name}: {', '.join(hit)}" for name, hit in hits.items())
            )
