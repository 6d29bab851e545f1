"""Input past a limit is refused by a process with little memory and CPU time to spare."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import dlcore as dl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import resource, sys
import psutil, pyarrow
import dlcore as dl
pyarrow.set_cpu_count(1)  # each thread's stack would count
readers = {"dlcore": dl.open_analysis, "dot": dl.read_graph}
dl.read_study("fine.csv")
memory = psutil.Process().memory_info().data + 1_000_000_000
resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for name in sys.argv[1:]:
    try:
        readers.get(name.partition(".")[2], dl.read_study)(name)
        print("read")
    except dl.InputError as error:
        print(error)
"""
EXPECTED = {
    "huge.csv": "limit is 500 MB",
    "huge.dlcore": "limit for such a file is 2,500 MB",
    "huge.dot": "limit for such a file is 10 MB",
    "packed.zip": "limit is 500 MB",
    "packed.xlsx": "limit is 500 MB",
    "label.parquet": "limit is 500 MB",
    "wide.csv": "10,000 variables",
    "conditions.csv": "10,000 conditions",
    "line.csv": "200,000 columns",
    "blank.csv": "20,000,000 rows",
    "sizes.dlcore": "wrong shape",
    "fine.dlcore": "read",
}


def write_files(folder):
    rng, analysis = np.random.default_rng(0), dl.Analysis.of_simulation()
    for ending in ("csv", "dlcore", "dot"):
        with (folder / f"huge.{ending}").open("wb") as sparse:
            sparse.truncate(20 * 10**9)
    with (
        zipfile.ZipFile(folder / "packed.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as pack,
        pack.open("a.csv", "w") as stream,
    ):
        stream.writelines([bytes(10**6)] * 501)
    (folder / "packed.xlsx").hardlink_to(folder / "packed.zip")
    labels = pa.DictionaryArray.from_arrays(np.zeros(200_000, "int32"), ["x" * 50_000])
    pyarrow.parquet.write_table(pa.table({"a": labels}), folder / "label.parquet")
    np.savetxt(folder / "wide.csv", rng.normal(size=(12, 10_000)), "%.3f", ",")
    rows = "".join(f"c{k // 2},{k % 7},{k % 11}\n" for k in range(20_000))
    (folder / "conditions.csv").write_text("condition,a,b\n" + rows)
    (folder / "line.csv").write_text("1," * 5_000_000)
    (folder / "blank.csv").write_text("a,b\n1,2\n3,5\n" + "\n" * 21_000_000)
    dl.write_study(analysis.study, folder / "fine.csv")
    dl.save_analysis(analysis, folder / "fine.dlcore")
    with (
        zipfile.ZipFile(folder / "fine.dlcore") as fine,
        zipfile.ZipFile(folder / "sizes.dlcore", "w") as changed,
    ):
        index = json.loads(fine.read("analysis.json"))
        index["study"]["sizes"][0] = 10**11
        for name in fine.namelist():
            changed.writestr(name, json.dumps(index) if "json" in name else fine.read(name))


def test_input_past_a_limit_is_refused_within_a_cap(tmp_path):
    write_files(tmp_path)
    command = [sys.executable, "-c", CAPPED, *EXPECTED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for answer, expected in zip(done.stdout.splitlines(), EXPECTED.values(), strict=True):
        assert expected in answer
