"""Why an edge has its status: the perturbation that shows it, or the one that is lacking."""


def witness_reason(
    finding: str,
    cause: str,
    effect: str,
    condition: str,
    moved: float = 0.0,
    observed: float = 0.0,
    predicted: float = 0.0,
) -> str:
    """The amounts are in standard deviations (SD)."""
    if condition in (cause, effect):  # screens name a condition after its gene
        condition = f"The perturbation of {condition}"
    step = f"{condition} {'raised' if moved > 0 else 'lowered'} {cause} by {abs(moved):.2g} SD"
    way = "rose" if observed > 0 else "fell"
    return {
        "followed": f"{step}, and {effect} {way} by {abs(observed):.2g} where the edge predicts "
        f"{abs(predicted):.2g}.",
        "both_ways": f"{effect} follows {cause}, but they may act on each other. {condition} hit "
        f"{effect}, and {cause} moved too.",
        "roundabout": f"{step}, and {effect} moved too, but another path or a hidden cause "
        f"explains that as well. Conditions that move {effect}'s other causes alone would decide.",
        "together": f"{condition} moved {cause} and {effect} together, and may have hit either, or "
        f"a cause of both. Name its target, or add a condition that moves {effect} alone.",
        "contradicted": f"{step}, but {effect} did not follow: it moved by {observed:+.2f} where "
        f"the edge predicts {predicted:+.2f}.",
        "changed": f"{condition} changed {cause} or the spread of {effect}, and their relation "
        "held as the edge predicts. No other direction or hidden cause fits as well.",
        "blocked": f"{condition} blocked {cause}, and {effect} stopped following it. No other "
        "direction or hidden cause fits as well.",
        "unmoved": f"No condition clearly acted on {cause}, so the two only go together. "
        + _remedy(cause),
    }[finding]


def doubt_reason(doubt: str, cause: str, effect: str) -> str:
    lack = {
        "removal": "The data are explained about as well without this link.",
        "hidden": f"A hidden cause of {cause} and {effect} explains the data about as well.",
        "wild_rows": "A hidden cause or a few extreme rows explain the data about as well.",
        "reversal": f"The two are linked, but {effect} → {cause} explains the data about as well.",
        "misfit": f"No condition shows {effect} following {cause} alone, and the model fits too "
        "badly for indirect evidence.",
        "unseen": f"No condition clearly shows {effect} following {cause} alone.",
    }[doubt]
    return f"{lack} {_remedy(cause)}"


def imposed_reason(cause: str, effect: str) -> str:
    return f"The data link {cause} and {effect}. The direction comes from your rule alone."


def _remedy(cause: str) -> str:
    return f"A condition that strongly moves {cause} alone would decide."
