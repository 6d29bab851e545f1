"""The checks that every result should get, in a few plain lines."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dlcore.base.errors import typed
from dlcore.base.progress import Progress, portion, silent
from dlcore.fitting import Fit
from dlcore.inference.blame import Culprits, culprits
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
    """What `check` found. Print it to read it, or go through its three `findings`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"), seed=1)
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> [finding.topic for finding in dl.check(ranking).findings]
    ['Fit', 'Perturbations', 'Edges']
    """

    fit_test: FitTest
    identifiability: Identifiability
    statuses: Counter[str]
    """How many edges are supported, direction_open, uncertain or imposed."""
    notices: tuple[Notice, ...]
    culprits: Culprits
    """Where the misfit lies. The findings name it only if the fit test rejects."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Does the model fit, can these data answer, and how many edges are supported?"""
        test, design = self.fit_test, self.identifiability
        blame = self.culprits if test.grade in ("imperfect", "bad") else ""
        return (
            Finding("Fit", _LEVELS.get(test.grade, "caution"), f"{test} {blame}".strip()),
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
    """How far the best fit, or another, can be trusted. Print the result to read it.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    fit
        Another of the ranking's fits than the best.
    seed
        The same seed gives the same result.
    progress
        Called with the share done and a text. Raise `Cancelled` in it to stop.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"), seed=1)
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> print(dl.check(ranking))
    The model fits, as far as these data can show (p = ...).
    The perturbations ...
    The graph has 10 ...
    """
    fit = fit or ranking.best
    table = ranking.edge_table(fit, progress=portion(progress, 0, 0.2))
    test = goodness_of_fit(fit, seed, progress=portion(progress, 0.2, 0.9))
    statuses = status_counts(table)
    return Verdict(test, identifiability(fit), statuses, tuple(shape_notices(fit)), culprits(fit))
