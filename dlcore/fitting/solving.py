"""Fitting given graphs under settings of which none is left out."""

from collections.abc import Iterator, Sequence

from dlcore.base.errors import InputError
from dlcore.base.parallel import batches, in_parallel
from dlcore.base.progress import Progress, silent
from dlcore.data.study import Study
from dlcore.fitting.pooled.score import PooledScore, is_whole_screen
from dlcore.fitting.result import Fit
from dlcore.fitting.score import Score
from dlcore.fitting.targeted.score import TargetedScore
from dlcore.fitting.variances.score import VarianceScore
from dlcore.graph import Graph
from dlcore.model import MAX_HIDDEN, MAX_SCREEN_HIDDEN, Settings


def most_hidden(study: Study, settings: Settings) -> int:
    """The largest h̄ that this study takes under the noise model of `settings`."""
    pooled = "noise" not in settings.left_out and settings.model.hits and is_whole_screen(study)
    return min(MAX_SCREEN_HIDDEN if pooled else MAX_HIDDEN, len(study.variables) - 1)


def score_for(study: Study, settings: Settings) -> Score:
    if settings.hidden >= len(study.variables):
        raise InputError(
            f"{settings.hidden} hidden causes could explain any data on {len(study.variables)} "
            f"variables. Allow at most {len(study.variables) - 1}."
        )
    if settings.hidden > most_hidden(study, settings):
        raise InputError(
            f"Only a whole screen takes more than {MAX_HIDDEN} hidden causes. Allow fewer."
        )
    if not settings.model.hits:
        return VarianceScore.of(study, settings)
    if study.means is None:
        raise InputError(
            "The targeted model learns from means, and the study holds covariances only. "
            "Build it with Study.from_samples, or choose another noise model."
        )
    return (PooledScore if is_whole_screen(study) else TargetedScore).of(study, settings)


def fit_each(
    study: Study, dags: Sequence[Graph], settings: Settings, progress: Progress = silent
) -> Iterator[Fit]:
    """Yield the fit of each graph in order, working on all cores."""
    graphs = [dag.over(study.variables) for dag in dags]
    if not settings.model.hits:
        graphs = [graph.as_dag() for graph in graphs]
    score = score_for(study, settings)

    def fit_batch(batch: list[Graph]) -> list[Fit]:
        return [Fit(study, dag, settings, score, score.solve(dag.adjacency)) for dag in batch]

    # Handing a quick fit over costs much. A batch of targeted ones would hold up the progress.
    quick = not settings.model.hits and settings.hidden <= 1 and len(study.variables) < 20
    done, size = 0, 8 if quick and len(graphs) > 100 else 1
    for fits in in_parallel(fit_batch, batches(graphs, size)):
        yield from fits
        done += len(fits)
        progress(done / len(graphs), f"Fitted {done:,} of {len(graphs):,} graphs")
