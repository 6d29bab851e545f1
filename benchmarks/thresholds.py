"""Derives again the thresholds that were set by simulation, beside the values in use."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from unittest.mock import patch

import numpy as np

import dlcore as dl
from benchmarks.families import FIRST_SEED, STRONG, print_table, random_design
from dlcore.base.progress import silent
from dlcore.data.simulation import sample
from dlcore.fitting.variances import information
from dlcore.inference.evidence import evidence_for
from dlcore.model import thresholds

SEARCHES, TIED_STUDIES, FITS = 50, 500, 60
QUANTILE = 0.99
FEW, MANY = (5, 10), 320
"""Rows in a perturbed condition."""
INFORMATION_GRID = np.array([0, 5, 10, 15, 20, 30, 50, 100])


def link_leads(fit: dl.Fit) -> np.ndarray:
    """By edge, the smaller of the two leads that its status asks for."""
    own, stressed, _ = evidence_for(fit, dl.Knowledge(), fit.dag.adjacency, silent)
    return np.minimum(own.link, stressed.link)


def false_link_leads(rows: int, first: int) -> np.ndarray:
    """Of the links that a search finds and the truth lacks, where the model seems to fit.

    Every other search is allowed one hidden cause too few, which is where most of them come from.
    """
    found = []
    for design in STRONG.values():
        for seed in range(first, first + SEARCHES):
            made = dl.simulate(replace(design, condition_size=rows), seed)
            fit = dl.discover(made.study, dl.Settings(design.hidden - seed % 2, 1.0, "shift")).best
            truth = made.dag.adjacency | made.dag.adjacency.T
            if fit.misfit == 1 and (false := ~truth[fit.dag.adjacency]).any():
                found.extend(link_leads(fit)[false])
    return np.array(found)


def undecidable_leads(conditions: int, rows: int, first: int) -> np.ndarray:
    """Of directions that no data could decide: each condition scales all noise alike.

    The lead is the winner's over the best equivalent graph that reverses the edge.
    """
    found = []
    for seed in range(first, first + TIED_STUDIES):
        design = random_design(5, hidden=1, conditions=conditions, condition_size=rows)
        made, rng = dl.simulate(design, seed), np.random.default_rng(seed)
        factors = np.append(1, rng.uniform(4, 12, conditions - 1))[:, None]
        model = replace(made.model, noise=made.model.noise[0] * factors)
        study, twins = sample(model, design.sizes, rng).study, dl.equivalent_dags(made.dag)
        ranking = dl.rank(study, twins, dl.Settings(1, 1.0, "shift"))
        graphs = np.array([fit.dag.adjacency for fit in ranking.fits])
        turned = ~graphs[:, graphs[0]]
        found.extend(ranking.gaps[turned.argmax(axis=0)[turned.any(axis=0)]])
    return np.array(found) / sqrt(conditions - 1)


def information_lost(rows: int, first: int) -> tuple[float, int]:
    """The constant with which 95% intervals hold the true weight in 95% of cases."""
    misses = []
    for design in STRONG.values():
        for seed in range(first, first + FITS):
            made = dl.simulate(replace(design, condition_size=rows), seed)
            fit = dl.fit(made.study, made.dag, dl.Settings(design.hidden, 1.0, "shift"))
            truth = made.model.rescaled(1 / made.study.scales).effects
            errors = np.abs(fit.standardized.effects - truth).T[made.dag.adjacency]
            spreads = []
            for constant in INFORMATION_GRID:
                with patch.object(information, "FEW_ROWS_INFORMATION", constant):
                    spreads.append(np.sqrt(fit.scorer.weight_covariance(fit.solution).diagonal()))
            misses.append(errors > thresholds.Z_95 * np.array(spreads))
    covered = 1 - np.hstack(misses)
    return float(np.interp(0.95, covered.mean(axis=1), INFORMATION_GRID)), covered.shape[1]


def row(name: str, source: str, derived: float, cases: int, passing: str = "") -> list[str]:
    in_use = getattr(thresholds, name)
    return [f"`{name}`", source, f"{cases:,}", f"{derived:.1f}", f"{in_use:g}", passing]


def derivations(first: int) -> Iterator[list[str]]:
    def passing(leads: np.ndarray, needed: float) -> tuple[int, str]:
        return len(leads), f"{(leads > needed).mean():.1%}"

    links = false_link_leads(MANY, first)
    link = np.quantile(links, QUANTILE)
    yield row("LINK_LEAD", "false links", link, *passing(links, thresholds.LINK_LEAD))
    directions = {}
    for m in (3, 7, 15):
        tied = undecidable_leads(m, MANY, first)
        directions[m], passed = (
            np.quantile(tied, QUANTILE),
            passing(tied, thresholds.DIRECTION_LEAD),
        )
        yield row("DIRECTION_LEAD", f"{m} conditions", directions[m], *passed)
    for rows in FEW:
        sizes = dl.Design(condition_size=rows).sizes
        needed, smallness = thresholds.needed_leads(sizes), np.mean(1 / np.array(sizes))
        for source, leads, usual, margin in (
            ("false links", false_link_leads(rows, first), link, needed[0]),
            ("directions", undecidable_leads(7, rows, first), directions[7], needed[1] / sqrt(6)),
        ):
            derived = (np.quantile(leads, QUANTILE) / usual - 1) / smallness
            yield row("FEW_ROWS_LEAD", f"{source}, {rows} rows", derived, *passing(leads, margin))
    for rows in FEW:
        yield row("FEW_ROWS_INFORMATION", f"{rows} rows", *information_lost(rows, first))


def main(first: int = FIRST_SEED) -> None:
    header = ["Threshold", "From", "Cases", "Derived", "In use", "Cases that pass it"]
    print_table("Thresholds that were set by simulation", header, derivations(first))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
