"""Fitting given graphs: the optimum of the paper's Algorithm 1."""

from collections.abc import Iterator, Sequence

from dlcore.base.errors import InputError, typed
from dlcore.base.parallel import batches, on_all_cores
from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.fitting.optima import best_optimum
from dlcore.fitting.problem import pose
from dlcore.fitting.result import Fit
from dlcore.graph import Dag
from dlcore.model import Settings

__all__ = ["Fit", "fit", "fit_each"]


@typed
def fit(study: Study, dag: Dag, settings: Settings | None = None) -> Fit:
    """Fit one graph. Variables that it does not name are left unconnected."""
    return next(fit_each(study, [dag], settings))


def fit_each(
    study: Study, dags: Sequence[Dag], settings: Settings | None = None, progress: Progress = silent
) -> Iterator[Fit]:
    """Yield the `fit` of each graph in order, working on all cores."""
    chosen = settings or Settings()
    if not all(isinstance(dag, Dag) for dag in dags):
        raise InputError("Each candidate must be a Dag. Build one with Dag(variables, edges).")
    graphs = [dag.over(study.variables) for dag in dags]
    problem = pose(study, chosen)

    def fit_batch(batch: list[Dag]) -> list[Fit]:
        optima = (best_optimum(problem, dag.adjacency.copy(), chosen.hidden) for dag in batch)
        return [
            Fit(study, dag, chosen, problem, best) for dag, best in zip(batch, optima, strict=True)
        ]

    quick = chosen.hidden <= 1 and len(study.variables) < 20  # so handing over costs much
    done, size = 0, 8 if quick and len(graphs) > 100 else 1
    for fits in on_all_cores(fit_batch, batches(graphs, size)):
        yield from fits
        done += len(fits)
        progress(done / len(graphs), f"Fitted {done:,} of {len(graphs):,} graphs")
