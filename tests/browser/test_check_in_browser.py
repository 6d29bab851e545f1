import pandas as pd
from playwright.sync_api import expect

import dlcore as dl


def test_check_gives_a_verdict_charts_and_a_way_to_cancel(app):
    assert "The model fits badly" in app.open("check").text()
    asked = app.tab("Perturbations").page.get_by_role("combobox", name="enough to find")
    expect(asked).to_have_value("the whole graph")
    expect(app.page.locator(".js-plotly-plot .hm image")).to_have_count(2)
    app.tab("Stability")
    assert "of 100 runs" in app.text()
    app.page.get_by_text("Search each time").click()
    app.page.get_by_role("combobox", name="Resamples").click()
    app.page.get_by_role("option", name="500 resamples").click()
    expect(app.page.get_by_text("of 500 done")).to_be_visible()
    app.click("Cancel")
    expect(app.page.get_by_role("button", name="Start again")).to_be_visible()


def test_a_screen_gets_a_knock_down_to_make_and_a_negative_control(app, tmp_path):
    made = dl.simulate(dl.Design.screen(variables=6, conditions=4), seed=1)
    names = {name: f"si{target}" for name, (target,) in made.hits.items()} | {"control": "control"}
    tables = [made.study.rows(name).assign(condition=label) for name, label in names.items()]
    pd.concat(tables).to_csv(tmp_path / "screen.csv", index=False)
    app.open("data").upload([tmp_path / "screen.csv"], "Read 1,600 rows of 6 variables")
    assert "for 3 of 6" in app.go("Check").text()
    assert "Knock down" in app.tab("Next experiment").text()
    assert "no edge is claimed, in 3 shuffles" in app.tab("Negative control").text()
