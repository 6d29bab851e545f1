"""Ranking given graphs, and finding a graph when none is given."""

from dlcore.search.knowledge import Knowledge
from dlcore.search.ranking import TIE, Ranking, max_candidates, rank

__all__ = ["TIE", "Knowledge", "Ranking", "max_candidates", "rank"]
