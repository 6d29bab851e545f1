"""A result for people, for programs, and in files."""

import json
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dlcore import figures, files, report, workspace
from dlcore.base.errors import require_amount
from dlcore.base.phrases import counted, joined
from dlcore.cli.destinations import check_destinations, require_ending
from dlcore.cli.options import DataOptions, GraphOptions, OutputOptions
from dlcore.cli.terminal import printable, say
from dlcore.files.replacing import write_file
from dlcore.inference.ranking import Ranking
from dlcore.inference.targets import main_hits
from dlcore.report.headline import headline
from dlcore.report.targets import has_targets, left_out_in_words, target_rows
from dlcore.report.words import rank_in_words
from dlcore.wording import status_in_words
from dlcore.workspace import Analysis

_RANKS, _MOST_ROWS, _MOST_LOADINGS = 10, 100, 20
_WRITERS: dict[str, Callable[[Analysis, Ranking], bytes]] = {
    ".html": lambda *result: report.html_report(*result).encode(errors="replace"),
    ".svg": lambda analysis, ranking: figures.graph_svg(analysis.drawing(ranking)).encode(),
    ".png": lambda analysis, ranking: figures.graph_png(analysis.drawing(ranking)),
    ".loadings.csv": report.loadings_csv,
    ".targets.csv": report.targets_csv,
    ".csv": report.edges_csv,
    ".xlsx": report.results_xlsx,
    ".py": lambda *result: report.python_script(*result).encode(),
}


def check_outputs(options: OutputOptions, data: DataOptions, graphs: GraphOptions) -> None:
    require_amount("--threshold", options.threshold or 0)
    inputs = [*data.data, *(graphs.graph or ()), *filter(None, [graphs.reference])]
    check_destinations(options.out or (), options.force, inputs)
    for path in options.out or ():
        _ending(path)


def deliver(
    analysis: Analysis, ranking: Ranking, options: OutputOptions, brief: bool = False
) -> None:
    """Write the files and print the result: if `brief`, just the verdict and the caveats."""
    if options.threshold is not None:
        analysis = replace(analysis, threshold=options.threshold)
    if options.show_conditions:
        analysis = replace(analysis, show_conditions=True)
    try:
        for path in options.out or ():
            if writer := _WRITERS.get(_ending(path)):
                write_file(path, writer(analysis, ranking))
            elif _ending(path) == workspace.ANALYSIS_SUFFIX:
                workspace.save_analysis(analysis, path)
            else:
                files.write_graph(analysis.shown(ranking).graph, path)
            say(f"Wrote {path}")
    finally:  # a full disk must not cost the result of a long search
        if options.as_json:
            print(json.dumps(_document(analysis, ranking), indent=2, allow_nan=False))
        else:
            print("\n\n".join(_paragraphs(analysis, ranking, brief)))


def _ending(path: Path) -> str:
    of_graphs = (about.suffix for about in files.GRAPH_FORMATS.values())
    return require_ending(path, dict.fromkeys([workspace.ANALYSIS_SUFFIX, *_WRITERS, *of_graphs]))


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows for JSON, with null for what is missing or infinite."""
    finite = table.notna() & ~table.isin([float("inf"), float("-inf")])
    return table.astype(object).where(finite, None).to_dict("records")


def _document(analysis: Analysis, ranking: Ranking) -> dict[str, Any]:
    study, fit = ranking.study, analysis.shown(ranking)
    tables = {
        title.lower(): records(table)
        for title, table in report.result_tables(analysis, ranking).items()
    }
    for row, other in zip(tables["ranking"], ranking.fits, strict=True):
        row["dag"] = other.graph.edges
    comparison = analysis.comparison(ranking)
    return {
        "verdict": headline(analysis, ranking),
        "complete": ranking.complete,
        "caveats": [caveat._asdict() for caveat in report.caveats(ranking, fit)],
        "variables": study.variables,
        "settings": asdict(fit.settings) | {"penalty": fit.settings.penalty_for(study.total_size)},
        "reasons": dict(ranking.reasons),
        "shown": ranking.fits.index(fit) + 1,
        "comparison": comparison and asdict(comparison),
        **tables,
    }


def _paragraphs(analysis: Analysis, ranking: Ranking, brief: bool) -> list[str]:
    fit = analysis.shown(ranking)
    parts = [filled(headline(analysis, ranking))]
    if not brief:
        parts += _tables(report.result_tables(analysis, ranking), has_targets(fit))
        parts += [
            filled(f"Hidden cause {name}, standardized loadings: {_amounts(loadings)}")
            for name, loadings in figures.notable_loadings(fit).items()
        ]
        settings = report.settings_in_words(ranking)
        parts += [bullets("Settings", [f"{a}: {b}. {why}" for a, b, why in settings])]
    if analysis.reference and (comparison := analysis.comparison(ranking)):
        differing = counted(comparison.wrong_edges, "edge")
        parts += [filled(f"It differs from '{analysis.reference.name}' in {differing}.")]
    # The data warnings went to stderr as the data were read.
    caveats = [caveat.text for caveat in report.caveats(ranking, fit, data=False)]
    return parts + [bullets("Caveats", caveats)] * bool(caveats)


def _tables(tables: dict[str, pd.DataFrame], with_hits: bool) -> list[str]:
    edges = [
        (
            e.cause,
            e.effect,
            f"{e.weight:#.3g}",
            f"{e.std_error:#.2g}",
            f"{e.standardized:z.2f}",
            status_in_words(e.status, e.imposed),
            e.witness if isinstance(e.witness, str) else "",
        )
        for e in tables["Edges"].itertuples()
    ]
    ranks = [
        (r.rank, r.graph, r.edges, f"{r.score:.4f}", f"{r.gap:,.1f}", rank_in_words(r))
        for r in tables["Ranking"].head(_RANKS).itertuples()
    ]
    header = ("Cause", "Effect", "Weight", "Std error", "Standardized", "Status", "Witness")
    return [
        *([columns(header, edges, "<<>>><<", _MOST_ROWS)] if edges else []),
        *(_hits(tables["Targets"]) if with_hits else []),
        columns(("Rank", "Graph", "Edges", "Score", "Gap", ""), ranks, "><>>><"),
    ]


def _hits(targets: pd.DataFrame) -> list[str]:
    if len(hits := main_hits(targets)) > _MOST_ROWS:  # what went as planned is what gets cut
        planned = hits.declared & (hits.status == "supported")
        hits = pd.concat([hits[~planned], hits[planned]])
    rows = target_rows(hits)
    table = "" if rows.empty else columns(list(rows), rows.to_numpy().tolist(), "<<<<<", _MOST_ROWS)
    return list(filter(None, [table, left_out_in_words(targets, "The JSON")]))


def columns(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    alignments: str,
    most: int | None = None,
) -> str:
    """A plain table of the first `most` rows, with a `<` or a `>` for each column."""
    cells = [list(map(printable, row)) for row in (header, *rows[:most])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    form = "  ".join(f"{{:{side}{n}}}" for side, n in zip(alignments, widths, strict=True))
    left = len(rows) + 1 - len(cells)
    more = f"\n… and {counted(left, 'more row')}, which --json gives" * bool(left)
    return "\n".join(form.format(*row).rstrip() for row in cells) + more


def _amounts(values: dict[str, float]) -> str:
    return joined((f"{name} {value:.2f}" for name, value in values.items()), _MOST_LOADINGS)


def filled(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(printable(text), 100, initial_indent=first, subsequent_indent=rest)


def bullets(title: str, items: Sequence[str]) -> str:
    return "\n".join([title, *(filled(item, "- ", "  ") for item in items)])
