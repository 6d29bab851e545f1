"""To the best graph that the rules allow, or to the fit of the one that they require."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dlcore.fitting.pooled.attenuation import shortfall, with_errors_shown
from dlcore.fitting.pooled.hidden import Change, hidden_change
from dlcore.fitting.pooled.likelihood import Point, evaluate
from dlcore.fitting.pooled.prices import score_of, with_doubt, with_surcharge
from dlcore.fitting.pooled.problem import Data, Rules, State, pair_count
from dlcore.fitting.pooled.quadratic import links_of, tests_at
from dlcore.fitting.pooled.shifts import revised_hits
from dlcore.fitting.pooled.steps import Step, candidate_links, step

_MOST_ROUNDS, _STALLS, _MOST_DROPS = 14, 3, 3
# The rounds before weights and loadings are near enough to judge pairs, and anything else.
_ROUNDS_WITHOUT_PAIRS, _PATIENCE, _EAGER_ROUNDS = 2, 3, 8
_FIRST_LINKS, _SHAKE, _SHAKE_ROUNDS = 2, 8, 4
# Changes a variable, under which the edges count as settled, as nearly final, and as plain.
_SETTLED, _NEARLY_FINAL, _FEW = 0.2, 0.05, 0.01
_RETRY_DAMPING, _CAUTION, _HOPELESS_DAMPING = 3e-3, 10.0, 50.0


@dataclass
class Descent:
    rules: Rules
    most_hidden: int
    watch: Callable[[Point], object]
    """Called once a round."""
    eager: bool = False
    """Whether edges come first, and hidden causes only once those have settled.

    In a dense graph the hidden causes would else take over the weak edges."""
    rounds: int = 0
    drops: int = 0
    damping: float = 0.0
    converged: bool = False

    def run(self, data: Data, state: State) -> Point:
        """Edges and hidden causes first, then measurement errors, and last the other hits."""
        point = feasible_point(data, state)
        change = hidden_change(point, self.most_hidden, False)
        point = self._settle(feasible_point(data, change.applied_to(point.state, point)), False)
        if self.eager and shortfall(point) > 1:
            return point
        if not len(point.state.errors):
            point = self._with_errors(point)
        return self.finish(point)

    def finish(self, point: Point) -> Point:
        return self._settle(point, True)

    def shaken(self, point: Point) -> Point | None:
        """Another optimum, or None if there is no weak edge to doubt.

        Edges that only make up for a wrong direction or a missing hidden cause are weak. At a far
        higher price it pays to mend what they make up for.
        """
        rules = self.rules._replace(price=_SHAKE * self.rules.price)
        if step(point, rules, links_of(point.state), 0.0).changes <= _FEW * len(point.total):
            return None
        strict = replace(self, rules=rules, drops=0, damping=0.0)
        self.drops, self.damping = 0, 0.0
        return self.finish(self._settle(strict._settle(point, False, _SHAKE_ROUNDS), False))

    @property
    def _patience(self) -> int:
        return _EAGER_ROUNDS if self.eager else _PATIENCE

    def _proposal(self, point: Point) -> tuple[Rules, np.ndarray]:
        """The prices of this round, and the links to try."""
        tests, late = tests_at(point), self.rounds >= self._patience
        if late and not self.eager:
            self.rules = with_doubt(point, self.rules)
        rules = with_surcharge(point, self.rules, tests.typical * (late or not self.eager))
        pairs = self.rounds >= _ROUNDS_WITHOUT_PAIRS or pair_count(point.state) > 0
        rules = rules._replace(pairs=pairs and point.data.has_rows)
        return rules, candidate_links(point, tests, rules, _FIRST_LINKS + self.rounds // 2)

    def _with_errors(self, point: Point) -> Point:
        p, (rules, links) = len(point.total), self._proposal(point)
        noisy = replace(point, state=point.state._replace(errors=np.zeros(p)))
        if step(noisy, rules, links, 0.0).fall - step(point, rules, links, 0.0).fall < p:
            return point
        return self._settle(noisy, False)

    def _settle(self, point: Point, final: bool, rounds: int = _MOST_ROUNDS) -> Point:
        """The score may rise for a round, since a step's errors are few and the next mends them."""
        best, stalls, p, self.converged = point, -1, len(point.total), False
        for _ in range(rounds):
            self.watch(point)
            if not final and self.rounds >= _PATIENCE and (noisy := with_errors_shown(point)):
                best = point = feasible_point(point.data, noisy)
                stalls = -1
            rules, links = self._proposal(point)
            lead = score_of(best, rules) - score_of(point, rules)
            best, stalls = point if lead >= 0 else best, 0 if lead > 1 else stalls + 1
            if stalls >= _STALLS:
                break
            self.damping = self._cautious() if stalls > 1 else self.damping / _CAUTION
            moved = step(point, rules, links, self.damping)
            hits, change = (
                revised_hits(
                    point.data, point.means, point.sharp.diagonal, point.state.hits, final
                ),
                self._hidden_change(point, moved),
            )
            changes = moved.changes + (hits != point.state.hits).sum()
            self.rounds += 1
            if final and not change and not changes and moved.fall < 2 + _NEARLY_FINAL * p:
                self.converged = True
                break
            while not (trial := _taken(point, moved, hits, change, rules)):
                if (damping := self._cautious()) > _HOPELESS_DAMPING:
                    return best
                self.damping, moved = damping, step(point, rules, links, damping)
            point, stalls = trial, stalls * (not change)
            if not (final or change) and changes <= _NEARLY_FINAL * p and self.rounds >= _PATIENCE:
                return point
        self.converged |= stalls >= _STALLS
        return best

    def _hidden_change(self, point: Point, moved: Step) -> Change:
        """After a few have come and gone, no more are added."""
        settled = moved.changes <= _SETTLED * len(point.total) or self.rounds >= self._patience
        most = self.most_hidden * (self.drops < _MOST_DROPS)
        change = hidden_change(point, most, settled and self.rounds > 0)
        self.drops += not change.kept.all()
        return change

    def _cautious(self) -> float:
        return max(_CAUTION * self.damping, _RETRY_DAMPING)


def _taken(
    point: Point, moved: Step, hits: np.ndarray, change: Change, rules: Rules
) -> Point | None:
    """The point after a step. None if there is none, or if it is far worse than promised."""
    trial = evaluate(point.data, change.applied_to(moved.state._replace(hits=hits), point))
    if trial and change.kept.all():
        setback = score_of(trial, rules) - score_of(point, rules)
        return trial if setback <= len(point.total) + 2 * moved.fall else None
    return trial


def feasible_point(data: Data, state: State) -> Point:
    """With the weights shrunk until their loops are stable."""
    while not (point := evaluate(data, state)):
        state = state._replace(effects=state.effects / 2, noise=np.diag(state.noise.diagonal()))
    return point
