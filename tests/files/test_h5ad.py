import io
import sys
from types import SimpleNamespace

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables
from dlcore.files.h5ad import read_anndata

VALUES = np.random.default_rng(0).normal(5, 1, (40, 4))
GENES = ["SET", "KLF1", "MYC", "TP53"]
IDS = [f"ENSG0000011{k}" for k in range(4)]
LABELS = np.repeat(["ctrl", "KLF1+ctrl"], 20)


@pytest.fixture
def saved(tmp_path):
    def save(data):
        data.write_h5ad(tmp_path / "cells.h5ad")
        return tmp_path / "cells.h5ad"

    return save


def cells(var=None, **obs):
    annotations = pd.DataFrame({"condition": LABELS, **obs}, list(map(str, range(40))))
    return anndata.AnnData(VALUES, annotations, pd.DataFrame(index=GENES) if var is None else var)


def test_a_gene_never_takes_the_values_of_an_annotation(saved):
    file = saved(cells(set=np.arange(40) % 7, MYC=VALUES[::-1, 0]))
    study = dl.read_study(file)
    assert (list(study.variables), study.targets) == (GENES, {"KLF1+ctrl": ("KLF1",)})
    np.testing.assert_array_equal(study.samples[0], VALUES[:20])
    both = dl.read_study(file, variables=["SET", "set", "MYC (obs)"]).samples[0]
    np.testing.assert_array_equal(both.T, [VALUES[:20, 0], np.arange(20) % 7, VALUES[:19:-1, 0]])


def test_layers_and_raw(saved):
    data = cells()
    data.raw = data.copy()
    data = data[:, :3].copy()
    data.layers["counts"] = sparse.csc_matrix(2 * data.X)
    tables = load_tables(saved(data))
    assert interpret(tables).options.layer == ("X", "counts", "raw")
    for layer, values in ((None, VALUES[:, :3]), ("Counts", 2 * VALUES[:, :3]), ("raw", VALUES)):
        reading = interpret(tables, Choices(layer=layer))
        np.testing.assert_array_equal(reading.study.samples[1], values[20:])
        assert f"those of '{reading.choices.layer}'" in reading.notes[0]
    assert "Choose the layer 'raw'" in interpret(tables, Choices(variables=["MYC", "TP53"])).problem
    assert "no layer 'scaled'" in interpret(tables, Choices(layer="scaled")).problem
    data.X = None
    assert interpret(load_tables(saved(data))).choices.layer == "counts"


def test_genes_are_named_by_their_symbols_and_answer_to_their_ids(saved):
    file = saved(cells(pd.DataFrame({"feature_name": ["SET", "KLF1", "Y_RNA", "Y_RNA"]}, IDS)))
    assert dl.read_study(file).variables == ("SET", "KLF1", f"Y_RNA {IDS[2]}", f"Y_RNA {IDS[3]}")
    study = dl.read_study(file, variables=["klf1", IDS[3]])
    assert study.variables == ("KLF1", IDS[3])
    np.testing.assert_array_equal(study.samples[0], VALUES[:20, [1, 3]])


def test_the_layout_before_anndata_0_7():
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["X"], file["raw.X"] = VALUES[:, :2], VALUES
        rows = [(f"cell{k}", k // 20) for k in range(40)]
        file["obs"] = np.array(rows, [("index", "S8"), ("treatment", "i1")])
        file["raw.var"] = np.array([(gene,) for gene in GENES], [("index", "S8")])
        file["var"] = file["raw.var"][:2]
        file["uns/treatment_categories"] = np.array(["drug", "DMSO"], "S8")
    for layer, count in ((None, 2), ("raw", 4)):
        study = dl.read_study(("old.h5ad", content.getvalue()), layer=layer)
        assert (study.conditions, list(study.variables)) == (("DMSO", "drug"), GENES[:count])
        np.testing.assert_array_equal(study.samples[0], VALUES[20:, :count])


def test_names_the_cause(saved, monkeypatch):
    with h5py.File(other := io.BytesIO(), "w") as file:
        file["matrix/data"] = [1, 2]
    with pytest.raises(dl.InputError, match="HDF5 file, but not AnnData"):
        dl.read_study(("filtered.h5", other.getvalue()))
    with pytest.raises(dl.InputError, match=r"cut short, damaged or of another kind\. Save"):
        dl.read_study(("cells.h5ad", saved(cells()).read_bytes()[:3000]))
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(dl.InputError, match=r"pip install .directlikelihood\[h5ad\]"):
        dl.read_study(("cells.h5ad", other.getvalue()))


def test_the_layout_of_anndata_0_7_stays_on_disk(tmp_path, monkeypatch):
    with h5py.File(path := tmp_path / "old.h5ad", "w") as file:
        file["X"], file["obs/condition"] = VALUES, np.arange(40, dtype="i1") // 20
        file["obs/__categories/condition"] = ["ctrl", "drug"]
        file["obs/__categories/condition"].attrs["ordered"] = False
        file["obs/condition"].attrs["categories"] = file["obs/__categories/condition"].ref
        file["obs/_index"], file["var/_index"] = [f"cell{k}" for k in range(40)], GENES
        for part, columns in (("obs", ["condition"]), ("var", [])):
            about = {"encoding-type": "dataframe", "encoding-version": "0.1.0", "_index": "_index"}
            file[part].attrs.update(about | {"column-order": columns})
    monkeypatch.setattr("dlcore.files.sources.MAX_BYTES", 100)
    np.testing.assert_array_equal(dl.read_study(path).rows("drug"), VALUES[20:])


def test_a_damaged_matrix_is_refused(saved):
    data = cells()
    data.X = sparse.csr_matrix(np.where(VALUES[7, 2] == VALUES, np.inf, VALUES))
    with pytest.raises(dl.InputError, match="Gene 'MYC' has inf in row 8"):
        dl.read_study(path := saved(data))
    with h5py.File(path, "r+") as file:
        file["X/indices"][5] = 10**9
    with pytest.raises(dl.InputError, match="damaged"):
        dl.read_study(path)


def test_x_is_not_offered_twice_where_anndata_lists_it_among_the_layers():
    data = cells()
    layers = {None: VALUES, "twice": 2 * VALUES}  # as from anndata 0.13 on
    newer = SimpleNamespace(
        X=VALUES, layers=layers, obs=data.obs, var=data.var, raw=None, isbacked=False
    )
    assert list(read_anndata("cells", newer).layers) == ["X", "twice"]
