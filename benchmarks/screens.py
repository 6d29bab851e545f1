"""Screens of targeted perturbations, with no settings given, beside peers that use the targets."""

from statistics import median
from time import perf_counter, process_time

import numpy as np

import dlcore as dl
from benchmarks.families import SCREENS, claims, print_table, seeds
from benchmarks.peer_calls import run_peer
from dlcore.baselines import gies, inversion
from dlcore.search import warm_up

SEEDS = 20
TIMED_SEEDS = {10: 9, 20: 3}


def timed(call, *arguments):
    """(wall seconds, CPU seconds, result)"""
    wall, cpu = perf_counter(), process_time()
    result = call(*arguments)
    return perf_counter() - wall, process_time() - cpu, result


def pairs(by_condition):
    return {(condition, name) for condition, names in by_condition.items() for name in names}


def trial(design, seed):
    made = dl.simulate(design, seed)
    study, truth = made.study, made.graph
    _, search, ranking = timed(dl.discover, study)
    _, statuses, edges = timed(ranking.edge_table)
    hits = ranking.target_table().query("status == 'supported'")
    named, real = set(zip(hits.condition, hits.variable, strict=True)), pairs(made.hits)
    if design.perturbation == "inhibitor":  # of a variable with no effects, it changes nothing
        real = {hit for hit in real if any(cause == hit[1] for cause, _ in truth.edges)}
    inverted = np.nan
    if design.declared and design.perturbation != "inhibitor":
        inverted = dl.wrong_edges(inversion(study), truth)
    return {
        "wrong": dl.wrong_edges(ranking.best.graph, truth),
        "loop": bool(ranking.best.graph.loops),
        "gies": dl.wrong_edges(gies(study.with_targets(made.hits)), truth),
        "inversion": inverted,
        "claims": claims(edges, truth.edges),
        "edges": len(truth.edges),
        "hits": np.array([len(named & real), len(real), len(named)]),
        "seconds": np.array([search, statuses]),
    }


def row(name, design):
    trials = [trial(design, seed) for seed in seeds(SEEDS)]
    total = {key: sum(each[key] for each in trials) for key in trials[0]}
    error = np.std([each["wrong"] for each in trials], ddof=1) / np.sqrt(SEEDS)
    (right, wrong, *_), (found, real, named) = total["claims"], total["hits"]
    # A broad condition changes every variable, and is not among the simulation's hits.
    blind = not design.declared and design.perturbation != "mixed"
    return (
        name,
        f"{total['wrong'] / SEEDS:.2f} ± {error:.2f}",
        f"{total['loop']} of {SEEDS}",
        f"{total['gies'] / SEEDS:.1f}",
        "" if np.isnan(total["inversion"]) else f"{total['inversion'] / SEEDS:.1f}",
        f"{right / total['edges']:.0%}",
        f"{wrong} of {right + wrong}",
        f"{found / real:.0%}, {found / named:.0%}" if blind else "",
        f"{total['seconds'][0] / SEEDS:.2f} s",
        f"+{total['seconds'][1] / total['seconds'][0]:.0%}",
    )


def timing_rows():
    for p, count in TIMED_SEEDS.items():
        studies = [dl.simulate(dl.Design.screen(variables=p), seed).study for seed in seeds(count)]
        ours = [timed(dl.discover, study) for study in studies]
        theirs = [run_peer("GIES", study)[1] for study in studies]
        wall, cpu = (median(each[k] for each in ours) for k in range(2))
        peer = median(each.wall for each in theirs)
        yield p, f"{wall:.2f} s", f"{cpu:.2f} s", f"{peer:.2f} s", f"{wall / peer:.2f}"


def main():
    warm_up()
    dl.discover(dl.simulate(dl.Design.screen(variables=4)).study).edge_table()
    header = ["Family", "Wrong edges", "With a loop", "GIES", "Inversion", "True edges supported"]
    header += ["Supported and wrong", "Hits found, and real", "CPU", "Statuses add"]
    print_table("Screens", header, (row(*case) for case in SCREENS.items()))
    print_table("Time", ["p", "Ours", "Our CPU", "`gies`", "Ours / `gies`"], timing_rows())


if __name__ == "__main__":
    main()
