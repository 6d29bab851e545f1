"""The search on screens, with the settings left out."""

from dataclasses import replace
from functools import cache
from itertools import product

import networkx as nx
import numpy as np
import pytest

import dlcore as dl
from dlcore.data.signals import why_targeted
from dlcore.fitting.targeted.compiled.fitting import examine, fit_structure
from dlcore.fitting.targeted.compiled.sketch import sketch_steps
from dlcore.fitting.targeted.score import TargetedScore
from dlcore.search.sketches import rearrange
from dlcore.search.space import Space

KINDS = {"knockdown": "shift", "knockout": "knockout", "drug": "shift"}


def screen(perturbation="knockdown", seed=0, variables=6, **changes):
    return dl.simulate(dl.Design.screen(perturbation, variables, **{"hidden": 1} | changes), seed)


@cache
def searched(perturbation, declared):
    simulation = dl.simulate(dl.Design.screen(perturbation, declared=declared))
    return simulation, dl.discover(simulation.study)


@pytest.mark.parametrize(
    ("perturbation", "declared"),
    [
        *product(["knockdown", "knockout", "drug", "mixed"], [True, False]),
        ("inhibitor", True),
    ],
)
def test_a_screen_gets_the_targeted_model_and_its_graph(perturbation, declared):
    simulation, ranking = searched(perturbation, declared)
    assert (ranking.settings.noise, ranking.settings.hidden) == ("targeted", 2)
    assert set(ranking.reasons) == {"hidden", "noise", "max_hidden_shift"}
    assert dl.wrong_edges(ranking.best.dag, simulation.dag) <= 1


@pytest.mark.parametrize(
    ("shifts", "do_targets"),
    [("even", 0), ("uneven", 0), ("sparse", 0), ("even", 2), ("uneven", 2)],
)
def test_the_families_of_the_paper_keep_its_models(shifts, do_targets):
    study = dl.simulate(dl.Design("random", shifts=shifts, do_targets=do_targets)).study
    assert dl.fit(study, dl.Dag(study.variables), dl.Settings(1, 1.0)).hits is None


@pytest.mark.parametrize("perturbation", KINDS)
def test_undeclared_hits_are_found_with_their_kind(perturbation):
    simulation, ranking = searched(perturbation, False)
    table = ranking.target_table().query("status == 'supported'")
    real = {(condition, name) for condition, names in simulation.hits.items() for name in names}
    assert set(zip(table.condition, table.variable, strict=True)) == real
    assert not table.declared.any()
    # A variable with next to no causes has nothing to be cut from.
    caused = table.variable.isin([effect for _, effect in simulation.dag.edges])
    assert set(table.kind[caused]) == {KINDS[perturbation]}


def test_inhibitors_of_variables_with_effects_are_told_from_shifts():
    simulation, ranking = searched("inhibitor", True)
    table = ranking.target_table().query("declared")
    acting = table.variable.isin([cause for cause, _ in simulation.dag.edges])
    assert set(table.kind[acting]) == {"inhibitor"}


@pytest.mark.parametrize("seed", range(2))
def test_knowledge_that_the_data_contradict_is_obeyed(seed):
    simulation = screen(seed=seed)
    turned, banned, cut, late, *_ = simulation.dag.edges
    knowledge = dl.Knowledge(
        required=[turned[::-1]], forbidden=[banned], no_link=[cut], tiers=[[late[1]], [late[0]]]
    )
    for fit in dl.discover(simulation.study, knowledge=knowledge).fits:
        assert turned[::-1] in fit.graph.edges
        assert not {banned, cut, cut[::-1]} & set(fit.graph.edges)
        assert not nx.has_path(fit.graph.to_networkx(), *late)


def test_a_seed_gives_one_result_whatever_the_order_and_units():
    study, rng = screen("drug", declared=False, condition_size=30).study, np.random.default_rng(0)
    units, order = 10 ** rng.uniform(-3, 3, 6), rng.permutation(study.variables)
    other = dl.Study.from_samples({c: (study.rows(c) * units)[order] for c in study.conditions})
    first, again, second = (dl.discover(each, seed=5) for each in (study, replace(study), other))
    assert [(f.graph, f.score) for f in first.fits] == [(f.graph, f.score) for f in again.fits]
    assert (first.best.graph, first.settings) == (second.best.graph, second.settings)


