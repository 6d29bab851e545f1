"""What a search returns."""

from typing import NamedTuple

from dlcore.fitting import Fit


class Found(NamedTuple):
    fits: list[Fit]
    reasons: dict[str, str]
    complete: bool
