"""The sketches of one study: where each starts, and the graph and state that it ends in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlcore.base.derived import derived
from dlcore.data.signals import changed_covariances, not_following
from dlcore.data.study import Study
from dlcore.data.suspects import suspects
from dlcore.fitting.targeted import sketching, states
from dlcore.fitting.targeted.compiled.layout import ERROR, OFFSET, WEIGHT, Data, State
from dlcore.fitting.targeted.compiled.sketch import Pooled
from dlcore.fitting.targeted.following import graph_of_weights
from dlcore.fitting.targeted.inverting import inverted

Rules = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The `Knowledge.matrices`."""

_COLD_STEPS, _LEAST_WEIGHT = 40, 0.03


@dataclass(frozen=True, eq=False)
class Sketcher:
    """A `known` state lends its offsets and its measurement error."""

    study: Study
    data: Data

    def fresh(
        self, rules: Rules, hidden: int, number: int, rng: np.random.Generator, known: State | None
    ) -> tuple[np.ndarray, State]:
        """A graph from nothing, by recipe `number`."""
        recipe = sketching.FRESH[number % len(sketching.FRESH)]
        state = states.at_random(self.data, hidden, recipe, rng)
        guess = derived(self.study, "inverted", lambda: inverted(self.study))
        if guess is not None and number % 4 != 3:  # some stay free of it, in case it misleads
            state.shared[WEIGHT:, : len(guess.weights)] += guess.weights.T
            if number % 2 == 0:
                rules = (rules[0] & guess.possible | rules[1], *rules[1:])
        elif recipe.trusts_means:
            stayed = derived(self.study, "not following", lambda: not_following(self.study))
            rules = (rules[0] & ~stayed | rules[1], *rules[1:])
        return self._within(rules, state, recipe, known, None)

    def near(self, rules: Rules, graph: np.ndarray, state: State) -> tuple[np.ndarray, State]:
        """A graph that obeys the rules. If it is the given one, so is its state."""
        return self._within(rules, state, sketching.NEARBY, state, graph)

    def on_graph(self, graph: np.ndarray, state: State, known: State | None) -> State:
        groups, offset, error = self._groups(known)
        recipe = sketching.ON_GRAPH._replace(steps=_COLD_STEPS)
        sketch = sketching.first_sketch(self.data, groups, state, recipe, suspects(self.study))
        sketching.run(groups, sketch, np.where(graph, 0.0, np.inf), recipe, offset)
        return sketching.state_of(self.data, groups, sketch, offset, error)

    def random_loadings(self, hidden: int, rng: np.random.Generator) -> State:
        state = states.at_random(self.data, hidden, sketching.ON_GRAPH, rng)
        # Dealt out by the data, so that the order of the columns plays no part.
        ranks = (self.study.standardize(self.study.pooled) ** 2).sum(axis=0).argsort().argsort()
        state.shared[WEIGHT:] = state.shared[WEIGHT + ranks]
        return state

    @cached_property
    def _changed(self) -> np.ndarray:
        changed = changed_covariances(self.study) | (self.data.varies == 0).any(axis=1)
        changed[0] = False
        return changed

    def _groups(self, known: State | None) -> tuple[Pooled, float, float]:
        """The data for sketches, with the offset and the measurement error that they allow for."""
        offset, error = (0.0, 0.0) if known is None else known.shared[[OFFSET, ERROR], 0]
        error = round(float(error), 2)
        groups = derived(
            self,
            error,
            lambda: sketching.pooled(self.data, self.study.declared, self._changed, error),
        )
        return groups, float(offset), error

    def _within(
        self,
        rules: Rules,
        start: State,
        recipe: sketching.Recipe,
        known: State | None,
        start_graph: np.ndarray | None,
    ) -> tuple[np.ndarray, State]:
        (allowed, required, precedes), p = rules, len(self.study.variables)
        groups, offset, error = self._groups(known)
        first_hits = suspects(self.study) if start_graph is None else None
        sketch = sketching.first_sketch(self.data, groups, start, recipe, first_hits)
        sketch.weights[:, :p] *= allowed.T
        sketching.run(groups, sketch, np.where(allowed, 1.0 - required, np.inf), recipe, offset)
        state = sketching.state_of(self.data, groups, sketch, offset, error)
        graph = graph_of_weights(self.data, state, _LEAST_WEIGHT, required, precedes)
        if start_graph is not None and (graph == start_graph).all():
            return graph, start
        sketch.weights[:, :p] *= graph.T
        sketching.run(groups, sketch, np.where(graph, 0.0, np.inf), sketching.ON_GRAPH, offset)
        return graph, sketching.state_of(self.data, groups, sketch, offset, error)