@pytest.mark.parametrize("graphs", [1, 2])
def test_cancelling_keeps_the_best_graph_so_far(graphs):
    seen = []

    def progress(share, text):
        if len(seen) >= graphs:
            raise dl.Cancelled

    ranking = dl.discover(screen().study, progress=progress, on_best=seen.append)
    assert not ranking.complete
    assert ranking.best.dag == seen[-1]
    assert set(ranking.edge_table().status) == {"uncertain"}


def test_progress_rises_to_one():
    shares = []
    dl.discover(screen().study, progress=lambda share, _: shares.append(share))
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    "given",
    [dl.Settings(), dl.Settings(hidden=2), dl.Settings(noise="free"), dl.Settings(1, 0.5)],
    ids=lambda settings: "+".join(settings.left_out),
)
def test_fit_rank_and_discover_complete_the_settings_alike(given):
    simulation = screen(variables=5)
    study, found = simulation.study, dl.discover(simulation.study, given)
    assert set(found.reasons) == set(given.left_out)
    assert found.settings == given.filled_from(found.settings)
    assert not found.settings.left_out
    assert dl.fit(study, dl.Dag(study.variables), given).settings == found.settings
    texts = []
    ranking = dl.rank(study, [simulation.dag], given, progress=lambda _, text: texts.append(text))
    assert (ranking.settings, ranking.reasons) == (found.settings, found.reasons)
    assert all(text.startswith("Fitted") for text in texts), "the study remembers the choice"


def altered(change):
    study = screen(variables=4).study
    tables = {name: study.rows(name) for name in study.conditions}
    return dl.Study.from_samples(change(tables))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda t: t | {"lone": t["control"][:1]}, "'lone' has a single row"),
        (lambda t: t | {"flat": t["control"].assign(X2=0.0)}, "'X2' is constant in .*'flat'"),
    ],
)
def test_only_the_targeted_model_takes_single_rows_and_constants(change, named):
    study = altered(change)
    for noise in ("shift", "equal", "free"):
        with pytest.raises(dl.InputError, match=f"{named}.*targeted"):
            dl.discover(study, dl.Settings(noise=noise))
    assert dl.discover(study).settings.noise == "targeted"


def test_covariances_alone_cannot_have_the_targeted_model():
    made = screen(variables=4).study
    covariances, sizes = (
        dict(zip(made.conditions, each, strict=True)) for each in (made.covariances, made.sizes)
    )
    study = dl.Study.from_covariances(covariances, sizes).with_targets(made.targets)
    assert dl.discover(study).edge_table().notna().status.all()
    with pytest.raises(dl.InputError, match="covariances only"):
        dl.discover(study, dl.Settings(noise="targeted"))


AWKWARD = {
    "two variables": lambda: screen(variables=2, hidden=0).study,
    "two conditions": lambda: screen(variables=3, conditions=2).study,
    "three replicates": lambda: screen(variables=4, condition_size=3, control_size=3).study,
    "two replicates": lambda: screen(variables=8, condition_size=2, control_size=2).study,
    "single rows": lambda: screen(condition_size=1, control_size=1, conditions=19).study,
    "one row of control": lambda: screen(variables=4, control_size=1).study,
    "constant in the control": lambda: altered(
        lambda t: t | {"control": t["control"].assign(X2=0.0)}
    ),
    "constant condition": lambda: altered(lambda t: t | {"dead": 0 * t["control"]}),
    "no edge": lambda: altered(
        lambda t: {c: r.apply(np.random.default_rng(0).permutation) for c, r in t.items()}
    ),
}


@pytest.mark.parametrize("hidden", [None, 0, 1])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_screens_give_finite_tables(name, hidden):
    study = AWKWARD[name]()
    ranking = dl.discover(study, dl.Settings(hidden, noise="targeted"))
    effects = ranking.condition_effects(study.conditions[-1])
    for table in (ranking.table(), ranking.edge_table(), ranking.target_table(), effects):
        assert np.isfinite(table.select_dtypes(float)).all(axis=None)


