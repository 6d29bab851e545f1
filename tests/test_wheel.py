"""The built wheel works on its own, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def python(site, code):
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    check = f"import dlcore; assert dlcore.__file__.startswith({str(site)!r})\n"
    command = [sys.executable, "-c", check + code]
    done = subprocess.run(command, cwd=site.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_holds_the_app_under_one_name(installed):
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {
        "dlcore",
        "directlikelihood",
    }
    for name in ("app.py", "pages/explore.py", ".streamlit/config.toml", "data/sachs/pma.csv"):
        assert (installed / "dlcore/_app" / name).is_file()
    assert not list(installed.rglob("*.pyc"))


def test_its_command_ranks_graphs_and_writes_nothing_into_the_install(installed):
    before = sorted(installed.rglob("*"))
    arguments = ["dlcore", "score", "sachs", "-g", "Mek -> Raf", "--equivalent"]
    output = python(installed, f"import sys, dlcore.cli; sys.argv = {arguments}; dlcore.cli.main()")
    assert "2 graphs" in output
    assert sorted(installed.rglob("*")) == before


def test_importing_loads_neither_streamlit_nor_causal_learn(installed):
    code = "import sys; dlcore.discover, dlcore.read_study, dlcore.check; print(*sys.modules)"
    assert not {"streamlit", "causallearn"} & set(python(installed, code).split())
