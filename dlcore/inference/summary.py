"""The checks that every result should get, in a few plain lines."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dlcore.base.errors import typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.fitting import Fit
from dlcore.inference.goodness import FitTest, goodness_of_fit
from dlcore.inference.identification import Identifiability, identifiability
from dlcore.inference.ranking import Ranking
from dlcore.inference.residuals import Notice, shape_notices
from dlcore.inference.statuses import status_counts
from dlcore.wording import tally

Level = Literal["good", "caution", "bad"]
_LEVELS: dict[str, Level] = {"good": "good", "yes": "good", "bad": "bad", "no": "bad"}


class Finding(NamedTuple):
    topic: str
    level: Level
    text: str


@dataclass(frozen=True)
class Verdict:
    fit_test: FitTest
    identifiability: Identifiability
    statuses: Counter[str]
    """How many edges are supported, direction_open, uncertain or imposed."""
    notices: tuple[Notice, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Does the model fit, can these data answer, and how many edges are supported?"""
        test, design = self.fit_test, self.identifiability
        return (
            Finding("Fit", _LEVELS.get(test.grade, "caution"), str(test)),
            Finding("Perturbations", _LEVELS.get(design.answer, "caution"), str(design)),
            self._edges(),
        )

    def __str__(self) -> str:
        return "\n".join([*(each.text for each in self.findings), *map(str, self.notices)])

    def _edges(self) -> Finding:
        counts, total = self.statuses, self.statuses.total()
        if not total:
            return Finding("Edges", "caution", "The graph has no edge.")
        supported, text = counts["supported"], f"The graph has {tally(counts)}."
        undermined = self.fit_test.grade == "bad" or self.identifiability.answer == "no"
        if supported + counts["imposed"] == total and not undermined:
            return Finding("Edges", "good", text)
        return Finding("Edges", "caution" if supported else "bad", text)


@typed
def check(
    ranking: Ranking, fit: Fit | None = None, seed: int = 0, *, progress: Progress = silent
) -> Verdict:
    """How far the best fit, or another, can be trusted. Print the result to read it."""
    fit = fit or ranking.best
    table = ranking.edge_table(fit, progress=portion(progress, 0, 0.2))
    test = goodness_of_fit(fit, seed, progress=portion(progress, 0.2, 0.9))
    statuses = status_counts(table)
    return Verdict(test, identifiability(fit), statuses, tuple(shape_notices(fit)))
