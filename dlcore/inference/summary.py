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
        supported = counts["supported"]
        edges = f"{total:,} edge{'s' * (total > 1)}"
        text = f"{supported:,} of {edges} {_is(supported or total)} supported."
        rest = [
            f"{counts[status]:,} {words}"
            for status, words in (
                (
                    "direction_open",
                    f"{'has' if counts['direction_open'] == 1 else 'have'} an open direction",
                ),
                ("uncertain", f"{_is(counts['uncertain'])} uncertain"),
                ("imposed", f"{_is(counts['imposed'])} imposed"),
            )
            if counts[status]
        ]
        text += f" Of the rest, {', '.join(rest)}." if rest else ""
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
    statuses = Counter(table.status.where(~table.imposed, "imposed"))
    return Verdict(test, identifiability(fit), statuses, tuple(shape_notices(fit)))


def _is(count: int) -> str:
    return "is" if count == 1 else "are"
