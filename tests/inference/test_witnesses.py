"""An edge is supported only where some perturbation shows it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.data.simulation import sample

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
