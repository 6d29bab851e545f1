"""Wrong edges of `discover`, with no settings given, beside its peers on the same data."""

import numpy as np
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import FAMILIES, print_table, random_design, seeds
from benchmarks.peer_calls import run_peer
from dlcore.baselines import boss, fci, ges
from dlcore.graph.metrics import wrong_edges
from dlcore.search import warm_up

GNIES_SEEDS = 10
"""A run takes seconds at 10 variables."""
CASES = [
    *((name, design, 50) for name, design in FAMILIES.items()),
    *((f"random, uneven, p = {p}", random_design(p), 20) for p in (20, 50)),
]


def trial(design, seed):
    simulation = dl.simulate(design, seed)
    study, truth = simulation.study, simulation.dag
    ranking = dl.discover(study)
    worse = ranking.best.score > dl.fit(study, truth, ranking.settings).score + 1e-6
    # Algorithm 2 gets the paper's settings, which rest on knowing the truth.
    paper = dl.Settings(design.hidden + 1, 0.5 if design.strength == "strong" else 1.0, "shift")
    graphs = [
        ranking.best.dag,
        dl.algorithm_2(study, paper).best.dag,
        ges(study),
        boss(study),
        fci(study),
    ]
    return [*(wrong_edges(graph, truth) for graph in graphs), worse]


def outside_peer(name, design, count):
    """Its mean wrong edges, over the runs that it finishes, and a cell that says so."""
    wrong = []
    for seed in seeds(count):
        simulation = dl.simulate(design, seed)
        if graph := run_peer(name, simulation.study)[0]:
            wrong.append(wrong_edges(graph, simulation.dag))
    if not wrong:
        return np.inf, "no answer" if count else ""
    finished = f" ({len(wrong)} finished)" * (len(wrong) < count)
    return np.mean(wrong), f"{np.mean(wrong):.1f}{finished}"


def peers_with_conditions(design, count):
    gnies_seeds = GNIES_SEEDS if design.variables == 10 else 0
    return outside_peer("UT-IGSP", design, count), outside_peer("GnIES-rank", design, gnies_seeds)


def row(name, design, count):
    results = np.array(Parallel(-1)(delayed(trial)(design, seed) for seed in seeds(count)))
    ours, *peers = results[:, :-1].mean(axis=0)
    error = results[:, 0].std(ddof=1) / np.sqrt(count)
    cells = [f"{ours:.2f} ± {error:.2f}", *(f"{peer:.1f}" for peer in peers)]
    means, texts = zip(*peers_with_conditions(design, count), strict=True)
    return (
        name,
        count,
        *cells,
        *texts,
        f"{ours / min(*peers, *means):.2f}",
        int(results[:, -1].sum()),
    )


def main():
    warm_up()
    header = [
        "Family",
        "Seeds",
        "`discover`",
        "Algorithm 2",
        "GES",
        "BOSS",
        "FCI",
        "UT-IGSP",
        "GnIES",
        "Ours / best peer",
        "Worse than the truth",
    ]
    print_table("Wrong edges", header, (row(*case) for case in CASES))


if __name__ == "__main__":
    main()
