import pytest
from streamlit.testing.v1 import AppTest

from dlcore.base.paths import APP_ROOT
from dlcore.ui import tasks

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

    Background tasks finish within the run that starts them.
    """
    monkeypatch.setattr(tasks, "PATIENCE", 120)
    (script := tmp_path / "shim.py").write_text(SHIM)

    def opened(page="explore", **query):
        app = App(str(script), default_timeout=180)
        app.query_params.update(query)
        return app.go(page)

    return opened
