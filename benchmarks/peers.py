"""The peers' side of `peer_calls`: answers pickled jobs until its input ends.

It runs in the peers' own environment, since utlvce needs numpy 1. Each job prepares its input and
returns the call that is timed. In a graph, row = cause, and an undirected link is set both ways.
"""

import pickle
import random
import signal
import sys
from functools import partial
from time import perf_counter, process_time

import conditional_independence as ci
import ges
import gies
import gnies
import numpy as np
from graphical_model_learning import unknown_target_igsp
from utlvce.score import Score

# The defaults of utlvce's own entry points.
OPTIONS = {
    "psi_max": None,
    "psi_fixed": False,
    "max_iter": 1000,
    "threshold_dist_B": 1e-3,
    "threshold_fluctuation": 1e-5,
    "max_fluctuations": 5,
    "threshold_score": 1e-5,
    "learning_rate": 1,
}
UT_IGSP_LEVEL = 0.001


def score_dag(covariances, sizes, adjacency, hidden):
    score = Score((np.array(covariances), np.array(sizes)), num_latent=hidden, **OPTIONS)
    adjacency = np.array(adjacency, dtype=int)

    def call():
        score.score_dag(adjacency, set(range(len(adjacency))))
        return adjacency

    return call


def pooled_ges(rows):
    rows = np.array(rows)
    twice_bic = np.log(len(rows))
    return lambda: ges.fit(ges.scores.GaussObsL0Pen(rows, lmbda=twice_bic))[0]


def run_gies(samples, targets):
    samples = list(map(np.array, samples))
    return lambda: gies.fit_bic(samples, targets)[0]


def run_gnies(samples, targets, approach):
    samples, known = list(map(np.array, samples)), set().union(*targets)
    return lambda: gnies.fit(samples, known_targets=known, approach=approach)[1]


def run_ut_igsp(samples, targets):
    control, *others = map(np.array, samples)
    nodes = range(control.shape[1])

    def call():
        independence = ci.MemoizedCI_Tester(
            ci.partial_correlation_test,
            ci.partial_correlation_suffstat(control),
            alpha=UT_IGSP_LEVEL,
        )
        invariance = ci.MemoizedInvarianceTester(
            ci.gauss_invariance_test,
            ci.gauss_invariance_suffstat(control, others),
            alpha=UT_IGSP_LEVEL,
        )
        settings = [{"known_interventions": aimed} for aimed in targets[1:]]
        dag, _ = unknown_target_igsp(settings, set(nodes), independence, invariance)
        return [[(a, b) in dag.arcs for b in nodes] for a in nodes]

    return call


JOBS = {
    "utlvce": score_dag,
    "ges": pooled_ges,
    "GIES": run_gies,
    "UT-IGSP": run_ut_igsp,
    "GnIES": partial(run_gnies, approach="greedy"),
    "GnIES-rank": partial(run_gnies, approach="rank"),
}


class OutOfTime(BaseException):
    """Not an Exception, which a peer might catch."""


def stop(*_):
    raise OutOfTime


def answer(name, arguments, limit):
    """The graph, or None at the limit or on the peer's own failure, and the wall and CPU time."""
    call = JOBS[name](*arguments)
    random.seed(0)
    np.random.seed(0)
    wall, cpu, graph = perf_counter(), process_time(), None
    try:
        signal.setitimer(signal.ITIMER_PROF, limit)
        graph = np.array(call(), dtype=bool).tolist()
    except OutOfTime:
        pass
    except Exception as error:
        print(f"{name} failed: {error!r}", file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return graph, perf_counter() - wall, process_time() - cpu


if __name__ == "__main__":
    np.seterr(divide="ignore", invalid="ignore")  # a held variable has no variance
    signal.signal(signal.SIGPROF, stop)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr  # whatever a peer prints stays out of them
    while sys.stdin.buffer.peek():
        pickle.dump(answer(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
