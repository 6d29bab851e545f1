"""Whether `supported` edges are right, and whether 95% intervals cover."""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import FAMILIES, STRONG, print_table, seeds
from dlcore.search import warm_up

SIZES = (1, 2, 4, 16, 64)
SHAPES = {
    f"{name}, {shape} noise": replace(STRONG[name], distribution=shape)
    for name in ("paper, h = 1, ζ = 5, t = 64", "random, uneven")
    for shape in ("uniform", "laplace")
}


def trial(design, seed):
    """(right supported, supported, true edges, true edges whose interval covers)"""
    simulation = dl.simulate(design, seed)
    study, truth = simulation.study, simulation.dag
    table = dl.discover(study).edge_table()
    supported = table[table.status == "supported"]
    right = set(zip(supported.cause, supported.effect, strict=True)) & set(truth.edges)
    given = dl.fit(study, truth, dl.Settings(design.hidden, 1.0, "shift")).edge_table()
    index = study.variables.index
    weights = simulation.model.effects[given.effect.map(index), given.cause.map(index)]
    covered = ((given.low <= weights) & (weights <= given.high)).sum()
    return len(right), len(supported), len(truth.edges), covered


def totals(design):
    designs = [replace(design, condition_size=5 * t) for t in SIZES]
    results = Parallel(-1)(delayed(trial)(each, seed) for each in designs for seed in seeds(30))
    return np.reshape(results, (len(SIZES), -1, 4)).sum(axis=1)


def main():
    warm_up()
    counts = {
        name.replace(", t = 64", "").replace(", t = 16", ""): totals(design)
        for name, design in (FAMILIES | SHAPES).items()
    }
    header = ["Family", *(f"t = {t}" for t in SIZES)]
    print_table(
        "Supported edges: right / all",
        [*header, "True edges supported, t = 64"],
        (
            [
                name,
                *(f"{right}/{called}" for right, called, _, _ in rows),
                f"{rows[-1, 0] / rows[-1, 2]:.0%}",
            ]
            for name, rows in counts.items()
        ),
    )
    print_table(
        "Coverage of 95% intervals, given the true graph",
        header,
        (
            [name, *(f"{covered / edges:.1%}" for *_, edges, covered in rows)]
            for name, rows in counts.items()
        ),
    )


if __name__ == "__main__":
    main()
