"""Grids of cells, and the tables of causes and effects that they hold."""

import csv
import io
import re
from collections.abc import Sequence

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.graphs.draft import ARROWS, Draft, unreadable
from dlcore.files.graphs.relations import arrow_of, describes_edges, relation
from dlcore.files.names import Names, tidy, words

Grid = list[list[str]]

CAUSES = ("cause", "from", "source", "parent", "regulator", "tail", "src", "tf", "upstream")
EFFECTS = ("effect", "to", "target", "child", "head", "dst", "sink", "dest", "downstream")
_EDGES = "Write an edge as A -> B, or name two columns 'cause' and 'effect'."
NUMBER = re.compile(
    r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?|true|false|\.|", re.IGNORECASE
)


def split_cells(text: str) -> Grid:
    """The cells, cut at whichever separator gives the most rows of several."""
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    grids = []
    for separator in "\t;,| ":
        lines = io.StringIO(text, newline="")
        try:
            rows = csv.reader(
                map(str.strip, lines) if separator == " " else lines,
                delimiter=separator,
                skipinitialspace=True,
            )
            grids.append(list(rows))
        except csv.Error:
            grids.append([])
    several = [sum(len(row) > 1 for row in grid) for grid in grids]
    # Spaces separate only when nothing else does.
    best = max(range(4), key=several.__getitem__)
    return [list(map(tidy, row)) for row in grids[best if several[best] else 4]]


def edge_columns(grid: Grid) -> tuple[int, int, int] | None:
    """The header's row, and the columns of the cause and the effect."""
    for k, row in enumerate(grid[:12]):
        names = [re.sub(r" (node|name|id|gene|variable)$", "", words(cell)) for cell in row[:50]]
        # Beside 'source' and 'target', an 'effect' is a weight or a sign.
        effects = EFFECTS if "cause" in names else (*EFFECTS[1:], EFFECTS[0])
        cause, effect = (
            next((names.index(w) for w in known if w in names), None)
            for known in ((*CAUSES, "lhs"), (*effects, "rhs"))
        )
        if cause is not None and effect is not None:
            return k, cause, effect
    return None


def parse_edge_table(grid: Grid, variables: Sequence[str] | None) -> Draft:
    draft, known = Draft(), Names(variables or ())
    columns = edge_columns(grid)
    header, cause, effect = columns or _unnamed_columns(grid, known, draft)
    titles = grid[header] if columns else ["", "link", "weight"]
    body = list(enumerate(grid[header + 1 :], header + 2))
    if all(len(row) == len(titles) + 1 and row[0].isdigit() for _, row in body if any(row)):
        body = [(number, row[1:]) for number, row in body]  # R and pandas print row numbers
    for number, row in body:
        a, b = (row[k] if k < len(row) else "" for k in (cause, effect))
        others = {
            titles[k] if k < len(titles) else "": cell
            for k, cell in enumerate(row)
            if k not in (cause, effect) and cell
        }
        if not columns and not all(known.find(name) or _is_plain(name) for name in (a, b)):
            raise unreadable(number, ",".join(row), _EDGES)
        if a and b and not (b in ARROWS and others) and not (a == b == "..."):
            # lavaan lists each variance as 'A ~~ A'.
            if a != b or "~~" not in others.values():
                draft.join([a], arrow_of(others), [b])
        elif not columns and not others and " " in a and not known.find(a):
            draft.notes.append(f"Left out line {number}, which is text: '{a[:40]}'.")
        elif others or a == "..." or (any(row) and len(row) <= max(cause, effect)):
            raise unreadable(number, ",".join(row), "Each row needs a cause and an effect.")
        else:
            draft.add(*filter(None, (a, b)))
    for k, title in enumerate(titles):
        cells = {row[k].lower() for _, row in body if k < len(row)} - {""}
        is_flag = cells in ({"0", "1"}, {"0.0", "1.0"}, {"true", "false"}) and len(body) > 2
        if is_flag and title and k not in (cause, effect) and not describes_edges(title):
            draft.notes.append(
                f"Column '{title}' is not used. If it says which rows are edges, name it 'weight'."
            )
    return draft


def _is_plain(name: str) -> bool:
    return not re.search(r"""[]["{}<>=~]|:$|^[^\w]+$""", name)


def _unnamed_columns(grid: Grid, known: Names, draft: Draft) -> tuple[int, int, int]:
    """As `edge_columns`, for rows such as 'A,B', 'A,B,0.5' and 'A,inhibits,B'."""
    top = next((k for k, row in enumerate(grid) if any(row)), 0)
    if any(sum(map(bool, row)) > 3 for row in grid):
        raise InputError(
            "The table is neither a square matrix nor a list of edges. For a list, name two "
            "of its columns 'cause' and 'effect'."
        )
    first = [*(grid[top] if grid else []), "", ""][:2]
    generic = re.fullmatch(r"(node|var|variable|gene|v) ?[1a] \1 ?[2b]", words(" ".join(first)))
    is_header = not any(map(known.find, first)) if any(known) else bool(generic)
    full = [(k, row) for k, row in enumerate(grid) if k >= top + is_header and any(row[2:])]
    effect = (
        2 if full and all(relation(row[1]) and not known.find(row[1]) for _, row in full) else 1
    )
    for k, row in full:
        if (
            not (NUMBER.fullmatch(said := row[3 - effect]) or said in "+-")
            and relation(said) is None
        ):
            raise unreadable(k + 1, ",".join(row), _EDGES)
    draft.notes.append(
        "No header says which column is the cause, so each row is read from cause to effect"
        + (f". The row {listed(first)} is a header." if is_header else ".")
    )
    return top - (not is_header), 0, effect
