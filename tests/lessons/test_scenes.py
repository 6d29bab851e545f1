"""What a scene says agrees with what it draws, wherever its controls stand."""

import re
from itertools import combinations, product

import numpy as np
import pytest

import dlcore as dl
from dlcore.baselines import pc
from dlcore.lessons import LESSONS, equivalence, faithfulness, own_pair, stepping


def positions(lesson):
    names = [control.name for control in lesson.controls]
    for values in product(*(control.options for control in lesson.controls)):
        yield dict(zip(names, values, strict=True))


def pairs_drawn(panel):
    return {frozenset((line.source, line.target)) for line in panel.picture.lines}


@pytest.mark.parametrize("slug", LESSONS)
def test_every_position_gives_two_sentences_and_finite_numbers(slug):
    lesson = LESSONS[slug]
    for k, chosen in enumerate(positions(lesson)):
        scene = lesson.scene(5, k % 2 == 1, **chosen)
        takeaway = f"{scene.finding} {lesson.moral}"
        assert len(re.findall(r"\.(?: |$)", takeaway)) == 2 and len(takeaway) < 270, takeaway
        words = " ".join([takeaway, *(panel.caption for panel in scene.panels)])
        assert not re.search(r"\b(nan|inf|None)\b", words)


@pytest.mark.parametrize("slug", LESSONS)
def test_the_truth_waits_for_reveal(slug):
    hidden, shown = (LESSONS[slug].scene(1, revealed) for revealed in (False, True))
    assert hidden.finding != shown.finding
    assert not re.search("truth|true|rightly|wrong|causal|really|collider", hidden.finding)
    assert all(panel.picture is not None for panel in shown.panels)
    for before, after in zip(hidden.panels, shown.panels, strict=True):
        if before.title in ("The truth", "The class"):
            assert before.picture is None and not before.caption and after.caption
        assert not re.search("chain|fork|collider|Causal|wrong", before.title)


@pytest.mark.parametrize("slug", [slug for slug in LESSONS if slug != "hidden-cause"])
def test_a_seed_repeats_and_another_differs(slug):
    def seen(seed):
        step = {"step": 1} if slug == "pc" else {}
        return LESSONS[slug].scene(seed, **step).panels

    assert seen(3) == seen(3) != seen(4)


def test_an_unknown_position_is_refused():
    with pytest.raises(dl.InputError, match="rows must be one of"):
        LESSONS["faithfulness"].scene(rows=7)


def test_partial_correlations_match_the_dots():
    for given in ("", "B"):
        for panel in LESSONS["chain-fork-collider"].scene(2, given=given).panels:
            dots = panel.picture.data[0]
            stated = float(re.search(r"−?\d\.\d\d", panel.caption)[0].replace("−", "-"))
            assert stated == pytest.approx(np.corrcoef(dots.x, dots.y)[0, 1], abs=0.0051)


def test_faithfulness_says_of_the_edge_what_pc_draws():
    lesson = LESSONS["faithfulness"]
    for chosen in positions(lesson):
        scene = lesson.scene(9, **chosen)
        kept = frozenset(("Exercise", "Weight")) in pairs_drawn(scene.panels[1])
        assert ("PC keeps" in scene.finding) == kept != ("PC drops" in scene.finding)


def test_the_slider_gives_the_data_of_its_own_world():
    direct = faithfulness.world(-0.9).study(200, 4).covariances
    np.testing.assert_allclose(faithfulness.studies(4, 200)[-0.9].covariances, direct)


def test_the_class_of_a_drawn_graph_is_counted_as_by_brute_force():
    drawn = dl.Dag("ABCD", [("A", "B"), ("B", "C"), ("A", "C"), ("D", "C")])
    count = 0
    for flips in product((1, -1), repeat=4):
        try:
            other = dl.Dag("ABCD", [e[::flip] for e, flip in zip(drawn.edges, flips, strict=True)])
        except dl.InputError:
            continue
        count += other.immoralities() == drawn.immoralities()
    scene = equivalence.LESSON.scene(0, True, drawn=drawn)
    assert scene.panels[3].caption.startswith(f"{count} graphs")
    assert len(scene.panels[3].picture.data[-1].text) == 4 * count
    assert scene.panels[1].caption == "A → C ← D, B → C ← D"


@pytest.mark.parametrize("rows", [70, stepping.ORACLE])
def test_the_steps_run_from_the_complete_graph_to_the_rivals_pc(rows):
    run, lesson = stepping.steps(0, rows), stepping.LESSON
    panels = [lesson.scene(rows=rows, step=k).panels[0] for k in range(len(run))]
    assert [panel.caption for panel in panels] == [step.reason for step in run]
    assert pairs_drawn(panels[0]) == set(map(frozenset, combinations("ABCDE", 2)))
    assert run[-1].graph == pc(stepping.WORLD.study(rows, 0) if rows else stepping.WORLD.dag)
    assert lesson.scene(rows=rows, step=-1).panels[0] == panels[-1]
    assert run[stepping.next_change(0, rows, 0)].kind == "removal"


def test_own_pair_keeps_to_one_condition():
    rng = np.random.default_rng(0)

    def table(spread):
        x, noise = rng.standard_normal((2, 1000))
        return {"x": spread * x, "y": spread * x + noise}

    study = dl.Study.from_samples({"calm": table(1), "wild": table(5)})
    pooled = np.vstack(study.samples).T
    assert dl.baselines.causal_direction(*pooled).verdict == "forward"
    for condition in study.conditions:
        assert own_pair(study, condition, "x", "y", "linear").finding.startswith("Undecided")


def test_own_pair_decides_where_it_can_and_survives_a_held_variable():
    dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    tables = {
        "free": {"dose": dose, "growth": dose + noise},
        "held": {"dose": 0 * dose, "growth": noise},
    }
    study = dl.Study.from_samples(tables, do={"held": ["dose"]})
    assert "dose → growth leaves" in own_pair(study, "free", "growth", "dose", "linear").finding
    for model in ("linear", "additive", "post-nonlinear"):
        assert own_pair(study, "held", "growth", "dose", model).finding.startswith("Undecided")
    with pytest.raises(dl.InputError, match="two different"):
        own_pair(study, "free", "dose", "dose", "linear")
    with pytest.raises(dl.InputError, match="Unknown variable"):
        own_pair(study, "free", "dose", "size", "linear")
