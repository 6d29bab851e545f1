"""Data that others made. Give a folder laid out as docs/benchmarks.md says."""

import sys
from itertools import islice, product
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import dlcore as dl
from benchmarks.families import claims, print_table, seeds
from benchmarks.peer_calls import run_peer
from dlcore.baselines import gies, inversion
from dlcore.search import warm_up

PEERS = ["GIES", "UT-IGSP", "GnIES", "Inversion"]
COLOURS = ["red", "green", "blue"]
SENSORS = ["ir_1", "ir_2", "ir_3", "vis_1", "vis_2", "vis_3"]


def anonymous(study, targets=()):
    names = {name: f"condition {e}" for e, name in enumerate(study.conditions)}
    tables = {names[name]: study.rows(name) for name in names}
    return dl.Study.from_samples(tables, targets={names[c]: targets[c] for c in targets})


def part(study, conditions, variables):
    tables = {name: study.rows(name)[variables] for name in [study.control, *conditions]}
    targets = {c: set(study.targets.get(c, ())) & set(variables) for c in conditions}
    return dl.Study.from_samples(tables, targets=targets)


def tunnel_cases(folder):
    study = dl.read_study(folder / "light_tunnel", without=["v_reg"])
    truth = pd.read_csv(folder / "truth" / "light_tunnel.csv").to_numpy().tolist()
    lit = [c for c in study.conditions if any(w in c for w in [*COLOURS, "_l_"])]
    others = [name for name in study.variables if name not in COLOURS]
    turned = [name for name in study.conditions if "pol_1" in name]
    yield "Light tunnel, targets declared", study, truth
    yield "The same, behind neutral names", anonymous(study), truth
    # The other experiments change a sensor's gain, which GIES would take for cutting it off.
    setting = {c: aimed for c, aimed in study.targets.items() if not {"t", "v"} & {*c.split("_")}}
    yield "Only the 11 set variables declared", anonymous(study, setting), truth
    yield "Only their 11 experiments", part(study, setting, list(study.variables)), truth
    yield "Colours hidden", part(study, lit, others), truth
    yield "Reference alone", part(study, [], ["current", *SENSORS]), truth
    yield "red and ir_3 under pol_1", part(study, turned, ["red", "ir_3"]), truth


def shuffled_cases(folder):
    study = dl.read_study(folder / "dixit" / "cells.csv")
    rows = pd.concat(map(study.rows, study.conditions)).sample(frac=1, random_state=0)
    ends = np.cumsum(study.sizes)
    tables = {
        c: rows.iloc[end - n : end]
        for c, n, end in zip(study.conditions, study.sizes, ends, strict=True)
    }
    yield (
        "Perturb-seq, shuffled, as targets",
        dl.Study.from_samples(tables, targets=study.targets),
        [],
    )
    yield "The same, as `do`", dl.Study.from_samples(tables, do=study.targets), []
    control = study.rows(study.control)
    halves = {"control": control.iloc[::2], "sham": control.iloc[1::2]}
    yield (
        "Control cells, sham `do` on Junb",
        dl.Study.from_samples(halves, do={"sham": ["Junb"]}),
        [],
    )


def inspre_cases(folder):
    for name, words in (("acyclic", "50 genes"), ("loops", "with loops")):
        truth = pd.read_csv(folder / "truth" / f"inspre_{name}.csv").iloc[:, :2].to_numpy().tolist()
        study = dl.read_study(folder / "inspre" / f"{name}.parquet")
        yield f"inspre's simulator, {words}", study, truth


def dream_rows(folder):
    """The z-score rule calls an edge where a knock-out moves a gene by 3 standard deviations."""
    for number in (1, 2):
        stem = folder / "dream4" / f"insilico_size100_{number}"
        outs, downs = (
            pd.read_csv(f"{stem}_{k}.tsv", sep="\t") for k in ("knockouts", "knockdowns")
        )
        gold = pd.read_csv(f"{stem}_goldstandard.tsv", sep="\t", header=None)
        true, genes = (
            set(zip(gold[0][gold[2] == 1], gold[1][gold[2] == 1], strict=True)),
            outs.columns,
        )
        tables, targets = {"wild type": downs.median().to_frame().T}, {}
        for kind, rows in (("out", outs), ("down", downs)):
            for k, gene in enumerate(genes):
                tables[f"{gene} {kind}"], targets[f"{gene} {kind}"] = rows.iloc[[k]], [gene]
        start = process_time()
        edges = dl.discover(dl.Study.from_samples(tables, targets=targets)).edge_table()
        seconds, (right, wrong, *_) = process_time() - start, claims(edges, true)
        others = outs.mask(np.eye(len(genes), dtype=bool))
        moved = np.argwhere(((others - others.mean()) / others.std(ddof=0)).abs().to_numpy() > 3)
        ruled = {(genes[j], genes[k]) for j, k in moved}
        found = set(zip(edges.cause, edges.effect, strict=True))
        scores = (
            f"{2 * len(each & true) / (len(each) + len(true)):.2f}" for each in (found, ruled)
        )
        yield number, len(true), *scores, right, wrong, f"{seconds:.1f} s"


