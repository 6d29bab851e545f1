import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import dlcore as dl
from dlcore import figures


@pytest.fixture(scope="module")
def ranking():
    truth = dl.simulate()
    return dl.rank(truth.study, dl.equivalent_dags(truth.dag), dl.Settings(1, 0.7, "shift"))


def traces(figure):
    """The traces, after the validation that building skips."""
    return go.Figure(figure.to_dict()).data


def test_charts_show_the_fit(ranking):
    fit = ranking.best
    (loadings,) = traces(figures.loadings_chart(fit))
    assert list(loadings.y) == fit.standardized_loadings.H1.tolist()
    shifts, bound = traces(figures.hidden_shifts_chart(fit))
    assert list(shifts.y) == fit.hidden_shifts.tolist() and set(bound.y) == {0.7}


def test_data_charts_are_bounded_and_literal():
    rng = np.random.default_rng(0)
    names = ["<b>x</b>", "$y$"]
    tables = {c: pd.DataFrame(rng.normal(size=(50_000, 2)), columns=names) for c in ("1", "<i>")}
    study = dl.Study.from_samples(tables)
    scatter = figures.scatter_chart(study, *names, most=1000)
    assert [len(trace.x) for trace in scatter.data] == [500, 500]
    assert traces(scatter)[1].name == "&lt;i&gt;"
    assert "<b>" not in scatter.layout.xaxis.title.text
    assert "$" not in scatter.layout.yaxis.title.text
    boxes = figures.distribution_chart(study, "$y$")
    assert traces(boxes)[0].median[0] == pytest.approx(tables["1"]["$y$"].median())
    assert boxes.layout.xaxis.type == "category"


def test_data_charts_need_rows():
    with pytest.raises(dl.InputError, match="covariances only"):
        figures.distribution_chart(dl.simulate().population(), "X1")
