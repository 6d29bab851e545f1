"""Names and counts inside a sentence."""

from collections.abc import Iterable


def joined(parts: Iterable[str]) -> str:
    """A, B and C."""
    words = list(parts)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a message: 'A', 'B' and 'C', cut short after `most`."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return joined(quoted)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
