"""What each condition was aimed at: from its name, from a column, or from the user."""

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables
from dlcore.files.targets import TargetFinder

VARIABLES = [
    "TP53", "KRAS", "PKC", "Mek", "p-Akt (S473)", "IL6", "HLA-DR", "G1", "G12", "MT2", "red",
    "ir", "ir_1", "angle_1", "A", "1", "Stat1",
]  # fmt: skip
NAMES = {
    "siTP53": "TP53",
    "shKRAS": "KRAS",
    "sgTP53_2": "TP53",
    "sitp53": "TP53",
    "KRAS_KO": "KRAS",
    "KRASko": "KRAS",
    "ΔKRAS": "KRAS",
    "TP53-/-": "TP53",
    "TP53+KRAS": "TP53 KRAS",
    "kras": "KRAS",
    "m_Stat1_3": "Stat1",
    "PKC inhibitor": "PKC",
    "MEKi + PKCi 10 uM": "Mek PKC",
    "aktinhib": "p-Akt (S473)",
    "anti-IL-6": "IL6",
    "HLA-DR block": "HLA-DR",
    "uniform_red_strong": "red",
    "uniform_t_ir_1_strong": "ir_1",
    "uniform_v_angle_1_strong": "angle_1",
    "G1_2": "G1",
    "shMT2": "MT2",
    "do(A)": "A",
    "A KO": "A",
    **dict.fromkeys(["SHMT2", "Shmt2", "TP53BP1", "G123", "infrared", "drug A", "dose 1", "1"], ""),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_suggests_its_targets(name):
    assert " ".join(TargetFinder(VARIABLES).within(name)) == NAMES[name]


def screen(rows=20, **columns):
    count = len(next(iter(columns.values())))
    values = np.random.default_rng(0).normal(size=(rows * count, 3)).round(3)
    labels = {name: np.repeat(cells, rows) for name, cells in columns.items()}
    frame = pd.DataFrame(values, columns=["Raf", "Mek", "Erk"]).assign(**labels)
    return "screen.csv", frame.to_csv(index=False).encode()


def read(file, **choices):
    return interpret(load_tables(file), Choices(**choices))


def test_suggestions_are_reported_corrected_and_cleared():
    file = screen(condition=["siNT", "siRaf", "Erk_KO", "U0126"])
    reading = read(file)
    assert reading.study.targets == {"siRaf": ("Raf",), "Erk_KO": ("Erk",)}
    assert (reading.suggested_targets, reading.study.do) == (reading.study.targets, {})
    assert "'siRaf' at 'Raf'" in " ".join(reading.summary())
    corrected = read(file, aimed_at={"u0126": ["mek"], "siRaf": []})
    assert corrected.study.targets == {"Erk_KO": ("Erk",), "U0126": ("Mek",)}
    assert interpret(load_tables(file), corrected.choices).study == corrected.study
    assert dl.read_study(file, targets={"U0126": "Mek", "siRaf": []}) == corrected.study
    assert dl.read_study(file, aimed_at={}).targets == {}
    assert dl.read_study(file, without=["Raf"]).targets == {"Erk_KO": ("Erk",)}
    assert "no variable 'Ras'" in read(file, aimed_at={"siRaf": ["Ras"]}).problem


def test_what_describes_all_cells_or_the_control_is_no_target():
    assert read(screen(condition=["Raf high rest", "Raf high siMek"])).study.targets == {
        "Raf high siMek": ("Mek",)
    }
    study = read(screen(condition=["Raf WT", "Raf KO", "Mek KO"])).study
    assert (study.control, list(study.targets)) == ("Raf WT", ["Raf KO", "Mek KO"])


def test_a_targets_column_aims_and_a_do_column_holds():
    cells = ["raf;Mek", "", "HDAC", "sgErk_1"]
    aimed = read(screen(condition=["x", "y", "z", "siRaf"], targets=cells))
    assert aimed.study.targets == {"x": ("Raf", "Mek"), "siRaf": ("Erk",)}
    assert (aimed.study.control, aimed.study.do) == ("y", {})
    assert any("'HDAC'" in note for note in aimed.notes)
    held = read(screen(condition=list("xyzw"), do=cells)).study
    assert (held.do, held.targets) == ({"x": ("Raf", "Mek"), "w": ("Erk",)}, {})
    assert dl.read_study(screen(condition=list("xyzw"), targets=cells), do_column="targets") == held
    both = read(screen(targets=["", "Raf", ""], do=["", "", "Raf"])).study
    assert (both.targets, both.do) == ({"Raf": ("Raf",)}, {"do(Raf)": ("Raf",)})


def test_a_study_without_targets_reads_back_without_any():
    study = dl.read_study(screen(condition=["ctrl", "siRaf"]), aimed_at={})
    assert dl.read_study(("study.csv", dl.files.study_csv(study))) == study


def test_of_a_whole_screen_the_conditions_aimed_at_the_variables_are_kept():
    guides = ["NTC", "sgRaf_1", "sgErk_1", *(f"sgG{k}_1" for k in range(1200))]
    file = screen(rows=4, perturbation=guides)
    reading = read(file)
    assert reading.study.conditions == ("NTC", "sgRaf_1", "sgErk_1")
    assert "Left out 1,200 conditions: they aim at none of the variables." in reading.summary()
    assert read(screen(rows=4, gene=guides)).study == reading.study
    assert read(file, conditions=["sgG7_1", "ntc"]).study.conditions == ("NTC", "sgG7_1")
    assert "The nearest are 'sgRaf_1'" in read(file, conditions=["sgRaf"]).problem
