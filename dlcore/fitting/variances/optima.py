"""Finding the best of a graph's local optima, by growing the hidden causes one at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dlcore.fitting.score import TOLERANCE, degenerate_variables
from dlcore.fitting.variances.compiled.descent import em_steps, newton_steps
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.compiled.starts import propose_starts
from dlcore.fitting.variances.problem import hidden_count

_NEWTON_STEPS = 200
_POLISHED = 3
_MARGIN = 0.004
_SAME, _ROUGH = 1e-6, 1e-5


class Screening(NamedTuple):
    """Every start takes a few EM steps, and the best go on."""

    first_steps: int
    survivors: int
    later_steps: int = 16
    pairs: int = 6
    stand_ins: bool = False


QUICK, _BRIEF, _USUAL = Screening(4, 4), Screening(7, 8), Screening(10, 12)
# EM crawls where a hidden cause is nearly a measured variable.
_DEEP = Screening(31, 3, 31, pairs=4, stand_ins=True)


class Optimum(NamedTuple):
    theta: np.ndarray
    loss: float
    converged: bool
    degenerate: tuple[int, ...]


def polish(
    problem: Problem, adjacency: np.ndarray, start: np.ndarray, tolerance: float = TOLERANCE
) -> Optimum:
    """The local optimum that Newton's method reaches from `start`."""
    theta = start.copy()
    theta[: len(adjacency), : len(adjacency)] *= adjacency.T
    loss, converged, _ = newton_steps(problem, adjacency, theta, _NEWTON_STEPS, tolerance)
    p, m = problem.live.shape
    degenerate = degenerate_variables(theta[:p, :p], theta[:p, p:-m], theta[:p, -m])
    return Optimum(theta, loss, converged, degenerate)


def blank(problem: Problem) -> np.ndarray:
    """No edge, no hidden cause and unit noise: EM's first step from here is least squares."""
    p, m = problem.live.shape
    return np.hstack([np.zeros((p, p)), np.ones((p, m))])


def without_hidden(problem: Problem, adjacency: np.ndarray) -> list[Optimum]:
    theta = blank(problem)
    em_steps(problem, adjacency[None], theta[None], 19)
    return [polish(problem, adjacency, theta)]


def best_optimum(
    problem: Problem, adjacency: np.ndarray, hidden: int, misfits: Callable[[Optimum], bool]
) -> Optimum:
    optima = without_hidden(problem, adjacency)
    for h in range(1, hidden + 1):
        keep = 2 if h < hidden else 1
        smaller, optima = optima, grow(problem, adjacency, optima, keep)
        # One cause misfits wherever there are two, so it is searched harder only if two misfit too.
        if (h > 1 or hidden == 1) and misfits(optima[0]):
            if h == 2 and (one := _search_harder(problem, adjacency, smaller[0])) is not smaller[0]:
                optima = grow(problem, adjacency, [one, *smaller[1:]], keep)
            optima[0] = _search_harder(problem, adjacency, optima[0])
    return optima[0]


def _search_harder(problem: Problem, adjacency: np.ndarray, best: Optimum) -> Optimum:
    """Where the model misfits, many flaws compete for each hidden cause, and optima abound.

    The first cause sets ψ for all the others, so they are also grown under tighter bounds on it.
    """
    best, hidden = _exchange(problem, adjacency, best), hidden_count(problem, best.theta)
    if hidden == 1:
        return best
    start = blank(problem)
    em_steps(problem, adjacency[None], start[None], _USUAL.first_steps)
    for most in {1.0, (1 + problem.most_hidden) / 2} - {problem.most_hidden}:
        least = max(problem.least_hidden, 1 / most)
        tighter, theta = problem._replace(least_hidden=least, most_hidden=most), start
        for _ in range(hidden):
            theta = screened_starts(tighter, adjacency, theta[None], _BRIEF)[0][1]
        theta = _exchange(tighter, adjacency, polish(tighter, adjacency, theta, _ROUGH)).theta
        other = polish(problem, adjacency, theta)
        if other.loss < best.loss - _SAME and not other.degenerate:
            best = _exchange(problem, adjacency, other)
    return best


