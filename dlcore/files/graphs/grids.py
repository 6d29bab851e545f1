"""Graphs held in a grid of cells: a table of causes and effects, or an adjacency matrix."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.graphs.draft import ARROWS, Draft, Rows, unreadable
from dlcore.files.graphs.relations import arrow_of, describes_edges, relation
from dlcore.files.names import Names, tidy, words

Grid = list[list[str]]

_CAUSES = ("cause", "from", "source", "parent", "regulator", "tail", "src", "tf", "upstream")
_EFFECTS = ("effect", "to", "target", "child", "head", "dst", "sink", "dest", "downstream")
_SQUARE = "Give it a row and a column for each variable, with 0 for no edge, and nothing else."
_EDGES = "Write an edge as A -> B, or name two columns 'cause' and 'effect'."
# The arrow from a to b, for the entries [a, b] and [b, a] of a matrix of marks.
_MARKS = {
    "causal-learn": {(-1, 1): "->", (-1, -1): "--", (1, 1): "<->", (2, 1): "o->", (2, 2): "o-o"},
    "pcalg": {(2, 3): "->", (3, 3): "--", (2, 2): "<->", (2, 1): "o->", (1, 1): "o-o"},
}
_LEGENDS = {
    "causal-learn": "-1 is a tail, 1 an arrowhead and 2 a circle",
    "pcalg": "1 is a circle, 2 an arrowhead and 3 a tail",
}
_NUMBER = re.compile(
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
        effects = _EFFECTS if "cause" in names else (*_EFFECTS[1:], _EFFECTS[0])
        cause, effect = (
            next((names.index(w) for w in known if w in names), None)
            for known in ((*_CAUSES, "lhs"), (*effects, "rhs"))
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
            not (_NUMBER.fullmatch(said := row[3 - effect]) or said in "+-")
            and relation(said) is None
        ):
            raise unreadable(k + 1, ",".join(row), _EDGES)
    draft.notes.append(
        "No header says which column is the cause, so each row is read from cause to effect"
        + (f". The row {listed(first)} is a header." if is_header else ".")
    )
    return top - (not is_header), 0, effect


def is_matrix(grid: Grid) -> bool:
    """Whether the grid is a square of numbers, zeros among them, with or without names."""
    try:
        return not _labelled(grid)[2].all() and any(len(row) > 1 for row in grid)
    except InputError:
        return False


def mostly_numbers(grid: Grid) -> bool:
    """Whether a grid that is no proper matrix was meant for one."""
    cells = [cell for row in grid for cell in row if cell]
    if all(len(row) == 3 and not _NUMBER.fullmatch(row[1]) for row in grid if any(row)):
        return False  # pairs marked 0 or 1, as in a gold standard
    return 4 * sum(cell in ("0", "0.0") for cell in cells) >= len(cells) > 0


def parse_matrix(grid: Grid, variables: Sequence[str] | None, rows: Rows | None) -> Draft:
    corner, names, matrix = _labelled(grid)
    draft = Draft()
    # pcalg prints the type of its matrix above it.
    if title := re.search(r"of type .(cpdag|pag)", " ".join(next(filter(any, grid)))):
        rows = rows or "effect"
    counting = [str(k) for k in range(len(matrix))]
    if names is None or (names == counting and variables and not set(names) <= set(variables)):
        names = list(variables or (f"X{k + 1}" for k in range(len(matrix))))
        if len(names) != len(matrix):
            raise InputError(
                f"The matrix has {len(matrix)} rows and no names, and the data have {len(names)} "
                "variables. Add a header that names its columns."
            )
        draft.notes.append(f"The matrix has no names, so its rows are taken to be {listed(names)}.")
    draft.add(*names)
    linked = matrix != 0
    mutual = linked & linked.T & ~np.eye(len(matrix), dtype=bool)
    entries, is_pag = set(matrix[linked].tolist()), bool(title and title[1] == "pag")
    programs = [name for name, marks in _MARKS.items() if entries <= {m for p in marks for m in p}]
    if (mutual == linked).all() and programs and (is_pag or entries - {1}):
        _add_marks(matrix, names, programs, rows, draft)
        return draft
    if (matrix[mutual] != 1).any():
        a, b = np.argwhere(mutual & (matrix != 1))[0]
        raise InputError(
            f"The matrix has weights both ways between '{names[a]}' and '{names[b]}', which makes "
            "a cycle. Set one to 0, or both to 1 for a link without a direction."
        )
    stated: Rows | None = next(
        (
            "cause" if w in _CAUSES else "effect"
            for w in words(corner).split()
            if w in _CAUSES + _EFFECTS
        ),
        None,
    )
    draft.rows = rows or stated or "cause"
    directed = np.argwhere((linked if draft.rows == "cause" else linked.T) & ~mutual)
    for pairs, arrow in ((directed, "->"), (np.argwhere(np.triu(mutual)), "--")):
        for a, b in pairs:
            draft.join([names[a]], arrow, [names[b]])
    other = "effect" if draft.rows == "cause" else "cause"
    example = f", which gives {' → '.join(draft.links[0][:2])}" if len(directed) else ""
    doubt = (
        ""
        if rows or stated
        else f" The file does not say: if that is wrong, set rows to '{other}'."
    )
    draft.notes.append(
        f"Each row is read as the {draft.rows} and each column as the {other}{example}.{doubt}"
    )
    return draft


def _add_marks(
    matrix: np.ndarray, names: list[str], programs: list[str], rows: Rows | None, draft: Draft
) -> None:
    """Read a matrix that holds a mark for each end of each link."""
    if len(programs) > 1 and rows:
        programs = ["pcalg" if rows == "effect" else "causal-learn"]
    elif len(programs) > 1 and (matrix == matrix.T)[matrix != 0].any():  # else the two agree
        raise InputError(
            f"The matrix holds the marks of causal-learn ({_LEGENDS['causal-learn']}) or of pcalg "
            f"({_LEGENDS['pcalg']}). Set rows to 'cause' for the first, or to 'effect' for pcalg."
        )
    marks = _MARKS[programs[0]]
    for a, b in np.argwhere(np.triu(matrix != 0)):
        if (matrix[b, a], matrix[a, b]) in marks and matrix[a, b] != matrix[b, a]:
            a, b = b, a
        draft.join([names[a]], marks.get((matrix[a, b], matrix[b, a]), "--"), [names[b]])
    draft.notes.append(f"The matrix is read as {programs[0]}'s marks: {_LEGENDS[programs[0]]}.")


def _number(cell: str) -> float:
    plain = cell.lower().replace("true", "1").replace("false", "0").replace(",", ".")
    return 0.0 if plain in ("", ".") else float(plain)  # R prints a sparse matrix's 0 as a dot


def _labelled(grid: Grid) -> tuple[str, list[str] | None, np.ndarray]:
    """The corner cell, the names if there are any, and the numbers in their order."""
    rows = _trimmed(grid)
    first, width = (rows[0], len(rows[-1])) if rows else ([], 0)
    # Names may be numbers, so the shape counts too.
    has_header = (
        len(rows) == width + 1
        or len(first) == width - 1
        or not all(map(_NUMBER.fullmatch, first[len(rows) < width :]))
        or (
            first[:1] == [""] and width > 1 and sorted(row[0] for row in rows) == sorted(set(first))
        )
    )
    body = rows[has_header:]
    size = len(body)
    if (
        not size
        or width - size not in (0, 1)
        or len(first) not in (size, width)
        or any(len(row) != width for row in body)
    ):
        raise InputError(f"The matrix is not square. {_SQUARE}")
    if text := [cell for row in body for cell in row[-size:] if not _NUMBER.fullmatch(cell)]:
        raise InputError(f"The matrix holds '{text[0][:40]}' where a number belongs. {_SQUARE}")
    matrix = np.array([[_number(cell) for cell in row[-size:]] for row in body])
    across = first[-size:] if has_header else None
    down = [row[0] for row in body] if width > size else None
    names = across or down
    if names and len(set(names) - {""}) < size:
        raise InputError("The matrix repeats or omits a name. Name each variable once.")
    numbered = any(down == [str(k + start) for k in range(size)] for start in (0, 1))
    if across and down and (set(across) == set(down) or not numbered):
        known = Names(down)
        matrix = matrix[[down.index(known.require(name, "row named")) for name in across]]
    return first[0] if has_header and len(first) > size else "", names, matrix


def _trimmed(grid: Grid) -> Grid:
    """Without empty rows, titles and an empty last column, and with the row names first."""
    rows = list(filter(any, grid))
    rows = rows[bool(rows) and " ".join(rows[0]).startswith("Adjacency Matrix") :]
    rows = list(dropwhile(lambda row: not _NUMBER.fullmatch(row[0]) and not any(row[1:]), rows))
    # Beside a matrix with names on both sides, a column of text holds notes.
    down = {row[0] for row in rows[1:]}
    if rows and down and down <= set(rows[0][1:]) and {len(row) for row in rows} == {len(rows[0])}:
        kept = [
            k
            for k, name in enumerate(rows[0])
            if not k
            or name in down
            or any(row[k] and _NUMBER.fullmatch(row[k]) for row in rows[1:])
        ]
        rows = [[row[k] for k in kept] for row in rows]
    if rows and not any(row[-1] for row in rows):
        rows = [row[:-1] for row in rows]
    if len(rows) > 1 and not any(_NUMBER.fullmatch(row[-1]) for row in rows[1:]):
        rows = [row[-1:] + row[:-1] for row in rows]
    return rows