def wrong_by_peers(study, truth):
    """GnIES is too slow beyond 20 variables."""
    gnies = len(study.variables) <= 20 and run_peer("GnIES-rank", study)[0]
    graphs = gies(study), run_peer("UT-IGSP", study)[0], gnies, inversion(study)
    return [dl.wrong_edges(graph, truth) if graph else "" for graph in graphs]


def truth_among(study, edges):
    return dl.Graph(study.variables, [e for e in edges if set(e) <= set(study.variables)])


def seed_row(name, study, edges):
    """Where the model misfits, the score has many optima, and the starts decide among them."""
    truth, rankings = truth_among(study, edges), [dl.discover(study, seed=k) for k in seeds(8)]
    wrong = sorted(dl.wrong_edges(ranking.best.graph, truth) for ranking in rankings)
    right, false, *_ = np.transpose([claims(r.edge_table(), truth.edges) for r in rankings])
    return name, ", ".join(map(str, wrong)), f"{right.min()} to {right.max()}", false.sum()


def spoiled(truth, rng):
    """A quarter of the links are dropped, five join the sensors, and all follow a random order."""
    links = [edge for edge in truth.edges if rng.random() < 0.75]
    links += [rng.choice([*SENSORS, "current"], 2, replace=False).tolist() for _ in range(5)]
    order = rng.permutation(truth.variables).tolist()
    return dl.Dag(truth.variables, sorted({tuple(sorted(e, key=order.index)) for e in links}))


def spoiled_row(name, study, edges):
    """What is claimed of a wrong graph that a user brings, with no rival beside it."""
    truth, total, false = truth_among(study, edges), 0, 0
    for seed, hidden in product(seeds(12), (1, 3)):
        dag = spoiled(truth, np.random.default_rng(seed))
        table = dl.rank(study, [dag], dl.Settings(hidden, 0.5, "targeted")).edge_table()
        total += claims(table, truth.edges)
        false += len({*dag.edges} - {*truth.edges})
    return name, false, *total[:2]


def row(name, study, edges):
    truth = truth_among(study, edges)
    start = process_time()
    ranking = dl.discover(study)
    right, wrong, real, false = claims(ranking.edge_table(), truth.edges)
    seconds = process_time() - start
    peers = wrong_by_peers(study, truth) if edges and study.targets else [""] * len(PEERS)
    errors = dl.wrong_edges(ranking.best.graph, truth) if edges else ""
    return (
        name,
        ranking.settings.noise,
        errors,
        *peers,
        right,
        wrong,
        f"{false} of {real + false}",
        f"{seconds:.1f} s",
    )


def sachs_rows(folder):
    first = dl.datasets.sachs(["cd3cd28", "aktinhib", "g0076", "psitect", "u0126", "ly"])
    files = {
        path.stem.partition("+")[2] or "control": path for path in (folder / "sachs_icam").iterdir()
    }
    tables = {
        name: np.log(pd.read_csv(path)).set_axis(first.variables, axis=1)
        for name, path in files.items()
    }
    targets = {c: first.targets[c.replace("psit", "psitect")] for c in tables if c != "control"}
    second = dl.Study.from_samples(tables, control="control", targets=targets)
    for name, study in (("cd3cd28", first), ("with ICAM-2", second)):
        edges = dl.discover(study).edge_table()
        supported = edges[edges.status == "supported"]
        yield name, len(edges), ", ".join(supported.cause + " → " + supported.effect) or "none"


def main(folder):
    warm_up()
    cases = (case for each in (tunnel_cases, shuffled_cases, inspre_cases) for case in each(folder))
    header = ["Data", "Model", "Wrong edges", *PEERS, "Supported and right", "Supported and wrong"]
    print_table("Real data", [*header, "Open and false", "CPU"], (row(*case) for case in cases))
    header = ["Data", "Wrong edges", "Supported and right", "Supported and wrong, in all"]
    print_table("Other seeds", header, (seed_row(*c) for c in islice(tunnel_cases(folder), 3)))
    header = ["Data", "False edges given", "Supported and right", "Supported and wrong"]
    print_table("Wrong graphs", header, (spoiled_row(*c) for c in islice(tunnel_cases(folder), 5)))
    header = [
        "Network",
        "Edges",
        "F1",
        "F1 of the z-score rule",
        "Supported and right",
        "Supported and wrong",
        "CPU",
    ]
    print_table("DREAM4, 100 genes", header, dream_rows(folder))
    print_table("The Sachs replicates", ["Set", "Edges", "Supported"], sachs_rows(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
