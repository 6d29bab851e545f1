"""Feedback loops and total effects, as plain text."""

from math import isnan

from dlcore.base.phrases import joined
from dlcore.fitting import Fit
from dlcore.inference.ranking import Ranking
from dlcore.inference.totals import measured_effects, measured_margins, total_effects
from dlcore.inference.wiring import feedback_loops
from dlcore.wording import loop_in_words

_MOST_LOOPS, _MOST_NAMES, _MOST_LISTED = 2, 5, 60


def feedback_in_words(ranking: Ranking) -> str:
    """The best graph's loops, as far as supported edges close them."""
    loops = feedback_loops(ranking)
    loops = loops[loops.status == "supported"]
    if not (groups := loops.variables.tolist()):
        return ""
    misfit = ranking.best.misfit > 1
    if len(groups) > _MOST_LOOPS or max(map(len, groups)) > _MOST_NAMES:
        shortest = min(loops.shortest, key=len)
        example = f", such as {joined(shortest)}" * (len(shortest) <= _MOST_NAMES)
        count = sum(map(len, groups))
        return f"Feedback loops {'seem to ' * misfit}run through {count:,} variables{example}."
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
        size = size_in_words(total)
        text = f"By this graph, one SD more of {cause} {way} {effect} by {size} in all."
    if isnan(measured):
        return text
    size = f"{measured:+z.2f}".replace("-", "−")
    return f"{text} Measured: {size} ± {measured_margins(fit)[cause]:.2f}."


def size_in_words(standardized: float) -> str:
    return f"{abs(standardized):.2g} SD" if abs(standardized) >= 0.001 else "under 0.001 SD"


def totals_key(fit: Fit) -> str:
    """How to read the heatmap of total effects, and how far a measured one can be trusted."""
    key = (
        "How far each column moves when the row's variable is raised: blue is up, and orange is "
        "down. The graph sums over all paths."
    )
    if (margins := measured_margins(fit).dropna()).empty:
        return f"{key} No condition shifted one variable alone, so nothing was measured."
    return (
        f"{key} A measured row comes from the conditions that hit that variable alone, to which "
        "the graph was also fitted. Sampling alone moves a measured effect by up to about "
        f"{margins.median():.2g}."
    )


def loop_rows(ranking: Ranking, fit: Fit) -> list[tuple[str, str, str]]:
    """`feedback_loops` for people. An uncertain group names what it adds to the supported ones."""
    rows, sure = [], set[str]()
    for group, _, status, shortest in feedback_loops(ranking, fit).to_numpy():
        new = [name for name in group if name not in sure]
        names = new[:_MOST_LISTED] + [f"{len(new) - _MOST_LISTED:,} more"] * (
            len(new) > _MOST_LISTED
        )
        names += [f"{len(group) - len(new):,} of those above"] * (len(new) < len(group))
        rows.append((joined(names), loop_in_words(shortest), status))
        sure.update(group)
    return rows
