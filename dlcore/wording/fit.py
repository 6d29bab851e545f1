"""How well the model fits."""


def fit_in_words(grade: str, ratio: float, p_value: float = 0.0) -> str:
    """`ratio` is the misfit, in multiples of what sampling explains."""
    p = "p < 0.001" if p_value < 1e-3 else f"p = {p_value:.2g}"
    size = f"its misfit is {ratio:,.{1 + (ratio < 2)}f} times what sampling explains"
    return {
        "untestable": "The fit cannot be tested: the model is flexible enough for any data.",
        "good": f"The model fits, as far as these data can show ({p}).",
        "imperfect": f"The model fits only roughly: {size} ({p}). A weak edge or a hidden cause "
        "may be missing.",
        "bad": f"The model fits badly: {size}. So its intervals are widened, and an edge counts "
        "only if a condition moved its cause and its effect followed.",
    }[grade]
