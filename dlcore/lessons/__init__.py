"""Twelve lessons on causal discovery. Each turns its controls into pictures and a takeaway."""

from dlcore.lessons import (
    confounding,
    equivalence,
    faithfulness,
    hidden,
    knockdown,
    pairs,
    perturbations,
    robustness,
    stepping,
    traps,
    triples,
)
from dlcore.lessons.pairs import own_pair
from dlcore.lessons.scene import Control, Example, Lesson, Panel, Scene

__all__ = ["LESSONS", "Control", "Example", "Lesson", "Panel", "Scene", "own_pair", "warm_up"]

LESSONS = {
    lesson.slug: lesson
    for lesson in (
        triples.LESSON,
        faithfulness.LESSON,
        equivalence.LESSON,
        stepping.LESSON,
        confounding.LESSON,
        pairs.LINEAR,
        pairs.CURVED,
        perturbations.LESSON,
        hidden.LESSON,
        robustness.LESSON,
        knockdown.LESSON,
        traps.LESSON,
    )
}
"""In teaching order, by the name in each one's link."""


def warm_up() -> None:
    """Do the slow imports, and compute each lesson's first data."""
    for lesson in LESSONS.values():
        lesson.scene()
