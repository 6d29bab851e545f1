"""The fits that the app opens on, kept on disk beside the compiled solver that made them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from dlcore import fitting
from dlcore.fitting import Fit
from dlcore.fitting.compiled.compiling import cache_folder
from dlcore.fitting.optima import Optimum
from dlcore.fitting.problem import pose
from dlcore.workspace import Analysis


def stored_fits(analysis: Analysis) -> list[Fit]:
    """What `store` kept for this very analysis and this version of the solver, if anything."""
    study, settings = analysis.study, analysis.settings.unscored()
    try:
        records = np.load(_path(analysis))
    except (OSError, ValueError, EOFError):
        return []
    problem = pose(study, settings)
    return [
        Fit(
            study,
            dag,
            settings,
            problem,
            Optimum(row["theta"].copy(), float(row["loss"]), True, ()),
        )
        for dag, row in zip(analysis.graphs, records, strict=True)
    ]


def store(analysis: Analysis, fits: tuple[Fit, ...]) -> None:
    if any(fit.degenerate or not fit.converged for fit in fits):
        return
    optima = {fit.dag: fit.optimum for fit in fits}
    layout = [("theta", float, fits[0].optimum.theta.shape), ("loss", float)]
    records = np.array([(optima[dag].theta, optima[dag].loss) for dag in analysis.graphs], layout)
    path = _path(analysis)
    with suppress(OSError):  # with nowhere to write, each start fits them again
        np.save(draft := path.with_stem(f"draft-{os.getpid()}"), records)
        draft.replace(path)


def _path(analysis: Analysis) -> Path:
    inputs = analysis.study.digest, analysis.settings, [dag.edges for dag in analysis.graphs]
    digest = hashlib.sha256(repr(inputs).encode())
    for source in sorted(Path(fitting.__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return cache_folder() / f"opening-{digest.hexdigest()[:16]}.npy"
