import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dlcore as dl
from benchmarks.misfit import draw_study
from benchmarks.optima import best_random_start
from dlcore.data.simulation import Simulation

NETWORKS = dl.datasets.sachs_networks()


def population(hidden, conditions, shifts, hidden_shift):
    """The paper's graph with exact covariances."""
    design = dl.Design(hidden=hidden, conditions=conditions, shifts=shifts)
    simulation = dl.simulate(design, seed=5)
    model, rng = simulation.model, np.random.default_rng(1)
    sizes = 1 + hidden_shift * np.linspace(0, 1, conditions)
    noise = np.tile(rng.uniform(0.3, 1.5, 10), (conditions, 1))
    noise[1:] += 5 if shifts == "even" else rng.uniform(3, 12, (conditions - 1, 10))
    model = dataclasses.replace(model, noise=noise, hidden=sizes[:, None, None] * np.eye(hidden))
    return Simulation(simulation.study, simulation.dag, model)


@pytest.mark.parametrize(
    ("truth", "chosen"),
    [
        pytest.param((2, 3, "uneven", 0.4), dl.Settings(2, 0.5, "shift"), id="theorem 1"),
        pytest.param((1, 3, "uneven", 0.4), dl.Settings(2, 1.0, "shift"), id="theorem 1, generous"),
        pytest.param((2, 3, "uneven", 0.0), dl.Settings(2, 0.0, "shift"), id="theorem 2"),
        pytest.param((0, 2, "uneven", 0.0), dl.Settings(0, 1.0, "shift"), id="theorem 3"),
        pytest.param((2, 2, "even", 0.0), dl.Settings(2, 0.0, "equal"), id="theorem 6"),
    ],
)
def test_population_covariances_identify_the_graph_and_its_weights(truth, chosen):
    simulation = population(*truth)
    rivals = list(dl.equivalent_dags(simulation.dag))[::-1]
    ranking = dl.rank(simulation.population(), rivals, chosen)
    assert len(rivals) == 9
    assert ranking.best.dag == simulation.dag
    assert ranking.fits[1].loss > ranking.best.loss + 1e-5
    np.testing.assert_allclose(ranking.best.effects, simulation.model.effects, atol=1e-5)


def test_a_full_hidden_covariance_recovers_correlated_hidden_causes():
    design = dl.Design(hidden=2, shifts="uneven", hidden_correlation=0.3)
    simulation = dl.simulate(design, seed=2)
    full = dl.fit(
        simulation.population(),
        simulation.dag,
        dl.Settings(2, 1.0, "shift", hidden_covariance="full"),
    )
    scaled = dl.fit(simulation.population(), simulation.dag, dl.Settings(2, 1.0, "shift"))
    np.testing.assert_allclose(full.model.covariances(), simulation.model.covariances(), atol=1e-4)
    assert scaled.loss > full.loss + 1e-5


@pytest.mark.parametrize(
    ("network", "losses"),
    [
        ("Reconstructed", [3.70934, 3.55217, 3.45059]),
        ("Mooij and Heskes", [3.50994, 3.35318, 3.3162]),
    ],
)
def test_sachs_reaches_the_reference_losses(network, losses):
    fits = [
        dl.fit(dl.datasets.sachs(), NETWORKS[network], dl.Settings(h, 0.5, "shift"))
        for h in range(3)
    ]
    assert all(fit.converged and not fit.degenerate for fit in fits)
    assert [fit.loss for fit in fits] == pytest.approx(losses, abs=1e-5)


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("network", NETWORKS)
def test_no_random_start_beats_the_fit_on_sachs(network, log):
    fit = dl.fit(dl.datasets.sachs(log=log), NETWORKS[network], dl.Settings(1, 0.5, "shift"))
    assert fit.solution.loss < best_random_start(fit, 150) + 1e-6


@pytest.mark.parametrize("departure", ["inhibitors", "gains and offsets", "uneven effects"])
@pytest.mark.parametrize("hidden", [1, 2])
def test_no_random_start_beats_the_fit_under_misfit(departure, hidden):
    study, edges = draw_study(departure, targeted=False, seed=hidden)
    fit = dl.fit(study, dl.Dag(study.variables, edges), dl.Settings(hidden, 1.0, "shift"))
    assert fit.misfit > 1
    assert fit.solution.loss < best_random_start(fit, 60) + 1e-6


def test_a_hidden_cause_that_stands_in_for_pkc_is_found():
    study, network = dl.datasets.sachs(log=False), NETWORKS["Eaton and Murphy"]
    fit = dl.fit(study, network, dl.Settings(1, 0.5, "shift"))
    assert fit.loss == pytest.approx(94.074, abs=1e-3) and not fit.degenerate


