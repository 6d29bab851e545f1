"""The one error that users can cause, and how messages list names."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The text names the cause and the remedy."""


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a message: 'A', 'B' and 'C', cut short after `most`."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
