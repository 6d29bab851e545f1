import anndata
import flowio
import numpy as np
import pandas as pd

MARKERS = ["Raf", "Mek", "Erk"]
VALUES = np.random.default_rng(0).normal(20, 1, (200, 3))
LABELS = np.repeat(["ctrl", "siRaf"], 100)


def choose(app, label, option):
    app.page.get_by_role("combobox", name=label).click()
    app.page.get_by_role("option", name=option).click()
    return app.settle()


def test_fcs_h5ad_and_parquet_files_are_uploaded(app, tmp_path):
    for name, events in (("DMSO", VALUES[:100]), ("MEKi", VALUES[100:])):
        with (tmp_path / f"{name}.fcs").open("wb") as tube:
            spill = {"spillover": "2,FL1,FL2,1,0.2,0,1"}
            flowio.create_fcs(tube, events.ravel(), ["FL1", "FL2", "FL3"], MARKERS, spill)
    app.open("data").upload(sorted(tmp_path.glob("*.fcs")), "Read 200 rows of 3 variables")
    assert "The control is 'DMSO'" in app.text() and "'MEKi' at 'Mek'" in app.text()
    assert "matrix stored with the FCS data was applied" in app.text()
    assert "used as they are stored" in choose(app, "Values", "As stored").text()

    labels = pd.DataFrame({"perturbation": LABELS}, list(map(str, range(200))))
    cells = anndata.AnnData(VALUES, labels, pd.DataFrame(index=["KLF1", "MYC", "SET"]))
    cells.raw = cells.copy()
    cells[:, :2].copy().write_h5ad(tmp_path / "cells.h5ad")
    app.upload([tmp_path / "cells.h5ad"], "Read 200 rows of 2 variables")
    assert "Read 200 rows of 3 variables" in choose(app, "Values", "raw").text()

    table = pd.DataFrame(VALUES, columns=list("ABC")).assign(condition=LABELS)
    table[:150].to_parquet(tmp_path / "table.parquet")
    app.upload([tmp_path / "table.parquet"], "Read 150 rows of 3 variables in 2 conditions")


def test_files_of_replicates_become_wells(app, tmp_path):
    for k, name in enumerate(["ctrl_rep1", "ctrl_rep2", "siRaf_rep1", "siRaf_rep2"]):
        pd.DataFrame(VALUES[k::4], columns=MARKERS).to_csv(tmp_path / f"{name}.csv", index=False)
    app.open("data").upload(sorted(tmp_path.glob("*.csv")), "3 variables in 2 conditions")
    assert "Each condition has 2 wells or replicates" in app.text()
    assert "Names (ctrl_rep1" in app.text()
