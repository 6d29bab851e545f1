"""Feedback loops and total effects, as plain text."""

from math import isnan

from dlcore.base.phrases import joined
from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.inference.totals import measured_effects, total_effects
from dlcore.inference.wiring import feedback_loops

_MOST_LOOPS, _MOST_NAMES = 2, 5


def feedback_in_words(ranking: Ranking) -> str:
    """The best graph's loops, as far as supported edges close them."""
    loops = feedback_loops(ranking)
    loops = loops[loops.status == "supported"]
    if not (groups := loops.variables.tolist()):
        return ""
    misfit = ranking.best.misfit > 1
    if len(groups) > _MOST_LOOPS or max(map(len, groups)) > _MOST_NAMES:
        shortest = min(loops.shortest, key=len)
        example = f", such as that of {joined(shortest)}" * (len(shortest) <= _MOST_NAMES)
        count = sum(map(len, groups))
        return f"{count:,} variables {'seem to ' * misfit}lie on feedback loops{example}."
    first, *others = map(joined, groups)
    also = "".join(f", as do {other}" for other in others)
    return f"{first} {'seem to ' * misfit}form a feedback loop{also}."


def effect_in_words(fit: Fit, cause: str, effect: str) -> str:
    """What one variable does to another in all, by the graph and as measured."""
    total, measured = (
        float(effects(fit, standardized=True)[cause][effect])
        for effects in (total_effects, measured_effects)
    )
    text = f"No path leads from {cause} to {effect}."
    if total:
        way = "raises" if total > 0 else "lowers"
        text = f"Over all paths, one SD more of {cause} {way} {effect} by {abs(total):.2g} SD."
    if isnan(measured):
        return text
    return f"{text} Measured: {measured:+.2f} SD, with sampling noise.".replace(": -", ": −")
