"""Fits kept on disk beside the compiled solver that made them, so that the app opens at once."""

import hashlib
import os
import pickle
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dlcore.data.study import Study
from dlcore.fitting.compiled.caching import cache_folder
from dlcore.fitting.result import Fit
from dlcore.fitting.solving import score_for
from dlcore.graph import Graph
from dlcore.model import Settings


def stored_fits(study: Study, dags: Sequence[Graph], settings: Settings) -> list[Fit]:
    """What `store_fits` kept for these very graphs and this version of the solver, if anything."""
    try:  # numba keeps its machine code in this folder as pickles too
        solutions = pickle.loads(_path(study, dags, settings).read_bytes())
    except (OSError, pickle.UnpicklingError, EOFError):
        return []
    score = score_for(study, settings)
    return [Fit(study, dag, settings, score, solutions[dag.edges]) for dag in dags]


def store_fits(fits: Sequence[Fit]) -> None:
    path = _path(fits[0].study, [fit.graph for fit in fits], fits[0].settings)
    solutions = {fit.graph.edges: replace(fit.solution) for fit in fits}  # without what was derived
    with suppress(OSError):  # with nowhere to write, each start fits them again
        (draft := path.with_stem(f"draft-{os.getpid()}")).write_bytes(pickle.dumps(solutions))
        draft.replace(path)


def _path(study: Study, dags: Sequence[Graph], settings: Settings) -> Path:
    inputs = study.digest, settings.unscored(), sorted(dag.edges for dag in dags)
    digest, package = hashlib.sha256(repr(inputs).encode()), Path(__file__).parents[1]
    for source in sorted([*package.glob("fitting/**/*.py"), *package.glob("model/*.py")]):
        digest.update(source.read_bytes())
    return cache_folder() / f"fits-{digest.hexdigest()[:16]}.pickle"
