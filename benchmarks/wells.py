"""What naming the wells is worth. Run as `python -m benchmarks.wells [FIRST_SEED]`."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import dlcore as dl
from benchmarks.families import FIRST_SEED, print_table

RUNS, ROUNDS, STABLE = 10, 10, 0.9
_SIZES = {"control_size": 600, "condition_size": 600, "wells": 3, "well_offsets": 0.5}
_BROAD = replace(dl.Design("random", 6, shifts="uneven"), **_SIZES)  # type: ignore[arg-type]
FAMILIES = {
    "Broad": _BROAD,
    "Knock-downs": dl.Design.screen("knockdown", 6, hidden=1, **_SIZES),
    "Knock-outs": dl.Design.screen("knockout", 6, hidden=1, **_SIZES),
}


def counts(study: dl.Study, made: dl.Simulation) -> Counter[tuple[str, bool]]:
    """By kind of claim, and by whether its edge is true."""
    ranking, true = dl.discover(study), set(made.dag.edges)
    found = Counter[tuple[str, bool]]()
    for row in ranking.edge_table().itertuples():
        right = (row.cause, row.effect) in true
        weight = made.model.effects[*map(study.variables.index, (row.effect, row.cause))]
        found["found", right] += 1
        found["supported", right] += row.status == "supported"
        found["covered", right] += row.low <= weight <= row.high
    if ranking.best.hits and not study.wells:  # searches of data that misfit so badly are slow
        return found
    for row in dl.bootstrap(ranking, ROUNDS).edge_table().itertuples():
        found["stable", (row.cause, row.effect) in true] += row.frequency >= STABLE
    return found


def rows(first: int) -> Iterator[list]:
    for family, design in FAMILIES.items():
        runs = [dl.simulate(design, seed) for seed in range(first, first + RUNS)]
        for how, prepare in (("named", lambda study: study), ("pooled", pooled)):
            total = Counter[tuple[str, bool]]()
            for made in runs:
                total.update(counts(prepare(made.study), made))
            claims = (
                f"{total[k, True]} / {total[k, False]}" if (k, True) in total else ""
                for k in ("found", "supported", "stable")
            )
            covered = f"{total['covered', True] / max(total['found', True], 1):.0%}"
            yield [f"{family}, {how}", sum(len(made.dag.edges) for made in runs), *claims, covered]


def pooled(study: dl.Study) -> dl.Study:
    tables = {name: study.rows(name) for name in study.conditions}
    return dl.Study.from_samples(tables, targets=study.targets)


if __name__ == "__main__":
    columns = ["Family", "True edges", "Found", "Supported", "Stable", "Intervals that cover"]
    first = int(sys.argv[1]) if sys.argv[1:] else FIRST_SEED
    print_table("Three wells with offsets of 0.5: right / wrong edges", columns, rows(first))
