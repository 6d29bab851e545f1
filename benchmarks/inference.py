"""The checks against known truth. Run as `python -m benchmarks.inference [FIRST_SEED]`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter

import numpy as np
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import FAMILIES, FIRST_SEED, STRONG, print_table, random_design
from dlcore.data.simulation import sample
from dlcore.inference.doses import with_perturbation
from dlcore.inference.planning import KNOCKDOWN

STRENGTHS = (1, 4, 16, 64)
TRUE_RUNS, SCREEN_RUNS, SEARCHED_RUNS, PLANNED_RUNS = 30, 20, 10, 15
_FEW = {"control_size": 3, "condition_size": 3, "conditions": 31}
SCREENS = {
    "knock-downs": dl.Design.screen(),
    "knock-outs, undeclared": dl.Design.screen("knockout", declared=False),
    "inhibitors": dl.Design.screen("inhibitor"),
    "drugs, undeclared": dl.Design.screen("drug", declared=False),
    "offsets of 0.1": dl.Design.screen(offsets=0.1),
    "20% measurement error": dl.Design.screen(measurement_error=0.2),
    "30 triplicates": dl.Design.screen(**_FEW),
    "100 single rows": dl.Design.screen(control_size=1, condition_size=1, conditions=101),
}


def tested(design: dl.Design, seed: int, searched: bool) -> tuple[bool, bool]:
    """Whether the model, given or found, contains the truth, and whether it is rejected at 5%."""
    simulation = dl.simulate(design, seed)
    study, settings = simulation.study, dl.Settings(design.hidden, 1.0, "shift")
    fit = dl.discover(study).best if searched else dl.fit(study, simulation.dag, settings)
    true = (
        set(simulation.dag.edges) <= set(fit.dag.edges)
        and fit.settings.hidden >= design.hidden
        and fit.settings.noise != "equal"  # no family's shifts are exactly equal
    )
    return true, dl.goodness_of_fit(fit, seed).p_value < 0.05


def trials(designs: dict[str, dl.Design], first: int, runs: int, searched: bool) -> np.ndarray:
    """`tested` by family, t and run. No two share a seed."""
    cells = [replace(d, condition_size=5 * t) for d in designs.values() for t in STRENGTHS]

    def trial(k: int) -> tuple[bool, bool]:
        return tested(cells[k // runs], first + k, searched)

    results = Parallel(-1)(map(delayed(trial), range(len(cells) * runs)))
    return np.array(results).reshape(len(designs), -1, runs, 2)


def rejections_of_the_truth(first: int) -> Iterator[list]:
    rates = trials(FAMILIES, first, TRUE_RUNS, searched=False)[..., 1].mean(axis=2)
    for name, row in zip([*FAMILIES, "all"], [*rates, rates.mean(axis=0)], strict=True):
        yield [name, *(f"{rate:.1%}" for rate in (*row, row.mean()))]


def rejections_of_the_found(first: int) -> Iterator[list]:
    results = trials(STRONG, first, SEARCHED_RUNS, searched=True)
    for name, part in zip([*STRONG, "all"], [*results, results], strict=True):
        true, rejected = part.reshape(-1, 2).T
        yield [name, *(f"{rejected[kind].sum()} of {kind.sum()}" for kind in (true, ~true))]


def rejections_of_screens(first: int) -> Iterator[list]:
    """Of the true graph, and of that graph without one edge."""

    def trial(design: dl.Design, seed: int) -> list[bool]:
        made, settings = dl.simulate(design, seed), dl.Settings(design.hidden, 1.0, "targeted")
        dags = made.dag, dl.Dag(made.dag.variables, made.dag.edges[1:])
        fits = (dl.fit(made.study, dag, settings) for dag in dags)
        return [dl.goodness_of_fit(fit, seed).p_value < 0.05 for fit in fits]

    for k, (name, design) in enumerate(SCREENS.items()):
        seeds = range(first + k * SCREEN_RUNS, first + (k + 1) * SCREEN_RUNS)
        counts = np.sum(Parallel(-1)(delayed(trial)(design, seed) for seed in seeds), axis=0)
        yield [name, *(f"{count} of {SCREEN_RUNS}" for count in counts)]


def with_knockdown(model: dl.Model, k: int, strength: float) -> dl.Model:
    rest = model.at_rest()
    shift = np.sqrt(strength * np.diag(rest.covariances()[0])) * np.eye(len(model.effects))[k]
    return model.followed_by(replace(rest, intercepts=rest.intercepts - shift))


def settled(made: dl.Simulation, ranking: dl.Ranking, variable: str, how: str, seed: int) -> int:
    """Add the condition and search again: how many doubtful links end rightly supported?"""
    study, table = made.study, ranking.edge_table()
    links = {frozenset(e[:2]) for e in table.itertuples(False) if e.status != "supported"}
    added = with_knockdown if how == KNOCKDOWN else with_perturbation
    model = added(made.model, study.variables.index(variable), 3.0)
    drawn = sample(model, [*study.sizes, int(np.median(study.sizes))], seed).study
    tables = {name: study.rows(name) for name in study.conditions}
    larger = dl.Study.from_samples(
        tables | {"added": drawn.rows(drawn.conditions[-1])},
        targets={**study.targets, "added": [variable]},
    )
    after = dl.discover(larger, ranking.settings).edge_table()
    supported = {e[:2] for e in after.itertuples(False) if e.status == "supported"}
    return sum(frozenset(edge) in links for edge in supported & set(made.dag.edges))


def experiments(first: int) -> Iterator[list]:
    designs = {
        "no hidden cause, control only": random_design(10, hidden=0, conditions=1),
        "1 hidden cause, 2 sparse conditions": random_design(
            10, hidden=1, conditions=3, shifts="sparse"
        ),
        "2 hidden causes, even shifts": STRONG["random, even"],
        "half of the variables knocked down": dl.Design.screen(conditions=6),
    }
    for name, design in designs.items():
        results, seed = [], first
        while len(results) < PLANNED_RUNS:
            simulation, seed = dl.simulate(design, seed), seed + 1
            noise = "targeted" if simulation.hits else "shift"
            ranking = dl.discover(simulation.study, dl.Settings(design.hidden, 1.0, noise))
            if count := (ranking.edge_table().status != "supported").sum():
                plan = dl.next_experiments(ranking)
                each = [settled(simulation, ranking, v, plan.how[0], seed) for v in plan.variable]
                results.append((count, each[0], np.mean(each), max(each)))
        gains = [suggested - random for _, suggested, random, _ in results]
        error = np.std(gains, ddof=1) / np.sqrt(len(gains))
        yield [name, *np.mean(results, axis=0).round(2), f"{np.mean(gains):.2f} ± {error:.2f}"]


def seconds(call, *arguments) -> float:
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def bootstrap_costs(first: int) -> Iterator[list]:
    designs = {
        "paper, 10 variables": dl.Design(),
        "random, 10 variables": random_design(10),
        "random, 30 variables": random_design(30),
        "70 conditions": random_design(10, conditions=70),
        "a million rows": random_design(10, control_size=160_000, condition_size=140_000),
    }
    studies = {name: dl.simulate(design, first).study for name, design in designs.items()}
    for name, study in (studies | {"Sachs": dl.datasets.sachs()}).items():
        ranking = dl.discover(study)
        single, hundred = seconds(dl.discover, study), seconds(dl.bootstrap, ranking, 100)
        yield [name, f"{single:.2f}", f"{hundred:.2f}", f"{hundred / single:.1f}"]


def main(first: int = FIRST_SEED) -> None:
    print_table(
        f"Fit test at 5%: rejections of the true graph ({TRUE_RUNS} runs a cell)",
        ["Family", *(f"t = {t}" for t in STRENGTHS), "all"],
        rejections_of_the_truth(first),
    )
    print_table(
        "Fit test at 5%: rejections of the model that the search chooses, over all t",
        ["Family", "Where it contains the truth", "Where it does not"],
        rejections_of_the_found(first),
    )
    print_table(
        "Fit test at 5% under the targeted model: rejections",
        ["Screen", "Of the true graph", "With an edge missing"],
        rejections_of_screens(first),
    )
    print_table(
        f"Doubtful edges that one more condition settles rightly (mean of {PLANNED_RUNS} runs)",
        ["Family", "In doubt", "Suggested", "Random", "Best in hindsight", "Suggested − random"],
        experiments(first),
    )
    print_table(
        "Cost of the bootstrap",
        ["Data", "One search (s)", "100 resampled searches (s)", "In single searches"],
        bootstrap_costs(first),
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
