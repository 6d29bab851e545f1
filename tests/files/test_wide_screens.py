"""Wide screens: which genes are kept, guides, objects in memory, and files beyond memory."""

import json
from dataclasses import asdict

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dlcore as dl
from dlcore.data import within
from dlcore.files import Choices, interpret, load_tables, matrices, rows, scratch
from dlcore.files.guides import guide_genes
from dlcore.files.names import Names

GENES = [f"G{k}" for k in range(240)]
WORKED, FAILED = ["G3", "G20", "G70", "G71", "G150", "G239"], "G100"


def screen(form="csr", counts=True):
    """Two guides a gene, in shuffled cells. Those of G100 do nothing, and XIST is not measured."""
    rng = np.random.default_rng(0)
    guides = [f"{gene}_g{k}" for gene in (*WORKED, FAILED, "XIST") for k in (1, 2)]
    labels = rng.permutation(np.repeat([*guides, "NTC_1", "NTC_2", "non-targeting_3"], 30))
    batch = rng.integers(3, size=len(labels))
    levels = rng.normal(2, 0.3, (len(labels), 240)) + rng.normal(0, 0.3, (3, 240))[batch]
    for gene in WORKED:
        levels[np.char.startswith(labels, f"{gene}_"), GENES.index(gene)] += np.log(0.25)
    values = (
        rng.poisson(np.exp(levels + rng.normal(0, 0.3, (len(labels), 1)))) if counts else levels
    )
    cells = {"perturbation": labels, "batch": batch, "age": rng.normal(size=len(labels))}
    return anndata.AnnData(
        values if form == "dense" else sparse.csr_matrix(values).asformat(form),
        pd.DataFrame(cells, [f"cell{k}" for k in range(len(labels))]),
        pd.DataFrame(index=GENES),
    )


def read(data, **choices):
    return interpret(load_tables(data), Choices(**choices))


def assert_same_numbers(one, other):
    assert (one.variables, one.conditions, one.sizes) == (
        other.variables,
        other.conditions,
        other.sizes,
    )
    assert (one.targets, one.well_counts) == (other.targets, other.well_counts)
    for a, b in zip(one.within_arrays, other.within_arrays, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-10)
    np.testing.assert_allclose(one.means, other.means, atol=1e-10)
    np.testing.assert_allclose(one.well_errors, other.well_errors, atol=1e-10)


def test_the_variables_are_the_targets_whose_knock_down_worked():
    reading = read(screen())
    study, table = reading.study, reading.knockdown_table().set_index("target")
    assert (list(study.variables), study.conditions) == (WORKED, ("NTC", *WORKED))
    assert (study.sizes[0], study.well_counts) == (90, (3, *[2] * 6))
    assert study.targets == {gene: (gene,) for gene in WORKED}
    assert table.worked.to_dict() == table.kept.to_dict() == {g: g != FAILED for g in table.index}
    np.testing.assert_allclose(table.remaining[[*WORKED, FAILED]], [*[0.25] * 6, 1], rtol=0.3)
    assert (
        "The variables are the 6 whose knock-down worked. It did not for 'G100'." in reading.notes
    )
    assert {item.name for item in reading.left_out if item.kind == "condition"} == {"XIST", FAILED}


def test_other_genes_can_be_kept():
    data = screen()
    assert FAILED in dl.read_study(data, genes="targeted").targets
    assert dl.read_study(data, genes="all").means.shape == (9, 240)
    assert dl.read_study(data, without=["G3"]).conditions == ("NTC", *WORKED[1:])
    assert len(dl.read_study(data[:, :200]).variables) == 200
    assert dl.read_study(data[:, :200], genes="targeted").variables[-1] == "G150"
    with pytest.raises(dl.InputError, match="give them as `variables`"):
        dl.read_study(data, genes=WORKED)


def test_if_no_knock_down_shows_all_targets_stay():
    data = screen()
    data.obs["perturbation"] = np.random.default_rng(1).permutation(data.obs.perturbation)
    reading = read(data)
    assert len(reading.study.variables) == 7
    assert any("Only 0 of the targeted genes clearly changed" in note for note in reading.notes)


def test_the_saved_choices_give_the_same_study():
    reading = read(data := screen(), adjust=["batch", "age"])
    saved = Choices.from_json(json.loads(json.dumps(asdict(reading.choices))))
    assert (saved.transform, saved.depth, saved.adjust) == (
        "counts",
        "(all genes)",
        ("batch", "age"),
    )
    assert dl.read_study(data, **asdict(saved)) == reading.study


