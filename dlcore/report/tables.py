"""Results as tables and as spreadsheets."""

import pandas as pd

from dlcore.base.phrases import counted
from dlcore.figures.focus import is_large
from dlcore.files.writing import table_csv, tables_xlsx
from dlcore.inference.ranking import Ranking
from dlcore.inference.wiring import feedback_loops, regulators
from dlcore.report.headline import headline
from dlcore.report.words import caveats, settings_in_words
from dlcore.wording import loop_in_words
from dlcore.workspace.analysis import Analysis


def result_tables(analysis: Analysis, ranking: Ranking) -> dict[str, pd.DataFrame]:
    """The tables of the graph on show, by title. The edge table obeys the threshold.

    A large graph adds its regulators, and one with feedback its loops.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> list(dl.report.result_tables(analysis, analysis.rank()))[:2]
    ['Edges', 'Loadings']
    """
    fit, study = analysis.shown(ranking), ranking.study
    edges, ranks = _edges(analysis, ranking), ranking.table()
    ranks.insert(1, "graph", [analysis.graphs.get(other.graph, "") for other in ranking.fits])
    conditions = {
        "condition": study.conditions,
        "rows": study.sizes,
        "targets": ["; ".join(study.targets.get(name, ())) for name in study.conditions],
        "do_targets": ["; ".join(study.do.get(name, ())) for name in study.conditions],
        "hidden_shift": fit.hidden_shifts.to_numpy(),
    }
    tables = {
        "Edges": edges[edges.standardized.abs() >= analysis.threshold],
        "Loadings": fit.loadings.join(
            fit.standardized_loadings.add_suffix("_standardized")
        ).reset_index(names="variable"),
        "Targets": ranking.target_table(fit),
        "Conditions": pd.DataFrame(conditions),
        "Ranking": ranks,
    }
    if is_large(study.variables):
        tables["Regulators"] = regulators(ranking, fit)
    if fit.graph.loops:
        loops = feedback_loops(ranking, fit)
        tables["Loops"] = loops.assign(
            variables=loops.variables.map("; ".join), shortest=loops.shortest.map(loop_in_words)
        )
    return tables


def _edges(analysis: Analysis, ranking: Ranking) -> pd.DataFrame:
    """An edge that a rule imposes is no finding, whatever the data say of it."""
    edges = ranking.edge_table(analysis.shown(ranking))
    return edges.assign(status=edges.status.mask(edges.imposed, "imposed"))


def edges_csv(analysis: Analysis, ranking: Ranking) -> bytes:
    """The edges on show, which are those that reach the analysis's threshold, as CSV.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> dl.report.edges_csv(analysis, analysis.rank()).decode("utf-8-sig")[:19]
    'cause,effect,weight'
    """
    return table_csv(result_tables(analysis, ranking)["Edges"])


def loadings_csv(analysis: Analysis, ranking: Ranking) -> bytes:
    """How strongly each hidden cause acts on each variable, as CSV.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> dl.report.loadings_csv(analysis, analysis.rank()).splitlines()[0]
    b'variable,H1,H1_standardized'
    """
    return table_csv(result_tables(analysis, ranking)["Loadings"])


def targets_csv(analysis: Analysis, ranking: Ranking) -> bytes:
    """What each condition acted on directly, as CSV: the rows of `Ranking.target_table`.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation(dl.Design.screen(variables=4))
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> dl.report.targets_csv(analysis, analysis.rank()).decode("utf-8-sig")[:23]
    'condition,variable,kind'
    """
    return table_csv(ranking.target_table(analysis.shown(ranking)))


def results_xlsx(analysis: Analysis, ranking: Ranking) -> bytes:
    """A workbook of the `result_tables`, the edges that the threshold hides, and the verdict.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> dl.report.results_xlsx(analysis, analysis.rank())[:2]
    b'PK'
    """
    tables, edges = result_tables(analysis, ranking), _edges(analysis, ranking)
    about = [("Result", headline(analysis, ranking)), ("Data", str(analysis.source or ""))]
    if not (hidden := edges.drop(tables["Edges"].index)).empty:
        tables = {"Edges": tables["Edges"], "Edges below the threshold": hidden} | tables
        note = (
            f"The sheet Edges leaves out {counted(len(hidden), 'edge')} with a standardized weight "
            f"below {analysis.threshold:g}. The next sheet has the rest."
        )
        about.append(("Threshold", note))
    about += [(name, f"{value}. {why}".strip()) for name, value, why in settings_in_words(ranking)]
    about += [("Bear in mind", str(c)) for c in caveats(ranking, analysis.shown(ranking))]
    return tables_xlsx(tables | {"About": pd.DataFrame(about, columns=["topic", "text"])})
