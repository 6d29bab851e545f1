"""What the user knows before looking at the data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dlcore.base.errors import InputError
from dlcore.graph.dag import Dag, Edge, Graph, as_edge, require_known
from dlcore.graph.reach import reachable


@dataclass(frozen=True, init=False)
class Knowledge:
    """Constraints on the graph. A contradiction among them is refused.

    Parameters
    ----------
    required : list of (str, str)
        Edges (cause, effect) that are imposed.
    forbidden : list of (str, str)
        Directions (cause, effect) that are ruled out. The reverse stays possible.
    no_link : list of (str, str)
        Pairs with no edge in either direction.
    tiers : list of list of str
        Groups, earliest first. No variable causes one of an earlier group, even indirectly.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> known = dl.Knowledge(tiers=[["A"], ["B", "C"]])
    >>> known.admitted(dl.equivalent_dags(chain), chain.variables) == [chain]
    True
    """

    required: tuple[Edge, ...]
    forbidden: tuple[Edge, ...]
    no_link: tuple[Edge, ...]
    tiers: tuple[tuple[str, ...], ...]

    def __init__(
        self,
        required: Iterable[Sequence[str]] = (),
        forbidden: Iterable[Sequence[str]] = (),
        no_link: Iterable[Sequence[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
    ) -> None:
        for name, pairs in (("required", required), ("forbidden", forbidden), ("no_link", no_link)):
            object.__setattr__(self, name, tuple(dict.fromkeys(map(as_edge, pairs or ()))))
        groups = ((tier,) if isinstance(tier, str) else map(str, tier) for tier in tiers or ())
        object.__setattr__(self, "tiers", tuple(tuple(dict.fromkeys(tier)) for tier in groups))
        self._check()

    def __bool__(self) -> bool:
        return bool(self._names())

    def matrices(self, variables: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(allowed, required, precedes) over `variables`, each with row = cause.

        `precedes` orders the tiers.
        """
        require_known(self._names(), variables)
        index = {name: k for k, name in enumerate(variables)}
        tier = np.full(len(index), np.nan)
        for number, names in enumerate(self.tiers):
            tier[[index[name] for name in names]] = number
        precedes = tier[:, None] < tier
        allowed = ~precedes.T & ~np.eye(len(index), dtype=bool)
        for cause, effect in self._excluded():
            allowed[index[cause], index[effect]] = False
        return (
            np.ascontiguousarray(allowed),
            Dag(variables, self.required).adjacency.copy(),
            precedes,
        )

    def admitted(self, dags: Iterable[Graph], variables: Sequence[str]) -> list[Graph]:
        """Those of `dags` that obey this knowledge, over `variables`. There must be one."""
        rules = self.matrices(variables)
        kept = [dag for dag in dags if obeys(dag.over(variables).adjacency, *rules)]
        if not kept:
            raise InputError(
                "Every candidate contradicts the prior knowledge. Add a candidate that obeys it, "
                "run the search, or relax the knowledge."
            )
        return kept

    def _excluded(self) -> set[Edge]:
        return {*self.forbidden, *self.no_link, *((b, a) for a, b in self.no_link)}

    def _names(self) -> set[str]:
        groups = (*self.required, *self.forbidden, *self.no_link, *self.tiers)
        return {name for group in groups for name in group}

    def _check(self) -> None:
        for cause, effect in sorted(self._excluded().intersection(self.required)):
            clash = "forbidden" if (cause, effect) in self.forbidden else "marked as having no link"
            raise InputError(f"The edge {cause} → {effect} is both required and {clash}. Drop one.")
        tier: dict[str, int] = {}
        for number, names in enumerate(self.tiers, 1):
            for name in names:
                if tier.setdefault(name, number) != number:
                    raise InputError(f"'{name}' is in tiers {tier[name]} and {number}. Keep one.")
        imposed = Dag(sorted(self._names()), self.required)
        for i, j in np.argwhere(reachable(imposed.adjacency)).tolist():
            cause, effect = imposed.variables[i], imposed.variables[j]
            if tier.get(cause, 0) > tier.get(effect, len(self.tiers)):
                raise InputError(
                    f"The required edges lead from {cause} (tier {tier[cause]}) back to {effect} "
                    f"(tier {tier[effect]}). Drop an edge or change the tiers."
                )


def obeys(
    adjacency: np.ndarray, allowed: np.ndarray, required: np.ndarray, precedes: np.ndarray
) -> bool:
    """Whether a graph meets the `Knowledge.matrices`."""
    if (adjacency & ~allowed).any() or (required & ~adjacency).any():
        return False
    return not (precedes.any() and (reachable(adjacency) & precedes.T).any())
