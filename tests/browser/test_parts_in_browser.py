from playwright.sync_api import expect

from dlcore import workspace

# Where the middle of an edge's curve is in the window.
MIDDLE = """view => {{
    const edge = Object.values(view.network.body.edges).find(
        (each) => each.fromId === "{}" && each.toId === "{}");
    const box = view.canvas.getBoundingClientRect();
    const {{ x, y }} = view.network.canvasToDOM(edge.edgeType.getPoint(0.5));
    return [box.left + x, box.top + y];
}}"""


def test_a_large_graph_is_read_by_clicks_and_each_half_of_a_loop_opens(app, large):
    file = {"name": "a.dlcore", "mimeType": "", "buffer": workspace.analysis_bytes(large)}
    app.open("data").upload([file], "32 variables").go("Explore")
    note = app.page.locator(".network .note")
    expect(note).to_contain_text("20 of 32 variables")
    assert app.graph("view => view.network.getScale()") > 0.65  # names of 10 pixels or more
    app.page.mouse.click(*app.point("G0", key="graph"))
    expect(note).to_contain_text("G0 has 1 direct cause and 15 direct effects")
    for cause, effect in (("G0", "G1"), ("G1", "G0")):
        app.settle().page.mouse.click(*app.graph(MIDDLE.format(cause, effect)))
        expect(app.page.get_by_role("combobox", name="Edge")).to_have_value(f"{cause} → {effect}")
    app.reload()
    expect(note).to_contain_text("G0 has")
