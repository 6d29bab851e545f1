"""From prepared rows to a study: with the rows where they fit, and else from their running sums."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dlcore.data.checking import checked_targets
from dlcore.data.study import Study, study_of_arrays
from dlcore.data.wells import Wells
from dlcore.data.within import Pooled, Within, kept_apart
from dlcore.files.choices import Choices
from dlcore.files.rows import Rows, add_by, rows_by


def study_of(rows: Rows, wells: np.ndarray | None, choices: Choices) -> Study:
    """`wells` numbers the well at each place."""
    do, aimed = (dict(pairs or ()) for pairs in (choices.do, choices.aimed_at))
    labels = {} if wells is None else {name: wells[at] for name, at in rows.places.items()}
    conditions = choices.conditions or ()
    if (samples := rows.finished()) is not None:
        return study_of_arrays(
            rows.variables, {c: samples[c] for c in conditions}, do, aimed, labels
        )
    rows = rows.with_only(conditions=conditions)
    sizes = tuple(rows.sizes.tolist())
    means, within, found = _accumulated(rows, labels)
    do, aimed = (checked_targets(each, conditions, rows.variables) for each in (do, aimed))
    return Study(rows.variables, conditions, sizes, within, do, means, None, aimed, found)


def _accumulated(
    rows: Rows, labels: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, Within, dict[str, Wells]]:
    """What `study_of_arrays` gives, in one pass over rows that come in any order."""
    m, p = len(rows.places), len(rows.variables)
    # A well is counted through all conditions. The covariance is taken about a centre: each well
    # of a condition whose wells are large, and else the first, which then stands for them all.
    well_at, centre_at, firsts = *np.zeros((2, rows.starts[-1]), int), [0]
    for name, places in rows.places.items():
        own = pd.factorize(labels.get(name, np.zeros(len(places))))[0]
        well_at[places] = firsts[-1] + own
        centre_at[places] = firsts[-1] + own * Wells(np.bincount(own), np.empty(0)).large
        firsts.append(firsts[-1] + own.max() + 1)

    # Measured from the centre's first row, sums lose no digits and a constant comes out exactly.
    origins, sums = np.full((firsts[-1], p), np.nan), np.zeros((firsts[-1], p))
    apart, squares = kept_apart(p, m), np.zeros((m, p))
    scatter = np.zeros((m, p, p) if apart else (p, p))
    for places, values in rows.blocks("Summing the rows"):
        centres, conditions = centre_at[places], rows.condition_at[places]
        unseen = np.isnan(origins[centres, 0])
        origins[centres[unseen]] = values[unseen]
        left = values - origins[centres]
        add_by(sums, well_at[places], left)
        for e, members in rows_by(conditions) if apart else ():
            scatter[e] += left[members].T @ left[members]
        if not apart:
            scatter += left.T @ left
            add_by(squares, conditions, left**2)

    counts = np.bincount(well_at[rows.used])
    means, freedoms, wells, offsets = np.empty((m, p)), np.empty(m), {}, []
    for e, name in enumerate(rows.places):
        its = slice(firsts[e], firsts[e + 1])
        sizes, large = counts[its], not np.isnan(origins[its, 0]).any()
        origin = origins[its.start]
        moved = sums[its] / sizes[:, None] + (origins[its] - origin if large else 0)
        means[e] = origin + (offset := sizes @ moved / sizes.sum())
        if len(sizes) > 1:
            wells[name] = Wells(sizes, moved - offset)
        beside = sums[its] / np.sqrt(sizes)[:, None] if large else offset[None] * sizes.sum() ** 0.5
        freedoms[e] = sizes.sum() - len(beside)
        offsets.append(beside)
    divisors = np.maximum(freedoms, 1)
    if apart:
        scatter -= np.array([each.T @ each for each in offsets])
        return means, scatter / divisors[:, None, None], wells
    squares -= np.array([(each**2).sum(axis=0) for each in offsets])
    scatter -= (stacked := np.vstack(offsets)).T @ stacked
    return means, Pooled(scatter / max(freedoms.sum(), 1), squares / divisors[:, None]), wells
