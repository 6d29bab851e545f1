"""Damaged files give a result or an InputError, and nothing else."""

import io
import os
import random

import flowio
import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import GRAPH_FORMATS, Choices, interpret, load_tables, tables_xlsx

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
PIECES = [
    *'",;\t \n\r.-01e[]{}<>|:=#\\\0γ²', "->", "--", "NA", "inf", "1e999",
    "\n\n", "Total", "targets", "```",
]  # fmt: skip
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 2)).round(2), columns=["a", "b"])
LONG = FRAME.assign(condition=list("xxxxyyyy"), targets=[""] * 4 + ["a"] * 4)
TUBE = io.BytesIO()
flowio.create_fcs(TUBE, FRAME.to_numpy().ravel(), ["a", "b"], None, {"spill": "2,a,b,1,0.1,0,1"})
TABLES = {
    "long.csv": LONG.to_csv().encode(),
    "commas.csv": FRAME.assign(on=[0, 1] * 4).to_csv(sep=";", decimal=",", index=False).encode(),
    "spaces.txt": FRAME.to_string(header=False).encode(),
    "long.parquet": LONG.to_parquet(),
    "long.xlsx": tables_xlsx({"a": LONG}),
    "tube.fcs": TUBE.getvalue(),
}


def damaged(content):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        data = bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 6])):
            start = rng.randrange(len(data) + 1)
            piece = rng.choice([*map(str.encode, PIECES), b"\xff", b"", content[start:][:30]])
            data[start : start + rng.choice([0, 0, 1, 1, len(piece), 9, 200])] = piece
        yield bytes(data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TABLES)
def test_tables(name):
    for k, content in enumerate(damaged(TABLES[name])):
        try:
            tables = load_tables(
                [(name, content)] + [("other.csv", TABLES["long.csv"])] * (k % 4 == 0)
            )
        except dl.InputError:
            continue
        reading = interpret(tables, Choices(transform="auto"))
        assert reading.problem or np.isfinite(reading.study.covariances).all()


@pytest.mark.parametrize("format", GRAPH_FORMATS)
def test_graphs(format):
    dag = dl.Dag(["A", "IFN γ", "C", "D"], [("A", "IFN γ"), ("C", "IFN γ")])
    for k, content in enumerate(damaged(dl.graph_text(dag, format).encode())):
        try:
            parsed = dl.parse_graph(
                content, "", dag.variables if k % 2 else None, format=None if k % 3 else format
            )
            first = next(parsed.dags())
        except dl.InputError:
            continue
        assert set(first.variables) == set(parsed.graph.variables)
