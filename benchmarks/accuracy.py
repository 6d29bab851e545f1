"""Wrong edges of `discover`, with no settings given, beside its peers on the same data."""

import numpy as np
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import FAMILIES, print_table, random_design, seeds
from dlcore.baselines import boss, fci, ges
from dlcore.graph.metrics import wrong_edges
from dlcore.search import warm_up


def trial(design, seed):
    simulation = dl.simulate(design, seed)
    study, truth = simulation.study, simulation.dag
    ranking = dl.discover(study)
    worse = ranking.best.score > dl.fit(study, truth, ranking.settings).score + 1e-6
    # Algorithm 2 gets the paper's settings, which rest on knowing the truth.
    paper = dl.Settings(design.hidden + 1, 0.5 if design.strength == "strong" else 1.0)
    graphs = [
        ranking.best.dag,
        dl.algorithm_2(study, paper).best.dag,
        ges(study),
        boss(study),
        fci(study),
    ]
    return [*(wrong_edges(graph, truth) for graph in graphs), worse]


def row(name, design, count):
    results = np.array(Parallel(-1)(delayed(trial)(design, seed) for seed in seeds(count)))
    ours, *peers = results[:, :-1].mean(axis=0)
    error = results[:, 0].std(ddof=1) / np.sqrt(count)
    cells = [f"{ours:.2f} ± {error:.2f}", *(f"{peer:.1f}" for peer in peers)]
    return name, count, *cells, f"{ours / min(peers):.2f}", int(results[:, -1].sum())


def main():
    warm_up()
    cases = [(name, design, 50) for name, design in FAMILIES.items()]
    cases += [(f"random, uneven, p = {p}", random_design(p), 20) for p in (20, 50)]
    header = [
        "Family",
        "Seeds",
        "`discover`",
        "Algorithm 2",
        "GES",
        "BOSS",
        "FCI",
        "Ours / best peer",
        "Worse than the truth",
    ]
    print_table("Wrong edges", header, (row(*case) for case in cases))


if __name__ == "__main__":
    main()
