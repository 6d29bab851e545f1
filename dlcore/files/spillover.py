"""Undoing the spillover between a cytometer's detectors, which would show as edges."""

from collections.abc import Mapping, Sequence

import numpy as np

from dlcore.base.phrases import listed
from dlcore.files.channels import role, uncompensated
from dlcore.files.numbers import is_number

_BY_INSTRUMENT = ("DFC", "ANALOG_COMP")
_NOT_APPLIED = "No spillover matrix was applied, as"
_RISK = "Spillover can show as edges: unless the values are compensated, export them so."


def compensate(
    events: np.ndarray, detectors: Sequence[str], labels: Sequence[str], text: Mapping[str, str]
) -> tuple[bool, str]:
    """Apply the stored matrix in place if it should be, and say what was done."""
    key = next((key for key in ("SPILLOVER", "SPILL", "COMP") if text.get(key, "").strip("0")), "")
    if any(uncompensated(name) != name for name in detectors):
        return False, f"{_NOT_APPLIED} the FCS channels are already compensated."
    if not key and any(k.startswith(_BY_INSTRUMENT) and text[k].strip("0.") for k in text):
        return False, f"{_NOT_APPLIED} the instrument has already compensated the values."
    if not key:
        return False, f"{_NOT_APPLIED} the FCS data come without one."
    count, *fields = (field.strip() for field in text[key].rstrip(", ").split(","))
    size = int(count) if count.isdigit() else 0
    names, numbers = fields[: -size * size], fields[-size * size :]
    if not size or len(fields) - size * size not in (0, size) or not all(map(_is_float, numbers)):
        return False, f"{_NOT_APPLIED} the one in the FCS data lacks numbers. {_RISK}"
    matrix = np.array(numbers, dtype=float).reshape(size, size)
    # In FCS 3.0, $COMP records in percent what the instrument has subtracted. Some programs put
    # a spillover matrix there instead, which has a diagonal of ones and nothing below zero.
    if key == "COMP" and not (np.allclose(np.diag(matrix), 1) and matrix.min() >= 0):
        return False, f"{_NOT_APPLIED} $COMP records what the instrument has already subtracted."
    if np.allclose(matrix, np.eye(size)):
        return False, f"{_NOT_APPLIED} the one in the FCS data changes nothing."
    places = _places(names, size, detectors, labels)
    kept = [k for k, place in enumerate(places) if place is not None]
    used, part = [place for place in places if place is not None], matrix[np.ix_(kept, kept)]
    if not used or len(set(used)) < len(used):
        return False, f"{_NOT_APPLIED} the one in the FCS data is for other channels. {_RISK}"
    if np.linalg.cond(part) > 1e8:
        return False, f"{_NOT_APPLIED} the one in the FCS data cannot be inverted. {_RISK}"
    # Some programs store percentages.
    scale = 100 if np.allclose(np.diag(part), 100) else 1
    events[:, used] = events[:, used] @ np.linalg.inv(part / scale)
    note = "The spillover matrix stored with the FCS data was applied."
    if lost := [names[k] for k in range(size) if places[k] is None and matrix[k, kept].any()]:
        note += f" The file lacks {listed(lost)}, whose spillover remains and can show as edges."
    return True, note


def _is_float(field: str) -> bool:
    return is_number(field) and field.isascii() and not set(field) & set(" '%")


def _places(
    names: Sequence[str], size: int, detectors: Sequence[str], labels: Sequence[str]
) -> list[int | None]:
    """The channel of each row of the matrix: by detector, by label or by number."""
    if not names:
        markers = [k for k, name in enumerate(detectors) if not role(name)]
        fitting = (list(each) for each in (range(len(detectors)), markers) if len(each) == size)
        return [*next(fitting, [])]
    numbers = [str(k + 1) for k in range(len(detectors))]
    known = {
        _bare(name): k
        for each in (numbers, labels, detectors)
        for k, name in enumerate(each)
        if name
    }
    exact = {name: k for k, name in enumerate(detectors)}
    return [exact.get(name, known.get(_bare(name))) for name in names]


def _bare(name: str) -> str:
    """Programs write 'PE/Cy7-A' as 'PE_Cy7-A' or 'PE.Cy7.A'."""
    return "".join(filter(str.isalnum, uncompensated(name).casefold()))
