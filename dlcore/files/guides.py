"""Guides are replicates of their gene: 'TP53_g1' and 'TP53_g2', or 'sgTP53-1' and 'sgTP53-2'."""

import re
from collections import Counter
from collections.abc import Collection

from dlcore.files.names import Names, folded, words

_GAP = r"[ _.:#-]"
_SPELT = re.compile(rf"(.+?){_GAP}+(s?g|sh|si|guide|crispr)(rna)?{_GAP}?\d+", re.IGNORECASE)
_REAGENT = re.compile(r"(s[ghi]|g)(RNA)?[ _-]?(?=[A-Z])")
_NUMBERED = re.compile(rf"(.+?){_GAP}+\d+")
_FIRST_WORD = re.compile(r"(.+?)[_|:].+")
_NON_TARGETING = re.compile(
    r"((s[ghi]|g)( ?rna)? ?)?(non? ?target(ing|ed)?( control)?|ntc?|neg(ative)? ?(ctrl|control)?"
    r"|scr(ambled?)?|safe ?(targeting|harbou?r)?|intergenic|no site|non ?gene)"
    r"( ?(s?g|guide)? ?\d+)*"
)
_PLAIN_CONTROL = re.compile(r"((s[ghi]|g) ?)?(ctrl|control)")
_FEWEST_GENES = 5


def guide_genes(labels: Collection[str], genes: Names, are_guides: bool) -> dict[str, str]:
    """Each label's condition, or nothing if no two would share one.

    `genes` are the measured ones, and `are_guides` says that the column is named so.
    """
    stems, bare = {}, {}
    for label in labels:
        stems[label], reagent = label, _REAGENT.match(label)
        # NKX2-1 and NKX2-5 are two genes.
        if "+" in label or genes.find(label) or (reagent and genes.find(label[reagent.end() :])):
            continue
        numbered, first = _NUMBERED.fullmatch(label), _FIRST_WORD.fullmatch(label)
        if spelt := _SPELT.fullmatch(label):
            stems[label] = spelt[1]
        elif are_guides and first and genes.find(first[1]):  # as in 'TP53_ACGTTGCA'
            stems[label] = first[1]
        elif numbered and (reagent or are_guides):
            stems[label] = numbered[1]
        elif numbered and genes.find(numbered[1]):
            bare[label] = numbered[1]
    # After a gene's name, a bare number may be a dose or an hour. Guides are counted from 1.
    numbers = {int(label[len(stem) + 1 :].lstrip(" _.:#-")[:9]) for label, stem in bare.items()}
    if len(set(bare.values())) >= _FEWEST_GENES and numbers == set(range(1, len(numbers) + 1)):
        stems |= bare
    controls = [
        label
        for label, stem in stems.items()
        if not genes.find(label)
        and (
            _NON_TARGETING.fullmatch(words(stem))
            or (stem != label and _PLAIN_CONTROL.fullmatch(words(stem)))
        )
    ]
    # Unnumbered controls, such as 'NTC' and 'scrambled', may be meant as checks on each other.
    if are_guides or any(label[-1].isdigit() for label in controls):
        names = Counter(re.sub(rf"({_GAP}*\d+)+$", "", stems[label]) for label in sorted(controls))
        stems |= {label: names.most_common(1)[0][0] for label in controls}
    shared = len(set(map(folded, stems.values()))) < len(set(map(folded, labels)))
    return stems if shared else {}
