import os
import resource
import signal

import pytest

import dlcore as dl
from dlcore.files.replacing import write_file


@pytest.fixture
def full_disk():
    """No file may grow beyond 1 kB."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def write(action, *args):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            action(*args)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    yield write
    signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["old.dlcore", "old.csv"])
def test_a_full_disk_leaves_the_old_file_and_no_fragment(tmp_path, full_disk, name):
    (path := tmp_path / name).write_bytes(b"earlier work")
    analysis = dl.Analysis.of_simulation()
    write = (dl.write_study, analysis.study) if "csv" in name else (dl.save_analysis, analysis)
    with pytest.raises(dl.InputError, match="Cannot write"):
        full_disk(*write, path)
    assert path.read_bytes() == b"earlier work"
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    (path := tmp_path / "private.csv").write_bytes(b"old")
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_file(link, b"new")
    assert link.is_symlink() and path.read_bytes() == b"new"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("data", ["data/in.csv", "data"])
def test_an_input_is_recognised_under_another_name(command, tmp_path, link, data):
    (tmp_path / "data").mkdir()
    dl.write_study(dl.simulate().study, path := tmp_path / "data" / "in.csv")
    before = path.read_bytes()
    link(path, tmp_path / "b.csv")
    assert "among this command's inputs" in command(f"discover {data} -o b.csv --force", code=2).err
    assert path.read_bytes() == before
