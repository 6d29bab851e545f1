"""What the names of columns and conditions usually mean."""

import re
from collections.abc import Sequence

from dlcore.files.names import natural_order, words

OWN_COLUMNS = ("condition", "targets", "is_control")
"""A table that begins with these is read to the letter: each other column is a variable."""

_CONDITION = re.compile(
    r"(experimental )?(condition|cond|environment|env|treatment|perturbation|intervention|regime"
    r"|group|stimulation|stimulus|stim)s?( (name|id|label|number|no))?"
)
_SETTING = re.compile(r"(dose|setting|context|experiment|drug|arm|label|class|domain|site)( .*)?")
_TARGETS = re.compile(r"((do|intervention|intervened) )?targets?|intervened( variables?)?|do")
_BOOKKEEPING = re.compile(
    r"(.* )?(id|index|idx|date|time|timestamp|datetime|replicate|rep|batch|plate|well|barcode"
    r"|donor|patient|subject|operator|notes?|comments?|remarks?)( (no|number))?"
    r"|(row|event|cell|sample|obs|observation|run|mouse|animal)( (no|nr|num|number))?"
    r"|n|no|nr|day|year|unnamed \d+|event length"
)
_SCATTER = re.compile(r"(fsc|ssc)( [a-z])?( [ahw])?")
_CONTROLS = (
    *("control", "ctrl", "ctl", "observational", "obs", "untreated", "unperturbed"),
    *("unstimulated", "unstim", "vehicle", "dmso", "non targeting", "nontargeting", "ntc"),
    *("scrambled", "mock", "baseline", "basal", "reference", "wt", "wild type", "wildtype"),
    *("none", "placebo", "pbs", "saline", "sham"),
)


def names_conditions(column: str) -> bool:
    return bool(_CONDITION.fullmatch(words(column)))


def names_setting(column: str) -> bool:
    return bool(_SETTING.fullmatch(words(column)))


def names_targets(column: str) -> bool:
    return bool(_TARGETS.fullmatch(words(column)))


def names_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(words(column)))


def names_scatter(column: str) -> bool:
    return bool(_SCATTER.fullmatch(words(column)))


def guess_control(conditions: Sequence[str], untouched: Sequence[str] = ()) -> tuple[str, str]:
    """The likely control, and why. `untouched` conditions have no target and no indicator on."""
    ordered = {name: words(name) for name in sorted(conditions, key=natural_order)}
    if len(untouched) == 1:
        return untouched[0], "nothing is perturbed in it"
    for pattern in (r"(\d+ )?{}", r"(?!.*\bpos(itive)?\b)(.* )?{}\d*( .*)?"):
        for word in _CONTROLS:
            matches = re.compile(pattern.format(word)).fullmatch
            if named := [name for name, spelt in ordered.items() if matches(spelt)]:
                return min(named, key=lambda name: len(name.split())), "its name says so"
    return next(iter(ordered)), "it comes first by name, and no name marks a control"
