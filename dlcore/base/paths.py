"""Where the app and its data lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent

# A wheel carries app.py, pages/ and data/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
