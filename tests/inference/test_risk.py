from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize

import dlcore as dl

SIMULATION = dl.simulate(dl.Design(hidden=2), seed=1)
TRUTH = SIMULATION.model
REVERSED = dl.Dag(SIMULATION.dag.variables, [(b, a) for a, b in SIMULATION.dag.edges])


def covariance(model, shift, hidden_shift):
    hidden = model.hidden[:1] * (1 + hidden_shift)
    perturbed = replace(model, noise=model.noise[:1] + shift, hidden=hidden, held=model.held[:1])
    return perturbed.covariances()[0]


@pytest.mark.parametrize("hidden", [0, 2])
def test_risk_equals_a_direct_minimisation(hidden):
    rival = dl.fit(SIMULATION.study, REVERSED, dl.Settings(hidden, 1.0, "shift")).model

    def divergence(own, true):
        ratio = np.linalg.solve(covariance(rival, *own), covariance(TRUTH, *true))
        return (np.trace(ratio) - 10 - np.linalg.slogdet(ratio)[1]) / 2

    expected = max(
        minimize(divergence, [3, 0.5], (true,), bounds=[(0, 8), (0, 1)]).fun
        for true in product(np.linspace(0, 8, 5), (0, 0.5, 1))
    )
    assert dl.worst_case_risk(rival, TRUTH, 8) == pytest.approx(expected, rel=1e-4)


def test_the_causal_model_stays_flat_where_a_rival_rises():
    control = SIMULATION.population().select(["control"])
    order = SIMULATION.dag.causal_order()[::-1]
    complete = dl.Dag(
        control.variables, [(a, b) for k, a in enumerate(order) for b in order[k + 1 :]]
    )
    rival = dl.fit(control, complete, dl.Settings(0, 1.0, "shift"))
    curves = dl.risk_curves({"causal": TRUTH, "<b>rival": rival}, TRUTH, (0, 2, 20), 0)
    assert curves["causal"].max() < 1e-6
    assert curves["<b>rival"].iloc[0] < 1e-6 < 0.5 < curves["<b>rival"].iloc[1]
    assert curves["<b>rival"].is_monotonic_increasing
    assert [line.name for line in dl.figures.risk_chart(curves).data] == [
        "causal",
        "&lt;b&gt;rival",
    ]


def test_models_of_other_variables_are_refused():
    with pytest.raises(dl.InputError, match="same variables"):
        dl.worst_case_risk(dl.simulate(dl.Design("random", 4)).model, TRUTH, 1)
