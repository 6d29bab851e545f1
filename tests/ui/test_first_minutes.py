"""What a newcomer meets: examples, and no control that the data have no use for."""

import re
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from google.protobuf.text_format import MessageToString

import dlcore as dl
from dlcore.ui import shell
from dlcore.ui.graphs import editor
from dlcore.wording import SETTING_TITLES
from dlcore.workspace.examples import GALLERY, example

TABS = {"explore": "details", "data": "preview", "graphs": editor.TABS, "check": "checks"}
REPEATING = ("Stability", "Negative control", "Dials")
JARGON = re.compile("[Α-ω\u0304]|N · score|\\bDAG")


@pytest.mark.parametrize("name", ["A knock-down screen", "A drug panel", "A whole screen"])
def test_an_example_opens_with_one_click_on_supported_and_true_edges(open_app, name):
    app = open_app("data").tab("source", "Examples")
    app.button(key=f"open {name}").click()
    assert app.run().title[0].value == "What causes what?" and name in app.words
    assert app.analysis.study == example(GALLERY[name].source).study
    assert "says above all" in app.words and "true edges right" in app.words
    assert ("eedback loop" in app.words) == (name == "A whole screen")
    assert "Try other data" not in [button.label for button in app.button]


def test_the_opening_page_says_why_nothing_is_supported_and_leads_on(open_app):
    app = open_app()
    strongest = app.analysis.rank().edge_table().iloc[0]
    assert "Why is no edge supported?" in app.words and strongest.reason in app.words
    app.click("See an example where the data decide")
    assert "all supported" in app.words and "Why is no edge" not in app.words
    assert "Ranking" not in [tab.label for tab in app.tabs]  # of a single graph
    assert "A drug panel" in app.click("Undo").click("Try other data").words


@pytest.mark.parametrize("name", ["Sachs data", "A knock-down screen"])
def test_only_the_dials_have_greek_letters_and_no_screen_has_a_raw_score(open_app, name):
    app = open_app().load(example(GALLERY[name].source))
    for page, key in TABS.items():
        for label in [tab.label for tab in app.go(page).tabs if tab.label not in REPEATING]:
            # An element's proto holds its label, its help and a chart's titles.
            parts = [each for each in app.tab(key, label).main if hasattr(each, "value")]
            text = "".join(MessageToString(each.proto, as_utf8=True) for each in parts)
            text = re.sub("|".join(map(re.escape, SETTING_TITLES.values())), "", text)
            assert parts and not JARGON.findall(re.sub(r"(?m)^ *data: .*", "", text)), label


def test_the_screen_of_the_guide_gives_what_the_guide_says(open_app, command):
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text()
    command(re.search(r"^dlcore (simulate .*)", guide, re.MULTILINE)[1])
    app = open_app("data").upload({"screen.csv": Path("screen.csv").read_bytes()})
    seen = app.words + app.tab("preview", "Targets").words + app.go("explore").words
    seen += app.tab("details", "Evidence").words
    seen += "".join(app.go("check").table[0].value.Why).replace("\\", "")
    seen += app.tab("checks", "Next experiment").words
    quotes = re.findall(r"^> (.*)", guide, re.MULTILINE)
    assert len(quotes) >= 4 and not [quote for quote in quotes if quote not in seen]


def test_one_condition_has_nothing_to_compare_and_no_perturbations(open_app):
    rows = np.random.default_rng(0).normal(size=(200, 3)) @ np.triu(np.ones((3, 3)))
    study = dl.Study.from_samples({"only": dict(zip("ABC", rows.T, strict=True))})
    app = open_app().load(dl.Analysis(study))
    assert "Perturbations" not in [tab.label for tab in app.tabs] and not app.toggle
    assert "bound on hidden shifts" not in app.words


def test_a_target_that_moved_with_its_cause_is_not_said_to_have_failed():
    made = dl.simulate(dl.Design.screen(variables=4, hidden=0), seed=0)
    cause, effect = made.graph.edges[0]
    condition = next(name for name, hit in made.hits.items() if hit == (cause,))
    study = made.study.with_targets(made.hits | {condition: (cause, effect)})
    ranking = dl.rank(study, [made.graph], dl.Settings(0, 1.0, "targeted"))
    (text,) = (each.text for each in dl.report.caveats(ranking) if each.kind == "missed")
    assert text.startswith("The level of 1 declared target moved") and "failed" not in text


def test_a_first_screen_says_that_it_waits_for_the_compiler(open_app, monkeypatch):
    monkeypatch.setattr(shell, "is_compiled", lambda targeted=False: not targeted)
    monkeypatch.setattr(shell, "_ALL_WARM", warm := Event())
    app = open_app()
    assert "First start" not in app.words
    assert "First start" in app.click("See an example where the data decide").words
    warm.set()
    assert "First start" not in app.run().words
