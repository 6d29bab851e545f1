"""To the best graph that the rules allow, or to the fit of the one that they require."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb, log

import numpy as np
from scipy.special import chdtri

from dlcore.fitting.pooled.attenuation import shortfall, with_errors_shown
from dlcore.fitting.pooled.hidden import hidden_change, hidden_gains, hidden_price
from dlcore.fitting.pooled.likelihood import Point, evaluate
from dlcore.fitting.pooled.problem import Data, Rules, State, pair_count
from dlcore.fitting.pooled.quadratic import links_of, tests_at
from dlcore.fitting.pooled.shifts import price_of_hits, revised_hits
from dlcore.fitting.pooled.steps import Step, candidate_links, step
from dlcore.model.thresholds import TYPICAL_LINKS

_MOST_ROUNDS, _STALLS, _MOST_DROPS = 14, 3, 3
_HIDDEN_SHARE = 4
_EAGER_ROUNDS, _MOST_DOUBT = 8, 4
_SHAKE, _SHAKE_ROUNDS, _FEW = 8, 4, 0.01
_FIRST_LINKS, _ROUNDS_WITHOUT_PAIRS, _PATIENCE = 2, 2, 3
# Changes a variable, under which the edges count as settled, and as nearly final.
_SETTLED, _NEARLY_FINAL = 0.2, 0.05
_RETRY_DAMPING, _CAUTION, _HOPELESS_DAMPING = 3e-3, 10.0, 50.0


def price_beside_edges(point: Point, edge_price: float) -> float:
    state, data = point.state, point.data
    pairs, edges = pair_count(state), np.count_nonzero(state.effects)
    # A strong one pays as its edges would, or it would be the cheaper way to describe a hub.
    gains = hidden_gains(point)[: point.loadings.shape[1]]
    gains[gains < hidden_price(data)] = np.inf  # it is no more than a copy of a variable
    hidden = (gains / _HIDDEN_SHARE).clip(hidden_price(data), edge_price * len(state.noise)).sum()
    others = edge_price * pairs + 2 * log(comb(edges + pairs, pairs)) + len(state.errors)
    return price_of_hits(data, state.hits) + hidden + others


def score_of(point: Point, rules: Rules) -> float:
    edges = point.state.effects != 0
    unshown = np.count_nonzero(edges & ~rules.shown)
    prices = rules.price * np.count_nonzero(edges) + rules.doubt * unshown
    prices += rules.surcharge * (unshown + pair_count(point.state))
    return point.loss + price_beside_edges(point, rules.price) + prices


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

    def _proposal(self, point: Point) -> tuple[Rules, np.ndarray]:
        """An edge must stand out from chance, and from the others where most pairs seem linked."""
        tests, p, usual = tests_at(point), len(point.total), 2 * point.data.hit_price
        patient = not self.eager or self.rounds >= _EAGER_ROUNDS
        if not self.eager and self.rounds >= _PATIENCE:
            short = shortfall(point)
            change = usual / 2 * ((short > 1) - (short < 0))
            doubt = float(np.clip(self.rules.doubt + change, 0, _MOST_DOUBT * usual))
            self.rules = self.rules._replace(doubt=doubt)
        needed = max(patient * TYPICAL_LINKS * tests.typical, chdtri(1, 2 / p**2))
        price = max(self.rules.price, needed * min(self.rules.price / usual, 1))
        # At first, pairs would only make up for weights and loadings that are still off.
        pairs = point.data.has_rows and (
            self.rounds >= _ROUNDS_WITHOUT_PAIRS or pair_count(point.state) > 0
        )
        rules = self.rules._replace(surcharge=price - self.rules.price, pairs=pairs)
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
            moved, old = step(point, rules, links, self.damping), point.state.hits
            hits = revised_hits(point.data, point.means, point.sharp.diagonal, old, final)
            settled = moved.changes <= _SETTLED * p or self.rounds >= (
                _EAGER_ROUNDS if self.eager else _PATIENCE
            )
            most = self.most_hidden * (self.drops < _MOST_DROPS)
            change = hidden_change(point, most, settled and self.rounds > 0)
            self.drops += not change.kept.all()
            self.rounds += 1
            changes = moved.changes + (hits != old).sum()
            if final and not change and not changes and moved.fall < 2 + _NEARLY_FINAL * p:
                self.converged = True
                break
            while not (
                trial := evaluate(
                    point.data, change.applied_to(moved.state._replace(hits=hits), point)
                )
            ) or (change.kept.all() and _is_setback(point, trial, moved, rules)):
                if (damping := self._cautious()) > _HOPELESS_DAMPING:
                    return best
                self.damping, moved = damping, step(point, rules, links, damping)
            point, stalls = trial, stalls * (not change)
            if not final and not change and changes <= _NEARLY_FINAL * p and self.rounds > 2:
                return point
        self.converged |= stalls >= _STALLS
        return best

    def _cautious(self) -> float:
        return max(_CAUTION * self.damping, _RETRY_DAMPING)


def _is_setback(point: Point, trial: Point, moved: Step, rules: Rules) -> bool:
    return score_of(trial, rules) - score_of(point, rules) > len(point.total) + 2 * moved.fall


def feasible_point(data: Data, state: State) -> Point:
    """With the weights shrunk until their loops are stable."""
    while not (point := evaluate(data, state)):
        state = state._replace(effects=state.effects / 2, noise=np.diag(state.noise.diagonal()))
    return point
