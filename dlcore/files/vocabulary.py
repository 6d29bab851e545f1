"""What the names of columns and conditions usually mean."""

import re

from dlcore.files.names import words

OWN_COLUMNS = ("condition", "targets", "is_control")
"""A table that begins with these is read to the letter: each other column is a variable."""
FLAGGED, ROW_BY_ROW, SAMPLE_GROUPS = IMPLIED = (
    "(0/1 flags under repeated names)",
    "(the variable that each row lowers)",
    "(sample names without their numbers)",
)
"""The columns of labels that the reader adds where a table implies them."""
OWN_WELLS = "well"
BY_NAME, BY_FILE = "(names)", "(files)"
"""What can tell wells apart besides a column: the numbers in 'ctrl_rep1', and files or sheets."""

_CONDITION = re.compile(
    r"(experimental )?(condition|cond|environment|env|treatment|perturbation|intervention|regime"
    r"|group|stimulation|stimulus|stim)s?( (name|id|label|number|no))?"
)
_SETTING = re.compile(
    r"(dose|setting|context|experiment|drug|arm|label|class|domain|site|sex|gender|genotype"
    r"|hours?|time ?point)( .*)?"
)
_TARGETS = re.compile(
    r"((intervention|intervened|gene|guide|drug) )?targets?( (gene|name|variable)s?)?"
    r"|intervened( variables?)?|(targeted|perturbed) (gene|variable)s?"
)
_HELD = re.compile(r"do( targets?)?|held( fixed)?")
_WELLS = re.compile(
    r"(metadata |image )?(well|(bio(logical)?|tech(nical)?)? ?(replicate|repeat|repl?))s?"
    r"( ?(id|name|no|nr|num|number|position|label))?"
)
_PLATE = re.compile(r"(metadata |image )?plate( ?(id|name|no|nr|num|number|barcode))?")
_THING = "row|event|cell|sample|obs|observation|run|mouse|animal|object|image|file|record"
_BOOKKEEPING = re.compile(
    r"(.* )?(id|idx|date|time|timestamp|datetime|replicate|rep|batch|plate|well|barcode|donor"
    r"|patient|subject|participant|operator|notes?|comments?|remarks?)( ?(id|no|number))?"
    rf"|({_THING}|u?subj|p|u|uu) ?id|time (m?s|sec|min|h|hr|seconds|minutes|hours|days)"
    r"|day|year|unnamed \d+|event length|cluster|column|col|lane|passage|run"
)
_COUNTER = re.compile(rf"({_THING})( ?(no|nr|num|number))?|(.* )?(index|order)|n|no|nr")
_POSITION = re.compile(r"(.* )?(location|centroid|center|centre|position)( .*)? [xyz]( .*)?")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d.*|\d\d?[-/. ](\d\d?|[A-Z][a-z]{2})[-/. ]\d{4}.*|\d\d?/\d\d?/\d\d"
)
_DAY_AND_MONTH = re.compile(
    r"\d\d?(-|\. ?)(Feb|Mar|Mrz|Apr|Sept?|O[ck]t|Nov|De[cz])(-\d\d)?|(Mar|Sep|Oct|Dec)-\d\d"
)


def names_conditions(column: str) -> bool:
    return bool(_CONDITION.fullmatch(words(column)))


def names_setting(column: str) -> bool:
    return bool(_SETTING.fullmatch(words(column)))


def names_targets(column: str) -> bool:
    return bool(_TARGETS.fullmatch(words(column)))


def names_held(column: str) -> bool:
    return bool(_HELD.fullmatch(words(column)))


def names_wells(column: str) -> bool:
    return bool(_WELLS.fullmatch(words(column)))


def names_plate(column: str) -> bool:
    return bool(_PLATE.fullmatch(words(column)))


def names_labels(column: str) -> bool:
    return names_conditions(column) or names_targets(column) or names_held(column)


def names_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(words(column)))


def names_counter(column: str) -> bool:
    """'Cell number' may number the cells, or count them."""
    return bool(_COUNTER.fullmatch(words(column)))


def names_position(column: str) -> bool:
    return bool(_POSITION.fullmatch(words(column)))


def is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(name) or _DAY_AND_MONTH.fullmatch(name))
