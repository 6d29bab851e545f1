"""Older saved indexes, brought up to date with the meaning that they had."""

from typing import Any

VERSION = 2
_SETTINGS_1 = {
    "hidden": 1,
    "max_hidden_shift": 1.0,
    "noise": "shift",
    "penalty": None,
    "complexity": "balanced",
    "hidden_covariance": "scaled",
}
"""What `Settings()` meant in version 1."""
_UNDECIDED = {"hidden": None, "max_hidden_shift": None, "noise": None}


def upgraded(index: dict[str, Any]) -> dict[str, Any]:
    """The index in today's form. `version` stays, since the reader's choices depend on it."""
    return _from_1(index) if index["version"] == 1 else index


def _from_1(index: dict[str, Any]) -> dict[str, Any]:
    settings = _SETTINGS_1 | index["settings"]
    if settings == _SETTINGS_1 and not (index["candidates"] or index["found"]):
        settings |= _UNDECIDED  # data alone, whose first search was to choose them

    def search(entry: dict[str, Any]) -> dict[str, Any]:
        given = entry["settings"] or _SETTINGS_1 | _UNDECIDED
        used = entry["settings"] or index["suggested"] or settings
        # Today's search has other models to choose from, so only the saved graphs are that result.
        return entry | {"settings": given, "used": used, "release": None}

    return index | {
        "study": index["study"] | {"targets": {}, "has_means": False, "wells": {}},
        "found": list(map(search, index["found"])),
        "settings": settings,
    }
