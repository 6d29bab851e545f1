import numpy as np
import pytest

import dlcore as dl


@pytest.mark.parametrize("log", [False, True])
def test_finds_the_known_faults_of_the_sachs_data(log):
    found = {warning.kind: warning for warning in dl.data_warnings(dl.datasets.sachs(log=log))}
    assert found["copied"][1:3] == (("Raf", "Mek"), ("aktinhib", "ly"))
    assert "848 values" in found["copied"].text
    assert "64% of 'PKC' in 'b2camp'" in found["floor"].text


def test_sound_data_raise_nothing():
    rng = np.random.default_rng(0)
    counts = dl.Study.from_samples({k: rng.poisson(2, (200, 20)) for k in range(20)})
    normal = dl.Study.from_samples({k: rng.normal(size=(200, 20)).round(1) for k in range(20)})
    assert dl.data_warnings(counts) == dl.data_warnings(normal) == []


def test_covariances_alone_show_near_copies_and_few_rows():
    study = dl.Study.from_covariances(
        {"a": [[1, 0.999], [0.999, 1]], "b": np.eye(2)}, {"a": 50, "b": 2}
    )
    assert [warning[:3] for warning in dl.data_warnings(study)] == [
        ("near_copy", ("X1", "X2"), ("a",)),
        ("few_rows", (), ("b",)),
    ]
