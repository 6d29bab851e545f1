"""Which settings play no part, given the data and the other settings."""

from dlcore.data.study import Study
from dlcore.fitting import is_whole_screen
from dlcore.model import Settings

_OF_HIDDEN_SHIFTS = {"max_hidden_shift", "hidden_covariance"}


def needless_settings(study: Study, settings: Settings) -> set[str]:
    """Those that these data and their noise model have no use for, wherever the others stand."""
    # A model that is yet to be chosen may be the targeted one.
    hits = settings.noise is None or settings.model.hits
    needless = {"complexity", "hidden_covariance"} if hits else set()
    if len(study.conditions) == 1 or (hits and is_whole_screen(study)):
        needless |= _OF_HIDDEN_SHIFTS
    return needless


def idle_settings(study: Study, settings: Settings) -> set[str]:
    """The needless ones, and those that wait for another dial to be moved."""
    idle = needless_settings(study, settings)
    if settings.hidden == 0:
        idle |= _OF_HIDDEN_SHIFTS
    if settings.hidden_covariance == "full":
        idle.add("max_hidden_shift")
    return idle
