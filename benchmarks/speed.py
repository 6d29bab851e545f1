"""Fitting, ranking and searching, beside utlvce and the `ges` package in the same run."""

import resource
from statistics import median
from time import perf_counter

import numpy as np

import dlcore as dl
from benchmarks.families import FIRST_SEED, print_table, random_design, seeds
from benchmarks.peer_calls import LIMIT, call_peer
from dlcore.experiments import sachs_protocol
from dlcore.graph.metrics import wrong_edges
from dlcore.search import warm_up


def peer(name, *arguments):
    """The peer's seconds. One that is stopped at the limit counts as the limit."""
    answer, seconds = call_peer(name, *arguments)
    assert answer is not None or seconds.cpu > LIMIT / 2, f"{name} failed"
    return LIMIT if answer is None else min(seconds.wall, LIMIT)


def utlvce(study, dag, hidden):
    return peer("utlvce", study.covariances.tolist(), study.sizes, dag.adjacency.tolist(), hidden)


def timed(call, *arguments):
    start = perf_counter()
    result = call(*arguments)
    return perf_counter() - start, result


def row(job, ours, theirs):
    ours, theirs = median(ours), median(theirs)
    over = "over " if theirs >= LIMIT else ""
    return job, f"{ours * 1000:,.1f} ms", f"{over}{theirs:.2f} s", f"{over}{theirs / ours:,.1f}×"


def fitting_rows():
    for p, count in ((10, 9), (20, 5), (50, 3)):
        runs = [dl.simulate(random_design(p, arbitrary_units=False), seed) for seed in seeds(count)]
        ours = [timed(dl.fit, run.study, run.dag, dl.Settings(2, 1.0, "shift"))[0] for run in runs]
        yield row(f"`fit`, p = {p}, h̄ = 2", ours, [utlvce(run.study, run.dag, 2) for run in runs])
    study, networks = dl.datasets.sachs(), dl.datasets.sachs_networks()
    classes = (dl.equivalent_dags(networks[name]) for name in ("Reconstructed", "Mooij and Heskes"))
    candidates = [dag for members in classes for dag in members]
    theirs = [utlvce(study, dag, 1) for dag in candidates[::40]]
    ours = [
        timed(dl.rank, study, candidates, dl.Settings(1, 0.5, "shift"))[0] / 358 for _ in range(5)
    ]
    yield row("`rank`, a candidate of the 358 for Sachs", ours, theirs)
    whole = median(timed(sachs_protocol)[0] for _ in range(3))
    job, ours, theirs_each, _ = row("Sachs protocol, a fit of the 2,506", [whole / 2506], theirs)
    yield job, ours, theirs_each, f"in all, {whole / median(theirs):.1f} of its fits"


def search_rows():
    for p, count in ((10, 9), (20, 5), (50, 1)):
        given, chosen, statuses, theirs = [], [], [], []
        for seed in seeds(count):
            study = dl.simulate(random_design(p, arbitrary_units=False), seed).study
            given.append(timed(dl.discover, study, dl.Settings(2, 1.0, "shift"))[0])
            seconds, ranking = timed(dl.discover, study)
            chosen.append(seconds)
            statuses.append(timed(ranking.edge_table)[0])
            rows = np.vstack([each - each.mean(axis=0) for each in study.samples])
            theirs.append(peer("ges", rows.tolist()))
        extra = (f"{median(chosen):.2f} s", f"+{median(statuses) / median(chosen):.0%}")
        yield *row(p, given, theirs), *extra


def large_rows():
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        run = dl.simulate(random_design(100), seed)
        seconds, ranking = timed(dl.discover, run.study)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        yield seed, f"{seconds:.1f} s", wrong_edges(ranking.best.dag, run.dag), f"{peak:.0f} MB"


def main():
    warm_up()
    print_table("Fitting", ["Job", "Ours", "utlvce", "Faster by"], fitting_rows())
    header = ["p", "Settings given", "`ges`", "Faster by", "Settings chosen", "Statuses add"]
    print_table("Searching", header, search_rows())
    print_table(
        "Searching 100 variables", ["Seed", "Time", "Wrong edges", "Peak memory"], large_rows()
    )


if __name__ == "__main__":
    main()
