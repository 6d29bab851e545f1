"""An analysis outlives its tab, its connection and its server, and stays with its browser."""

import re

from playwright.sync_api import expect

PLACES = "view => view.nodes.map((node) => [node.id, view.network.getPosition(node.id)])"
EDGES = "view => view.edges.map((edge) => edge.from + ' ' + edge.to).sort()"


def hidden(app):
    return app.page.get_by_role("slider", name="Hidden causes")


def sidebar(app):
    return app.page.get_by_test_id("stSidebarUserContent")


def on_screen(app):
    """The result, the layout and every control of Explore."""
    app.settle()
    return app.text(), sidebar(app).inner_text(), dict(app.graph(PLACES)), app.graph(EDGES)


def work(app, files):
    """Upload, correct, tune and arrange. Returns what is then on screen."""
    app.upload(files, "Read 900 rows")
    app.page.get_by_role("combobox", name="Control").click()
    app.page.get_by_role("option", name="heat").click()
    expect(app.page.get_by_text("The control is 'heat'")).to_be_visible()
    app.settle().go("Explore")
    hidden(app).press("ArrowRight")
    expect(app.page.get_by_text("Back to the chosen settings")).to_be_visible()
    x, y = app.settle().point("C", key="graph")
    app.drag((x, y), (x - 40, y + 20))
    return on_screen(app)


def test_reload_and_back_keep_everything_and_no_other_user_sees_it(new_app, server, csv_files):
    app = new_app().open("data")
    shown = work(app, csv_files())
    assert on_screen(app.reload()) == shown
    app.page.goto(f"{app.url}/_stcore/health")
    app.page.go_back()
    expect(sidebar(app)).to_contain_text("control.csv")
    assert on_screen(app) == shown
    app.go("Learn").reload().page.go_back()
    expect(sidebar(app)).to_contain_text("control.csv")
    assert on_screen(app) == shown
    app.click("Undo").click("Undo")
    expect(app.page.get_by_text("chosen from the data. Explore")).to_be_visible()

    address = app.page.url
    secret = next(c for c in app.page.context.cookies() if c["name"].startswith("dlcore_"))
    assert secret["httpOnly"] and len(secret["value"]) > 40 and secret["value"] not in address
    other = new_app().open(address.removeprefix(f"{app.url}/"))
    assert "is not here" in other.text() and "The best of 358 graphs" in other.text()
    assert "control.csv" not in other.go("Data").tab("Recent").text()
    assert "control.csv" in (listed := app.go("Data").tab("Recent").text())
    assert "never written to its disk" in listed and not server.data.exists()


def searches(server):
    return len((server.folder / "searches").read_text().split())


def test_a_cut_connection_and_a_killed_server_lose_nothing(new_app, own_server, csv_files):
    app = new_app(own_server)
    connected = app.page.locator('[data-test-connection-state="CONNECTED"]')
    app.page.add_init_script(
        """const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (message) {
            window.socket = this;
            send.call(this, message);
        };"""
    )
    work(app.open("data"), csv_files())
    # The address that the tab was opened with must not come back in place of the later work.
    app.open("?data=simulated&graph=random&variables=4&seed=2").click("Undo")
    shown, searched = on_screen(app), searches(own_server)
    assert "control.csv" in shown[1]

    app.page.context.set_offline(True)
    app.page.evaluate("window.socket.close()")
    expect(connected).not_to_be_attached()
    app.page.wait_for_timeout(1200)
    app.page.context.set_offline(False)
    expect(connected).to_be_attached(timeout=90_000)
    assert on_screen(app) == shown
    assert on_screen(app.click("Undo")) != shown  # the very first click counts

    app.page.wait_for_timeout(500)
    own_server.kill()
    expect(connected).not_to_be_attached()
    own_server.start()
    expect(connected).to_be_attached(timeout=90_000)
    expect(app.page.locator(".st-key-verdict")).to_be_visible(timeout=90_000)
    assert on_screen(app.settle().click("Redo")) == shown
    fresh = new_app(beside=app).open("data")
    expect(fresh.page.get_by_role("combobox", name="Control")).to_have_value("heat")
    assert str(own_server.data) in fresh.tab("Recent").text()
    assert searches(own_server) == searched
    assert {path.stat().st_mode & 0o077 for path in own_server.data.rglob("*")} == {0}


def test_a_search_survives_a_reload_and_cancel_spares_a_finished_result(new_app, own_server):
    app, hold = new_app(own_server), own_server.folder / "hold"
    hold.touch()
    app.page.goto(f"{app.url}/?data=simulated&shifts=uneven&seed=5")
    expect(app.page.get_by_text("The best graph so far")).to_be_visible(timeout=120_000)
    app.page.reload()
    expect(app.page.get_by_text("The best graph so far")).to_be_visible()
    hold.unlink()
    expect(app.page.locator(".st-key-verdict")).to_be_visible(timeout=120_000)
    assert searches(own_server) == 1

    app.settle().page.get_by_role("slider", name="Price of complexity").press("ArrowRight")
    expect(app.page).to_have_url(re.compile("penalty=3"))
    _, dials, _, edges = on_screen(app)
    hold.touch()
    app.go("Graphs").page.get_by_role("button", name="Choose the dials and search").click()
    app.page.get_by_test_id("stTopNavLink").filter(has_text="Explore").click()
    expect(app.page.get_by_text("The best graph so far")).to_be_visible()
    text, dials_now, _, edges_now = on_screen(app.click("Cancel"))
    assert (dials_now, edges_now) == (dials, edges)
    assert "Finish the search" in text and "has not finished" not in text


def test_two_tabs_follow_one_analysis(new_app):
    first = new_app().open("?data=simulated&graph=random&variables=5&seed=6")
    second = new_app(beside=first).open(first.page.url.removeprefix(f"{first.url}/"))
    start = on_screen(first)
    second.page.get_by_role("slider", name="Hide edges").press("PageUp")
    expect(first.page).to_have_url(re.compile("threshold=0.1"))
    hidden(first.settle()).press("ArrowRight")
    expect(second.page.get_by_text("Back to the chosen settings")).to_be_visible()
    assert on_screen(first) == on_screen(second) != start
    second.click("Undo").click("Undo")
    expect(first.page).not_to_have_url(re.compile("threshold"))
    assert on_screen(first) == start

    second.go("Data").tab("Recent").click("Manage").click("Delete for good")
    expect(first.page.get_by_text("has been deleted")).to_be_visible()
