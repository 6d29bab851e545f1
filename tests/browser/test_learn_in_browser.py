import re

import pytest
from playwright.sync_api import expect

from dlcore.lessons import LESSONS

OVERFLOW = """() => {
    const main = document.querySelector('[data-testid="stMain"]');
    return [main.scrollHeight - main.clientHeight, main.scrollWidth - main.clientWidth];
}"""


def expect_scene(app, scene):
    expect(app.page.locator(".lesson-takeaway b")).to_have_text(scene.finding)
    expect(app.page.locator(".lesson-caption")).to_have_text([p.caption for p in scene.panels])
    pictures = app.page.locator(".network[data-edges], .js-plotly-plot")
    expect(pictures).to_have_count(sum(panel.picture is not None for panel in scene.panels))
    assert app.page.evaluate(OVERFLOW) == [0, 0]


@pytest.mark.parametrize("slug", LESSONS)
def test_a_lesson_fits_the_screen_and_follows_its_control(app, slug):
    lesson = LESSONS[slug]
    control = lesson.controls[0]
    expect_scene(app.open(f"learn?lesson={slug}"), lesson.scene())
    values = list(control.options)
    at = values.index(control.default)
    value = values[at - 1 if at else 1]
    if control.kind == "slider":
        slider = app.page.get_by_role("slider", name=control.label)
        slider.press("ArrowLeft" if at else "ArrowRight")
    else:
        app.page.get_by_role("radio", name=control.options[value], exact=True).click()
    app.settle().click("Reveal")
    expect_scene(app, lesson.scene(0, True, **{control.name: value}))


def test_the_address_follows_the_lesson_to_explore_and_back(app):
    app.open("learn?lesson=perturbed-hidden").click("Previous lesson").click("Resample")
    expect(app.page).to_have_url(re.compile(r"/learn\?lesson=perturbations$"))
    app.click("Open in Explore")
    expect(app.page.get_by_text("600 rows")).to_be_visible()
    expect_scene(app.go("Learn"), LESSONS["perturbations"].scene(1))
    expect(app.page).to_have_url(re.compile(r"/learn\?lesson=perturbations$"))
    expect(app.page.get_by_test_id("stSidebar")).to_be_hidden()


def test_a_drawn_edge_changes_the_class_and_a_cycle_is_refused(app):
    def draw(*names):
        script = """view => id => {
            const box = view.canvas.getBoundingClientRect();
            const { x, y } = view.network.canvasToDOM(view.network.getPosition(id));
            return [box.left + x, box.top + y];
        }"""
        ends = (app.graph(f"v => ({script})(v)('{name}')", "graph-equivalence-0") for name in names)
        for (x, y), act in zip(list(ends), (app.page.mouse.down, app.page.mouse.up), strict=True):
            app.page.mouse.move(x, y, steps=3)
            act()

    app.open("learn?lesson=equivalence").click("Reveal")
    draw("B", "D")
    expect(app.page.get_by_text("With 5 edges and no immoralities")).to_be_visible()
    expect(app.page.get_by_text("10 graphs, yours first")).to_be_visible()
    app.settle()
    draw("C", "A")
    expect(app.page.get_by_text("The graph has a cycle")).to_be_visible()
    assert "With 5 edges" in app.text()
    modes, zoom = (app.page.locator(f".editable .{x}").bounding_box() for x in ("modes", "zoom"))
    assert zoom["y"] > modes["y"] + modes["height"]
    app.page.get_by_role("radio", name="Diamond").click()
    expect(app.page.get_by_text("With 4 edges and 1 immorality")).to_be_visible()


def test_the_users_own_pair_fits_the_screen(app):
    app.open("learn?lesson=non-linear").page.get_by_text("Your data").click()
    expect(app.page.get_by_text("Suppose Raf → Mek")).to_be_visible()
    expect(app.settle().page.locator(".lesson-takeaway")).to_be_in_viewport(ratio=1)
