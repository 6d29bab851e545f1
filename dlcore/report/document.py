"""One self-contained HTML report."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import jinja2
import pandas as pd

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.figures import palette
from dlcore.figures.focus import Focus, is_large
from dlcore.inference.ranking import Ranking
from dlcore.inference.summary import check
from dlcore.inference.totals import measured_margins
from dlcore.model.thresholds import TIE
from dlcore.report.headline import headline
from dlcore.report.script import python_script
from dlcore.report.tables import result_tables
from dlcore.report.targets import has_targets, left_out_in_words, surprises_first, target_rows
from dlcore.report.wiring import loop_rows, totals_key
from dlcore.report.words import EVIDENCE_KEY, caveats, rank_in_words, settings_in_words
from dlcore.wording import edge_in_words, status_in_words
from dlcore.workspace.analysis import Analysis

_RANKS, _PICTURES, _HITS, _EDGES, _ROWS = 15, 12, 200, 150, 60
_PACKAGES = ("directlikelihood", "numpy", "scipy", "numba", "pandas")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = lambda value, form=".3g": format(value, form).replace("-", "−")


def html_report(analysis: Analysis, ranking: Ranking, title: str = "Causal analysis") -> str:
    """One page on the graph on show, with no script and no outside request.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.
    title : str

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> "<h1>Trial</h1>" in dl.report.html_report(analysis, analysis.rank(), "Trial")
    True
    """
    fit, tables = analysis.shown(ranking), result_tables(analysis, ranking)
    large, position = is_large(fit.study.variables), ranking.fits.index(fit)
    positions = None if large else analysis.layout(ranking)
    ranks = tables["Ranking"]
    comparison = analysis.comparison(ranking)
    draw = partial(figures.draw_ranking, ranking, fit, positions, analysis.threshold, focus=Focus())
    listed = has_targets(fit) or analysis.show_conditions
    hits = surprises_first(tables["Targets"]) if listed else None
    measured = measured_margins(fit).notna().any()
    edges = tables["Edges"]
    claims = _claims_first(edges)
    loadings = fit.standardized_loadings[list(figures.notable_loadings(fit))]
    strongest = loadings.abs().max(axis=1).nlargest(_ROWS // 2).index
    return _TEMPLATES.get_template("report.html.jinja").render(
        title=title,
        analysis=analysis,
        study=analysis.study,
        ranking=ranking,
        fit=fit,
        position=position,
        verdict=headline(analysis, ranking),
        checked=check(ranking, fit),
        caveats=[c for c in caveats(ranking, fit) if c.kind not in ("misfit", "unperturbed")],
        graph=_inline(figures.graph_svg(draw())),
        evidence=[
            (e, _inline(figures.evidence_svg(ranking, e.cause, e.effect, fit)))
            for e in claims[:_PICTURES]
        ],
        evidence_key=EVIDENCE_KEY,
        hit_count=None if hits is None else len(hits),
        hits=hits is not None
        and target_rows(hits.head(_ROWS if large else _HITS)).assign(note=hits.note),
        totals=measured and _inline(figures.total_effects_svg(fit)),
        totals_key=totals_key(fit),
        doubtful=left_out_in_words(tables["Targets"], "The workbook"),
        hit_graph=hits is not None and _inline(figures.graph_svg(draw(conditions=True))),
        edge_in_words=edge_in_words,
        overlay=comparison and _inline(figures.graph_svg(analysis.drawing(ranking, Focus()))),
        comparison=comparison,
        edges=claims[:_EDGES] if large else list(edges.itertuples()),
        edge_count=len(edges),
        regulators=list(tables["Regulators"].head(_RANKS).itertuples()) if large else [],
        regulator_count=len(tables.get("Regulators", ())),
        loops=loop_rows(ranking, fit),
        most_rows=_ROWS,
        conditions=list(tables["Conditions"].head(_ROWS).itertuples()),
        ranks=list(ranks[(ranks.index < _RANKS) | (ranks.index == position)].itertuples()),
        loadings=loadings.loc[strongest] if large else loadings,
        settings=settings_in_words(ranking),
        script=python_script(analysis, ranking),
        versions={"Python": python_version()} | {name: version(name) for name in _PACKAGES},
        counted=counted,
        status_in_words=status_in_words,
        rank_in_words=rank_in_words,
        palette=palette,
        tie=TIE,
    )


def _claims_first(edges: pd.DataFrame) -> list[Any]:
    """The claims before the doubts, and the strongest first."""
    places = {"supported": 0, "direction_open": 1}
    return sorted(edges.itertuples(), key=lambda e: places.get(str(e.status), 2))


def _inline(svg: str) -> str:
    return svg[svg.index("<svg") :]
