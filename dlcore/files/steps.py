"""The first steps of a reading: which tables are used, and what their columns offer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.designs import transposed, with_implied_labels
from dlcore.files.names import Names, except_for, folded
from dlcore.files.roles import is_indicator, is_measured, is_own, shared_columns
from dlcore.files.sequencing import layer_of_counts
from dlcore.files.table import NOT_CHOSEN, LeftOut, Table
from dlcore.files.vocabulary import (
    BY_FILE,
    BY_NAME,
    IMPLIED,
    names_annotation,
    names_labels,
    names_plate,
    names_wells,
)
from dlcore.files.wide import WIDE


def choose_layer(found: Sequence[Table], reading: Reading) -> tuple[list[Table], Reading]:
    """The tables with the chosen version of their values, the right way round."""
    layer, tables = reading.choices.layer, list(found)
    if layer and not reading.options.layer:
        raise InputError(f"These files have no layers. Leave out the choice of '{layer}'.")
    if layer := layer or layer_of_counts(found, reading.choices):
        layer = Names(reading.options.layer).require(layer, "layer")
        for k, table in enumerate(found):
            if table.genes:
                Names(table.layers).require(layer, f"layer in '{table.name}' called")
            if layer in list(table.layers)[1:]:
                other = table.layers[layer]()
                tables[k] = replace(
                    table, columns=other.columns, genes=other.genes, notes=other.notes
                )
    if reading.choices.transpose:
        tables = list(map(transposed, tables))
    return tables, chosen(reading, layer=layer or next(iter(reading.options.layer), None))


def choose_tables(found: Sequence[Table], reading: Reading) -> tuple[list[Table], Reading]:
    if reading.choices.tables is not None:
        names = Names(reading.options.tables)
        wanted = {names.require(name, "file or sheet") for name in reading.choices.tables}
        odd, reason = [table for table in found if table.name not in wanted], NOT_CHOSEN
    else:
        odd, reason = _odd_tables(found), "its columns are not those of the other sheets"
    unwanted = set(odd)
    tables = [table for table in found if table not in unwanted]
    if not tables:
        raise InputError("No file or sheet is chosen. Choose at least one.")
    left_out = [LeftOut("sheet" if t.is_sheet else "file", t.name, reason) for t in odd]
    left_out += [item for table in tables for item in table.left_out]
    reading = told(reading, left_out, [note for table in tables for note in table.notes])
    reading = chosen(reading, tables=[table.name for table in tables])
    return (tables if is_own(tables) else with_implied_labels(tables)), reading


def _odd_tables(tables: Sequence[Table]) -> list[Table]:
    """Sheets of notes or summaries. A whole file that does not fit is more likely a mistake."""
    columns = {table: frozenset(folded(name) for name in _numeric_names(table)) for table in tables}
    uses = Counter(columns.values())
    usual = max(
        tables, key=lambda table: (len(columns[table]) > 1, uses[columns[table]], table.size)
    )
    odd = [t for t in tables if 2 * len(columns[t] & columns[usual]) < len(columns[usual])]
    if files := [table for table in odd if not table.is_sheet]:
        raise InputError(
            f"'{files[0].name}' has the columns {listed(c.name for c in files[0].columns)}, and "
            f"'{usual.name}' has {listed(c.name for c in usual.columns)}. Name them alike, or "
            "leave out the file that does not belong."
        )
    return odd


def _numeric_names(table: Table) -> list[str]:
    genes = table.genes.names if table.genes else ()
    return [*genes, *(column.name for column in table.columns if column.values is not None)]


def offer_columns(tables: Sequence[Table], reading: Reading) -> Reading:
    shared = shared_columns(tables)
    numeric = [Names(_numeric_names(table)) for table in tables[1:]]
    variables = [n for n in _numeric_names(tables[0]) if all(names.find(n) for names in numeric)]
    text = [name for name, parts in shared.items() if parts[0].cells is not None]
    # Among thousands of genes, low counts would all pass for labels.
    is_wide = len(shared) > WIDE
    described = {
        name: parts
        for name, parts in shared.items()
        if not is_wide or parts[0].cells is not None or names_annotation(name) or names_labels(name)
    }
    labels = [
        name
        for name, (first, *_) in described.items()
        if first.cells is not None
        or first.repeats
        or (names_labels(name) and not is_measured([first]))
    ]
    numbering = [n for n in described if n in labels or names_wells(n) or names_plate(n)]
    options = replace(
        reading.options,
        condition=tuple(labels),
        indicators=tuple(name for name in labels if is_indicator(shared[name])),
        targets=tuple(text),
        variables=tuple(variables),
        wells=(*except_for(numbering, IMPLIED), BY_NAME, *[BY_FILE] * (len(tables) > 1)),
        adjust=tuple(except_for(described, IMPLIED)),
    )
    return replace(reading, options=options)
