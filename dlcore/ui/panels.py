"""The parts of a result, as Explore shows them."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from dlcore import figures, report
from dlcore.graph import Dag
from dlcore.metrics import compare_edges
from dlcore.report import Candidate
from dlcore.ui import link, results, shell, sidebar, state
from dlcore.ui.cache import cached
from dlcore.ui.examples import known_graphs
from dlcore.ui.results import Result
from dlcore.ui.widgets import bound, chart, download, literal, table

_MOST_RANKS = 500
_NOTHING = ""
_GRAVE = ("cancelled", "not_converged", "degenerate", "one_condition", "unperturbed")
_STATUS_HELP = (
    "Supported: the data favour this edge and its direction. Direction open: the two are linked, "
    "but the reverse fits about as well. Uncertain: the link itself is in doubt."
)


def verdict(result: Result) -> None:
    """One sentence, and beside it whatever undermines it."""
    box = st.container(gap="small")
    line = box.container(key="verdict", horizontal=True, vertical_alignment="center", wrap=False)
    if position := result.position:
        row = result.ranks.iloc[position]
        standing = "tied with the best" if row.tied else f"{row.gap:,.1f} behind the best"
        line.markdown(
            f"Rank {position + 1:,} is on show ({literal(row.graph)}). It is {standing}.",
            width="stretch",
        )
        line.button("Show the best", on_click=partial(state.change, selected=None))
    else:
        line.markdown(literal(result.verdict), width="stretch")
    if any(caveat.kind == "misfit" for caveat in result.caveats):
        line.page_link(
            shell.page("check"), label=":red[The model fits badly]", icon=":material/error:"
        )
    for caveat in result.caveats:
        if caveat.kind in _GRAVE:
            box.warning(literal(caveat), icon=":material/warning:")


def display_controls() -> None:
    """The threshold, and the graph to lay the result over."""
    analysis = state.analysis()
    options = {c.name: c for c in analysis.candidates if isinstance(c.graph, Dag)}
    options |= known_graphs(analysis)
    if analysis.reference:
        options.setdefault(analysis.reference.name, analysis.reference)

    def compare(name: str) -> None:
        reference = Candidate(name, options[name].graph) if name else analysis.reference
        state.change(compare=bool(name), reference=reference)

    left, right, last = st.columns([5, 5, 2], vertical_alignment="bottom")
    last.button(
        "Tidy",
        type="tertiary",
        help="Places the variables afresh, to suit the best graph.",
        on_click=partial(state.change, positions={}),
    )
    bound(
        left.slider,
        "Hide edges weaker than",
        min(float(analysis.threshold), 1.0),
        lambda value: state.change(threshold=value),
        "threshold",
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        help="In standardized weight. This thins the graph and the table, and refits nothing.",
    )
    bound(
        right.selectbox,
        "Compare with",
        analysis.reference.name if analysis.compare and analysis.reference else _NOTHING,
        compare,
        "overlay",
        options=[_NOTHING, *options],
        format_func=lambda name: name or "Nothing",
        disabled=not options,
    )


def edges(result: Result) -> None:
    analysis = state.analysis()
    reference = analysis.reference.dags[0] if analysis.compare and analysis.reference else None
    shown = cached(_edge_rows, result.edges, analysis.threshold, reference)
    number = st.column_config.NumberColumn
    columns = {
        "Weight": number(
            format="%.3g", help="The change in the effect for one unit more of the cause."
        ),
        "Standardized": number(format="%.2f", help="The same, in standard deviations of both."),
        "Status": st.column_config.TextColumn(help=_STATUS_HELP),
    }
    table(shown, 14, column_config=columns, key="edges")
    if hidden := len(result.edges) - len(shown):
        st.caption(f"The threshold hides {hidden} of {len(result.edges)} edges.")


def _edge_rows(edges: pd.DataFrame, threshold: float, reference: Dag | None) -> pd.DataFrame:
    kept = edges[edges.standardized.abs() >= threshold]
    rows = list(kept.itertuples())
    shown = {
        "Edge": [
            f"{e.cause} {'–' if e.status == 'direction_open' else '→'} {e.effect}" for e in rows
        ],
        "Weight": kept.weight.to_numpy(),
        "Standardized": kept.standardized.to_numpy(),
        "Status": ["imposed" if e.imposed else e.status.replace("_", " ") for e in rows],
    }
    if reference is not None:
        pairs = [(e.cause, e.effect) for e in rows]
        found = {(a, b): v for a, b, v in compare_edges(Dag(reference.variables, pairs), reference)}
        shown["Compared"] = [found[pair].replace("right", "same") for pair in pairs]
    return pd.DataFrame(shown)


def ranking(result: Result) -> None:
    fits = result.ranking.fits
    key = f"ranking {hash((fits[0].dag, len(fits), result.ranking.settings, result.position))}"

    def select() -> None:
        for row, _ in st.session_state[key].selection.cells:
            state.change(selected=fits[row].dag if row else None)

    ranks = result.ranks.head(_MOST_RANKS)
    rows = {
        "Rank": [f"{'▶ ' * (k == result.position)}{k + 1}" for k in range(len(ranks))],
        "Graph": ranks.graph,
        "Gap": ranks.gap,
        "Tied": ranks.tied,
        "Edges": ranks.edges,
    }
    gap = st.column_config.NumberColumn(
        format="%.1f", help="How far its score is behind the best, in N · score. Lower is better."
    )
    table(
        pd.DataFrame(rows),
        13,
        column_config={"Gap": gap},
        key=key,
        on_select=select,
        selection_mode="single-cell",
    )
    part = f" These are the first {len(ranks)} of {len(fits):,}." * (len(fits) > len(ranks))
    st.caption(f"Click a row to see that graph.{part}")


def hidden_causes(result: Result) -> None:
    if not result.fit.settings.hidden:
        st.caption("No hidden cause is allowed. Raise Hidden causes (h̄) to look for one.")
        return
    chart(cached(figures.loadings_chart, result.fit, height=400), "loadings")
    st.caption(
        "How strongly each hidden cause acts on each variable. Its overall sign is arbitrary."
    )


def perturbations(result: Result) -> None:
    if not result.fit.settings.hidden:
        st.caption("No hidden cause is allowed, so the conditions have none to shift.")
        return
    chart(cached(figures.hidden_shifts_chart, result.fit, height=400), "shifts")
    st.caption("How far each condition raises the variance of the hidden causes over the control.")


def notes(result: Result) -> None:
    """Caveats, and why the settings are what they are."""
    reasons = [row for row in report.settings_in_words(result.ranking) if row[2]]
    sections = {
        "Bear in mind": [literal(c) for c in result.caveats if c.kind not in _GRAVE],
        "Why these settings": [
            f"**{literal(name)}: {literal(value)}.** {literal(why)}" for name, value, why in reasons
        ],
    }
    filled = {title: lines for title, lines in sections.items() if lines}
    for column, (title, lines) in zip(st.columns(len(filled) or 1), filled.items(), strict=False):
        column.subheader(title, anchor=False)
        column.markdown("\n".join(f"- {line}" for line in lines))


def search_again() -> None:
    """Offers a search when the graphs in the running were not searched for under these dials."""
    analysis = state.analysis()
    done = [s for s in analysis.found if s.method == "discover"]
    if state.session().request or any(
        s.complete and (s.settings or analysis.suggested) == analysis.settings for s in done
    ):
        st.empty()
        return
    st.button(
        "Search again" if done else "Search for a better graph",
        icon=":material/search:",
        help="The dials rank the graphs that are in the running. A search looks for new ones "
        "under these dials.",
        on_click=partial(state.search, settings=analysis.settings),
    )


def export(result: Result) -> None:
    menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not menu.open:
        return
    analysis, ranks = results.on_screen(result), result.ranking
    picture = results.drawing(result)
    groups: dict[str, list[tuple[str, str, Callable[[], bytes | str]]]] = {
        "To read": [("Report (HTML)", "report.html", lambda: report.html_report(analysis, ranks))],
        "The graph": [
            ("SVG", "graph.svg", lambda: figures.graph_svg(picture)),
            ("PNG", "graph.png", lambda: figures.graph_png(picture)),
        ],
        "Tables": [
            ("Edges (CSV)", "edges.csv", lambda: report.edges_csv(analysis, ranks)),
            ("Loadings (CSV)", "loadings.csv", lambda: report.loadings_csv(analysis, ranks)),
            ("All (xlsx)", "results.xlsx", lambda: report.results_xlsx(analysis, ranks)),
        ],
    }
    with menu, st.container(width=480):
        for title, files in groups.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(title, width=70)
                for file in files:
                    download(*file, icon=None)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("To go on", width=70)
            sidebar.save_button("Save the analysis")
        if cached(link.query_of, state.analysis())[1]:
            st.caption("The link in the address bar reproduces this analysis too.")
        code = st.expander("Copy as Python", key="python", on_change="rerun")
        if code.open:
            code.code(cached(report.python_script, analysis, ranks), height=170)