@pytest.mark.parametrize("form", ["dense", "csr", "csc"])
@pytest.mark.parametrize("counts", [True, False])
def test_beyond_the_budget_the_numbers_are_the_same(form, counts, tmp_path, monkeypatch):
    data = screen(form, counts)
    if not counts:
        data.X[5, 3] = np.nan
    data.write_h5ad(path := tmp_path / "screen.h5ad")
    choices = {"adjust": ["batch", "age"], "wells": ["(names)", "batch"] if form == "csr" else None}
    monkeypatch.setattr(within, "MOST_VARIABLES_APART", 200 if form == "dense" else 2)
    whole = dl.read_study(path, **choices)
    assert whole.total_size == 450 - (not counts and data.obs.perturbation.iloc[5][:4] != "XIST")
    monkeypatch.setattr(matrices, "_BLOCK_VALUES", 20_000)
    monkeypatch.setattr(scratch, "_BLOCK_VALUES", 1000)
    for budget, has_rows in ((1000, False), (3000, True)):
        monkeypatch.setattr(rows, "MOST_VALUES_KEPT", budget)
        study = dl.read_study(path, **choices)
        assert (study.samples is not None) == has_rows
        assert_same_numbers(study, whole)


def test_small_wells_and_constants_beyond_the_budget(monkeypatch):
    data = screen("dense", counts=False)[:, :4].copy()
    data.obs["well"] = np.arange(len(data)) % 20
    data.X[data.obs.perturbation.str.startswith("G3_"), 3] = 0.1
    whole = dl.read_study(data)
    monkeypatch.setattr(rows, "MOST_VALUES_KEPT", 100)
    study = dl.read_study(data)
    assert study.samples is None
    assert study.names_of(study.constant) == {"G3": ("G3",)}
    assert_same_numbers(study, whole)


def test_a_file_is_read_once_with_progress_and_can_be_cancelled(tmp_path, monkeypatch):
    screen().write_h5ad(path := tmp_path / "screen.h5ad")
    monkeypatch.setattr(matrices, "_BLOCK_VALUES", 20_000)
    monkeypatch.setattr("dlcore.files.sources.MAX_BYTES", 1000)
    passes, shares, blocks = [], [], matrices.Genes.blocks
    monkeypatch.setattr(matrices.Genes, "blocks", lambda *a: passes.append(1) or blocks(*a))
    dl.read_study(path, progress=lambda share, _: shares.append(share))
    assert (len(passes), shares) == (1, sorted(shares))
    assert np.diff([0, *shares, 1]).max() < 0.25

    def stop(share, _):
        if share > 0.3:
            raise dl.Cancelled

    with pytest.raises(dl.Cancelled):
        dl.read_study(path, progress=stop)


def test_an_upload_is_never_written_to_disk(tmp_path, monkeypatch):
    screen().write_h5ad(path := tmp_path / "screen.h5ad")
    monkeypatch.setattr(rows, "MOST_VALUES_KEPT", 1000)
    assert "open the file by its path" in read(("screen.h5ad", path.read_bytes())).problem


def test_objects_in_memory_read_as_their_files_do(tmp_path):
    data = screen()
    data.write_h5ad(path := tmp_path / "screen.h5ad")
    study, before = dl.read_study(path), data.copy()
    backed = anndata.read_h5ad(path, backed="r")
    frame = data.to_df().join(data.obs)
    for each in (data, data[:, :], backed, frame, frame.set_index("perturbation")):
        assert dl.read_study(each) == study
    assert backed.file.is_open
    assert (data.X != before.X).nnz == 0
    some = data.obs.batch > 0
    assert dl.read_study(backed[some.to_numpy()]) == dl.read_study(data[some])
    parts = {name: frame[frame.batch == k][GENES[:3]] for k, name in enumerate(["drug", "DMSO"])}
    assert dl.read_study(parts, transform="none") == dl.Study.from_samples(parts, "DMSO")


def test_a_layer_of_counts_is_preferred_to_normalised_values():
    data = screen()
    study = dl.read_study(data)
    data.layers["counts"], data.X = data.X, data.X.log1p()
    assert dl.read_study(data) == study
    assert read(data, transform="none").choices.layer == "X"
    assert read(data, layer="X").choices.transform != "counts"


