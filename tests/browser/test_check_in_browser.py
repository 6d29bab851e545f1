from playwright.sync_api import expect


def test_check_gives_a_verdict_charts_and_a_way_to_cancel(app):
    assert "The model fits badly" in app.open("check").text()
    app.tab("What was hit")
    expect(app.page.locator(".js-plotly-plot .hm image")).to_have_count(2)
    app.tab("Stability")
    assert "of 100 runs" in app.text()
    app.page.get_by_text("Search each time").click()
    app.page.get_by_role("combobox", name="Resamples").click()
    app.page.get_by_role("option", name="500 resamples").click()
    expect(app.page.get_by_text("of 500 done")).to_be_visible()
    app.click("Cancel")
    expect(app.page.get_by_role("button", name="Start again")).to_be_visible()
