"""The settings' names, and why each was chosen."""

from collections.abc import Mapping

from dlcore.base.phrases import counted

SETTING_TITLES = {
    "hidden": "Hidden causes (h̄)",
    "max_hidden_shift": "Bound on hidden shifts (C_ψ)",
    "noise": "Noise model",
    "penalty": "Price of complexity (λ)",
    "complexity": "Complexity count",
}
EQUAL_REASON = (
    "Equal shifts: each condition adds about the same variance to every variable, in the data's "
    "own units."
)
POOLED_BOUND_REASON = "The bound on hidden shifts plays no part in a whole screen."
IDLE_BOUND_REASON = "The usual bound on hidden shifts: the search met no such shift to bound."


def hidden_reason(hidden: int, weighings: Mapping[int, tuple[float, float]]) -> str:
    """`weighings[h]` is the gain and the price of going from h hidden causes to h + 1."""
    clauses = []
    if hidden:
        which, (gain, price) = "it" if hidden == 1 else "the last", weighings[hidden - 1]
        clauses.append(f"{which} improves the fit by {gain:,.0f} where {price:,.0f} is needed")
    if hidden in weighings:
        more, (gain, price) = "another" if hidden else "one", weighings[hidden]
        clauses.append(f"{more} would gain {max(gain, 0):,.0f} of the {price:,.0f} needed")
    else:
        clauses.append("the automatic choice tries no more")
    kept = counted(hidden, "hidden cause") if hidden else "No hidden cause"
    return f"{kept}: {', and '.join(clauses)}."


def variance_reason(fall: str | None, conditions: int) -> str:
    """Why `free` was chosen if variances `fall`, and else why `shift` was."""
    if fall:
        return f"Free noise: {fall}."
    if conditions == 1:
        return "With one condition, all noise models are the same."
    return "Added noise: no variance falls clearly below the control's."


def targeted_reason(why: str) -> str:
    return f"Targeted perturbations, whose means count too: {why}."


def bound_reason(bound: float, is_loosest: bool) -> str:
    if is_loosest:
        return f"Hidden shifts up to {bound:g}, the most tried: tighter bounds fit worse."
    return f"Hidden shifts up to {bound:g}: a looser bound fits no better."
