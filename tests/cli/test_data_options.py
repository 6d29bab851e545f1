import numpy as np
import pandas as pd

import dlcore as dl


def test_the_options_of_the_reader_give_the_librarys_study(command):
    values = np.exp(np.random.default_rng(0).normal(size=(90, 4)))
    table = pd.DataFrame(values, columns=["Raf", "Mek", "Erk", "Akt"])
    table.assign(condition=np.repeat(["ctrl", "siRaf", "U0126"], 30)).to_csv("a.csv", index=False)
    for options, choices in (
        ("", {}),
        ("--aim none --transform none", {"aimed_at": {}, "transform": "none"}),
        (
            "--aim U0126=Mek --aim siRaf= --without Akt",
            {"aimed_at": {"U0126": ["Mek"], "siRaf": []}, "without": ["Akt"]},
        ),
    ):
        command(f"score a.csv -g Raf->Mek --hidden 0 --noise free {options} -o a.dlcore --force")
        assert dl.open_analysis("a.dlcore").study == dl.read_study("a.csv", **choices)
