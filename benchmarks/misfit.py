"""Whether `supported` holds on data that break the model. They are not from `dl.simulate`."""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import dlcore as dl
from benchmarks.families import claims, print_table, seeds

P, EDGES, BROAD = 8, 10, 6
DEPARTURES = (
    "none",
    "measurement error",
    "gains and offsets",
    "pooled wells",
    "two cell types",
    "saturation",
    "feedback loop",
    "inhibitors",
    "knock-outs",
    "Poisson counts",
    "detection floor",
    "spillover",
    "heavy tails",
    "interactions",
    "drift",
    "ceiling",
    "escaping cells",
    "off-target hits",
    "uneven effects",
)


def draw_graph(rng, departure):
    later, earlier = np.tril_indices(P, -1)
    chosen, weights = rng.choice(len(later), EDGES, replace=False), np.zeros((P, P))
    weights[later[chosen], earlier[chosen]] = rng.uniform(0.5, 0.9, EDGES) * rng.choice(
        [-1, 1], EDGES
    )
    if departure == "feedback loop":
        a, b, c = np.sort(rng.choice(P, 3, replace=False))
        weights[b, a], weights[c, b], weights[c, a], weights[a, c] = 0.6, 0.6, 0, -0.6
    return weights


def propagate(inputs, weights, departure):
    if departure not in ("saturation", "interactions"):
        return inputs @ np.linalg.inv(np.eye(P) - weights).T
    rows = inputs.copy()
    for k in range(P):
        parts = rows * weights[k]
        if departure == "saturation":
            rows[:, k] += (2 * np.tanh(rows / 2)) @ weights[k]
        else:
            pairwise = parts.sum(axis=1) ** 2 - (parts**2).sum(axis=1)
            rows[:, k] += parts.sum(axis=1) + 0.1 * pairwise
    return rows


def draw_condition(rng, system, target, broad, departure):
    """The control has neither a `target` nor a `broad` change."""
    weights, loadings, noise, types = (each.copy() for each in system)
    size, level = rng.integers(300, 1001), np.zeros(P)
    hit = rng.integers(P) if broad else target
    if hit is not None and departure == "inhibitors":
        weights[:, hit] *= 0.1
    if hit is not None and departure == "knock-outs":
        weights[hit] = loadings[hit] = 0
    if broad:
        noise += rng.uniform(0, 4, P)
    elif target is not None:
        level[target] = -rng.uniform(1, 2) * np.sqrt(noise[target] + loadings[target] ** 2)
        noise[target] *= rng.uniform(2, 4)
        if departure == "off-target hits":
            level[(target + rng.integers(1, P)) % P] = 0.2 * level[target]
    if departure == "uneven effects":
        weights *= rng.normal(1, 0.2, weights.shape)
    shocks = (
        rng.standard_t(3, (size, P)) / 3**0.5
        if departure == "heavy tails"
        else rng.normal(size=(size, P))
    )
    if departure == "escaping cells":  # in which the perturbation does nothing
        escaped = rng.uniform(size=(size, 1)) < 0.4
        level, noise = level * ~escaped, np.where(escaped, system[2], noise)
    inputs = level + rng.normal(size=(size, 1)) * loadings + shocks * np.sqrt(noise)
    if departure == "two cell types":
        inputs += (rng.uniform(size=(size, 1)) < rng.uniform(0.2, 0.8)) * types
    return propagate(inputs, weights, departure)


def measure(rng, rows, spread, departure, mixing):
    size, unit = len(rows), rows / spread
    match departure:
        case "measurement error":
            return unit + rng.normal(0, (1 / 3) ** 0.5, unit.shape)
        case "gains and offsets":
            return unit * rng.normal(1, 0.2, P).clip(0.4) + rng.normal(0, 0.3, P)
        case "pooled wells":
            return unit + rng.normal(0, 0.5, (3, P))[np.arange(size) % 3]
        case "Poisson counts":
            return np.log1p(rng.poisson(5 * np.exp(0.5 * unit.clip(-8, 8))))
        case "detection floor":
            return np.maximum(unit, -0.52)
        case "ceiling":
            return np.tanh(unit / 1.5)
        case "spillover":
            return unit @ mixing
        case "drift":
            return unit + np.linspace(-0.5, 0.5, size)[:, None] * rng.normal(size=P)
    return unit


def draw_study(departure, targeted, seed):
    """A study that declares no target, and its true edges."""
    rng = np.random.default_rng(seed)
    weights, draws = draw_graph(rng, departure), rng.uniform(size=P)
    system = weights, 2**0.5 * draws * (draws > 0.5), rng.uniform(0.3, 1, P), rng.normal(size=P)
    plans = [(k, False) for k in range(P)] if targeted else [(None, True)] * BROAD
    tables = [draw_condition(rng, system, *plan, departure) for plan in [(None, False), *plans]]
    spread, names = tables[0].std(axis=0), [f"X{k}" for k in range(P)]
    mixing = np.eye(P) + 0.15 * np.roll(np.eye(P), 1, axis=1)
    samples = {
        f"c{e}": pd.DataFrame(measure(rng, rows, spread, departure, mixing), columns=names)
        for e, rows in enumerate(tables)
    }
    return dl.Study.from_samples(samples), [(names[a], names[b]) for a, b in np.argwhere(weights.T)]


def trial(departure, targeted, seed):
    """`claims`, and then the number of true edges."""
    study, truth = draw_study(departure, targeted, seed)
    return [*claims(dl.discover(study).edge_table(), truth), len(truth)]


def cell(totals):
    right, wrong, real, false, edges = totals
    return f"{right / edges:.0%}", f"{wrong} of {right + wrong}", f"{false} of {real + false}"


def rows(chosen_seeds):
    overall = np.zeros((2, 5), dtype=int)
    with Parallel(-1) as parallel:
        for departure in DEPARTURES:
            runs = (
                delayed(trial)(departure, t, seed) for t in (True, False) for seed in chosen_seeds
            )
            totals = np.reshape(parallel(runs), (2, -1, 5)).sum(axis=1)
            overall += totals * (departure != "spillover")
            yield departure.capitalize(), *cell(totals[0]), *cell(totals[1])
    yield "All but spillover", *cell(overall[0]), *cell(overall[1])


def main(count=20):
    measures = ("true edges supported", "supported and wrong", "open and false")
    header = [f"{design}: {each}" for design in ("Targeted", "Broad") for each in measures]
    print_table("Claims under misfit", ["Departure", *header], rows(seeds(count)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
