"""Which parts of a simulation's design play no part, given the rest."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from dlcore.data.checking import MAX_CONDITIONS
from dlcore.data.design import Design, fewest_rows

_SHAPE = [name for name, value in asdict(Design.screen()).items() if value != getattr(Design, name)]
"""The fields in which a screen differs from the paper's design."""


def without_effect(fields: Mapping[str, Any]) -> dict[str, str]:
    """For each such field of `Design`, why. Fields that are not given have their defaults."""
    design, reasons = asdict(Design()) | dict(fields), {}
    if design["graph"] == "paper":
        reasons["variables"] = "The paper's graph has 10 variables."
    if design["shifts"] != "even":
        reasons["shift_size"] = "Only even shifts have one size."
    if design["conditions"] < 3:
        reasons["do_targets"] = "Variables are held from the third condition on."
    if design["perturbation"] == "broad":
        reasons["declared"] = "Broad conditions have no target to name."
    else:
        reasons["do_targets"] = "Variables are held only in broad conditions. Use knock-outs."
    if design["perturbation"] not in ("broad", "mixed"):
        reasons |= dict.fromkeys(("shifts", "shift_size"), "Only broad conditions add variance.")
    if design["conditions"] < 2:
        alone = "There is no condition besides the control."
        reasons |= dict.fromkeys(("shifts", "shift_size", "condition_size", "declared"), alone)
    if design["loops"]:
        reasons["nonlinearity"] = "Loops are simulated with linear effects."
    if design["hidden"] < 2:
        reasons["hidden_correlation"] = "This takes at least two hidden causes."
    if design["hidden"] < 1:
        reasons["strength"] = "There is no hidden cause."
    return reasons


def effective(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, with the default for each that has no effect, and a variable left to respond."""
    design = dict(fields) | {name: getattr(Design, name) for name in without_effect(fields)}
    least = fewest_rows(design["perturbation"])
    design |= {name: max(design[name], least) for name in ("control_size", "condition_size")}
    design["loops"] = min(design["loops"], design["variables"] // 2)
    return design | {"do_targets": min(design["do_targets"], design["variables"] - 1)}


def following(fields: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """One change, with the changes that go with it.

    A screen has another usual shape than the paper's design, and a condition for each variable.
    """
    changed, was_screen = {name: value}, fields["perturbation"] != "broad"
    if name == "perturbation" and was_screen != (value != "broad"):
        usual = Design() if was_screen else Design.screen(value, fields["variables"])
        return changed | {part: getattr(usual, part) for part in _SHAPE}
    if name == "variables" and was_screen and fields["conditions"] == fields["variables"] + 1:
        return changed | {"conditions": min(value + 1, MAX_CONDITIONS)}
    return changed
