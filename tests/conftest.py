import os
import sys

import pytest

# Tests run side by side, and BLAS threads on small matrices only contend with each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a `dlcore` command in an empty folder and checks its exit code. Returns (out, err)."""
    from dlcore.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        monkeypatch.setattr(sys, "argv", ["dlcore", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert stop.value.code == code, output.err
        return output

    return run


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test, and no server that one starts, touches the analyses of whoever runs the tests."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))
