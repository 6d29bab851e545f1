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

ALL_GENES = "(all genes)"
"""What can give the sequencing depth besides a column."""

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
_GUIDES = re.compile(
    r"(guide( rna)?|s?g ?rna|sg|sh ?rna|si ?rna|protospacer)s?( ?(id|identity|name|label)s?)?( ab)?"
)
_GENE = re.compile(r"gene( (name|symbol))?|(knock ?(out|down)|ko|kd)( gene)?")
_DEPTH = re.compile(
    r"(total|n|num|sum) ?(counts?|umis?|reads)( rna)?|umi counts?|umis|lib(rary)? ?size"
    r"|(sequencing|seq|read) depth|depth|size factors?"
)
_QUALITY = re.compile(r"(n|num) ?(genes?|features?)( .*)?|(pct|percent|log1p) .*")
_MARKER = re.compile(
    r"cd\d+[a-z]{0,2}( .*)?|(.* )?([a-z]{1,2}1\d\d ?d[id]|1\d\d[a-z]{1,2})( .*)?"
    r"|.* [ahw]|(fl|ch|channel|marker|sensor) ?\d+.*"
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


def names_guides(column: str) -> bool:
    return bool(_GUIDES.fullmatch(words(column)))


def names_gene(column: str) -> bool:
    return bool(_GENE.fullmatch(words(column)))


def names_depth(column: str) -> bool:
    return bool(_DEPTH.fullmatch(words(column)))


def names_marker(column: str) -> bool:
    """'CD3', '142Nd_CD19' and 'FITC-A' are a cytometer's channels sooner than genes."""
    return bool(_MARKER.fullmatch(words(column)))


def names_annotation(column: str) -> bool:
    """Whether a column among genes describes the cell."""
    spelt = words(column)
    return any(
        each.fullmatch(spelt) for each in (_DEPTH, _QUALITY, _BOOKKEEPING, _COUNTER, _SETTING)
    )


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
