import re

from playwright.sync_api import expect

import dlcore as dl

LINK = "?data=simulated&graph=random&variables=4&conditions=5"
LINK += "&perturbation=knockdown&true_hidden=0&seed=1"
MADE = dl.simulate(dl.Design("random", 4, 0, conditions=5, perturbation="knockdown"), 1)


def test_a_click_opens_an_edges_evidence_and_a_conditions_hits(app):
    page = app.open(LINK).page
    chosen = page.locator(".st-key-evidence-edge input")
    script = "view => view.edges.get().filter((e) => !e.smooth.enabled).map((e) => [e.from, e.to])"
    cause, effect = [edge for edge in app.graph(script) if tuple(edge) in MADE.dag.edges][-1]
    page.mouse.click(*app.point(cause, effect, key="graph"))
    expect(chosen).to_have_value(f"{cause} → {effect}")
    witness = next(name for name, hit in MADE.hits.items() if hit == (cause,))
    expect(page.locator(".st-key-evidence")).to_contain_text(f"Witness: {witness}")
    assert re.search(f"Supported +{witness} .*{cause}", app.settle().text())

    for row in (0, 1, 1):  # the same row opens again
        table = app.tab("Edges").page.locator(".st-key-edges")
        edge = table.locator(f"[data-testid='glide-cell-0-{row}']").text_content()
        box = table.bounding_box()
        page.mouse.click(box["x"] + 40, box["y"] + 50 + 30 * row, delay=60)
        expect(chosen).to_have_value(edge)

    page.get_by_text("Conditions", exact=True).click()
    page.mouse.click(*app.settle().point(f"condition {witness}", key="graph"))
    expect(page.get_by_text(f"{witness} acted directly on {cause}")).to_be_visible()
    assert f"{witness} acted directly" in app.settle().reload().text()
    assert f"condition {witness}" in app.graph("view => view.nodes.getIds()")


def test_the_sachs_page_opens_an_edges_evidence_over_itself(app):
    page = app.open("sachs").tab("Direct search").page
    script = "view => view.edges.get().find((e) => !e.smooth.enabled && view.variables.has(e.from))"
    edge = app.graph(f"view => (({{ from, to }}) => [from, to])(({script})(view))", "searched")
    page.mouse.click(*app.point(*edge, key="searched"))
    expect(page.get_by_role("dialog")).to_contain_text("The edge's prediction")
