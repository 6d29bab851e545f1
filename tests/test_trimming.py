"""What stands out among the rows, and what only seems to."""

import numpy as np
import pandas as pd

import dlcore as dl
from dlcore.data.signals import changed_variables
from dlcore.data.trimming import without_wild_rows

CONDITIONS = np.repeat(["ctrl", "a", "b", "c"], 500)


def test_the_counts_of_a_sparse_gene_are_not_wild():
    rng = np.random.default_rng(0)
    depths = rng.lognormal(0, 0.2, len(CONDITIONS))
    cells = pd.DataFrame(rng.poisson(np.outer(depths, [0.04, 0.07, 2, 3])), columns=list("WXYZ"))
    cells = cells.assign(total_counts=(5000 * depths).round(), condition=CONDITIONS)
    study = dl.read_study(cells, transform="counts")
    assert (cells[["W", "X"]] > 0).any(axis=1).sum() > 150
    assert study.total_size - (without_wild_rows(study) or study).total_size < 5


def test_lost_decimal_points_are_wild_one_in_each_condition_or_many_in_one():
    values = np.random.default_rng(0).normal(10, 1, (4, 500, 2))
    values[:, 0, 0] *= 100
    values[1, 100:130, 1] *= 100
    trimmed = without_wild_rows(dl.Study.from_samples(dict(enumerate(values))))
    assert trimmed.sizes == (499, 469, 499, 499)


def test_one_step_above_a_floor_is_no_clear_change_in_single_rows():
    values = np.random.default_rng(0).normal(size=(12, 1, 3))
    values[:, 0, 0] = [0] * 8 + [1] * 4
    assert not changed_variables(dl.Study.from_samples(dict(enumerate(values)))).mean[:, 0].any()
