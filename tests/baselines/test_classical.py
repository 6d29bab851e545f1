import random
import subprocess
import sys

import numpy as np
import pytest

from dlcore import Cancelled, Design, InputError, Study, cpdag, simulate
from dlcore.baselines import RIVALS, boss, direct_lingam, fci, ges, run_rival
from dlcore.baselines.classical import _from_marks

NEED_TARGETS = ("GIES", "Inversion", "ICP", "Causal Dantzig")
UNTARGETED = [name for name in RIVALS if name not in NEED_TARGETS]


def pooled_rows(study):
    return np.vstack([rows - rows.mean(axis=0) for rows in study.samples]) / study.scales


@pytest.mark.parametrize("seed", range(3))
def test_ges_equals_causal_learn_on_the_rows(seed):
    from causallearn.search.ScoreBased.GES import ges as reference

    study = simulate(Design(hidden=seed), seed).study
    expected = reference(pooled_rows(study), lambda_value=1.0)["G"]
    assert ges(study) == _from_marks(study.variables, expected.graph)


def test_twice_bic_means_what_it_does_in_the_ges_package():
    package = pytest.importorskip("ges")
    study = simulate(Design(conditions=1, control_size=150)).study
    score = package.scores.GaussObsL0Pen(pooled_rows(study), lmbda=np.log(150))
    pattern = package.fit(score, phases=["forward", "backward"])[0]
    marks = np.where(pattern, -1, pattern.T)
    assert ges(study) == _from_marks(study.variables, marks) != ges(study, bic_multiple=1)


@pytest.mark.parametrize("seed", range(3))
def test_fci_equals_causal_learn_on_the_rows(seed, monkeypatch):
    from causallearn.search.ConstraintBased import FCI

    # Under text names its answer varies by process, and it can print only text names.
    monkeypatch.setattr(FCI, "get_color_edges", lambda graph: [])
    study = simulate(Design(conditions=1, control_size=1000), seed).study
    expected, _ = FCI.fci(pooled_rows(study), alpha=0.01, show_progress=False, node_names=range(10))
    assert fci(study) == _from_marks(study.variables, expected.graph)


def test_fci_sees_a_hidden_cause():
    a, b, c, d, hidden = np.random.default_rng(0).normal(size=(5, 2000))
    study = Study.from_samples({"c": {"A": a, "B": a + hidden + b, "C": d + hidden + c, "D": d}})
    assert fci(study).links == (("A", "B", "o->"), ("B", "C", "<->"), ("D", "C", "o->"))


@pytest.mark.parametrize("method", [ges, boss])
def test_scores_find_the_true_class_without_hidden_causes(method):
    made = simulate(Design(hidden=0))
    assert method(made.population()) == cpdag(made.dag)


def test_lingam_equals_causal_learn_and_finds_the_graph():
    from causallearn.search.FCMBased.lingam import DirectLiNGAM

    made = simulate(Design(hidden=0, conditions=1, control_size=3000, distribution="uniform"))
    found, index = direct_lingam(made.study), made.study.variables.index
    expected = DirectLiNGAM().fit(pooled_rows(made.study)).adjacency_matrix_
    assert set(list(found.strengths)[:10]) == set(made.dag.edges)
    for cause, effect in made.dag.edges:
        weight = expected[index(effect), index(cause)]
        assert found.strengths[cause, effect] == pytest.approx(weight, abs=0.01)


@pytest.mark.parametrize("name", UNTARGETED)
def test_rivals_ignore_units_and_means_and_leave_no_trace(name, capsys):
    study = simulate(Design(graph="random", variables=5, conditions=4, shifts="uneven")).study
    units = np.logspace(-4, 4, 5)
    other = Study.from_samples(
        {c: (study.rows(c) + e) * units for e, c in enumerate(study.conditions)}
    )
    before = random.getstate(), np.random.get_state()[1].tolist()
    assert run_rival(name, study).links == run_rival(name, other).links != ()
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", UNTARGETED)
@pytest.mark.parametrize(
    "options", [{"condition_size": 5}, {"condition_size": 2}, {"do_targets": 2}]
)
def test_rivals_answer_or_refuse_awkward_studies(name, options):
    study = simulate(Design(graph="random", variables=6, conditions=4, **options)).study
    refused = ("Two-stage" in name and 2 in study.sizes) or ("backShift" in name and study.do)
    if refused:
        with pytest.raises(InputError, match="another method"):
            run_rival(name, study)
    else:
        assert run_rival(name, study).variables == study.variables


@pytest.mark.parametrize("name", UNTARGETED)
def test_rivals_can_be_cancelled(name):
    def stop(share, text):
        raise Cancelled

    with pytest.raises(Cancelled):
        run_rival(name, simulate().study, progress=stop)


def test_bad_options_are_named():
    made = simulate()
    with pytest.raises(InputError, match=r"Unknown method 'NOTEARS'.*'GES'"):
        run_rival("NOTEARS", made.study)
    with pytest.raises(InputError, match="alpha"):
        fci(made.study, alpha=5)
    with pytest.raises(InputError, match="covariances only"):
        direct_lingam(made.population())


def test_importing_loads_nothing_heavy():
    heavy = "{'causallearn', 'scipy.stats', 'networkx', 'numba'}"
    check = f"import sys, dlcore.baselines; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
