"""An order of the variables that does not depend on the columns of a file."""

import numpy as np

from dlcore.data.study import Study


def in_canonical_order(study: Study) -> Study:
    """Without its rows, and with the variables ordered by their data alone."""
    correlations = study.standardize(study.pooled) ** 2
    shares = study.variances[0] / study.scales**2
    order = np.lexsort((study.variables, correlations.sum(axis=0).round(8), shares.round(8)))
    return study.without_rows(order)
