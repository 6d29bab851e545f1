from itertools import pairwise

import numpy as np
import pytest

from dlcore import Dag, Design, InputError, Study, cpdag, simulate
from dlcore.baselines import d_separated, partial_correlation, pc, pc_steps
from dlcore.baselines.classical import _from_marks

Y = Dag("ABCD", [("A", "C"), ("B", "C"), ("C", "D")])


@pytest.mark.parametrize("seed", range(10))
def test_the_oracle_gives_the_true_class(seed):
    dag = simulate(Design(graph="random", variables=6), seed).dag
    assert pc(dag) == cpdag(dag)


def test_samples_give_causal_learns_answer():
    from causallearn.search.ConstraintBased.PC import pc as reference

    identical = 0
    for seed in range(12):
        design = Design(graph="random", variables=7, hidden=0, conditions=1, control_size=800)
        study = simulate(design, seed).study
        found = pc(study)
        theirs = reference(np.array(study.samples[0]), 0.01, show_progress=False).G.graph
        expected = _from_marks(study.variables, theirs)
        assert {frozenset(k[:2]) for k in found.links} == {frozenset(k[:2]) for k in expected.links}
        # Where colliders conflict, causal-learn keeps whichever it met first.
        assert found == expected or found.pairs("<->")
        identical += found == expected
    assert identical >= 6


@pytest.mark.parametrize("seed", range(4))
def test_column_order_decides_nothing(seed):
    study = simulate(Design(conditions=1, control_size=100), seed).study
    mirrored = Study.from_samples({"control": study.rows("control").iloc[:, ::-1]})
    assert pc(study).links == pc(mirrored).links


def test_steps_give_their_reasons():
    steps = list(pc_steps(Y))
    assert (len(steps[0].graph.links), steps[-1].graph) == (6, cpdag(Y))
    changes = [step for step in steps if step.kind != "test"][1:-1]
    assert [(step.kind, step.pairs, step.given) for step in changes] == [
        ("removal", (("A", "B"),), ()),
        ("removal", (("A", "D"),), ("C",)),
        ("removal", (("B", "D"),), ("C",)),
        ("collider", (("A", "C"), ("B", "C")), ()),
        ("rule", (("C", "D"),), ()),
    ]
    assert "once C is known" in changes[1].reason and "Meek's rule 1" in changes[-1].reason


def test_steps_on_samples_end_in_the_same_graph():
    study = simulate(Design(graph="random", variables=6, conditions=2)).study
    steps = list(pc_steps(study))
    assert steps[-1].graph == pc(study)
    for before, step in pairwise(steps):
        assert len(before.graph.links) - len(step.graph.links) == (step.kind == "removal")
        if step.kind == "test":
            assert step.graph == before.graph
            assert ("look independent" in step.reason) == (step.p_value > 0.01)
            assert f"{partial_correlation(study, *step.pairs[0], step.given):.2f}" in step.reason


def test_partial_correlation_is_that_of_the_residuals():
    study = simulate(Design(conditions=1)).study
    rows = study.rows("control")
    given, pair = rows[["X3", "X4"]].assign(one=1).to_numpy(), rows[["X1", "X2"]].to_numpy()
    residuals = pair - given @ np.linalg.lstsq(given, pair)[0]
    expected = np.corrcoef(residuals.T)[0, 1]
    assert partial_correlation(study, "X1", "X2", ["X3", "X4"]) == pytest.approx(expected)


def test_a_colliders_child_opens_the_path():
    assert d_separated(Y, "A", "B") and d_separated(Y, "A", "D", "C")
    assert not d_separated(Y, "A", "B", ["D"])
    with pytest.raises(InputError, match="Unknown variable 'Z'"):
        d_separated(Y, "A", "Z")
    with pytest.raises(InputError, match="two different variables"):
        d_separated(Y, "A", "B", ["A"])
