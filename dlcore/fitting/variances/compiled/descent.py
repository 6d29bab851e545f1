"""The kernels that Python calls: Newton's steps to a local optimum, and EM's to screen starts."""

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, list_inputs, zeros
from dlcore.fitting.compiled.compiling import kernel
from dlcore.fitting.variances.compiled.em import run_em, workspace
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.compiled.newton import factorise, list_edges, take_step

_LEAST_DAMPING, _FIRST_DAMPING, _HOPELESS_DAMPING = 1e-9, 1e-3, 1e6
# Damping falls fast after a step that gained at least half of what was predicted, else slowly.
_FAST_RELIEF, _SLOW_RELIEF = 10, 2


@kernel
def newton_steps(
    problem: Problem, adjacency: np.ndarray, theta: np.ndarray, steps: int, tolerance: float
) -> tuple[float, bool, np.ndarray]:
    """Move theta in place by at most `steps` Newton steps.

    Returns the loss, whether it converged, and the last factored system.
    With no steps, that is the system at theta itself.
    """
    p, m = problem.live.shape
    h = theta.shape[1] - p - m
    inputs, work = list_inputs(adjacency, h), workspace(problem, h)
    edges, trial = list_edges(inputs, h), zeros(theta.shape[0], theta.shape[1])
    loss = run_em(problem, inputs, theta, work, min(steps, 1))
    damping = _FIRST_DAMPING if steps else _LEAST_DAMPING
    taken = 0
    while True:
        definite, system = factorise(problem, edges, theta, work, damping)
        if (definite and taken >= steps) or damping > _HOPELESS_DAMPING:
            return loss, False, system
        taken += 1
        if not definite:
            damping = max(5 * damping, 1e-6)
            continue
        fall = take_step(problem, edges, theta, system, trial)
        converged = fall < tolerance and damping <= _FIRST_DAMPING
        # EM steps mend what a quadratic model gets wrong about variances and bounds.
        trial_loss = run_em(problem, inputs, trial, work, 1 if fall < 1e-6 else 4)
        if trial_loss <= loss + 1e-11:
            copy_into(theta, trial)
            relief = _FAST_RELIEF if loss - trial_loss > fall / 2 else _SLOW_RELIEF
            damping = max(damping / relief, _LEAST_DAMPING)
            loss = trial_loss
        else:
            run_em(problem, inputs, theta, work, 0)
            damping = max(10 * damping, 1e-5)
        if converged:
            return loss, True, system


@kernel
def em_steps(
    problem: Problem, adjacencies: np.ndarray, thetas: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move each theta in place by EM steps under its own graph, or all under a single one.

    Returns their losses, and the moments of (X, H) at the last of them.
    """
    p, m = problem.live.shape
    h = thetas.shape[2] - p - m
    work, losses = workspace(problem, h), zeros(1, len(thetas))[0]
    for i in range(len(thetas)):
        adjacency, theta = adjacencies[min(i, len(adjacencies) - 1)], thetas[i]
        for k in range(p):
            for j in range(p):
                theta[k, j] *= adjacency[j, k]
        losses[i] = run_em(problem, list_inputs(adjacency, h), theta, work, steps)
    return losses, work.moments
