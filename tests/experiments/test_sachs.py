from dataclasses import replace

import numpy as np
import pytest

import dlcore as dl
from dlcore.experiments import SACHS_SETTINGS, published, sachs_protocol, sachs_study
from dlcore.experiments.sachs import sachs_candidates

NO_HIDDEN = replace(SACHS_SETTINGS, hidden=0)


@pytest.fixture(scope="module")
def result():
    return sachs_protocol()


def test_the_protocol_finds_the_paper_s_edges_and_hidden_cause(result):
    assert len(set(sachs_candidates())) == 358 and (len(result.folds), result.needed) == (7, 5)
    assert len(set(result.edges) & set(published.TABLE_3)) >= 13
    sizes, targets = result.hidden_direction, ["PKC", "p38", "JNK"]
    assert sizes[targets].min() > 0.45 and sizes.drop(targets).max() < 0.05
    assert set(result.hidden_targets) == set(targets)
    assert "fits badly" in result.caveats()[0]


def test_the_tables_follow_from_each_winner_s_own_fit(result):
    weights, directions = [], []
    for fold in result.folds:
        study = result.study.select([c for c in result.study.conditions if c != fold.left_out])
        dag = dl.Dag(study.variables, [(edge["cause"], edge["effect"]) for edge in fold.edges])
        fit = dl.fit(study, dag, SACHS_SETTINGS)
        weights += [fit.effects.loc["p38", "PKC"]] * (("PKC", "p38") in dag.edges)
        directions.append(fit.loadings.H1 / np.linalg.norm(fit.loadings.H1))
    row = result.table_3().iloc[0]
    assert (row.folds, row.published) == (len(weights), 1.71)
    assert row.weight == pytest.approx(np.mean(weights))
    expected = np.abs(np.linalg.svd(np.array(directions))[2][0])
    np.testing.assert_allclose(result.hidden_direction, expected, atol=1e-6)
    marks = result.table_4().set_index(["cause", "effect"]).loc[("Mek", "Raf")]
    assert marks.tolist() == ["reversed", "reversed", "same", "same"]


def test_an_edge_without_weight_is_not_shown_as_supported(result):
    kept = result.table_3().query("kept")
    assert set(kept[kept.weight.abs() < 0.02].status) == {"uncertain"}


def test_other_data_and_a_resumed_run(tmp_path):
    study = sachs_study(["cd3cd28", "pma", "ly", "u0126"], "arcsinh")
    raw = dl.datasets.sachs(log=False).rows("pma")
    np.testing.assert_allclose(5 * np.sinh(study.rows("pma")), raw)
    whole = sachs_protocol(study, NO_HIDDEN, file=(file := tmp_path / "folds"))
    assert whole.needed == 3 and whole.verdict().endswith("No hidden cause is fitted.")
    file.write_bytes(file.read_bytes()[:-20])
    assert sachs_protocol(study, NO_HIDDEN, file=file).folds == whole.folds
    with pytest.raises(dl.InputError, match="differs in 'choice of data'"):
        sachs_protocol(settings=NO_HIDDEN, file=file)


def test_unsuitable_data_are_refused():
    with pytest.raises(dl.InputError, match="at least two"):
        sachs_protocol(sachs_study(["cd3cd28", "pma"]))
    with pytest.raises(dl.InputError, match="eleven Sachs variables"):
        sachs_protocol(dl.simulate().study)
