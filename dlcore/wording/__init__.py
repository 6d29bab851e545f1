"""The product's own vocabulary, so that library, commands, app and report say each thing alike.

These functions take plain values and compute nothing.
"""

from dlcore.wording.evidence import doubt_reason, imposed_reason, witness_reason
from dlcore.wording.fit import fit_in_words
from dlcore.wording.hits import KIND_NAMES, hit_in_words
from dlcore.wording.settings import (
    EQUAL_REASON,
    IDLE_BOUND_REASON,
    POOLED_BOUND_REASON,
    SETTING_TITLES,
    bound_reason,
    hidden_reason,
    targeted_reason,
    variance_reason,
)
from dlcore.wording.statuses import edge_in_words, loop_in_words, status_in_words, tally

__all__ = [
    "EQUAL_REASON",
    "IDLE_BOUND_REASON",
    "KIND_NAMES",
    "POOLED_BOUND_REASON",
    "SETTING_TITLES",
    "bound_reason",
    "doubt_reason",
    "edge_in_words",
    "fit_in_words",
    "hidden_reason",
    "hit_in_words",
    "imposed_reason",
    "loop_in_words",
    "status_in_words",
    "tally",
    "targeted_reason",
    "variance_reason",
    "witness_reason",
]
