"""The ways in which every page states a result: the verdict, the edge table and the notes."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dlcore import figures
from dlcore.graph import Edge, Graph
from dlcore.graph.metrics import compare_edges
from dlcore.ui.widgets import clickable_table, literal
from dlcore.wording import edge_in_words, status_in_words

STATUS_HELP = (
    "Supported: a condition shows this edge, and nothing else explains that as well. Direction "
    "open: the link is shown, and its direction is not. Uncertain: no condition shows it, or one "
    "contradicts it. Imposed: it comes from your rule."
)
_WIDEST_NAME, _WIDEST_EDGE = 11, 25
"""In letters: what leaves room for the status and the weight beside the graph."""
_COMPARED = {"right": "same", "undirected": "same link"}


def say(text: str) -> DeltaGenerator:
    """The sentence that opens a result. Badges and buttons may be added to its row."""
    row = st.container(key="verdict", horizontal=True, vertical_alignment="center", wrap=False)
    row.markdown(literal(text), width="stretch")
    return row


def edge_rows(edges: pd.DataFrame, threshold: float, reference: Graph | None) -> pd.DataFrame:
    """`Ranking.edge_table` for people, indexed by (cause, effect)."""
    kept = edges[edges.standardized.abs() >= threshold]
    in_full = list(map(edge_in_words, kept.cause, kept.effect, kept.status, kept.imposed))
    short = _shortened({*kept.cause, *kept.effect})
    brief = [
        text if len(text) <= _WIDEST_EDGE else edge_in_words(short[a], short[b], status, imposed)
        for text, a, b, status, imposed in zip(
            in_full, kept.cause, kept.effect, kept.status, kept.imposed, strict=True
        )
    ]
    shown = {
        "Edge": brief,
        "Status": list(map(status_in_words, kept.status, kept.imposed)),
        "Weight": kept.weight.to_numpy(),
    }
    if reference is not None:
        claimed = figures.claimed_graph(reference.variables, kept)
        found = {(a, b): _COMPARED.get(v, v) for a, b, v in compare_edges(claimed, reference, True)}
        pairs = zip(kept.cause, kept.effect, strict=True)
        shown["Compared"] = [found.get((a, b)) or found[b, a] for a, b in pairs]
    # What comes last is the first to need scrolling.
    shown["Standardized"] = kept.standardized.to_numpy()
    index = pd.MultiIndex.from_frame(kept[["cause", "effect"]])
    return pd.DataFrame(shown | ({"In full": in_full} if brief != in_full else {}), index)


def _shortened(names: set[str]) -> dict[str, str]:
    """Long names without their middle, cut wherever that keeps the most of them apart."""

    def cut(head: int) -> dict[str, str]:
        tail = _WIDEST_NAME - 1 - head
        return {
            n: n if len(n) <= _WIDEST_NAME else f"{n[:head]}…{n[len(n) - tail :]}" for n in names
        }

    return max(map(cut, (6, 3, 8, 1, 10)), key=lambda short: len({*short.values()}))


def edge_table(rows: pd.DataFrame, most: int, on_click: Callable[[Edge], object]) -> None:
    """Of `edge_rows`."""
    number = st.column_config.NumberColumn
    columns = {
        "Weight": number(
            format="%.3g", help="The change in the effect for one unit more of the cause."
        ),
        "Standardized": number(format="%.2f", help="The same, in standard deviations of both."),
        "Status": st.column_config.TextColumn(help=STATUS_HELP),
    }
    shown = rows.reset_index(drop=True)
    clickable_table(
        shown, most, "edges", lambda row: on_click(rows.index[row]), column_config=columns
    )


def notes(sections: Mapping[str, Iterable[str]]) -> None:
    """Lists of sentences under their titles, side by side. Empty ones are left out."""
    lists = {
        title: "\n".join(f"- {literal(line)}" for line in lines)
        for title, lines in sections.items()
    }
    filled = {title: text for title, text in lists.items() if text}
    columns = st.columns(len(filled)) if len(filled) > 1 else [st.container()]
    for column, (title, text) in zip(columns, filled.items(), strict=False):
        column.subheader(title, anchor=False)
        column.markdown(text)
