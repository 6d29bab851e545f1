"""Starting the app, from a checkout or from a wheel."""

import os

from dlcore.base.paths import APP_ROOT

_EVERYWHERE = ("0.0.0.0", "::")


def serve(
    port: int | None = None,
    host: str = "127.0.0.1",
    base_path: str = "",
    browser: bool = True,
    keep_in: str | None = None,
    memory: int | None = None,
) -> None:
    """Run the app until interrupted. With no port, the first free one from 8501 is taken."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    asked = {"DLCORE_KEEP_IN": keep_in, "DLCORE_MEMORY_MB": memory}
    os.environ.update({name: str(value) for name, value in asked.items() if value})
    from streamlit.web.cli import main

    main(["run", str(APP_ROOT / "app.py"), *_flags(port, host, base_path, browser)], "dlcore")


def _flags(port: int | None, host: str, base_path: str, browser: bool) -> list[str]:
    from dlcore.ui.visitor import LOOPBACK

    flags = [f"--server.address={host}"]
    if host not in LOOPBACK:
        # Others reach this machine under names that it cannot know.
        flags.append("--server.allowedHosts=*")
    if host not in _EVERYWHERE:
        flags.append(f"--browser.serverAddress={host}")
    if port is not None:
        flags.append(f"--server.port={port}")
    if base_path:
        flags.append(f"--server.baseUrlPath={base_path}")
    if not browser:
        flags.append("--server.headless=true")
    return flags
