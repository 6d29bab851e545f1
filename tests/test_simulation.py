from dataclasses import replace

import numpy as np
import pytest

from dlcore import Design, InputError, class_size, simulate
from dlcore.graph import reachable


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hidden": 0, "distribution": "uniform"},
        {"hidden": 2, "hidden_correlation": 0.2, "distribution": "laplace"},
        {"loops": 2, "do_targets": 1},
        {"graph": "random", "do_targets": 2, "arbitrary_units": True, "shifts": "sparse"},
    ],
)
def test_sample_covariances_approach_the_population(options):
    made = simulate(Design(conditions=3, control_size=40_000, condition_size=40_000, **options))
    exact = made.population().covariances
    variances = np.diagonal(exact, axis1=1, axis2=2)
    error = np.sqrt(variances[:, :, None] * variances[:, None, :])
    assert (np.abs(made.study.covariances - exact) <= 0.04 * error).all()


@pytest.mark.parametrize("kind", ["knockdown", "knockout", "inhibitor", "drug", "mixed"])
@pytest.mark.parametrize("options", [{}, {"measurement_error": 0.2, "offsets": 0.3}, {"loops": 2}])
def test_a_screens_moments_approach_its_models(kind, options):
    made = simulate(Design.screen(kind, 4, condition_size=20_000, **options), 1)
    study, model = made.study, made.model
    spread = np.sqrt(np.einsum("eii->ei", model.covariances()))
    units = spread[:, :, None] * spread[:, None, :]
    assert (np.abs(study.covariances - model.covariances()) < 0.04 * units).all()
    errors = np.sqrt(np.einsum("eii->ei", model.mean_covariances(study.sizes)))
    assert (np.abs(study.means - model.means()) < 4 * errors).all()
    np.testing.assert_array_equal(made.population().means, model.means())


@pytest.mark.parametrize(
    "options",
    [{}, {"offsets": 0.3}, {"wells": 4, "well_offsets": 0.5}, {"perturbation": "drug"}],
)
def test_a_screens_means_scatter_as_its_model_says(options):
    made = simulate(Design.screen(variables=4, conditions=500, condition_size=40, **options), 2)
    misses = (made.study.means - made.model.means())[1:]
    expected = made.model.mean_covariances(made.study.sizes)[1:].mean(axis=0)
    assert (misses**2).mean(axis=0) == pytest.approx(np.diag(expected), rel=0.2)


@pytest.mark.parametrize("kind", ["knockdown", "knockout", "inhibitor"])
def test_a_screen_hits_each_variable_once_and_acts_as_its_kind(kind):
    made = simulate(Design.screen(kind, 6), 3)
    study, model = made.study, made.model
    assert study.targets == made.hits and sorted(made.hits.values()) == [
        (v,) for v in study.variables
    ]
    assert ((model.input_gains == 0) == (study.declared & (kind == "knockout"))).all()
    assert ((model.output_gains < 1) == (study.declared & (kind == "inhibitor"))).all()
    for name, (target,) in made.hits.items():
        moved = model.means()[study.position_of(name)] - model.means()[0]
        k, below = study.variables.index(target), reachable(made.dag.adjacency)
        assert (moved[k] < -1e-9) == (kind != "inhibitor")
        assert np.abs(np.delete(moved * ~below[k], k)).max() < 1e-9


def test_drugs_hit_one_to_three_variables_and_need_not_say_which():
    made = simulate(Design.screen("drug", 6, conditions=30, declared=False))
    assert {len(hit) for hit in made.hits.values()} == {1, 2, 3} and not made.study.targets


def test_offsets_and_measurement_error_have_their_stated_size():
    plain = simulate(Design.screen(), 4).model.covariances()[0].diagonal()
    model = simulate(Design.screen(offsets=0.1, measurement_error=0.2), 4).model
    assert plain / model.covariances()[0].diagonal() == pytest.approx(0.8)
    assert model.offsets == pytest.approx(0.01 * plain)


def test_wells_divide_the_rows_and_change_nothing_else():
    design = Design(conditions=2, control_size=100, condition_size=2)
    plain, plated = simulate(design).study, simulate(replace(design, wells=3)).study
    assert [wells.sizes.tolist() for wells in plated.wells.values()] == [[34, 33, 33], [1, 1]]
    np.testing.assert_array_equal(plain.samples[0], plated.samples[0])