def test_a_search_and_a_fit_share_one_compilation_of_each_kernel():
    simulation = screen("knockout")
    dl.discover(simulation.study).edge_table()
    dl.fit(simulation.study, simulation.dag).edge_table()
    assert [len(each.signatures) for each in (fit_structure, examine, sketch_steps)] == [1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("loops", [0, 2])
def test_feedback_is_found_where_there_is_some_and_only_there(loops, seed):
    simulation = dl.simulate(dl.Design.screen(loops=loops), seed)
    best = dl.discover(simulation.study).best
    assert (best.graph, best.settings.hidden) == (simulation.graph, 2)


@pytest.mark.parametrize("seed", range(3))
def test_curved_effects_are_not_mended_by_loops(seed):
    ranking = dl.discover(screen(seed=seed, nonlinearity=2.0, condition_size=2000).study)
    assert not any(fit.graph.loops for fit in ranking.fits)


@pytest.mark.parametrize("seed", range(3))
def test_tiers_break_a_loop_and_required_edges_stay_on_one(seed):
    simulation = screen(seed=seed, variables=10, loops=1)
    (loop,), study = simulation.graph.loops, simulation.study
    for fit in dl.discover(study, knowledge=dl.Knowledge(tiers=[[loop[0]], [loop[1]]])).fits:
        assert not nx.has_path(fit.graph.to_networkx(), loop[1], loop[0])
    edge = next(edge for edge in simulation.graph.edges if set(edge) <= set(loop))
    ranking = dl.discover(study, knowledge=dl.Knowledge(required=[edge]))
    assert ranking.best.graph.loops == (loop,)
    assert all(edge in fit.graph.edges for fit in ranking.fits)


@pytest.mark.parametrize(
    "changes",
    [{"perturbation": "inhibitor"}, {"condition_size": 10}],
    ids=["inhibitors", "ten rows"],
)
def test_undeclared_screens_in_which_no_single_mean_moves_clearly_are_targeted(changes):
    for seed in range(5):
        assert why_targeted(dl.simulate(dl.Design.screen(declared=False, **changes), seed).study)
        sparse = dl.Design("random", shifts="sparse", condition_size=10)
        assert not why_targeted(dl.simulate(sparse, seed).study)


@pytest.mark.parametrize("seed", [0, 35])
def test_no_hidden_cause_takes_over_the_edges_of_a_variable_that_nothing_hit(seed):
    simulation = dl.simulate(dl.Design.screen(conditions=6), seed)
    best = dl.discover(simulation.study).best
    assert (best.graph, best.settings.hidden) == (simulation.graph, 2)


def test_an_edge_that_mends_a_covariance_and_moves_no_mean_is_not_kept():
    """X1 and X2 share a cause that the settings leave out, and neither follows the other."""
    rng = np.random.default_rng(0)
    shared, shifts = np.array([1, 1, 0, 0, 0, 0]), np.vstack([np.zeros(6), -3 * np.eye(6)])
    tables = {
        e: rng.normal(size=(3000, 1)) * shared + rng.normal(shift, 0.5, (3000, 6))
        for e, shift in enumerate(shifts)
    }
    study, settings = dl.Study.from_samples(tables), dl.Settings(0, 1.0, "targeted")
    best = dl.discover(study, settings).best
    assert not best.graph.edges
    assert dl.fit(study, dl.Dag(study.variables, [("X1", "X2")]), settings).score < best.score


def test_a_rearrangement_takes_no_better_fit_that_the_means_refute(monkeypatch):
    """Taking it, dropping the edge and sketching it back once went on without end."""
    simulation = screen()
    space = Space.of(simulation.study, dl.Settings(1, 1.0, "targeted"), dl.Knowledge())
    point = space.point(space.score.solve(simulation.graph.adjacency.copy()))
    refuted = replace(point.solution, loss=point.loss - 1)
    offers = iter([refuted])
    monkeypatch.setattr(TargetedScore, "with_offsets", lambda *_: next(offers))
    monkeypatch.setattr(TargetedScore, "doubtful_edges", lambda _, s: s.adjacency * (s is refuted))
    assert rearrange(space, point).key == point.key
