"""Which condition is the control: told from the names or else from the values, never by order."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from dlcore.files.names import words

# These mark a control wherever they stand in a name, the surest first.
_ANYWHERE = (
    *("controls?", "[ck]ontrol+e", "ctrl", "cntrl", "ctl", "observational", "obs"),
    "(un|non ?|not )(treated|perturbed|stimulated|stim|infected|transfected|transduced|edited)",
    *("vehicle", "veh", "dmso", "non? ?target(ing|ed)?", "ntc", "scrambled?", "mock"),
    *("safe ?(targeting|harbou?r)?", "intergenic", "non ?gene", "aavs1", "rosa26"),
    *("baseline", "basal", "reference", "empty vector", "wt", "wild ?type", "none"),
    "no (drug|treatment|stim|stimulation|inhibitor|guide|site|perturbation)",
    *("placebo", "pbs", "saline", "sham", "naive", "healthy", "normoxia", "parental"),
)
# These could be part of anything, so they count only as the whole name.
_ALONE = (
    "nt|nc|neg|negative|con|ctr|scr|ev|ut|ref|empty|vector|lac ?z|luc|luciferase|e?gfp|all ?stars"
    "|media|medium|solvent|water|h2o|et ?oh|ethanol|pre|rest|resting"
)
_PREFIX = r"((s[ihg]|g)( ?rna)? ?|neg(ative)? ?)?"
_PATTERNS = [
    *(re.compile(rf"(\d+ )?{_PREFIX}{word}( ?g?\d+)*") for word in _ANYWHERE),
    *(re.compile(rf"(.* )?{_PREFIX}{word}\d*( .*)?") for word in _ANYWHERE),
    re.compile(rf"(\d+ )?{_PREFIX}({_ALONE})( ?g?\d+)*"),
]
_ANY = re.compile("|".join([*_ANYWHERE, _ALONE]))
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def names_control(name: str) -> bool:
    return bool(_marks(name))


def _marks(name: str, shared: frozenset[str] = frozenset()) -> list[int]:
    """The patterns that fit a name without its `shared` words. 'KLF1+ctrl' fits none."""
    marks = []
    for part in name.split("+"):
        if not (spelt := " ".join(word for word in words(part).split() if word not in shared)):
            continue
        may_fit = _ANY.search(spelt) and not re.search(r"\bpos(itive)?(\b|ctrl)", spelt)
        fits = [k for k, pattern in enumerate(_PATTERNS) if may_fit and pattern.fullmatch(spelt)]
        if not fits:
            return []
        marks += fits
    return sorted(marks)


def likely_controls(conditions: Sequence[str], untouched: Sequence[str]) -> tuple[list[str], str]:
    """The conditions that the labels point to and why, or all of them and no reason.

    `untouched` conditions have an empty targets cell and no indicator on.
    """
    if len(conditions) == 1:
        return list(conditions), "it is the only condition"
    spelt = {name: words(name).split() for name in conditions}
    shared = frozenset.intersection(*map(frozenset, spelt.values()))
    # Of 'KO control' and 'WT control' the second, and of 'DMSO' and 'DMSO 24 h' the first.
    rank = {
        name: (marks[0], -len(marks), len(spelt[name]))
        for name in conditions
        if (marks := _marks(name, shared))
    }
    if rank:
        best = min(rank.values())
        return [name for name in rank if rank[name] == best], "its name says so"
    numbers = {name: _NUMBER.findall(name) for name in conditions}
    zero = [name for name, found in numbers.items() if found and not "".join(found).strip("0.,")]
    fewest = min(name.count("+") for name in conditions)
    for found, reason in (
        (untouched, "it alone has no target"),
        (zero if all(numbers.values()) else [], "its label is zero"),
        ([n for n in conditions if shared == set(spelt[n])], "the other names add to its name"),
        ([n for n in conditions if n.count("+") == fewest], "it has the fewest treatments"),
    ):
        if len(found) == 1:
            return list(found), reason
    return list(untouched or conditions), ""


def most_typical(samples: Mapping[str, np.ndarray], candidates: Sequence[str]) -> str:
    """The candidate whose rows stay closest to the median of all conditions' means.

    A perturbation moves a mean or adds variance, and either takes the rows further away.
    """
    means = np.array([rows.mean(axis=0) for rows in samples.values()])
    distance = np.array([rows.var(axis=0) for rows in samples.values()])
    distance += (means - np.median(means, axis=0)) ** 2
    total = (distance / np.maximum(distance.mean(axis=0), 1e-300)).sum(axis=1)
    # A few rows may lie close by luck.
    usual = np.median([len(samples[name]) for name in candidates])
    large = [name for name in candidates if 2 * len(samples[name]) >= usual]
    return min(large, key=dict(zip(samples, total, strict=True)).__getitem__)
