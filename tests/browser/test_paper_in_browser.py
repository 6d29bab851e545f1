import pandas as pd
from playwright.sync_api import expect

POSITIONS = "view => view.network.getPositions()"


def test_the_sachs_page_opens_on_the_paper_s_result(app):
    app.open("sachs")
    expect(app.page.locator(".st-key-verdict")).to_contain_text("fits badly")
    expect(app.page.locator(".st-key-figure-4 .network[data-edges]")).to_be_visible()
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Table 3 (CSV)").click()
    table = pd.read_csv(download.value.path())
    assert (table.kept & table.published.notna()).sum() >= 13
    figure = app.graph(POSITIONS, "figure-4")
    assert app.click("Open in Explore").graph(POSITIONS)["Akt"] == figure["Akt"]


def test_curves_fill_in_and_survive_a_cancel_and_rivals_share_our_layout(app):
    page = app.page
    page.goto(f"{app.url}/experiments")
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()  # it goes on, and is not offered again
    expect(page.locator(".js-plotly-plot .point").first).to_be_attached(timeout=120_000)
    app.click("Cancel")
    expect(page.locator(".st-key-verdict")).to_contain_text("of 400 runs")
    with page.expect_download() as download:
        page.get_by_role("button", name="Trials (CSV)").click()
    assert 0 < len(pd.read_csv(download.value.path())) < 400

    app.tab("Rivals on your data")
    ours, theirs = app.graph(POSITIONS, "ours"), app.graph(POSITIONS, "theirs")
    assert len(theirs) == 11 and all(ours[node] == place for node, place in theirs.items())
