"""Whether `fit` reaches the best optimum on data that fit badly, beside many random starts."""

from time import process_time

import numpy as np
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import FIRST_SEED, print_table, seeds
from benchmarks.misfit import draw_study
from dlcore.fitting.variances.optima import blank, polish, widen
from dlcore.search import warm_up

STARTS, NOTICEABLE = 150, 1e-3
BOUNDS = (0.5, "shift"), (2.0, "shift"), (1.0, "free")


def best_random_start(fit, count):
    """The least loss of a sound optimum, by Newton's method from dense and sparse loadings."""
    problem, graph = fit.scorer.problem, fit.dag.adjacency.copy()
    p, h, rng = len(graph), fit.settings.hidden, np.random.default_rng(0)
    start = polish(problem, graph, blank(problem)).theta
    spread, best = np.sqrt(start[:p, [p]]), np.inf
    for _ in range(h):
        start = widen(problem, start)
    for _ in range(count):
        kept = rng.random((p, h)) < rng.choice([0.15, 0.3, 1])
        kept[rng.integers(p, size=h), range(h)] = True
        start[:p, p : p + h] = kept * spread * rng.normal(0, rng.choice([1, 3, 10]), (p, h))
        other = polish(problem, graph, start, 1e-8)
        best = best if other.degenerate else min(best, other.loss)
    return best


def reordered(dag, seed):
    """The same links, pointing along a random order."""
    order = np.random.default_rng(seed).permutation(dag.variables).tolist()
    return dl.Dag(dag.variables, [sorted(edge, key=order.index) for edge in dag.edges])


def families():
    networks = list(dl.datasets.sachs_networks().values())
    graphs = networks + [reordered(dag, seed) for dag in networks for seed in seeds(2)]
    for name, log in (("Sachs, logarithms", True), ("Sachs, raw", False)):
        yield name, [(dl.datasets.sachs(log=log), dag) for dag in graphs]
    departures = "inhibitors", "gains and offsets", "interactions", "uneven effects"
    drawn = [draw_study(name, False, seed) for name in departures for seed in seeds(3)]
    yield (
        "Simulated misfits",
        [(study, reordered(dl.Dag(study.variables, edges), FIRST_SEED)) for study, edges in drawn],
    )


def trial(study, dag, settings):
    dl.fit(study, dag, dl.Settings(1, 0.0, "shift"))  # loads the kernels
    start = process_time()
    fit = dl.fit(study, dag, settings)
    middle, best = process_time(), best_random_start(fit, STARTS)
    return fit.solution.loss - best, middle - start, process_time() - middle


def row(name, cases, hidden):
    runs = (delayed(trial)(*case, dl.Settings(hidden, *b)) for case in cases for b in BOUNDS)
    gaps, ours, random = np.transpose(Parallel(-1)(runs))
    counts = len(gaps), (gaps > NOTICEABLE).sum(), (gaps < -NOTICEABLE).sum()
    return name, hidden, *counts, f"{max(gaps.max(), 0):.3f}", f"{ours.sum() / random.sum():.1%}"


def main():
    warm_up()
    header = ["Data", "h̄", "Fits", "Worse", "Better", "Largest excess", "Share of their time"]
    rows = (row(*family, hidden) for family in families() for hidden in (1, 2))
    print_table(f"`fit` beside {STARTS} random starts", header, rows)


if __name__ == "__main__":
    main()
