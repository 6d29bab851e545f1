"""What a condition did to a variable."""

from dlcore.base.phrases import joined

KIND_NAMES = {"shift": "shift", "knockout": "knock-out", "inhibitor": "inhibitor", "none": "none"}


def _kept(share: float, what: str) -> str:
    if share > 1:
        return f"strengthens {what} by {share - 1:.0%}"
    return f"leaves {max(share, 0):.0%} of {what}"


def hit_in_words(
    variable: str,
    kind: str,
    status: str,
    shift: float,
    ratio: float,
    inputs_kept: float,
    outputs_kept: float,
    *,
    constant: bool = False,
) -> str:
    """`shift` is in standard deviations, and `ratio` is that of the variable's own variance."""
    if status == "missed":
        return f"It was aimed at {variable}, and the fit finds no direct change in it."
    if constant:
        return f"It holds {variable} at one value: set from outside, or off the instrument's scale."
    clauses = []
    if shift:
        clauses.append(f"{'raises' if shift > 0 else 'lowers'} its level by {abs(shift):.2g} SD")
    if ratio != 1:
        clauses.append(f"multiplies its own spread by {ratio**0.5:.2g}")
    if inputs_kept != 1:
        clauses.append(_kept(inputs_kept, "what its causes do to it"))
    if outputs_kept != 1:
        clauses.append(_kept(outputs_kept, "its effects on others"))
    hedge = {"partial": " does not hold it fixed, but", "uncertain": " perhaps"}.get(status, "")
    return f"On {variable}, it{hedge} {joined(clauses) or 'acts directly'}."
