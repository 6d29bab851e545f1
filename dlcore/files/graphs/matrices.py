"""Adjacency matrices of 0 and 1, of weights, or of marks."""

import re
from collections.abc import Sequence
from itertools import chain, dropwhile

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.graphs.draft import Draft, Rows
from dlcore.files.graphs.grids import CAUSES, EFFECTS, NUMBER, Grid
from dlcore.files.names import Names, words
from dlcore.graph import loops_in

WITH_LOOPS = "with loops"
"""In the corner cell, this says that 1 both ways is two edges."""
_SQUARE = "Give it a row and a column for each variable, with 0 for no edge, and nothing else."
# The arrow from a to b, for the entries [a, b] and [b, a] of a matrix of marks.
_MARKS = {
    "causal-learn": {(-1, 1): "->", (-1, -1): "--", (1, 1): "<->", (2, 1): "o->", (2, 2): "o-o"},
    "pcalg": {(2, 3): "->", (3, 3): "--", (2, 2): "<->", (2, 1): "o->", (1, 1): "o-o"},
}
_LEGENDS = {
    "causal-learn": "-1 is a tail, 1 an arrowhead and 2 a circle",
    "pcalg": "1 is a circle, 2 an arrowhead and 3 a tail",
}


def is_matrix(grid: Grid) -> bool:
    """Whether the grid is a square of numbers, zeros among them, with or without names."""
    try:
        return not _labelled(grid)[2].all() and any(len(row) > 1 for row in grid)
    except InputError:
        return False


def mostly_numbers(grid: Grid) -> bool:
    """Whether a grid that is no proper matrix was meant for one."""
    cells = [cell for row in grid for cell in row if cell]
    if all(len(row) == 3 and not NUMBER.fullmatch(row[1]) for row in grid if any(row)):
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
    weighted = (matrix[mutual] != 1).any()
    if weighted and (matrix == matrix.T).all():
        raise InputError(
            "The matrix has the same weights both ways, as correlations do, and so gives no "
            "direction. Keep one weight of each pair, or set both to 1 for a link without one."
        )
    # A class of graphs has neither weights nor a cycle, so there both ways mean feedback.
    if weighted or WITH_LOOPS in corner.lower() or (mutual.any() and loops_in(linked & ~mutual)):
        if mutual.any():
            draft.notes.append("A pair with an entry both ways is read as a feedback loop.")
        mutual = np.zeros_like(mutual)
    elif mutual.any() and not title:
        draft.notes.append(
            "A pair with 1 both ways is read as a link without a direction. If it is a feedback "
            f"loop, write '{WITH_LOOPS}' in the top left cell."
        )
    stated: Rows | None = next(
        (
            "cause" if w in CAUSES else "effect"
            for w in words(corner).split()
            if w in CAUSES + EFFECTS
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
        or not all(map(NUMBER.fullmatch, first[len(rows) < width :]))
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
    cells = dict.fromkeys(
        chain.from_iterable(row[-size:] for row in body)
    )  # millions, few distinct
    if text := [cell for cell in cells if not NUMBER.fullmatch(cell)]:
        raise InputError(f"The matrix holds '{text[0][:40]}' where a number belongs. {_SQUARE}")
    numbers = {cell: _number(cell) for cell in cells}
    matrix = np.array([list(map(numbers.__getitem__, row[-size:])) for row in body])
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
    rows = list(dropwhile(lambda row: not NUMBER.fullmatch(row[0]) and not any(row[1:]), rows))
    # Beside a matrix with names on both sides, a column of text holds notes.
    down = {row[0] for row in rows[1:]}
    if rows and down and down <= set(rows[0][1:]) and {len(row) for row in rows} == {len(rows[0])}:
        kept = [
            k
            for k, name in enumerate(rows[0])
            if not k or name in down or any(row[k] and NUMBER.fullmatch(row[k]) for row in rows[1:])
        ]
        rows = [[row[k] for k in kept] for row in rows]
    if rows and not any(row[-1] for row in rows):
        rows = [row[:-1] for row in rows]
    if len(rows) > 1 and not any(NUMBER.fullmatch(row[-1]) for row in rows[1:]):
        rows = [row[-1:] + row[:-1] for row in rows]
    return rows
