"""Times a peer on a pickled job. Runs in the peers' own environment, since utlvce needs numpy 1."""

import pickle
import sys
from time import perf_counter

import ges
import numpy as np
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


def score_dag(covariances, sizes, adjacency, hidden):
    score = Score((np.array(covariances), np.array(sizes)), num_latent=hidden, **OPTIONS)
    start = perf_counter()
    score.score_dag(np.array(adjacency, dtype=int), set(range(len(adjacency))))
    return perf_counter() - start


def pooled_ges(rows):
    rows = np.array(rows)
    start = perf_counter()
    ges.fit(ges.scores.GaussObsL0Pen(rows, lmbda=np.log(len(rows))))  # twice BIC
    return perf_counter() - start


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)
    print({"score_dag": score_dag, "pooled_ges": pooled_ges}[name](*arguments))
