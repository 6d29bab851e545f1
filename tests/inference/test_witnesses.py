"""An edge is supported only where some perturbation shows it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.data.simulation import sample
from dlcore.inference.responses import own_shifts

MODELS = ["targeted", "shift", "equal", "free"]
PAIR = dl.Dag("ABC", [("A", "B")])


def screen():
    return dl.simulate(dl.Design.screen(variables=5, hidden=1))


def judged(ranking):
    return ranking.edge_table().set_index(["cause", "effect"])


def supported(ranking):
    return set(judged(ranking).query("status == 'supported'").index)


def pair(rng, shift=(0, 0, 0), follows=1.0):
    """A → B, and C apart. Only the share `follows` of a shift in A is passed on."""
    a, b, c = rng.normal(size=(3, 400))
    rows = np.column_stack([a, 0.8 * (a + follows * shift[0]) + b, c]) + shift
    return pd.DataFrame(rows, columns=list("ABC"))


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_the_witness_is_the_condition_that_hit_the_cause(seed, declared):
    simulation = dl.simulate(dl.Design.screen(declared=declared), seed)
    table = judged(dl.discover(simulation.study)).query("status == 'supported'")
    assert set(table.index) <= set(simulation.dag.edges)
    assert len(table) >= 0.8 * len(simulation.dag.edges)
    for (cause, _), row in table.iterrows():
        assert simulation.hits[row.witness] == (cause,)
        assert row.reason.startswith(f"{row.witness} lowered {cause} by")


@pytest.mark.parametrize("declared_as", ["targets", "do"])
@pytest.mark.parametrize("labels", ["shuffled", "sham"])
@pytest.mark.parametrize("noise", MODELS)
def test_labels_that_mean_nothing_support_nothing(noise, labels, declared_as):
    real = screen().study
    rows = np.vstack(real.samples) if labels == "shuffled" else real.samples[0]
    parts = np.array_split(np.random.default_rng(0).permutation(rows), len(real.conditions))
    tables = dict(zip(real.conditions, parts, strict=True))
    study = dl.Study.from_samples(tables, **{declared_as: real.targets})
    ranking = dl.discover(study, dl.Settings(noise=noise))
    assert ranking.best.dag.edges
    assert set(judged(ranking).status) == {"uncertain"}
    # The paper's models test each hit at 5% over all, so chance may name one.
    assert (ranking.target_table().status == "supported").sum() <= (noise != "targeted")


@pytest.mark.parametrize("noise", MODELS)
def test_one_condition_supports_nothing(noise):
    table = judged(dl.discover(screen().study.select(["control"]), dl.Settings(noise=noise)))
    assert set(table.status) == {"uncertain"}
    assert table.witness.isna().all()
    assert table.reason.str.contains("would decide").all()


@pytest.mark.parametrize("hidden", [None, 1])
@pytest.mark.parametrize("seed", range(3))
def test_proxies_of_a_perturbed_hidden_cause_are_not_supported(seed, hidden):
    rng, tables = np.random.default_rng(seed), {}
    for name, level in {"rest": 0, "dim": -2, "bright": 2, "glaring": 4}.items():
        lamp = rng.normal(level, 1, (500, 1))
        tables[name] = lamp * [1, 0.8, 1.2, 0.6] + rng.normal(size=(500, 4)) * [0.4, 0.4, 0.5, 0.7]
    assert supported(dl.discover(dl.Study.from_samples(tables), dl.Settings(hidden))) == set()


@pytest.mark.parametrize("noise", MODELS)
def test_one_condition_in_which_the_effect_stays_outweighs_one_in_which_it_follows(noise):
    rng = np.random.default_rng(0)
    tables = {"rest": pair(rng), "siA": pair(rng, (-2, 0, 0)), "siC": pair(rng, (0, 0, -2))}
    tables["drug"] = pair(rng, (-2, 0, 0), follows=0)
    study = dl.Study.from_samples(tables, targets={"siA": ["A"], "siC": ["C"], "drug": ["A"]})
    followed, stayed = (
        judged(dl.rank(each, [PAIR], dl.Settings(0, 1.0, noise))).loc["A", "B"]
        for each in (study.select(["rest", "siC", "siA"]), study)
    )
    assert (followed.status, followed.witness) == ("supported", "siA")
    assert (stayed.status, stayed.witness) == ("uncertain", None)
    assert stayed.reason.startswith("drug lowered A")
    assert "B did not follow" in stayed.reason


def test_a_reversed_edge_is_contradicted_by_the_condition_that_hit_its_supposed_cause():
    rng = np.random.default_rng(0)
    tables = {"rest": pair(rng), "siB": pair(rng, (0, -2, 0))}
    study = dl.Study.from_samples(tables, targets={"siB": ["B"]})
    edge = judged(dl.rank(study, [dl.Dag("ABC", [("B", "A")])], dl.Settings(0))).loc["B", "A"]
    assert edge.status == "uncertain"
    assert "A did not follow" in edge.reason


@pytest.mark.parametrize(
    "rule",
    [{"forbidden": [("X1", "X2")]}, {"required": [("X2", "X1")]}, {"tiers": [["X2"], ["X1"]]}],
)
def test_a_direction_that_only_a_rule_gives_is_imposed(rule):
    truth, settings = dl.simulate(dl.Design(hidden=0, conditions=2)), dl.Settings(0, 1.0, "shift")
    # Scaling all noise alike changes every variable, and favours no direction.
    study = sample(replace(truth.model, noise=np.outer([0.5, 2], np.ones(10))), [1000] * 2).study
    free, ruled = (
        judged(dl.rank(study, [truth.dag], settings, knowledge)).loc["X2", "X1"]
        for knowledge in (None, dl.Knowledge(**rule))
    )
    assert (free.status, free.imposed) == ("direction_open", False)
    assert (ruled.status, ruled.imposed) == ("imposed", True)


def test_a_rule_takes_nothing_from_an_edge_that_has_a_witness():
    rng = np.random.default_rng(0)
    study = dl.Study.from_samples({"rest": pair(rng), "siA": pair(rng, (-2, 0, 0))})
    ranking = dl.discover(study, knowledge=dl.Knowledge(tiers=[["A"], ["B"]]))
    assert supported(ranking) == {("A", "B")}


def chain(rng, shift=(0, 0, 0), confounding=0.0):
    """A → B → C. A hidden cause of B and C bends their slope within a condition."""
    a, b, c, hidden = rng.normal(size=(4, 500)) + np.array([*shift, 0])[:, None]
    b = b + 0.8 * a + confounding * hidden
    return pd.DataFrame({"A": a, "B": b, "C": c + 0.8 * b - confounding * hidden})


@pytest.mark.parametrize("noise", ["targeted", "free"])
def test_an_edge_that_makes_up_for_a_bent_path_is_not_supported(noise):
    rng, shifts = np.random.default_rng(0), {"rest": (0, 0, 0), "siA": (-2, 0, 0)}
    shifts |= {"siB": (0, -1, 0), "siC": (0, 0, -2)}
    tables = {name: chain(rng, shift, 1.5) for name, shift in shifts.items()}
    study = dl.Study.from_samples(tables, targets={f"si{name}": [name] for name in "ABC"})
    full = dl.Dag("ABC", [("A", "B"), ("B", "C"), ("A", "C")])
    edges = judged(dl.rank(study, [full], dl.Settings(0, 1.0, noise)))
    assert edges.loc["A", "B"].status == "supported"
    assert edges.loc["A", "C"].status == "uncertain"
    assert "another path" in edges.loc["A", "C"].reason


@pytest.mark.parametrize("declared", [False, True])
def test_two_reporters_of_one_cause_are_an_edge_only_if_the_target_is_named(declared):
    rng, levels = np.random.default_rng(0), {"rest": 0, "dim": -2, "bright": 3}
    tables = {
        name: rng.normal(level, 1, (500, 1)) * [1, 0.8] + rng.normal(0, 0.5, (500, 2))
        for name, level in levels.items()
    }
    study = dl.Study.from_samples(tables, targets={"bright": ["X1"]} if declared else None)
    ranking = dl.rank(study, [dl.Dag(study.variables, [("X1", "X2")])], dl.Settings(0))
    assert judged(ranking).status.tolist() == ["supported" if declared else "uncertain"]


def two_way_screen(back, targets, declared=True):
    """A → B, with the weight `back` from B to A, and a knock-down of each of the `targets`."""
    rng = np.random.default_rng(0)
    total = np.linalg.inv(np.eye(3) - [[0, back, 0], [0.7, 0, 0], [0, 0.6, 0]])
    shifts = {"rest": 0} | {f"si{name}": -2 * np.eye(3)["ABC".index(name)] for name in targets}
    tables = {
        name: pd.DataFrame((rng.normal(size=(400, 3)) + shift) @ total.T, columns=list("ABC"))
        for name, shift in shifts.items()
    }
    study = dl.Study.from_samples(tables, targets={f"si{k}": [k] for k in targets if declared})
    looped = dl.Graph("ABC", [("A", "B"), ("B", "A"), ("B", "C")])
    return judged(dl.rank(study, [looped], dl.Settings(0, 1.0, "targeted")))


@pytest.mark.parametrize("declared", [True, False])
def test_a_loop_with_both_ends_hit_is_supported_both_ways(declared):
    edges = two_way_screen(-0.5, "ABC", declared)
    assert set(edges.status) == {"supported"}
    assert [edges.witness["A", "B"], edges.witness["B", "A"]] == ["siA", "siB"]


@pytest.mark.parametrize("targets", ["ABC", "A", "C"])
def test_the_way_back_of_a_loop_that_is_none_is_uncertain(targets):
    assert two_way_screen(0, targets).status["B", "A"] == "uncertain"


def test_own_shifts_are_those_of_generalised_least_squares():
    design = dl.Design.screen("drug", variables=6, offsets=0.1, measurement_error=0.2)
    simulation = dl.simulate(design)
    fit = dl.fit(simulation.study, simulation.dag, dl.Settings(2, 1.0, "targeted"))
    rng, model = np.random.default_rng(0), fit.standardized.at_rest()
    misses, hit = rng.normal(size=(40, 6)), rng.uniform(size=(40, 6)) < 0.4
    sizes, maps = rng.integers(1, 300, 40), model.residual_maps()[0]
    shifts, errors = own_shifts(fit, misses, hit, sizes, np.zeros((40, 6)))
    for e, k in np.ndindex(40, 6):
        spread = model.mean_covariances([sizes[e]]) + model.mean_covariances(fit.study.sizes[:1])
        precision, free = np.linalg.inv(maps @ spread[0] @ maps.T), hit[e] | (np.arange(6) == k)
        covariance, own = np.linalg.inv(precision[np.ix_(free, free)]), free[:k].sum()
        assert shifts[e, k] == pytest.approx(covariance[own] @ precision[free] @ misses[e])
        assert errors[e, k] == pytest.approx(covariance[own, own] ** 0.5)


def test_a_whole_screen_supports_its_edges_and_none_that_is_added_or_reversed():
    simulation = dl.simulate(dl.Design.screen(variables=40))
    (cause, effect), *others = true = simulation.dag.edges
    absent = [(b, a) for a, b in others[:3]]
    given = dl.Graph(simulation.study.variables, [(effect, cause), *others, *absent])
    ranking = dl.rank(simulation.study, [given], dl.Settings(2, 1.0, "targeted"))
    assert ranking.best.scorer.pooled
    assert supported(ranking) <= set(true)
    assert len(supported(ranking)) >= 0.85 * len(true)
    assert "Witness" in dl.figures.evidence_svg(ranking, *min(supported(ranking)))


def test_single_rows_leave_the_model_untested_so_only_means_are_evidence():
    rng = np.random.default_rng(0)
    shifts = {"rest": (0, 0, 0), "siA": (-30, 0, 0), "siC": (0, 0, -30)}
    shifts |= {f"sham {k}": (0, 0, 0) for k in range(20)}
    tables = {name: chain(rng, shift)[:1] for name, shift in shifts.items()}
    study = dl.Study.from_samples(tables, targets={"siA": ["A"], "siC": ["C"]})
    ranking = dl.rank(
        study, [dl.Dag("ABC", [("A", "B"), ("B", "C")])], dl.Settings(0, 1.0, "targeted")
    )
    assert ranking.best.misfit == 1
    assert supported(ranking) == {("A", "B")}


@pytest.mark.parametrize("seed", [3, 8, 13, 14, 17, 20])
def test_five_noisy_rows_with_two_variables_held_support_no_false_edge(seed):
    design = dl.Design(
        "random", hidden=2, shifts="uneven", arbitrary_units=True, do_targets=2, condition_size=5
    )
    made = dl.simulate(design, seed)
    edges = judged(dl.discover(made.study))
    assert set(edges.index[edges.status == "supported"]) <= set(made.dag.edges)


@pytest.mark.parametrize("noise", MODELS[1:])
@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_response_no_larger_than_the_bystanders_shows_nothing(noise, offset):
    rng, names = np.random.default_rng(0), list("ABCDEFG")
    control, treated = rng.normal(size=(2, 2000, 7))
    treated += [-0.6, 0, *(offset * np.array([1, -1, -1, 1, -1]))]
    for rows in (control, treated):
        rows[:, 1] += 0.8 * rows[:, 0]
    tables = {"control": control, "siA": treated}
    tables = {name: pd.DataFrame(rows, columns=names) for name, rows in tables.items()}
    study = dl.Study.from_samples(tables, targets={"siA": ["A"]})
    ranking = dl.rank(study, [dl.Dag(names, [("A", "B")])], dl.Settings(0, 0, noise))
    assert supported(ranking) == (set() if offset else {("A", "B")})


@pytest.mark.parametrize("network", dl.datasets.sachs_networks())
def test_the_sachs_data_support_no_edge_of_a_published_network(network):
    dag = dl.datasets.sachs_networks()[network]
    assert not supported(dl.rank(dl.datasets.sachs(), [dag], dl.Settings(1, 0.5, "shift")))


def sensors(rng, light=0.0, **shifts):
    """A to D report the light L. E to K are apart."""
    rows = pd.DataFrame(rng.normal(size=(1000, 12)), columns=list("LABCDEFGHIJK"))
    rows["L"] += light
    for name in "ABCD":
        rows[name] = rows.L + 0.3 * rows[name] + shifts.get(name, 0)
    return rows


def test_weights_that_cancel_show_no_response_of_a_variable_that_stayed():
    rng = np.random.default_rng(0)
    tables = {"control": sensors(rng), "gain": sensors(rng, A=-3, B=3)}
    tables["lit"] = sensors(rng, light=2, A=-2, B=2)  # as if B → L had its fitted weight
    tables = {c: rows.drop(columns=["C", "D"]).eval("E = E + 2 * F") for c, rows in tables.items()}
    study = dl.Study.from_samples(tables, targets={"gain": ["A"]})
    backwards = dl.Dag(study.variables, [("A", "L"), ("B", "L")])
    ranking = dl.rank(study, [backwards], dl.Settings(0, 0, "shift"))
    assert ranking.best.misfit > 1 and ("A", "L") not in supported(ranking)


def test_under_a_misfit_several_undeclared_hits_may_be_one_on_a_hidden_cause():
    rng = np.random.default_rng(0)
    tables = {"control": sensors(rng), "lit": sensors(rng, light=3)}
    tables |= {f"gain {k}": sensors(rng, **{name: 3}) for k, name in enumerate("BCD")}
    study = dl.Study.from_samples({name: rows.drop(columns="L") for name, rows in tables.items()})
    ranking = dl.rank(study, [dl.Dag(study.variables, [("A", "B")])], dl.Settings(0, 0, "targeted"))
    assert ranking.best.misfit > 1 and not supported(ranking)
