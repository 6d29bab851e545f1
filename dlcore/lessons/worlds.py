"""Small models that are written out by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dlcore.data.simulation import sample
from dlcore.data.study import Study
from dlcore.figures import Drawing, Positions, draw_graph
from dlcore.graph import Dag, Edge
from dlcore.model import Model


class Hit(NamedTuple):
    """What a targeted condition does to one variable."""

    target: str
    shift: float
    """Added to its level."""
    blocked: float = 0.0
    """The share of its effects that an inhibitor takes away."""


@dataclass(frozen=True)
class World:
    """A linear model with named variables, and the places where they are drawn."""

    places: Positions
    weights: Mapping[Edge, float]
    hidden: tuple[str, ...] = ()
    noise: Mapping[str, float] = field(default_factory=dict)
    """The control's noise variances, where they are not 1."""
    levels: Mapping[str, float] = field(default_factory=dict)
    """The intercepts in a screen's control, where they are not 0."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for name in self.places if name not in self.hidden)

    @property
    def edges(self) -> list[Edge]:
        return [edge for edge, weight in self.weights.items() if weight]

    @property
    def dag(self) -> Dag:
        """The graph of the measured variables."""
        return Dag(self.variables, [edge for edge in self.edges if edge[0] not in self.hidden])

    def model(
        self, shifts: Sequence[Sequence[float]] = (), hidden_shifts: Sequence[float] = ()
    ) -> Model:
        """The control, then a condition for each row of added variances."""
        names = self.variables
        causes = np.array(
            [[self.weights.get((a, b), 0.0) for a in names + self.hidden] for b in names]
        )
        noise = np.array([[0.0] * len(names), *shifts]) + [self.noise.get(v, 1) for v in names]
        spread = 1 + np.array([0, *(hidden_shifts or [0] * len(shifts))])
        return Model(
            causes[:, : len(names)],
            causes[:, len(names) :],
            noise,
            spread[:, None, None] * np.eye(len(self.hidden)),
            np.zeros(noise.shape, dtype=bool),
        )

    def study(
        self,
        rows: int,
        seed: int | np.random.Generator,
        shifts: Sequence[Sequence[float]] = (),
        hidden_shifts: Sequence[float] = (),
    ) -> Study:
        """With `rows` in each condition."""
        sizes = [rows] * (1 + len(shifts))
        model = self.model(shifts, hidden_shifts)
        return sample(model, sizes, seed, variables=self.variables).study

    def screen(
        self,
        rows: int,
        seed: int,
        hits: Mapping[str, Hit],
        wells: int = 1,
        well_offsets: float = 0.0,
    ) -> Study:
        """The control, then a condition for each named hit, with its target declared."""
        names = self.variables
        intercepts = np.tile([self.levels.get(name, 0.0) for name in names], (1 + len(hits), 1))
        gains = np.ones(intercepts.shape)
        for e, hit in enumerate(hits.values(), 1):
            intercepts[e, names.index(hit.target)] += hit.shift
            gains[e, names.index(hit.target)] -= hit.blocked
        model = self.model().select([0] * len(gains))
        drawn = sample(
            replace(model, intercepts=intercepts, output_gains=gains),
            [rows] * len(gains),
            seed,
            variables=names,
            conditions=["control", *hits],
            wells=wells,
            well_offsets=well_offsets,
        )
        return drawn.study.with_targets({name: [hit.target] for name, hit in hits.items()})

    def drawing(self, labels: Mapping[Edge, str] | None = None) -> Drawing:
        whole = Dag(self.places, self.edges)
        return draw_graph(whole, self.places, labels=labels, hidden=self.hidden)
