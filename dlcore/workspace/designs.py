"""Which parts of a simulation's design play no part, given the rest."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from dlcore.data.design import Design


def without_effect(fields: Mapping[str, Any]) -> dict[str, str]:
    """For each such field of `Design`, why. Fields that are not given have their defaults."""
    design, reasons = asdict(Design()) | dict(fields), {}
    if design["graph"] == "paper":
        reasons["variables"] = "The paper's graph has 10 variables."
    if design["shifts"] != "even":
        reasons["shift_size"] = "Only even shifts have one size."
    if design["conditions"] < 3:
        reasons["do_targets"] = "Variables are held from the third condition on."
    if design["conditions"] < 2:
        alone = "There is no condition besides the control."
        reasons |= dict.fromkeys(("shifts", "shift_size", "condition_size"), alone)
    if design["hidden"] < 2:
        reasons["hidden_correlation"] = "This takes at least two hidden causes."
    if design["hidden"] < 1:
        reasons["strength"] = "There is no hidden cause."
    return reasons


def effective(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, with the default for each that has no effect, and a variable left to respond."""
    design = dict(fields) | {name: getattr(Design, name) for name in without_effect(fields)}
    return design | {"do_targets": min(design["do_targets"], design["variables"] - 1)}