def test_the_default_is_the_papers_first_setting():
    made = simulate()
    assert made.study.sizes == (300, *[320] * 6)
    assert (len(made.dag.edges), class_size(made.dag)) == (10, 9)
    assert made.dag.parents("X8") == ("X4", "X5")
    assert set(made.model.effects.ravel()) == {0, -0.7}
    assert (made.model.noise[0] == 0.5).all()


@pytest.mark.parametrize(
    ("strength", "top", "shift"), [("strong", 2**0.5, 0), ("mild", (0.3 / 2) ** 0.5, 0.5)]
)
def test_hidden_strengths(strength, top, shift):
    model = simulate(Design(hidden=4, strength=strength)).model
    loadings = model.loadings[model.loadings != 0]
    assert top / 2 <= loadings.min() and 0.9 * top < loadings.max() <= top
    shifts = model.hidden[:, 0, 0] - 1
    assert shifts[0] == 0 and (shift <= shifts[1:]).all() and (shifts <= shift + 0.5).all()


@pytest.mark.parametrize(
    ("shifts", "low", "high", "hit"),
    [("even", 5, 6, 20), ("uneven", 0, 6, 20), ("sparse", 3, 8, 6)],
)
def test_random_families(shifts, low, high, hit):
    made = simulate(Design(graph="random", variables=20, shifts=shifts))
    weights = np.abs(made.model.effects[made.model.effects != 0])
    assert len(weights) == 24 and weights.min() >= 0.5 and weights.max() <= 0.9
    added = made.model.noise[1:] - 0.5
    assert ((added > 0).sum(axis=1) == hit).all()
    assert low <= added[added > 0].min() and added.max() <= high


def test_do_targets_are_held_in_the_last_five_conditions():
    study = simulate(Design(do_targets=2)).study
    assert study.held.sum(axis=1).tolist() == [0, 0, 2, 2, 2, 2, 2]
    for name, targets in study.do.items():
        assert (study.rows(name)[list(targets)] == 5).all(axis=None)


def test_nonlinearity_bends_the_linear_part():
    made = simulate(Design(hidden=0, conditions=1, control_size=20_000, nonlinearity=1))
    rows = made.study.rows("control")
    linear = -0.7 * rows.X2
    assert (rows.X1 - linear - np.tanh(linear)).var() == pytest.approx(0.5, rel=0.04)


def test_seeds_repeat_and_the_model_ignores_the_sizes():
    assert simulate(seed=3).study == simulate(seed=3).study != simulate(seed=4).study
    small, large = (simulate(Design(graph="random", condition_size=n)) for n in (5, 500))
    np.testing.assert_array_equal(small.model.covariances(), large.model.covariances())
    with pytest.raises(InputError, match="seed"):
        simulate(seed=-1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": "tree"}, "graph must be one of"),
        ({"variables": 5}, "has 10 variables"),
        ({"shift_size": float("nan")}, "finite"),
        ({"hidden_correlation": 1}, "below 1"),
        ({"do_targets": 10}, "from 0 to 9"),
        ({"conditions": 2.5}, "whole number"),
        ({"condition_size": 10**7}, "limited to"),
    ],
)
def test_bad_designs_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Design(**options)


@pytest.mark.parametrize("seed", range(5))
def test_loops_are_further_edges_that_feed_back_stably(seed):
    plain, one, many = (simulate(Design.screen(loops=n), seed) for n in (0, 1, 5))
    assert set(plain.dag.edges) < set(many.graph.edges) and len(many.graph.edges) == 17
    assert np.abs(np.linalg.eigvals(np.abs(many.model.effects))).max() < 1
    assert np.linalg.det(np.eye(10) - one.model.effects) > 1  # the feedback is negative
    with pytest.raises(InputError, match="form a loop"):
        one.dag  # noqa: B018


def test_a_screen_too_large_for_separate_covariances_is_simulated():
    made = simulate(Design.screen(variables=210, conditions=4, condition_size=500, loops=3))
    errors = np.sqrt(made.study.variances / np.array(made.study.sizes)[:, None])
    assert made.study.is_pooled and made.graph.loops
    assert (np.abs(made.study.means - made.model.means()) < 4.5 * errors).all()
