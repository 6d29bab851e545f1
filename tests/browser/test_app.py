import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

import dlcore as dl
from dlcore import workspace

PLACES = "view => view.nodes.map((node) => [node.id, view.network.getPosition(node.id)])"
EDGES = "view => view.edges.map((edge) => edge.from + ' ' + edge.to)"
LAG = """
const listen = WebSocket.prototype.addEventListener;
WebSocket.prototype.addEventListener = function (kind, handler) {
    listen.call(this, kind, (event) => setTimeout(handler, window.lag ?? 0, event));
};"""


def download(app, label):
    with app.page.expect_download() as started:
        app.page.get_by_role("button", name=label).click()
    return started.value.path()


def test_explore_fits_a_projector_and_its_nodes_stay_put(app):
    app.open("explore")
    assert "The best of 358 graphs" in app.text()
    for part in (".network", ".st-key-threshold", '[data-testid="stDataFrame"]'):
        box = app.page.locator(part).first.bounding_box()
        assert box["x"] + box["width"] <= 1280 and box["y"] + box["height"] <= 720
    x, y = app.point("Akt", key="graph")
    app.drag((x, y), (x + 90, y - 30))
    app.settle()
    assert app.point("Akt", key="graph")[0] > x + 50
    before, edges = dict(app.graph(PLACES)), app.graph(EDGES)
    app.page.get_by_role("slider", name="Hidden causes").press("ArrowLeft")
    expect(app.page).to_have_url(re.compile("hidden=0"))
    app.settle().go("Data").go("Explore")
    assert app.graph(EDGES) != edges
    assert dict(app.graph(PLACES)).items() < before.items()


def test_a_click_shows_a_candidate_and_the_address_reproduces_it(app, new_app):
    app.open("?data=simulated&seed=4")
    best = app.graph(EDGES)
    box = app.tab("Ranking").page.get_by_test_id("stDataFrame").bounding_box()
    app.page.mouse.click(box["x"] + 150, box["y"] + 35 + 2.5 * 30)
    expect(app.page.get_by_text("Rank 3 is on show")).to_be_visible()
    app.settle().page.mouse.click(box["x"] + 150, box["y"] + 15)  # a header is no row
    app.settle()
    other = new_app(color_scheme="dark").open(app.page.url.removeprefix(app.url).lstrip("/"))
    assert "Rank 3 is on show" in other.text()
    assert sorted(other.graph(EDGES)) == sorted(app.graph(EDGES)) != sorted(best)


def test_a_slow_connection_undoes_no_edit(app, csv_files):
    app.page.add_init_script(LAG)
    app.open("data").upload(csv_files(), "Read 900 rows")
    app.go("Graphs").tab("Editor").click("Clear")
    a, b, c = (app.point(name) for name in "ABC")
    app.page.evaluate("window.lag = 1200")
    for start, end in ((a, b), (b, c)):  # the second message still holds the empty graph's text
        app.drag(start, end)
        app.page.wait_for_timeout(600)
    expect(app.page.get_by_label("As text")).to_have_value("A -> B\nB -> C\n")


def test_upload_edit_save_and_reopen_in_another_browser(app, new_app, csv_files):
    app.open("data").upload(csv_files(), "Read 900 rows")
    app.go("Graphs").tab("Editor").click("Clear")
    a, b, c = (app.point(name) for name in "ABC")
    for start, end in ((a, b), (b, c), (c, a)):  # with no pause, as a quick hand draws
        app.drag(start, end)
    expect(app.page.get_by_label("As text")).to_have_value("A -> B\nB -> C\nC -> A\n")
    app.click("Undo edit")
    app.settle().page.mouse.click(*app.point("B", "C"))
    app.click("Reverse").page.mouse.click(*app.point("A", "B"))
    app.click("Delete")
    assert app.graph(EDGES, "editor") == ["C B"]
    app.click("Undo edit")
    expect(app.page.get_by_label("As text")).to_have_value("A -> B\nC -> B\n")
    app.click("Add to candidates").go("Explore")
    verdict, places = app.page.locator(".st-key-verdict").inner_text(), app.graph(PLACES)
    saved = download(app.click("Export"), "Save the analysis")
    assert workspace.open_analysis(saved).candidates[0].graph == dl.Dag(
        "ABC", [("A", "B"), ("C", "B")]
    )
    app = new_app().open("data")
    file = {"name": "a.dlcore", "mimeType": "application/zip", "buffer": saved.read_bytes()}
    app.upload([file], "Read 900 rows")
    app.go("Explore")
    assert app.page.locator(".st-key-verdict").inner_text() == verdict
    assert app.graph(PLACES) == places


def test_every_download_is_built_when_clicked(app):
    app.open().click("Export")
    assert len(pd.read_csv(download(app, "Edges (CSV)"))) == 17
    assert len(pd.read_csv(download(app, "Loadings (CSV)"))) == 11
    assert zipfile.is_zipfile(download(app, "All (xlsx)"))
    assert b"PIP2" in download(app, "SVG").read_bytes()
    assert download(app, "PNG").read_bytes().startswith(b"\x89PNG")
    assert b"358 graphs" in download(app, "Report").read_bytes()
    app.page.get_by_text("Copy as Python").click()
    expect(app.page.get_by_text("dl.datasets.sachs()")).to_be_attached()


def test_markup_in_names_stays_text(app, csv_files):
    variables = [
        "<img src=x href=y>",
        "**b** $c$ :red[d] :smile:",
        "![e](f) www.a.test -> a@b.test",
    ]
    conditions = ["<b>control", "[g](h) `i` ~~j~~", "<a href=k>l"]
    live = "img:not([data-testid$=Logo]), b, del, code, .katex, a:not([data-testid])"

    def stays_text(*names):
        text = app.settle().text()
        assert all(name in text for name in names)
        assert app.page.get_by_test_id("stMain").locator(live).count() == 0

    app.open("data").upload(csv_files(variables, conditions), "Read 900 rows")
    stays_text(f"The control is '{conditions[0]}'")
    app.tab("Scatter")
    expect(app.page.locator(".legendtext")).to_have_count(3)
    stays_text(*conditions)
    app.go("Graphs").tab("Prior knowledge").click("Add rule")
    stays_text(f"{variables[0]} causes {variables[1]}")
    app.tab("Editor").page.get_by_label("As text").fill("one -> two")
    app.page.keyboard.press("Control+Enter")
    expect(app.page.get_by_test_id("stAlertContentError")).to_be_visible()
    stays_text(*variables)
    app.go("Explore").page.mouse.move(*app.point(*variables[:2], key="graph"), steps=3)
    expect(app.page.locator(".vis-tooltip")).to_contain_text(variables[0])
    stays_text()
    app.go("Check")
    for label in app.page.get_by_role("tab").all_inner_texts():
        app.page.get_by_role("tab", name=label, exact=True).click()
        stays_text()


def test_the_leader_shows_first_and_the_graph_stays_put(app):
    canvas = app.open().page.locator(".st-key-graph")
    place = canvas.bounding_box()
    app.page.get_by_role("slider", name="Hidden causes").press("End")
    expect(app.page.get_by_text("only the best so far")).to_be_visible()
    expect(app.page.get_by_text("Until all 358 are scored")).to_be_attached()
    assert canvas.bounding_box() == pytest.approx(place, abs=1)
    app.page.get_by_role("slider", name="Hidden causes").press("Home")
    expect(app.page.get_by_text("The best of 358 graphs")).to_be_visible()
    assert "so far" not in app.settle().text()
