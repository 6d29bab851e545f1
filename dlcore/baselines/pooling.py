"""The one sample that methods without conditions see, and tests of independence on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import ndtr

from dlcore.base.errors import InputError
from dlcore.data.study import Study
from dlcore.data.within import average_of
from dlcore.graph import Dag, require_known

MAX_VARIABLES = 200


@dataclass(frozen=True, eq=False)
class Pooled:
    """All rows, each condition centred on its own mean, each variable scaled to variance 1."""

    correlation: np.ndarray
    size: int
    """The rows, less one for each mean removed after the first."""

    @classmethod
    def of(cls, study: Study, sparing: int | None = None) -> "Pooled":
        """Of all conditions, or of those that do not target the variable numbered `sparing`."""
        freedom, which = np.array(study.sizes) - 1, ""
        if sparing is not None:
            freedom[study.declared[:, sparing]] = 0
            which = f" that do not target '{study.variables[sparing]}'"
        scatter = average_of(study.within, freedom)
        spread = np.sqrt(np.diag(scatter) + 1e-300)
        correlation = scatter / np.outer(spread, spread)
        if np.linalg.eigvalsh(correlation)[0] < 1e-12:
            raise InputError(
                f"This method learns from the variation within the conditions{which}, and they "
                "have too few rows in which all variables vary. Add rows or choose another method."
            )
        return cls(correlation, int(freedom.sum()) + 1)

    def partial_correlations(self, queries: np.ndarray) -> np.ndarray:
        """For each row (a, b, *given) of column numbers."""
        precision = np.linalg.inv(self.correlation[queries[:, :, None], queries[:, None, :]])
        return -precision[:, 0, 1] / np.sqrt(precision[:, 0, 0] * precision[:, 1, 1])

    def p_values(self, queries: np.ndarray) -> np.ndarray:
        """Fisher's z test that each of these partial correlations is zero."""
        z = np.arctanh(np.minimum(np.abs(self.partial_correlations(queries)), 1 - 1e-15))
        given = queries.shape[1] - 2
        return 2 * ndtr(-z * np.sqrt(max(self.size - given - 3, 0)))


def partial_correlation(study: Study, a: str, b: str, given: Iterable[str] = ()) -> float:
    """The correlation of a and b within conditions, once `given` is regressed out of both.

    Parameters
    ----------
    study : Study
        The data.
    a, b : str
        Two variables.
    given : list of str
        Other variables, which are held at known values.

    Returns
    -------
    float

    Examples
    --------
    >>> import dlcore as dl
    >>> round(dl.baselines.partial_correlation(dl.datasets.sachs(), "Erk", "Akt", ["PKA"]), 1)
    0.7
    """
    query = [study.variables.index(name) for name in _checked_names(study.variables, a, b, given)]
    return float(Pooled.of(study).partial_correlations(np.array([query]))[0])


def d_separated(dag: Dag, a: str, b: str, given: Iterable[str] = ()) -> bool:
    """Whether `given` blocks every path between a and b, which makes them independent.

    Parameters
    ----------
    dag : Dag
        The causal graph.
    a, b : str
        Two variables.
    given : list of str
        Other variables, which are held at known values.

    Returns
    -------
    bool

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> dl.baselines.d_separated(chain, "A", "C"), dl.baselines.d_separated(chain, "A", "C", ["B"])
    (False, True)
    """
    import networkx as nx

    _, _, *blockers = _checked_names(dag.variables, a, b, given)
    return bool(nx.is_d_separator(dag.to_networkx(), a, b, set(blockers)))


def require_few(variables: int, method: str) -> None:
    """Beyond the limit, the work of these methods has no useful bound."""
    if variables > MAX_VARIABLES:
        raise InputError(
            f"{method} takes at most {MAX_VARIABLES} variables, not {variables:,}. Choose fewer, "
            "or Inversion, which is made for whole screens."
        )


def require_level(alpha: object) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"alpha must be a number between 0 and 1, such as 0.01, not {alpha!r}.")


def _checked_names(variables: Sequence[str], a: str, b: str, given: Iterable[str]) -> list[str]:
    names = [a, b, *dict.fromkeys([given] if isinstance(given, str) else given)]
    require_known(set(names), variables)
    if len(set(names)) < len(names):
        raise InputError("Choose two different variables, and leave both out of those given.")
    return names
