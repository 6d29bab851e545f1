from functools import partial

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.workspace.cache import MISSING, Cache, cached, call_key, content_key

CALLS = []


def total(study):
    CALLS.append(study)
    return study.covariances.sum()


def study_of(values, names="AB"):
    return dl.Study.from_samples({"control": pd.DataFrame(values, columns=list(names))})


VALUES = np.random.default_rng(0).normal(size=(60_000, 2))


def test_equal_content_is_computed_once_and_one_changed_cell_is_noticed():
    changed = VALUES.copy()
    changed[31_234, 1] += 1e-6
    results = [cached(total, study_of(values)) for values in (VALUES, VALUES.copy(), changed)]
    assert len(CALLS) == 2
    assert results[0] == results[1] != results[2]


def test_names_and_their_order_are_part_of_the_key():
    assert content_key(study_of(VALUES)) != content_key(study_of(VALUES, "XY"))
    assert content_key(dl.Dag("AB")) != content_key(dl.Dag("BA"))
    frame = pd.DataFrame({"cause": ["A"], "weight": [1.0]})
    assert content_key(frame) == content_key(frame.copy()) != content_key(frame.assign(cause="B"))


def test_a_closure_is_refused_as_a_key():
    with pytest.raises(TypeError, match="more than its arguments"):
        call_key(partial(lambda x: x, 1), (), {})


def test_the_least_recently_used_value_goes_first():
    cache = Cache(35_000)
    for key in "abc":
        cache.put(key, np.zeros(1250))
    cache.get("a")
    cache.put("d", np.zeros(1250))
    assert [key for key in "abcd" if cache.get(key) is not MISSING] == ["a", "c", "d"]
    assert cache.size <= 35_000


def test_a_study_is_counted_once_and_freed_with_its_last_holder():
    cache, study = Cache(10_000_000), study_of(VALUES)
    for key in range(50):
        cache.put(key, [study])
    assert VALUES.nbytes < cache.size < 1.1 * VALUES.nbytes
    for key in range(50):
        cache.put(key, None)
    assert cache.size < 0.01 * VALUES.nbytes


def test_studies_that_only_the_cache_holds_stay_within_its_bound():
    cache = Cache(int(2.5 * VALUES.nbytes))
    for key in range(4):
        cache.put(key, study_of(VALUES + key))
    assert [key for key in range(4) if cache.get(key) is not MISSING] == [2, 3]


def test_an_idle_value_goes():
    cache = Cache(10_000, max_idle_seconds=0)
    cache.put("a", 1)
    cache.expire()
    assert cache.size == 0
