"""What the words and numbers beside an edge say about it: its direction, or that there is none."""

import re
from collections.abc import Mapping

from dlcore.files.graphs.draft import ARROWS
from dlcore.files.names import words

NO_EDGE = ""
_RELATIONS = {
    NO_EDGE: r"false|no|none|absent|no (edge|link|effect|interaction)|not (linked|connected)",
    "<->": r"bi ?directed|confound\w*|hidden( common)? cause|latent",
    "--": r"(un|non ?)directed|pp|ppi|(interacts?|binds?|associate[sd]|correlate[sd])( with| to)?"
    r"|binding( association)?|association|correlation|(in )?complex( with)?|neighbor of"
    r"|reacts with",
    "<-": r"(is )?\w+ by|depends( on)?|(is )?(downstream|target|child|effect) of"
    r"|reversed?|backward",
    "->": r"true|yes|directed|forward|pd|to|up|down|pos(itive)?|neg(ative)?|(up ?|down ?|de)?"
    r"(activ|inhib|caus|regul|control|phosphoryl|repress|induc|stimul|promot|suppress|increas"
    r"|decreas|affect|influenc|block|enhanc|express|rais|lower|driv|target|upstream|cleav)[\w ]*",
}
_SAYS = re.compile(
    r"((edge|link|interaction|is) )?(type|kind|class|interaction|relation(ship)?|direction|directed"
    r"|arrow|op|sign|mor|mode|effect( size)?|weight|w|coef(ficient)?|beta|est(imate)?|standardized"
    r"|strength|score|value|prob(ability)?|edge|link|exists|present|kept|keep|selected|included?"
    r"|significant|true|truth|gold( standard)?)"
)
_DRAWS = re.compile("link|arrow|edge$|type|kind|direct|interaction|relation")
_ZERO = re.compile(r"[-+]?(0+[.,]?0*|[.,]0+)(e[-+]?\d+)?", re.IGNORECASE)


def relation(cell: str) -> str | None:
    """The arrow that a cell stands for, NO_EDGE, or None if it says neither."""
    if cell in ARROWS:
        return cell
    if _ZERO.fullmatch(cell):
        return NO_EDGE
    spelt = words(cell[:100])
    known = (arrow for arrow, pattern in _RELATIONS.items() if re.fullmatch(pattern, spelt))
    return {"~": "<-", "~~": "<->"}.get(cell, next(known, None))


def describes_edges(column: str) -> bool:
    """Whether a 0 or a type in this column counts, unlike one in 'id', 'lag' or 'p'."""
    return bool(_SAYS.fullmatch(words(column)))


def arrow_of(cells: Mapping[str, str], default: str = "->") -> str:
    """The arrow for an edge with these attributes, or NO_EDGE."""
    said = []
    for column, cell in cells.items():
        arrow = relation(cell) if describes_edges(column) or cell in ARROWS else None
        if arrow == NO_EDGE and "direct" in words(column):
            arrow = "--"
        # Elsewhere a lone dash is a minus sign or an empty cell.
        if arrow is not None and (cell not in list("—–−") or _DRAWS.search(words(column))):
            said.append(arrow)
    if NO_EDGE in said:
        return NO_EDGE
    return next((arrow for arrow in said if arrow != "->"), default)