@pytest.mark.parametrize(("noise", "log"), [("shift", True), ("free", True), ("shift", False)])
@pytest.mark.parametrize("network", NETWORKS)
def test_the_loss_does_not_rise_with_either_dial(network, noise, log):
    study = dl.datasets.sachs(log=log)
    losses = [
        [dl.fit(study, NETWORKS[network], dl.Settings(h, c, noise)).loss for c in (0, 0.25, 1, 2)]
        for h in range(4)
    ]
    assert (np.diff(losses, axis=0) < 1e-7).all()
    # Along C_ψ it rests on finding the best optimum, which three causes on these data can defeat.
    assert (np.diff(losses[:3], axis=1) < 1e-7).all()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["shift", "free"]))
def test_order_and_units_do_not_matter(seed, noise):
    simulation = dl.simulate(dl.Design(graph="random", hidden=2, shifts="uneven"), seed)
    study, rng = simulation.study, np.random.default_rng(seed)
    units, order = 10 ** rng.uniform(-9, 9, 10), rng.permutation(study.variables)
    other = dl.Study.from_samples({c: (study.rows(c) * units)[order] for c in study.conditions})
    first, second = (dl.fit(s, simulation.dag, dl.Settings(2, 1.0, noise)) for s in (study, other))
    assert second.loss - first.loss == pytest.approx(2 * np.log(units).sum(), abs=1e-7)
    loadings = second.standardized_loadings.loc[list(study.variables)]
    np.testing.assert_allclose(loadings, first.standardized_loadings, atol=1e-4)
    np.testing.assert_allclose(
        second.edge_table().standardized, first.edge_table().standardized, atol=1e-5
    )


def test_loadings_come_in_canonical_form():
    loadings = dl.fit(
        dl.datasets.sachs(), NETWORKS["Consensus"], dl.Settings(3, 1.0, "shift")
    ).standardized_loadings
    products = (loadings.T @ loadings).to_numpy()
    np.testing.assert_allclose(products, np.diag(np.sort(np.diag(products))[::-1]), atol=1e-10)
    assert (loadings.max() == loadings.abs().max()).all()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    variables=st.integers(2, 7),
    rows=st.sampled_from([2, 3, 5, 50]),
    hidden=st.integers(0, 3),
    noise=st.sampled_from(["shift", "equal", "free"]),
    covariance=st.sampled_from(["scaled", "full"]),
    graph=st.sampled_from(["empty", "true", "complete"]),
    do_targets=st.integers(0, 1),
)
def test_awkward_studies_give_finite_answers(
    seed, variables, rows, hidden, noise, covariance, graph, do_targets
):
    design = dl.Design(
        "random", variables, control_size=rows + 6, condition_size=rows, do_targets=do_targets,
        arbitrary_units=True,
    )  # fmt: skip
    simulation = dl.simulate(design, seed)
    adjacency = {
        "empty": np.zeros((variables, variables)),
        "true": simulation.dag.adjacency,
        "complete": np.tri(variables, k=-1),
    }[graph]
    dag = dl.Dag.from_adjacency(simulation.study.variables, adjacency)
    chosen = dl.Settings(min(hidden, variables - 1), 1.0, noise, hidden_covariance=covariance)
    ranking = dl.rank(simulation.study, [dag], chosen)
    fit = ranking.best
    assert fit.loss == pytest.approx(
        simulation.study.weights @ fit.model.losses(simulation.study.covariances), abs=1e-4
    )
    assert np.isfinite(ranking.edge_table().select_dtypes(float)).all(axis=None)
    assert np.isfinite(fit.loadings).all(axis=None)


def test_a_degenerate_fit_names_its_variables():
    rng = np.random.default_rng(0)
    tables = {}
    for condition, spread in enumerate([1, 2, 3]):
        hidden = rng.normal(size=2000)
        a = hidden + rng.normal(0, 0.07 * spread, 2000)
        b = 8 * a - 8 * hidden + rng.normal(0, 0.3, 2000)
        tables[condition] = {"A": a, "B": b, "C": hidden + rng.normal(0, 0.05, 2000)}
    fit = dl.fit(
        dl.Study.from_samples(tables), dl.Dag("ABC", [("A", "B")]), dl.Settings(1, 0, "shift")
    )
    assert fit.degenerate
    assert fit.degenerate_variables == ("A", "B")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda s: dl.fit(s, dl.Dag(["Raf", "Ras"], [("Ras", "Raf")])), "Ras"),
        (lambda s: dl.fit(s, [("Raf", "Mek")]), "Dag"),
        (
            lambda s: dl.fit(
                s.select(["ly"]), NETWORKS["Consensus"], dl.Settings(11, 1.0, "shift")
            ),
            "hidden",
        ),
        (lambda s: dl.Settings(1, -1, "shift"), "max_hidden_shift"),
        (lambda s: dl.Settings(1, 1.0, "shift", penalty=float("nan")), "penalty"),
        (lambda s: dl.Settings(1, 1.0, "loud"), "loud"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(dl.InputError, match=named):
        call(dl.datasets.sachs())
