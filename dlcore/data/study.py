"""Validated data: a mean and a covariance matrix for each condition, the control first."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.data.checking import (
    DoTargets,
    as_names,
    check_collinearity,
    check_rows,
    check_variation,
    checked_covariance,
    checked_numbers,
    checked_sizes,
    checked_targets,
    checked_wells,
    control_first,
    position_among,
    shared_variables,
)
from dlcore.data.summaries import centred, summarised
from dlcore.data.wells import Spread, Wells, spread_between
from dlcore.data.within import (
    Moments,
    Pooled,
    Within,
    average_of,
    covariances_in,
    in_units,
    kept_apart,
    part_of,
    variances_in,
)


@dataclass(frozen=True, eq=False)
class Study:
    """Measurements of p variables under m conditions. `conditions[0]` is the control.

    Build one with `from_samples` or `from_covariances`. Studies with the same content are equal.
    Each field is described beside it.

    Examples
    --------
    >>> import dlcore as dl
    >>> study = dl.datasets.sachs(["cd3cd28", "pma"])
    >>> study.control, study.sizes, study.targets
    ('cd3cd28', (853, 913), {'pma': ('PKC',)})
    """

    variables: tuple[str, ...]
    conditions: tuple[str, ...]
    sizes: tuple[int, ...]
    within: Within = field(repr=False)
    """The `covariances`, or for a very large study their average and the `variances`."""
    do: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The variables that each condition sets from outside."""
    means: np.ndarray | None = field(default=None, repr=False)
    """m × p, or None for a study made from covariances."""
    samples: tuple[np.ndarray, ...] | None = field(default=None, repr=False)
    """An n × p array a condition, or None for a study made from covariances."""
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The variables that each condition was aimed at, however it acts on them."""
    wells: Mapping[str, Wells] = field(default_factory=dict, repr=False)
    """The replicates of each condition that has several."""

    def __post_init__(self) -> None:
        for array in self.within_arrays:
            array.flags.writeable = False
        p, within = len(self.variables), "well" if self._large_wells else "condition"
        check_rows(p, self.sizes, self.means is not None)
        check_variation(self.variables, self.pooled, f" within any {within}" * bool(self.freedom))
        if self.held.all():
            raise InputError(
                "Every variable is a do-target in every condition, so none can show an effect. "
                "Mark only those that a condition sets from outside."
            )
        covariance = self.pooled if self.freedom >= p else self.overall
        check_collinearity(self.variables, covariance, self.total_size)

    @classmethod
    def from_samples(
        cls,
        samples: Mapping[Any, Any],
        control: Any = None,
        do: DoTargets | None = None,
        targets: DoTargets | None = None,
        wells: Mapping[Any, Any] | None = None,
    ) -> Study:
        """From the measured rows of each condition.

        Parameters
        ----------
        samples : dict
            From a condition's name to its table, rows × variables. Columns are matched by name,
            and those of plain arrays are named X1, X2, ...
        control : str, optional
            The unperturbed condition. By default the first.
        do, targets : dict, optional
            From a condition to the variables that it holds fixed, and to those that it is aimed at.
        wells : dict, optional
            From a condition to a label for each of its rows, which names the well or replicate.
            Offsets between wells then count as uncertainty, and not as effects.

        Examples
        --------
        >>> import dlcore as dl
        >>> rest = {"Raf": [5, 6, 7, 9], "Mek": [7, 9, 8, 9]}
        >>> silenced = {"Raf": [1, 2, 3], "Mek": [4, 3, 5]}
        >>> study = dl.Study.from_samples(
        ...     {"rest": rest, "siRaf": silenced},
        ...     targets={"siRaf": ["Raf"]},
        ...     wells={"rest": ["A1", "A1", "A2", "A2"]},
        ... )
        >>> study.sizes, study.well_counts
        ((4, 3), (2, 1))
        """
        tables = control_first(samples, control)
        variables = shared_variables(tables)
        arrays = {name: checked_numbers(table, variables, name) for name, table in tables.items()}
        sizes = checked_sizes(tables, map(len, arrays.values()), least=1)
        labels = checked_wells(wells, dict(zip(tables, sizes, strict=True)))
        return study_of_arrays(variables, arrays, do, targets, labels)

    @classmethod
    def from_covariances(
        cls,
        covariances: Mapping[Any, Any],
        sizes: Mapping[Any, int],
        control: Any = None,
        do: DoTargets | None = None,
    ) -> Study:
        """From covariances alone, which serve every noise model but the targeted one.

        Parameters
        ----------
        covariances, sizes : dict
            From a condition's name to its covariance matrix, and to its number of rows.
        control, do : optional
            As in `from_samples`.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.Study.from_covariances({"rest": [[1, 0.5], [0.5, 2]]}, {"rest": 100}).variables
        ('X1', 'X2')
        """
        tables = control_first(covariances, control)
        variables = shared_variables(tables)
        if not hasattr(sizes, "items"):
            raise InputError("Give the sizes as a dict from each condition's name to its rows.")
        size_of = {str(name): size for name, size in sizes.items()}
        if missing := [name for name in tables if name not in size_of]:
            raise InputError(f"No sample size for {listed(missing)}. Add it to `sizes`.")
        if not kept_apart(len(variables), len(tables)):
            raise InputError(
                "A study this large is fitted through its means, which covariances lack. Build it "
                "with Study.from_samples, or choose fewer variables or conditions."
            )
        counts = checked_sizes(tables, (size_of[name] for name in tables), least=2)
        matrices = [checked_covariance(table, variables, name) for name, table in tables.items()]
        held = checked_targets(do, tuple(tables), variables)
        return cls(variables, tuple(tables), counts, np.array(matrices), held)

    @property
    def control(self) -> str:
        """The name of the unperturbed condition."""
        return self.conditions[0]

    @property
    def covariances(self) -> np.ndarray:
        """m × p × p, unbiased, about the mean of the condition or of each well. Zero for one row.

        A study that `is_pooled` has none.
        """
        return covariances_in(self.within)

    @property
    def variances(self) -> np.ndarray:
        """m × p, the diagonals of the `covariances`."""
        return variances_in(self.within)

    @property
    def is_pooled(self) -> bool:
        """Whether the study is so large that it keeps one covariance for all conditions."""
        return isinstance(self.within, Pooled)

    @property
    def within_arrays(self) -> tuple[np.ndarray, ...]:
        """The one or two arrays of `within`."""
        return self.within if isinstance(self.within, Pooled) else (self.within,)

    @cached_property
    def total_size(self) -> int:
        """The rows of all conditions."""
        return sum(self.sizes)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each condition's share of the rows (π)."""
        return np.array(self.sizes) / self.total_size

    @cached_property
    def held(self) -> np.ndarray:
        """m × p, true where the variable is a do-target of the condition."""
        return self._marked(self.do)

    @cached_property
    def declared(self) -> np.ndarray:
        """m × p, true where the condition names the variable, in `targets` or in `do`."""
        return self._marked(self.targets) | self.held

    def names_of(self, marked: np.ndarray) -> dict[str, tuple[str, ...]]:
        """The variables that are true in an m × p matrix, by condition, as `do` lists them."""
        rows = zip(self.conditions, marked, strict=True)
        return {name: tuple(compress(self.variables, row)) for name, row in rows if row.any()}

    def position_of(self, condition: str) -> int:
        """The index of `condition` in `conditions`, and so in `sizes` and the arrays."""
        return position_among(condition, self.conditions)

    def _marked(self, targets: Mapping[str, tuple[str, ...]]) -> np.ndarray:
        marked = np.zeros((len(self.conditions), len(self.variables)), dtype=bool)
        place = {name: k for k, name in enumerate(self.variables)}
        for e, name in enumerate(self.conditions):
            marked[e, [place[each] for each in targets.get(name, ())]] = True
        return marked

    @cached_property
    def pooled(self) -> np.ndarray:
        """The covariance within conditions, averaged by their sizes.

        Where every condition is a single row, it is the covariance of those rows.
        """
        if not self.freedom:
            return self.overall
        return average_of(self.within, np.array(self.sizes) * (np.array(self.sizes) > 1))

    @cached_property
    def overall(self) -> np.ndarray:
        """The covariance of all rows together, whatever their condition."""
        sizes = np.array(self.sizes)
        scatter = self.freedom * average_of(self.within, self._freedoms)
        for wells in self._large_wells.values():
            scatter = scatter + wells.shifts.T * wells.sizes @ wells.shifts
        if self.means is not None:
            moved = self.means - self.means[0]
            moved -= self.weights @ moved
            scatter = scatter + moved.T * sizes @ moved
        return scatter / (self.total_size - 1)

    @property
    def freedom(self) -> int:
        """The rows that show the variation within conditions."""
        return int(self._freedoms.sum())

    @cached_property
    def _freedoms(self) -> np.ndarray:
        centres = {name: len(wells.sizes) for name, wells in self._large_wells.items()}
        return np.array(self.sizes) - [centres.get(name, 1) for name in self.conditions]

    @cached_property
    def _large_wells(self) -> dict[str, Wells]:
        return {name: wells for name, wells in self.wells.items() if wells.large}

    @property
    def well_counts(self) -> tuple[int, ...]:
        """The wells of each condition. One that names none is a single well."""
        return tuple(len(self.wells[c].sizes) if c in self.wells else 1 for c in self.conditions)

    @property
    def well_labels(self) -> dict[str, np.ndarray]:
        """The number of each row's well, by condition, as `from_samples` takes them."""
        return {name: w.of_rows for name, w in self.wells.items() if w.of_rows is not None}

    @cached_property
    def well_spread(self) -> Spread:
        """How far wells differ beyond sampling, on the standardized scale."""
        variances = dict(zip(self.conditions, self.variances, strict=True))
        found = (
            (replace(wells, shifts=wells.shifts / self.scales), variances[name] / self.scales**2)
            for name, wells in self.wells.items()
        )
        return spread_between(found, len(self.variables))

    @cached_property
    def well_errors(self) -> np.ndarray:
        """m × p: the variance that offsets between wells add to each mean, standardized."""
        shares = [self.wells[name].share if name in self.wells else 1 for name in self.conditions]
        return np.outer(shares, self.well_spread.variances)

    @cached_property
    def constant(self) -> np.ndarray:
        """m × p, true where a condition has several rows and one value of the variable."""
        flat = self.variances <= 1e-200
        return np.asarray(flat & (np.array(self.sizes) > 1)[:, None])

    @cached_property
    def scales(self) -> np.ndarray:
        """Each variable's pooled standard deviation: the unit of standardized results."""
        return np.sqrt(np.diag(self.pooled))

    def standardize(self, covariances: np.ndarray) -> np.ndarray:
        """One covariance matrix or a stack, for the variables divided by their `scales`."""
        return covariances / np.outer(self.scales, self.scales)

    @cached_property
    def moments(self) -> Moments:
        """The covariances and means, standardized. The means are measured from the control's."""
        return self.moments_of(self)

    def moments_of(self, other: Study) -> Moments:
        """Those of `other`, such as a resample, on this study's standardized scale."""
        if self.means is None or other.means is None:
            return Moments(in_units(other.within, self.scales))
        means = (other.means - self.means[0]) / self.scales
        return Moments(in_units(other.within, self.scales), means)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the whole content."""
        labels = [self.variables, self.conditions, self.sizes, sorted(self.do.items())]
        labels.append(sorted(self.targets.items()))
        wells = {name: self.wells[name] for name in self.conditions if name in self.wells}
        labels += [[name, each.sizes.tolist()] for name, each in wells.items()]
        digest = hashlib.sha256(json.dumps(labels).encode())
        for array in (
            *self.within_arrays,
            *(self.samples or ([] if self.means is None else [self.means])),
            *(each.shifts if each.of_rows is None else each.of_rows for each in wells.values()),
        ):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def rows(self, condition: str) -> pd.DataFrame:
        """The measured rows of one `condition`.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.datasets.sachs().rows("pma").shape
        (913, 11)
        """
        rows = required_rows(self)[self.position_of(condition)]
        return pd.DataFrame(rows, columns=list(self.variables))

    def centred(self, e: int) -> np.ndarray:
        """The rows of condition number `e`, less the means about which its covariance is taken."""
        name = self.conditions[e]
        left = centred(required_rows(self)[e])[1]
        return self.wells[name].removed_from(left) if name in self.wells else left

    def select(self, conditions: Sequence[str]) -> Study:
        """The study of just these `conditions`. The first one named is its control.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.datasets.sachs().select(["pma", "ly"]).control
        'pma'
        """
        conditions = as_names(conditions)
        kept = [position_among(name, self.conditions) for name in conditions]
        if not kept:
            raise InputError("No condition is chosen. Choose at least one.")
        chosen = set(conditions)
        do, targets = (
            {name: aimed for name, aimed in each.items() if name in chosen}
            for each in (self.do, self.targets)
        )
        if self.is_pooled and self.samples is not None:
            rows = {self.conditions[e]: self.samples[e] for e in kept}
            return study_of_arrays(self.variables, rows, do, targets, self.well_labels)
        return replace(
            self,
            conditions=tuple(self.conditions[e] for e in kept),
            sizes=tuple(self.sizes[e] for e in kept),
            within=part_of(self.within, np.array(kept), np.arange(len(self.variables))),
            do=do,
            targets=targets,
            means=None if self.means is None else self.means[kept],
            samples=None if self.samples is None else tuple(self.samples[e] for e in kept),
            wells={name: self.wells[name] for name in conditions if name in self.wells},
        )

    def without_rows(self, order: Sequence[int] | np.ndarray | None = None) -> Study:
        """Just the moments, which are light to copy. `order` rearranges the variables."""
        columns = slice(None) if order is None else order
        wells = {name: Wells(w.sizes, w.shifts[:, columns]) for name, w in self.wells.items()}
        if order is None:
            return replace(self, samples=None, wells=wells)
        return replace(
            self,
            variables=tuple(self.variables[k] for k in order),
            within=part_of(self.within, np.arange(len(self.conditions)), np.asarray(order)),
            means=None if self.means is None else self.means[:, order],
            samples=None,
            wells=wells,
        )

    def with_do(self, do: DoTargets) -> Study:
        """The same data with other do-targets: `do` gives the variables that conditions hold fixed.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.datasets.sachs().with_do({"u0126": ["Mek"]}).do
        {'u0126': ('Mek',)}
        """
        return replace(self, do=checked_targets(do, self.conditions, self.variables))

    def with_targets(self, targets: DoTargets) -> Study:
        """The same data with other `targets`: the variables that conditions were aimed at.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.datasets.sachs().with_targets({"ly": ["PIP3"]}).targets
        {'ly': ('PIP3',)}
        """
        return replace(self, targets=checked_targets(targets, self.conditions, self.variables))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def required_rows(study: Study) -> tuple[np.ndarray, ...]:
    if study.samples is None:
        raise InputError(
            "This needs the measured rows, and the study holds covariances only. "
            "Build it with Study.from_samples."
        )
    return study.samples


def without_condition(study: Study, condition: str) -> Study:
    return study.select([name for name in study.conditions if name != condition])


def study_of_arrays(
    variables: tuple[str, ...],
    samples: Mapping[str, np.ndarray],
    do: DoTargets | None,
    targets: DoTargets | None,
    labels: Mapping[str, np.ndarray],
) -> Study:
    """From checked rows, which it keeps without a copy, and the labels of their wells."""
    conditions, arrays = tuple(samples), tuple(samples.values())
    for rows in arrays:
        rows.flags.writeable = False
    means, within, wells = summarised(samples, labels)
    do, targets = (checked_targets(each, conditions, variables) for each in (do, targets))
    sizes = tuple(map(len, arrays))
    return Study(variables, conditions, sizes, within, do, means, arrays, targets, wells)
