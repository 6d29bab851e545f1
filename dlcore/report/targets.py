"""What the conditions acted on, in words and in rows for people."""

import pandas as pd

from dlcore.base.phrases import counted, joined
from dlcore.fitting import Fit
from dlcore.inference.targets import condition_effects, main_hits, target_table
from dlcore.wording import KIND_NAMES

_MOST_NAMED = 4
_NOTABLE_CHANGE = 0.1
"""In standard deviations: a smaller downstream change is not worth a mention."""
_STATUSES = {"supported": "clear", "uncertain": "doubtful", "partial": "not held fixed"}


def has_targets(fit: Fit) -> bool:
    """Whether hits are worth listing unasked. Under broad shifts, all is hit everywhere."""
    return fit.hits is not None or bool(fit.study.declared.any())


def left_out_in_words(targets: pd.DataFrame, where: str) -> str:
    count = len(targets) - len(main_hits(targets))
    return f"{where} also has {counted(count, 'doubtful hit')} that nobody aimed at." * bool(count)


def surprises_first(targets: pd.DataFrame) -> pd.DataFrame:
    """The main hits: declared targets that are in doubt, then undeclared hits, then the rest."""
    hits = main_hits(targets)
    order = hits.assign(clear=hits.status == "supported")
    return hits.loc[order.sort_values(["clear", "declared"], kind="stable").index]


def target_rows(targets: pd.DataFrame) -> pd.DataFrame:
    """`Ranking.target_table` for people."""
    rows = {
        "Condition": targets.condition,
        "Variable": targets.variable,
        "Effect": list(map(_effect, targets.kind, targets["size"], targets.variance_ratio)),
        "Status": [_STATUSES.get(status, status) for status in targets.status],
        "Aimed at": ["yes" if declared else "no" for declared in targets.declared],
    }
    return pd.DataFrame(rows)


def _effect(kind: str, size: float, ratio: float) -> str:
    if kind == "none":
        return "none seen"
    if kind != "shift":
        return f"{KIND_NAMES[kind]}, {min(size, 1):.0%}"
    if size:
        return f"{'up' if size > 0 else 'down'} {abs(size):.2f} SD"
    return "links changed" if ratio == 1 else f"spread × {ratio**0.5:.2g}"


def condition_in_words(fit: Fit, condition: str) -> str:
    """Answers "what did it act on?": the direct hits, and apart from them what only followed."""
    hits, effects = target_table(fit), condition_effects(fit, condition)
    hits = hits[hits.condition == condition]
    clear, weak, missed = (
        hits.variable[hits.status.isin(statuses)].tolist()
        for statuses in (["supported", "partial"], ["uncertain"], ["missed"])
    )
    moved = effects.downstream.abs() >= effects.direct.abs().clip(lower=_NOTABLE_CHANGE)
    effects = effects[moved & ~effects.variable.isin(clear)]
    followed = effects.sort_values("downstream", key=abs, ascending=False).variable.tolist()
    weak = [name for name in weak if name not in followed]
    if clear:
        text = f"{condition} acted directly on {_some(clear)}"
        text += f", and perhaps on {_some(weak)}." if weak else "."
    elif weak:
        text = f"{condition} may have acted directly on {_some(weak)}."
    else:
        text = f"{condition} acted on no variable that these data show."
    if followed:
        text += f" By this graph, {_some(followed)} followed downstream."
    text += f" It was aimed at {_some(missed)}, where no direct change shows." * bool(missed)
    doubt = " The model fits badly, so a hit may stand for a missing edge."
    return text + doubt * bool(weak and fit.misfit > 1)


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return joined([*names[:_MOST_NAMED], f"{more} more"] if more > 1 else names)
