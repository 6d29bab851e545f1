"""What a condition's covariance says of its target, against the simulator's exact moments."""

from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.data.suspects import suspects
from dlcore.fitting.targeted.inverting import inverted


def exact(perturbation, seed):
    made = dl.simulate(dl.Design.screen(perturbation, 8, declared=False), seed)
    study = replace(made.population(), sizes=(10**6,) * 9)
    return study, made.model.rescaled(1 / study.scales)


@pytest.mark.parametrize("seed", range(3))
def test_the_slopes_that_an_inhibitor_removes_are_its_total_effects(seed):
    study, model = exact("inhibitor", seed)
    found, total = suspects(study), np.linalg.inv(np.eye(8) - model.effects) - np.eye(8)
    acting = (model.output_gains < 1) & model.effects.any(axis=0)
    assert (found.inhibited == acting).all() and not found.knocked_out.any()
    np.testing.assert_allclose(found.lost, 0.9 * acting @ total.T, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_knockouts_are_named_and_their_responses_invert_to_the_weights(seed):
    study, model = exact("knockout", seed)
    assert (suspects(study).knocked_out == (model.input_gains == 0)).all()
    np.testing.assert_allclose(inverted(study).weights.T, model.effects, atol=1e-6)


def test_shifts_raise_no_suspicion():
    assert inverted(dl.simulate(dl.Design.screen("drug")).study) is None
