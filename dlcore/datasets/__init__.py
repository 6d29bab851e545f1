"""The bundled Sachs data and the networks published for them. See data/README.md for credits."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.paths import APP_ROOT
from dlcore.base.phrases import listed
from dlcore.data.checking import as_names
from dlcore.data.study import Study
from dlcore.graph import Dag

_FOLDER = APP_ROOT / "data" / "sachs"

SACHS_VARIABLES = ("Raf", "Mek", "PLCg", "PIP2", "PIP3", "Erk", "Akt", "PKA", "PKC", "p38", "JNK")
"""The measured proteins and phospholipids."""
SACHS_REAGENTS = {
    "cd3cd28": "general T-cell stimulation (the control)",
    "cd3cd28icam2": "stimulation with ICAM-2",
    "aktinhib": "inhibits Akt",
    "g0076": "inhibits PKC",
    "psitect": "inhibits PIP2",
    "u0126": "inhibits Mek",
    "ly": "inhibits PI3K, upstream of PIP3 and Akt",
    "pma": "activates PKC",
    "b2camp": "activates PKA",
}
"""Each condition, with what it does."""
SACHS_TARGETS = {
    "aktinhib": ("Akt",),
    "g0076": ("PKC",),
    "psitect": ("PIP2",),
    "u0126": ("Mek",),
    "ly": ("PIP3", "Akt"),
    "pma": ("PKC",),
    "b2camp": ("PKA",),
}
"""What each reagent is aimed at. PI3K is not measured, so its inhibitor names what it acts on."""
SACHS_PAPER_CONDITIONS = tuple(name for name in SACHS_REAGENTS if name != "cd3cd28icam2")
"""The eight conditions that the paper analyses, the control first."""
_NETWORK_FILES = {
    "Consensus": "consensus",
    "Reconstructed": "reconstructed",
    "Mooij and Heskes": "mooij_heskes",
    "Eaton and Murphy": "eaton_murphy",
}


def sachs(conditions: Sequence[str] = SACHS_PAPER_CONDITIONS, log: bool = True) -> Study:
    """The flow-cytometry data of Sachs et al. (2005), with each reagent's targets.

    Parameters
    ----------
    conditions
        Of those in `SACHS_REAGENTS`. The first is the control. By default the paper's eight.
    log
        Whether to take the logarithm of the intensities.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.datasets.sachs(["cd3cd28", "u0126"]).targets
    {'u0126': ('Mek',)}
    """
    conditions = as_names(conditions)
    if unknown := [name for name in conditions if name not in SACHS_REAGENTS]:
        raise InputError(
            f"Unknown Sachs condition {listed(unknown)}. Choose from {listed(SACHS_REAGENTS, 9)}."
        )
    return _sachs(log).select(conditions)


@cache
def _sachs(log: bool) -> Study:
    tables = {name: pd.read_csv(_FOLDER / f"{name}.csv") for name in SACHS_REAGENTS}
    return Study.from_samples(
        {name: np.log(t) if log else t for name, t in tables.items()}, targets=SACHS_TARGETS
    )


def sachs_networks() -> dict[str, Dag]:
    """The four published networks, by name.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.datasets.sachs_networks()["Consensus"].parents("Erk")
    ('Mek', 'PKA')
    """
    return {name: _network(stem) for name, stem in _NETWORK_FILES.items()}


@cache
def _network(stem: str) -> Dag:
    edges = pd.read_csv(_FOLDER / "networks" / f"{stem}.csv")
    return Dag(SACHS_VARIABLES, edges.itertuples(index=False))
