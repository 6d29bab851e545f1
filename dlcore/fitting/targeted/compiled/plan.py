"""The free parameters of a structure, each as a sum of terms.

Every parameter moves a covariance by a sum of terms u vᵀ + v uᵀ, and a mean along u. The vectors
come from five families of q, which `propagation.expand` numbers in this order:

PUSH k       what the measurements do when node k is pushed by one unit
READ k       the unit vector of measurement k
NODE j       their covariance with node j
INFLOW k     their covariance with all that flows into node k
OUTFLOW j    what they do when the children of node j see it one unit higher

The most used come first, so that a block can leave out the rest.
"""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import list_inputs, zeros
from dlcore.fitting.compiled.compiling import hot, inner
from dlcore.fitting.targeted.compiled.layout import (
    ACTIVITY,
    ERROR,
    INPUT,
    LEVEL,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    OWN_KINDS,
    VARIANCE,
    WANDER,
    WEIGHT,
    Data,
    State,
)

PUSH, READ, NODE, INFLOW, OUTFLOW = range(5)
ROW, COLUMN, KIND, AT, PLACE, U, V = range(7)
"""A term: its parameter's row and column in the system, its kind, the node that it acts at, its
column in the state, and its two vectors."""


class Plan(NamedTuple):
    inputs: np.ndarray
    order: np.ndarray
    """Causes before their effects, unless the graph has `loops`."""
    loops: bool
    terms: np.ndarray
    first_term: np.ndarray
    """Where each part begins, and the last ends. Part 0 is shared, and e + 1 is condition e's."""
    first_row: np.ndarray
    width: int
    """The most parameters that a condition has of its own."""
    like_control: np.ndarray
    """By condition, whether its covariance is the control's."""
    pooled: np.ndarray
    """The summed scatter of those conditions, which are then computed as one."""


@inner
def _causal_order(adjacency: np.ndarray) -> tuple[np.ndarray, bool]:
    """The order, and whether a loop rules out a causal one."""
    p, count = len(adjacency), 0
    order, waiting = np.empty(p, np.int64), np.empty(p, np.int64)
    for k in range(p):
        waiting[k] = 0
        for j in range(p):
            waiting[k] += adjacency[j, k]
        if not waiting[k]:
            order[count] = k
            count += 1
    for placed in range(p):
        if placed == count:
            for k in range(p):
                order[k] = k
            break
        for k in range(p):
            if adjacency[order[placed], k]:
                waiting[k] -= 1
                if not waiting[k]:
                    order[count] = k
                    count += 1
    return order, count < p


@hot
def _write(term: np.ndarray, row: int, kind: int, at: int, place: int, q: int) -> None:
    u = v = PUSH * q + at
    if kind == WEIGHT:
        v = NODE * q + place
    elif kind == INPUT:
        v = INFLOW * q + at
    elif OUTPUT <= kind <= ACTIVITY:
        u, v = OUTFLOW * q + at, NODE * q + at
    elif OFFSET <= kind <= ERROR:
        u = v = READ * q + at
    term[ROW], term[KIND], term[AT], term[PLACE], term[U], term[V] = row, kind, at, place, u, v


@hot
def _write_shared(terms: np.ndarray, adjacency: np.ndarray, q: int) -> tuple[int, int]:
    """Returns the counts of terms and rows. The edges come last, by cause and then effect."""
    p, n, row = len(adjacency), 0, 0
    for kind in range(LEVEL, WEIGHT):
        by_variable = kind <= NOISE
        for k in range(p * (kind == WANDER), q if kind == WANDER else p):
            _write(terms[n], row, kind, k, k * by_variable, q)
            n, row = n + 1, row + by_variable
        row += not by_variable
    for turn in range(q):
        j = (turn + p) % q
        for k in range(p):
            if j >= p or adjacency[j, k]:
                _write(terms[n], row, WEIGHT, k, j, q)
                n, row = n + 1, row + 1
    return n, row


@inner
def make_plan(data: Data, adjacency: np.ndarray, state: State) -> Plan:
    (m, p), q = data.means.shape, state.shared.shape[1]
    inputs, size = list_inputs(adjacency, q - p), 4 * p + (q - p) * (m + 1)
    for k in range(p):
        size += inputs[k, -1]
        for e in range(m):
            for kind in range(OWN_KINDS):
                size += state.free[e, kind, k]
    terms = np.empty((size, 7), np.int64)
    first_term, first_row = np.empty(m + 2, np.int64), np.empty(m + 2, np.int64)
    first_term[0] = first_row[0] = width = 0
    n, row = _write_shared(terms, adjacency, q)
    like_control, pooled = np.empty(m, np.bool_), zeros(p, p)
    for e in range(m):
        first_term[e + 1], first_row[e + 1], like_control[e] = n, row, True
        for kind in range(OWN_KINDS):
            for k in range(q if kind == VARIANCE else p):
                if state.free[e, kind, min(k, p)]:
                    _write(terms[n], row, kind, k, min(k, p), q)
                    terms[n, COLUMN] = row - first_row[e + 1]
                    n, row = n + 1, row + (k < p or k == q - 1)  # the hidden causes share one ψ
                    like_control[e] &= kind == MEAN
        width = max(width, row - first_row[e + 1])
        for k in range(p * like_control[e]):
            for j in range(p):
                pooled[k, j] += (data.sizes[e] - 1) * data.covariances[e, k, j]
    first_term[m + 1], first_row[m + 1] = n, row
    for t in range(first_term[1]):
        terms[t, COLUMN] = width + terms[t, ROW]
    order, loops = _causal_order(adjacency)
    return Plan(inputs, order, loops, terms, first_term, first_row, width, like_control, pooled)
