import html
import re

import numpy as np
import pytest

import dlcore as dl
from dlcore.lessons import LESSONS


def shown(app):
    bodies = [element.proto.body for element in app.get("html")]
    return html.unescape(re.sub("<[^>]*>", "", "\n".join(b for b in bodies if "<div" in b)))


def test_the_lessons_follow_each_other_and_keep_their_place(open_app):
    app = open_app("learn").click("Reveal").click("Resample")
    first, *others = LESSONS.values()
    assert not app.sidebar.children
    for lesson in others:
        assert app.click("Next lesson").title[0].value == lesson.question
        assert lesson.scene().finding in shown(app)
    app.selectbox(key="lesson-list").select(first.slug).run()
    assert first.scene(1, True).panels[0].caption in shown(app)


def test_an_unknown_link_opens_the_first_lesson(open_app):
    app = open_app("learn", lesson="nonsense")
    assert "names no lesson" in app.toast[0].value and "a fork" in app.title[0].value


def test_pc_steps_forward_and_back_and_stays_at_its_end(open_app):
    app = open_app("learn", lesson="pc").click("Step forward")
    assert "Step 1 of" in shown(app)
    assert "a removal" in shown(app.click("Next change"))
    assert "a test" in shown(app.click("Step back"))
    app.slider[0].set_value(app.slider[0].max).run()
    for source in ("30 rows", "Oracle"):
        app.select_slider[0].set_value(source).run()
        assert "the end" in shown(app)


@pytest.mark.parametrize("slug", list(LESSONS)[1:])
def test_a_lesson_opens_in_explore(open_app, slug):
    example = LESSONS[slug].scene().example
    app = open_app("learn", lesson=slug).click("Open in Explore")
    assert app.title[0].value == "What causes what?" and not app.error
    assert app.analysis.study == example.study and app.analysis.settings == example.settings
    assert [c.name for c in app.analysis.candidates] == list(example.candidates)
    assert example.note in app.words and not app.analysis.compare and not app.analysis.found
    assert app.analysis.shown(ranking := app.analysis.rank()).dag == (
        example.shown or ranking.best.dag
    )


def test_each_data_set_of_the_first_lesson_opens_and_only_the_collider_stands_alone(open_app):
    scene, ties = next(iter(LESSONS.values())).scene(), []
    for k, example in enumerate((scene.example, *scene.others), 1):
        analysis = open_app("learn").click(f"Data set {k}").analysis
        tied = [fit.graph for fit in analysis.rank().ties]
        assert analysis.study == example.study and example.truth in tied
        ties.append(len(tied))
    assert sorted(ties) == [1, 2, 2]


def test_the_class_of_a_drawn_graph_ties_in_explore(open_app):
    analysis = open_app("learn", lesson="equivalence").click("Open in Explore").analysis
    assert analysis.rank().gaps == pytest.approx([0, 0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("slug", "statuses"),
    [
        ("pc", {"uncertain"}),
        ("robustness", {"uncertain", "direction open"}),
        ("perturbed-hidden", {"supported"}),
        ("knock-down", {"supported"}),
        ("pooling", {"supported"}),
    ],
)
def test_explore_judges_a_lessons_graph_as_the_notes_say(open_app, slug, statuses):
    app = open_app("learn", lesson=slug).click("Open in Explore").tab("details", "Edges")
    assert set(app.dataframe[0].value.Status) <= statuses


def test_opening_two_lessons_keeps_the_way_back_to_the_users_data(open_app):
    app = open_app("learn", lesson="perturbations").click("Open in Explore")
    app.go("learn").click("Resample").click("Open in Explore")
    assert app.go("explore").click("Undo").click("Undo").analysis.study == dl.datasets.sachs()


def test_the_direction_tests_run_on_the_users_variables(open_app):
    dose, noise = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    flat = {"<b>growth</b>": dose + noise, "dose": dose}
    study = dl.Study.from_samples({"few": {k: v[:20] for k, v in flat.items()}, "many": flat})
    app = open_app("learn", lesson="non-gaussian")
    app.toggle[0].set_value(True).run()
    assert "Suppose Raf → Mek" in shown(app)
    app.load(dl.Analysis(study))
    assert "Undecided. 20 rows are too few" in shown(app.run())
    app.selectbox(key="own-condition").select("many").run()
    assert "dose → <b>growth</b> leaves noise" in shown(app)
    bare = dl.Study.from_covariances({"only": study.covariances[1]}, {"only": 600})
    app.load(dl.Analysis(bare))
    assert "holds covariances only" in app.run().words