def test_a_guide_column_names_the_wells():
    data = screen()
    study, guides = dl.read_study(data), data.obs.pop("perturbation")
    genes = guides.str.split("_").str[0].replace("non-targeting", "NTC")
    for columns in (
        {"gene": genes, "sgRNA": guides},
        {"target_gene": genes, "guide_id": guides},
        {"guide": guides},
    ):
        data.obs = pd.DataFrame(columns).assign(phase=["G1", "S"] * (len(data) // 2))
        assert dl.read_study(data) == study
    assert len(dl.read_study(data, wells="").conditions) == 15


@pytest.mark.parametrize(
    ("labels", "conditions"),
    [
        ("TP53_g1 TP53_g2 MYC.sg1 control", "TP53 MYC control"),
        ("sgTP53-1 sgTP53-2 shTP53_1 sgNT-1 sgNT-2", "sgTP53 shTP53 sgNT"),
        ("NegCtrl0 NegCtrl1 safe_3 DMSO TP53", "NegCtrl DMSO TP53"),
        ("NKX2-1 NKX2-5 sgNKX2-1 sgNKX2-5", ""),
        ("TP53_6 TP53_24 dose_1 dose_2", ""),
        ("NTC scrambled siTP53", ""),
        ("TP53_g1+MYC_g1 TP53_g1+MYC_g2", ""),
    ],
)
def test_which_names_are_guides(labels, conditions):
    genes = Names(["TP53", "MYC", "NKX2-1", "NKX2-5"])
    assert set(guide_genes(labels.split(), genes, False).values()) == set(conditions.split())


@pytest.mark.parametrize("column", ["gene", "knockout", "Unnamed: 0", "target"])
@pytest.mark.parametrize("name", ["G{}", "gene_{}"])
def test_one_row_for_each_perturbation(column, name):
    genes, rng = [name.format(k + 1) for k in range(30)], np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(1, 0.05, (31, 30)) * (1 - np.eye(31, 30)), columns=genes)
    frame.insert(0, column, [*genes, "wild type"])
    reading = read(("bulk.csv", frame.sample(frac=1, random_state=0).to_csv(index=False).encode()))
    assert (reading.study.control, list(reading.study.variables)) == ("wild type", genes)
    assert reading.study.targets == {gene: (gene,) for gene in genes}
    assert reading.knockdown_table().worked.all()


def test_the_command_shows_the_table_and_saves_what_it_read(command):
    screen().write_h5ad("screen.h5ad")
    said = command("read screen.h5ad --adjust batch,age -o table.csv -o screen.dlcore")
    reading = read("screen.h5ad", adjust=["batch", "age"])
    assert "raw counts" in said.err
    assert said.out.count("False") == 2
    pd.testing.assert_frame_equal(pd.read_csv("table.csv"), reading.knockdown_table())
    saved = dl.open_analysis("screen.dlcore")
    assert (saved.study, saved.source.choices) == (reading.study, reading.choices)
    assert command("read screen.dlcore").out == said.out
    assert all(
        row["kept"] for row in json.loads(command("read screen.h5ad --genes targeted --json").out)
    )
    assert "exists" in command("read screen.h5ad -o table.csv", code=2).err


def test_the_warnings_of_a_pooled_study():
    rng, names = np.random.default_rng(0), [f"c{e}" for e in range(30)]
    samples = {name: rng.normal(size=(40, 210)) for name in names}
    assert dl.data_warnings(dl.Study.from_samples(samples)) == []
    for values in samples.values():
        values[:, 1] = values[:, 0] + 0.01 * values[:, 1]
    samples["c7"][:, 5], samples["c9"][3, 8] = samples["c2"][:, 5], 1000
    found = {w.kind: w.variables for w in dl.data_warnings(dl.Study.from_samples(samples))}
    assert found == {"copied": ("X6",), "outlier": ("X9",), "near_copy": ("X1", "X2")}


def test_of_many_conditions_charts_show_those_that_differ_most():
    rng = np.random.default_rng(0)
    samples = {f"c{e}": rng.normal(size=(9, 2)) + 9 * (e == 50) for e in range(60)}
    study = dl.Study.from_samples(samples)
    control, others = dl.figures.distribution_chart(study, "X1").data
    assert (control.x, others.x[0], len(others.x)) == (("c0",), "c50", 20)
    points = dl.figures.scatter_chart(study, "X2", "X1").data
    assert ([each.name for each in points[:2]], len(points)) == (["c0", "c50"], 9)
