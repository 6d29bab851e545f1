"""The sentence that opens a result, alike on screen, in the report and in the terminal."""

from dlcore.inference.ranking import Ranking
from dlcore.report.words import verdict
from dlcore.workspace.analysis import Analysis


def headline(analysis: Analysis, ranking: Ranking, named: bool = True) -> str:
    """The verdict if the best graph is on show, and else where the one on show stands."""
    return f"{_standing(analysis, ranking, named)} {analysis.loops_left_out}".strip()


def _standing(analysis: Analysis, ranking: Ranking, named: bool) -> str:
    fit = analysis.shown(ranking)
    name = analysis.graphs.get(fit.graph)
    if not (position := ranking.fits.index(fit)):
        return verdict(ranking, name if named else None)
    tied = position < len(ranking.ties)
    standing = "is tied with" if tied else "explains the data less well than"
    return f"Rank {position + 1:,} is on show ({name}). It {standing} the best."
