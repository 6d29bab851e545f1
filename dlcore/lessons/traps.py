"""Lesson 12: two ways in which pooling cells fools an analysis."""

from dlcore.lessons import inhibitor, wells
from dlcore.lessons.scene import Control, Lesson, Scene

_TRAPS = {"inhibitor": inhibitor.draw, "wells": wells.draw}


def draw(seed: int, revealed: bool, strength: float, trap: str) -> Scene:
    return _TRAPS[trap](seed, revealed, strength)


LESSON = Lesson(
    "pooling",
    "Inhibitors and wells",
    "What can go wrong when all cells are pooled?",
    "Pooling forgets what cells have in common, be it a drug or a well, and passes that off as an "
    "effect.",
    (
        Control("strength", "Strength of the trap", {k / 5: f"{k / 5:.0%}" for k in range(6)}, 1.0),
        Control(
            "trap", "Trap", {"inhibitor": "An inhibitor", "wells": "Wells"}, "inhibitor", "choice"
        ),
    ),
    draw,
)
