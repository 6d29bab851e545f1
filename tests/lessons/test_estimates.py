"""The estimates of the lessons on screens, against scipy's and against the truth."""

import numpy as np
import pytest
from scipy import stats

from dlcore.lessons import estimates, knockdown
from dlcore.lessons.worlds import Hit


def cells(seed):
    study = knockdown.WORLD.screen(60, seed, {"down": Hit("A", -3.0)})
    return study.rows("control"), study.rows("down")


def test_a_slope_and_a_change_agree_with_scipy():
    control, down = cells(0)
    line, test = stats.linregress(control.A, control.B), stats.ttest_ind(down.B[:40], control.B)
    margin = stats.t.ppf(0.995, 58) * line.stderr
    assert estimates.slope(control, "A", "B") == pytest.approx((line.slope, margin))
    value, margin = estimates.change(control.B, down.B[:40])
    assert (value - margin, value + margin) == pytest.approx(test.confidence_interval(0.99))


def test_the_margin_of_a_ratio_matches_its_scatter_about_the_true_effect():
    values, margins = np.array([estimates.ratio(*cells(seed), "A", "B") for seed in range(100)]).T
    assert values.mean() == pytest.approx(-0.5, abs=0.05)
    assert margins.mean() / 2.6 == pytest.approx(values.std(), rel=0.2)