def _exchange(problem: Problem, adjacency: np.ndarray, best: Optimum) -> Optimum:
    """Drop each hidden cause and grow another, while that helps."""
    while True:
        narrower = _each_dropped(problem, best.theta)
        em_steps(problem, adjacency[None], narrower, _USUAL.first_steps)
        loss, start = screened_starts(problem, adjacency, narrower, _DEEP)[0]
        if not loss < best.loss - 100 * _SAME:
            return best
        other = polish(problem, adjacency, start)
        if other.degenerate or not other.loss < best.loss:
            return best
        best = other


def _each_dropped(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """A theta for each hidden cause, with that cause turned into noise."""
    (p, m), h = problem.live.shape, hidden_count(problem, theta)
    noise, sizes = theta[:p, -m:], theta[p, -m:]
    relative = theta[:p, p:-m] / np.sqrt(noise[:, :1])
    loadings = theta[:p, p:-m] @ np.linalg.eigh(relative.T @ relative)[1]
    thetas = np.zeros((h, p + (h - 1) ** 2, p + h - 1 + m))
    thetas[:, p::h, -m:] = sizes
    for a in range(h):
        absorbed = noise + loadings[:, a, None] ** 2 * sizes
        thetas[a, :p] = np.hstack([theta[:p, :p], np.delete(loadings, a, axis=1), absorbed])
    return thetas


def grow(
    problem: Problem, adjacency: np.ndarray, smaller: list[Optimum], keep: int = 1
) -> list[Optimum]:
    """Up to `keep` distinct optima with one more hidden cause, best first.

    The first is never worse than `smaller[0]`, and is degenerate only if all such optima are.
    """
    thetas = np.array([each.theta for each in smaller])
    found: list[Optimum] = []
    sound: list[Optimum] = []
    screened = screened_starts(problem, adjacency, thetas, _USUAL)
    for tried, (loss, start) in enumerate(screened):
        if len(sound) >= keep and (
            tried >= _POLISHED + keep - 1 or loss > sound[keep - 1].loss + _MARGIN
        ):
            break
        if any(_alike(problem, start, other.theta) for other in found):
            continue
        optimum = polish(problem, adjacency, start)
        if all(abs(optimum.loss - other.loss) > _SAME for other in found):
            found.append(optimum)
            if not optimum.degenerate and optimum.loss <= smaller[0].loss:
                sound = sorted([*sound, optimum], key=lambda each: each.loss)
    if sound:
        return sound[:keep]
    best = min(found, key=lambda each: each.loss)
    if best.loss <= smaller[0].loss:
        return [best]
    return [polish(problem, adjacency, widen(problem, smaller[0].theta))]


def widen(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """The same model with one more hidden cause, which affects nothing."""
    (p, m), h = problem.live.shape, hidden_count(problem, theta)
    wider = np.zeros((p + (h + 1) ** 2, p + h + 1 + m))
    wider[:p, : p + h], wider[:p, -m:] = theta[:p, : p + h], theta[:p, -m:]
    hidden = wider[p:].reshape(h + 1, h + 1, -1)[:, :, -m:]
    hidden[:h, :h] = theta[p:, -m:].reshape(h, h, m)
    hidden[h, h] = theta[p, -m:] if h and not problem.full_hidden else 1
    return wider


def screened_starts(
    problem: Problem, adjacency: np.ndarray, thetas: np.ndarray, screening: Screening
) -> list[tuple[float, np.ndarray]]:
    """(loss, theta) of the best starts with one more hidden cause than `thetas`, best first."""
    graph, p, batches = adjacency[None], len(adjacency), []
    for theta in thetas:
        moments = em_steps(problem, graph, theta[None], 0)[1]
        starts = np.repeat(widen(problem, theta)[None], p + 4 * screening.pairs, axis=0)
        count = propose_starts(problem, theta, moments, starts, screening.stand_ins)
        batches.append(starts[:count])
    starts = np.concatenate(batches)
    losses = em_steps(problem, graph, starts, screening.first_steps)[0]
    starts = starts[losses.argsort()[: screening.survivors]]
    losses = em_steps(problem, graph, starts, screening.later_steps)[0]
    return [(losses[i], starts[i]) for i in losses.argsort()]


def _alike(problem: Problem, theta: np.ndarray, other: np.ndarray) -> bool:
    """Whether two solutions have nearly the same hidden effects."""
    p, m = problem.live.shape
    spread = np.sqrt(other[:p, -m, None])
    ours, theirs = theta[:p, p:-m] / spread, other[:p, p:-m] / spread
    shared = theirs @ theirs.T
    return bool(np.abs(ours @ ours.T - shared).max() < 0.1 * shared.max())
