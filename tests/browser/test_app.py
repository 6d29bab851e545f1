import re
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import dlcore as dl
from dlcore import workspace

PLACES = "view => view.nodes.map((node) => [node.id, view.network.getPosition(node.id)])"
EDGES = "view => view.edges.map((edge) => edge.from + ' ' + edge.to)"


def csv_files(variables="ABC", names=("control", "drug", "heat")):
    rng = np.random.default_rng(0)
    for name, scale in zip(names, ([1, 1, 1], [3, 1, 1], [1, 2, 2]), strict=True):
        values = rng.normal(size=(300, 3)) * scale
        values[:, 1] += 0.8 * values[:, 0]
        text = pd.DataFrame(values, columns=list(variables)).to_csv(index=False)
        yield {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}


def upload(app, files, then):
    app.page.locator("input[type=file]").set_input_files(files)
    expect(app.page.get_by_text(then).first).to_be_visible()
    app.settle()


def point(app, *names, key="editor"):
    """Where a node is in the window, or the middle between two."""
    script = """view => Object.fromEntries(view.nodes.getIds().map((id) => {
        const box = view.canvas.getBoundingClientRect();
        const { x, y } = view.network.canvasToDOM(view.network.getPosition(id));
        return [id, [box.left + x, box.top + y]];
    }))"""
    places = app.graph(script, key)
    return np.mean([places[name] for name in names], axis=0).tolist()


def drag(app, start, end):
    app.page.mouse.move(*start)
    app.page.mouse.down()
    app.page.mouse.move(*end, steps=4)
    app.page.mouse.up()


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
    x, y = point(app, "Akt", key="graph")
    drag(app, (x, y), (x + 90, y - 30))
    app.settle()
    assert point(app, "Akt", key="graph")[0] > x + 50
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
    app.settle()
    other = new_app(color_scheme="dark").open(app.page.url.removeprefix(app.url).lstrip("/"))
    assert "Rank 3 is on show" in other.text()
    assert sorted(other.graph(EDGES)) == sorted(app.graph(EDGES)) != sorted(best)


def test_upload_edit_save_reload_and_reopen(app, new_app):
    upload(app.open("data"), list(csv_files()), "Read 900 rows")
    app.go("Graphs").tab("Editor").click("Clear")
    a, b, c = (point(app, name) for name in "ABC")
    for start, end in ((a, b), (b, c), (c, a)):  # with no pause, as a quick hand draws
        drag(app, start, end)
    expect(app.page.get_by_text("The graph has a cycle")).to_be_visible()
    app.settle().page.mouse.click(*point(app, "B", "C"))
    app.click("Reverse").page.mouse.click(*point(app, "A", "B"))
    app.click("Delete")
    assert app.graph(EDGES, "editor") == ["C B"]
    app.click("Undo")
    expect(app.page.get_by_label("As text")).to_have_value("A -> B\nC -> B\n")
    app.click("Add to candidates").go("Explore")
    verdict, places = app.page.locator(".st-key-verdict").inner_text(), app.graph(PLACES)
    saved = download(app.click("Export"), "Save the analysis")
    assert workspace.open_analysis(saved).candidates[0].graph == dl.Dag(
        "ABC", [("A", "B"), ("C", "B")]
    )
    assert "Sachs" in new_app().open("data").text()  # another user sees none of it

    app.page.reload()
    expect(app.page.get_by_text("The best of 358 graphs")).to_be_visible()
    app.settle().go("Data").tab("Save and open")
    file = {"name": "a.dlcore", "mimeType": "application/zip", "buffer": saved.read_bytes()}
    upload(app, [file], "Read 900 rows")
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


def test_markup_in_names_stays_text(app):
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

    upload(app.open("data"), list(csv_files(variables, conditions)), "Read 900 rows")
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
    app.go("Explore").page.mouse.move(*point(app, *variables[:2], key="graph"), steps=3)
    expect(app.page.locator(".vis-tooltip")).to_contain_text(variables[0])
    stays_text()
    app.go("Check")
    for label in app.page.get_by_role("tab").all_inner_texts():
        app.page.get_by_role("tab", name=label, exact=True).click()
        stays_text()
