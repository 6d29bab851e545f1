"""Edges and their statuses."""

from collections.abc import Mapping, Sequence

from dlcore.base.phrases import counted

_TALLIED = {
    "supported": "supported",
    "direction_open": "with an open direction",
    "uncertain": "uncertain",
    "imposed": "imposed",
}


def status_in_words(status: str, imposed: bool) -> str:
    return "imposed" if imposed else status.replace("_", " ")


def edge_in_words(cause: str, effect: str, status: str, imposed: bool = False) -> str:
    """With no arrow where the direction is open."""
    return f"{cause} {'–' if status == 'direction_open' and not imposed else '→'} {effect}"


def loop_in_words(variables: Sequence[str]) -> str:
    return " → ".join([*variables, variables[0]])


def tally(statuses: Mapping[str, int]) -> str:
    """As in "5 edges: 3 supported, 2 uncertain", from the count of each status."""
    parts = [(statuses[key], words) for key, words in _TALLIED.items() if statuses.get(key)]
    total = sum(number for number, _ in parts)
    if len(parts) == 1:
        return f"{counted(total, 'edge')}, {'all ' * (total > 1)}{parts[0][1]}"
    return f"{counted(total, 'edge')}: " + ", ".join(f"{n:,} {words}" for n, words in parts)
