"""The kernels' cache, and the parts that are compiled only within them."""

import gc
import tempfile

import numpy as np
import pytest

from dlcore.fitting.compiled import caching
from dlcore.fitting.compiled.compiling import inner, kernel


@inner
def scaled(values, factor):
    out = np.empty(len(values))
    for i in range(len(values)):
        out[i] = factor * values[i]
    return out


def sixfold(values):
    return scaled(scaled(values, 2), 3)


def loads_from_disk():
    compiled = kernel(sixfold)
    assert compiled(np.arange(3.0)).tolist() == [0, 6, 12]
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "cache_folder", lambda: tmp_path / "kernels")
    return tmp_path / "kernels"


def test_a_full_cache_is_used_though_it_is_read_only(folder, monkeypatch):
    def refuse(**_):
        raise PermissionError

    assert not loads_from_disk()
    folder.chmod(0o555)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # root writes whatever the mode is
    assert loads_from_disk()


def test_with_nowhere_to_write_it_compiles_each_time(folder):
    folder.write_text("a file, where the folder would go")
    assert not loads_from_disk() and not loads_from_disk()


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_file_that_was_cut_short_is_replaced(folder, kind, kept):
    loads_from_disk()
    (path,) = folder.glob(f"*.{kind}")
    path.write_bytes(path.read_bytes()[:kept])
    assert not loads_from_disk() and loads_from_disk()


def test_a_part_is_compiled_once_whatever_constants_it_gets(folder):
    loads_from_disk()
    assert len(scaled.signatures) == 1
    assert gc.isenabled()
