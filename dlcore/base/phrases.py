"""Names and counts inside a sentence."""

from collections.abc import Iterable


def joined(parts: Iterable[str], most: int | None = None) -> str:
    """A, B and C; or after `most` of them, A, B and 7 more."""
    words = list(parts)
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a message: 'A', 'B' and 'C', cut short after `most`."""
    return joined((f"'{name}'" for name in names), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
