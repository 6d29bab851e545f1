"""Run a peer in its own environment. Each process keeps one peer process, for one thread's use."""

import pickle
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dlcore import MixedGraph, Study
from dlcore.graph.equivalence import pattern_graph

LIMIT = 60
"""CPU seconds."""


class Seconds(NamedTuple):
    """Of the peer's own call, without its imports or the passing of data."""

    wall: float
    cpu: float


def run_peer(name: str, study: Study, limit: float = LIMIT) -> tuple[MixedGraph | None, Seconds]:
    """Run GIES, UT-IGSP, GnIES or GnIES-rank, given the study's declared targets.

    The data are standardized by the control. The graph is None if the peer fails, or is stopped
    after `limit` CPU seconds.
    """
    control = study.samples[0]
    centre, spread = control.mean(axis=0), control.std(axis=0, ddof=1)
    samples = [((rows - centre) / spread).tolist() for rows in study.samples]
    targets = [np.flatnonzero(row).tolist() for row in study.declared]
    pattern, seconds = call_peer(name, samples, targets, limit=limit)
    return pattern and pattern_graph(study.variables, np.array(pattern)), seconds


def call_peer(name: str, *arguments: object, limit: float = LIMIT) -> tuple[list | None, Seconds]:
    """Run one of the `JOBS` of peers.py. Arrays go as lists, since its numpy is another."""
    process = _process()
    pickle.dump((name, arguments, limit), process.stdin)
    process.stdin.flush()
    pattern, *seconds = pickle.load(process.stdout)
    return pattern, Seconds(*seconds)


@cache
def _process() -> subprocess.Popen:
    """It ends with its input, and so with this process."""
    folder = Path(__file__).parent
    command = [folder.parent / ".venv-peers/bin/python", folder / "peers.py"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
