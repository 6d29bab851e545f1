"""Which well or replicate each row belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dlcore.base.phrases import listed
from dlcore.data.study import Study
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.grouping import Groups, Parts, same_label
from dlcore.files.roles import is_measured, is_own, is_text, shared_columns
from dlcore.files.rows import Rows
from dlcore.files.table import Table
from dlcore.files.vocabulary import (
    BY_FILE,
    BY_NAME,
    OWN_WELLS,
    names_guides,
    names_plate,
    names_wells,
)


def choose_wells(tables: Sequence[Table], groups: Groups, reading: Reading) -> Reading:
    """Fill in what tells the wells apart. Wells of single rows are simply rows."""
    if reading.choices.wells is not None:
        return reading
    named = [BY_NAME] * bool(groups.replicates)
    sources = [*named, *_likely_columns(tables, reading)]
    if not (named or is_own(tables)) and any(len(parts) > 1 for parts in groups.rows.values()):
        sources.append(BY_FILE)
    if not sources or is_own(tables):
        return chosen(reading, wells=sources)
    labels = well_labels(groups, sources).values()
    count, rows = sum(each.max() + 1 for each in labels), sum(map(len, labels))
    return chosen(reading, wells=sources if len(labels) < count <= rows / 2 else named)


def _likely_columns(tables: Sequence[Table], reading: Reading) -> list[str]:
    choices = reading.choices
    taken = {choices.condition, choices.targets, choices.do_column}
    taken |= {*(choices.indicators or ()), *(choices.variables or ())}
    free = {name: parts for name, parts in shared_columns(tables).items() if name not in taken}
    if is_own(tables):
        return [OWN_WELLS] if OWN_WELLS in free and is_text(free[OWN_WELLS]) else []
    labels = [name for name, parts in free.items() if not is_measured(parts)]
    wells = list(filter(names_wells, labels))
    # Every plate has a well A1.
    wells = [*filter(names_plate, labels), *wells] if wells else []
    return [*wells, *list(filter(names_guides, labels))[:1]]


def well_labels(groups: Groups, sources: Sequence[str]) -> dict[str, np.ndarray]:
    """By condition, a number for each row: the same where all the sources agree."""
    labels = {}
    for name, parts in groups.rows.items() if sources else ():
        numbers = np.zeros(sum(len(rows) for _, rows in parts), dtype=np.int64)
        for source in sources:
            codes, count = _codes(groups, parts, source)
            numbers = pd.factorize(numbers * count + codes)[0]
        labels[name] = numbers
    return labels


def wells_at(rows: Rows, groups: Groups, sources: Sequence[str]) -> np.ndarray | None:
    """The same at each place. It takes rows of which none has been left out yet."""
    if not sources:
        return None
    kept = replace(groups, rows={name: groups.rows[name] for name in rows.places})
    numbers = np.zeros(rows.starts[-1], np.int64)
    numbers[rows.used] = np.concatenate(list(well_labels(kept, sources).values()))
    return numbers


def _codes(groups: Groups, parts: Parts, source: str) -> tuple[np.ndarray, int]:
    """A code for each row, and a number above all codes."""
    known: dict[str, int] = {}
    codes = []
    for table, rows in parts:
        if source == BY_NAME and table in groups.replicates:
            texts, positions = groups.replicates[table]
        elif source in (BY_NAME, BY_FILE):
            texts, positions = [table.name], np.broadcast_to(0, table.size)
        else:
            texts, positions = table[source].labels
        seen, used = pd.factorize(positions[rows])
        numbers = [known.setdefault(same_label(texts[k]), len(known)) for k in used]
        codes.append(np.array(numbers)[seen])
    return np.concatenate(codes), len(known)


def note_wells(study: Study, groups: Groups, reading: Reading) -> Reading:
    sources, counts = reading.choices.wells or (), study.well_counts
    if not sources:
        return reading
    named = "the names of the guides" if groups.are_guides else "the numbers in their names"
    about = {BY_NAME: named, BY_FILE: "their files or sheets"}
    columns = [name for name in sources if name not in about]
    ways = [about[name] for name in sources if name in about] + [listed(columns)] * bool(columns)
    least, most, by = min(counts), max(counts), " and ".join(ways)
    note = (
        f"Each condition has {f'{least} to ' * (least < most)}{most} wells or replicates, told "
        f"apart by {by}. What differs between them counts as uncertainty, and not as an effect."
    )
    return told(reading, notes=[note if study.wells else f"No condition has two wells by {by}."])
