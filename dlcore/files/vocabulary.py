"""What the names of columns and conditions usually mean."""

import re
from collections import Counter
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
_THING = "row|event|cell|sample|obs|observation|run|mouse|animal|object|image|file|record"
_BOOKKEEPING = re.compile(
    r"(.* )?(id|idx|date|time|timestamp|datetime|replicate|rep|batch|plate|well|barcode|donor"
    r"|patient|subject|participant|operator|notes?|comments?|remarks?)( ?(id|no|number))?"
    rf"|({_THING}|u?subj|p|u|uu) ?id|time (m?s|sec|min|h|hr|seconds|minutes|hours|days)"
    r"|day|year|unnamed \d+|event length|cluster|column|col|lane|passage|run"
)
_COUNTER = re.compile(rf"({_THING})( ?(no|nr|num|number))?|(.* )?(index|order)|n|no|nr")
_SCATTER = re.compile(r"(fsc|ssc)( [a-z])?( [ahw])?")
_POSITION = re.compile(r"(.* )?(location|centroid|center|centre|position)( .*)? [xyz]( .*)?")
# These mark a control wherever they stand in a name, and `_SHORT_CONTROL` only as the whole name.
_CONTROLS = (
    *("controls?", "[ck]ontrol+e", "ctrl", "ctl", "observational", "obs"),
    *("(un|non ?|not )(treated|perturbed|stimulated|stim|infected|transfected)", "vehicle", "veh"),
    *("dmso", "non ?targeting", "ntc", "scrambled?", "mock", "baseline", "basal", "reference"),
    *("no (drug|treatment|stim|stimulation|inhibitor)", "empty vector", "wt", "wild ?type"),
    *("none", "placebo", "pbs", "saline", "sham", "naive", "healthy", "normoxia", "parental"),
)
_SHORT_CONTROL = (
    r"(\d+ )?((si|sh|sg) ?)?(nt|nc|neg|negative|con|ctr|ctrl|scr|ev|lac ?z|media|medium|pre)"
)
_REPLICATE = re.compile(r"(.+?) ?(r|rep )?\d+")


def names_conditions(column: str) -> bool:
    return bool(_CONDITION.fullmatch(words(column)))


def names_setting(column: str) -> bool:
    return bool(_SETTING.fullmatch(words(column)))


def names_targets(column: str) -> bool:
    return bool(_TARGETS.fullmatch(words(column)))


def names_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(words(column)))


def names_counter(column: str) -> bool:
    """'Cell number' may number the cells, or count them."""
    return bool(_COUNTER.fullmatch(words(column)))


def names_position(column: str) -> bool:
    return bool(_POSITION.fullmatch(words(column)))


def names_samples(columns: Sequence[str]) -> bool:
    """Whether columns are replicates of conditions, as ctrl_1, ctrl_2, ko_1 and ko_2 are."""
    stems = Counter(match[1] if (match := _REPLICATE.fullmatch(words(c))) else "" for c in columns)
    repeated = "" not in stems and len(stems) > 1 and min(stems.values()) > 1
    return repeated and _named_control(list(stems)) is not None


def names_scatter(column: str) -> bool:
    return bool(_SCATTER.fullmatch(words(column)))


def guess_control(conditions: Sequence[str], untouched: Sequence[str] = ()) -> tuple[str, str]:
    """The likely control, and why. `untouched` conditions have no target and no indicator on."""
    ordered = sorted(conditions, key=natural_order)
    if len(untouched) == 1:
        return untouched[0], "nothing is perturbed in it"
    if named := _named_control(ordered):
        return named, "its name says so"
    return ordered[0], "it comes first by name, and no name marks a control"


def _named_control(conditions: Sequence[str]) -> str | None:
    spellings = {name: words(name) for name in conditions}
    whole = [rf"(\d+ )?{word}" for word in _CONTROLS]
    within = [rf"(?!.*\bpos(itive)?\b)(.* )?{word}\d*( .*)?" for word in _CONTROLS]
    for pattern in (*whole, *within, _SHORT_CONTROL):
        if named := [name for name, spelt in spellings.items() if re.fullmatch(pattern, spelt)]:
            # Of 'KO control' and 'WT control', the second.
            return min(named, key=lambda n: (len(n.split()), "wt" not in spellings[n].split()))
    return None
