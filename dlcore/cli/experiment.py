"""`dlcore experiment`"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

import dlcore as dl
from dlcore.base.errors import InputError
from dlcore.cli.options import (
    Noise,
    RunOptions,
    Seed,
    SettingOptions,
    grouped,
    names_in,
    option,
)
from dlcore.cli.simulate import DesignOptions

experiment = typer.Typer(
    help="Run the paper's experiments, or one of your own design.\n\n"
    "An interrupted run resumes when the same command is given again.",
    no_args_is_help=True,
)

Strength = Annotated[
    Literal["mild", "strong"],
    typer.Option(help="Hidden effects as in the authors' scripts, or as in the paper's text."),
]


@dataclass(frozen=True)
class TrialOptions:
    methods: Annotated[
        list[str] | None,
        option(
            "A,B",
            "direct-search, algorithm-2, ges, boss, pc, fci, directlingam, backshift, "
            "backshift-with-stability, two-stage-deconfounding, gies, inversion, icp, "
            "causal-dantzig.",
            "--methods",
            "-m",
        ),
    ] = None
    rows: Annotated[list[str] | None, option("N,N", "Sizes of a perturbed condition (5 t).")] = None
    trials: Annotated[int, typer.Option(metavar="N", help="Data sets for each setting.")] = 10
    seed: Seed = 0
    fit_hidden: Annotated[int | None, option("N", "The most hidden causes to fit (h̄).")] = None
    noise: Annotated[Noise | None, typer.Option(help="The noise model to fit.")] = None

    def arguments(self) -> dict[str, Any]:
        changes = {"hidden": self.fit_hidden, "noise": self.noise}
        given: dict[str, Any] = {
            "trials": self.trials,
            "seed": self.seed,
            "changes": {name: value for name, value in changes.items() if value is not None},
        }
        if (methods := names_in(self.methods)) is not None:
            given["methods"] = methods
        if (rows := names_in(self.rows)) is not None:
            if not all(size.isdecimal() and len(size) < 10 and int(size) > 1 for size in rows):
                raise InputError(
                    "--rows takes whole numbers of 2 or more, such as --rows 20,1000, "
                    "with no separator of thousands."
                )
            given["rows"] = list(map(int, rows))
        return given


def _simulate(plan: "dl.experiments.Experiment", run: RunOptions) -> None:
    from dlcore.cli.trials import run_simulations

    run_simulations(plan, run)


@experiment.command()
@grouped
def figure2(trials: TrialOptions, run: RunOptions, strength: Strength = "mild") -> None:
    """Recovery of the paper's graph in four settings.

    Example: dlcore experiment figure2 --strength strong -m algorithm-2,direct-search
    """
    _simulate(dl.experiments.figure_2(strength, **trials.arguments()), run)


@experiment.command()
@grouped
def table2(trials: TrialOptions, run: RunOptions) -> None:
    """DirectLikelihood against deconfounding and backShift.

    Here --methods also takes directlikelihood, which ranks the paper's candidates.
    """
    _simulate(dl.experiments.table_2(**trials.arguments()), run)


@experiment.command()
@grouped
def figure3(trials: TrialOptions, run: RunOptions, strength: Strength = "mild") -> None:
    """Recovery from data that break the model's assumptions."""
    _simulate(dl.experiments.figure_3(strength, **trials.arguments()), run)


@experiment.command()
@grouped
def own(design: DesignOptions, trials: TrialOptions, run: RunOptions) -> None:
    """Any methods on a design of your own.

    Example: dlcore experiment own --variables 20 --shifts uneven --rows 20,320 -m direct-search,fci
    """
    if trials.rows and design.condition_size is not None:
        raise InputError("--rows and --condition-size both set the sample size. Give one of them.")
    _simulate(dl.experiments.own_design(design.design(), **trials.arguments()), run)


@experiment.command()
@grouped
def sachs(
    settings: SettingOptions,
    run: RunOptions,
    conditions: Annotated[
        list[str] | None, option("A,B", "The perturbed conditions; by default the paper's seven.")
    ] = None,
    transform: Annotated[
        Literal["log", "arcsinh", "none"], typer.Option(help="Of the measurements.")
    ] = "log",
) -> None:
    """The Sachs protocol: Tables 3 and 4, and the hidden cause."""
    from dlcore.cli.trials import run_sachs

    run_sachs(names_in(conditions), "raw" if transform == "none" else transform, settings, run)
