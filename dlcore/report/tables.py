"""Results as tables and as spreadsheets."""

import pandas as pd

from dlcore.files.writing import table_csv, tables_xlsx
from dlcore.inference.ranking import Ranking
from dlcore.workspace.analysis import Analysis


def result_tables(analysis: Analysis, ranking: Ranking) -> dict[str, pd.DataFrame]:
    """The tables of the graph on show, by title. The edge table obeys the threshold."""
    fit, study = analysis.shown(ranking), ranking.study
    edges, ranks = ranking.edge_table(fit), ranking.table()
    ranks.insert(1, "graph", [analysis.graphs.get(other.dag, "") for other in ranking.fits])
    conditions = {
        "condition": study.conditions,
        "rows": study.sizes,
        "do_targets": ["; ".join(study.do.get(name, ())) for name in study.conditions],
        "hidden_shift": fit.hidden_shifts.to_numpy(),
    }
    return {
        "Edges": edges[edges.standardized.abs() >= analysis.threshold],
        "Loadings": fit.loadings.join(
            fit.standardized_loadings.add_suffix("_standardized")
        ).reset_index(names="variable"),
        "Conditions": pd.DataFrame(conditions),
        "Ranking": ranks,
    }


def edges_csv(analysis: Analysis, ranking: Ranking) -> bytes:
    return table_csv(result_tables(analysis, ranking)["Edges"])


def loadings_csv(analysis: Analysis, ranking: Ranking) -> bytes:
    return table_csv(result_tables(analysis, ranking)["Loadings"])


def results_xlsx(analysis: Analysis, ranking: Ranking) -> bytes:
    """A workbook with a sheet for each of the `result_tables`."""
    return tables_xlsx(result_tables(analysis, ranking))
