import pytest
from streamlit.testing.v1 import AppTest

from dlcore.base.paths import APP_ROOT
from dlcore.ui import keeping, tasks, visitor
from dlcore.workspace import refits
from dlcore.workspace.changes import first_step

# AppTest cannot run an `st.App`, so this script calls its `main`.
SHIM = "import app; app.main()"


class App(AppTest):
    def go(self, page):
        self.switch_page(str(APP_ROOT / "pages" / f"{page}.py"))
        return self.run()

    def tab(self, key, label):
        """Open a tab of `widgets.open_tab(..., key)`."""
        self.session_state[key] = label
        return self.run()

    def click(self, label):
        next(button for button in self.button if button.label == label).click()
        return self.run()

    def run(self, **options):
        super().run(**options)
        assert not self.exception
        return self

    def load(self, analysis):
        """Switch to this analysis, as a link or a saved file would."""
        session = self.session_state["session"]
        session.record = self.shelf.add(first_step(analysis), follows=session.record)
        return self.run()

    def upload(self, files):
        """Drop files, each bytes or a DataFrame, on the uploader."""
        contents = [
            (file, data if isinstance(data, bytes) else data.to_csv(index=False).encode(), "")
            for file, data in files.items()
        ]
        uploader = next(each for each in self.file_uploader if each.key.startswith("files"))
        return uploader.set_value(contents).run()

    @property
    def shelf(self):
        return self.session_state["session"].record.keeper

    @property
    def analysis(self):
        return self.session_state["session"].analysis

    @property
    def words(self):
        """All prose on the page, without Markdown's escapes."""
        kinds = (self.title, self.markdown, self.caption, self.error, self.warning, self.info)
        text = "\n".join(element.value for kind in kinds for element in kind)
        return text.replace("\\", "").replace("\u2060", "")


@pytest.fixture
def open_app(monkeypatch, tmp_path):
    """`open_app("data", seed="3")` is an AppTest that has run that page with that query.

    Background tasks finish within the run that starts them. Each is another user's, unless it is
    given a `browser`. `open_app.restart()` forgets all that is not on the disk.
    """
    monkeypatch.setattr(tasks, "PATIENCE", 120)
    monkeypatch.setattr(refits, "NOTICEABLE_SECONDS", float("inf"))
    (script := tmp_path / "shim.py").write_text(SHIM)

    monkeypatch.setenv("DLCORE_KEEP_IN", str(tmp_path / "analyses"))

    def restart():
        for store in keeping.STORES.values():
            store.save()
        keeping.STORES.clear()

    def opened(page="explore", browser=None, notes=(), **query):
        monkeypatch.setattr(visitor, "secret", lambda: browser)
        app = App(str(script), default_timeout=180)
        app.query_params.update(query)
        if notes:
            app.go("data").session_state["notes"].update(notes)
        return app.go(page)

    opened.restart = restart
    yield opened
    restart()
