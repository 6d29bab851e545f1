"""Small models that are written out by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dlcore.data.simulation import sample
from dlcore.data.study import Study
from dlcore.figures import Drawing, Positions, draw_graph
from dlcore.graph import Dag, Edge
from dlcore.model import Model


@dataclass(frozen=True)
class World:
    """A linear model with named variables, and the places where they are drawn."""

    places: Positions
    weights: Mapping[Edge, float]
    hidden: tuple[str, ...] = ()
    noise: Mapping[str, float] = field(default_factory=dict)
    """The control's noise variances, where they are not 1."""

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

    def drawing(self, labels: Mapping[Edge, str] | None = None) -> Drawing:
        whole = Dag(self.places, self.edges)
        return draw_graph(whole, self.places, labels=labels, hidden=self.hidden)
