"""What a cytometer's channels are. The detector's name tells, and the user's label does not."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dlcore.files.names import words
from dlcore.files.table import Column

_COMPENSATED = re.compile(r"(?:FJ)?Comp[-_ .](.+)|<(.+)>")
_SCATTER = re.compile(
    r"(fs|ss|bsc|fals|light ?loss)\d*\b.*|(.* )?[a-z]?[fs]sc\d*\b.*|.*\bscatter\b.*"
)
_TIME = re.compile(r"(hdr t|time\w*)\b.*|t[lm]sw")
_INSTRUMENT = re.compile(
    r"hdr .*|(event|cell) ?length|center|offset|residual|doublet|(pulse |trigger pulse )?width"
    r"|(event|file|sample) ?(no|num|number|id|count)?|tof"
)
# 'FL1-A', 'FL1 INT LOG' and 'YEL-HLin', but not 'Cyclin A' or 'Bcl-w'.
_PULSE = re.compile(
    r"(?P<detector>.+?)([-_.](?P<letter>[AHW])"
    r"|[-_ .](?P<word>(?i:area|int|height|peak|width|tof)))?"
    r"([-_ ]?(?P<scale>Lin|LIN|Log|LOG))?"
)
_PREFERENCE = {"a": 0, "area": 0, "int": 0, "w": 2, "width": 2, "tof": 2}


def is_cytometry(header: Sequence[str]) -> bool:
    """Whether a table's columns are channels, as FlowJo exports them, and not its statistics."""
    return any(re.match(r"([^|(]+ :: |[FS]SC\b)", cell) for cell in header)


def marker_name(name: str) -> str:
    """FlowJo's 'Comp-PE-A :: CD4' is 'CD4', and 'T | Mean (Comp-PE-A :: CD4)' 'T | Mean (CD4)'."""
    channel, _, marker = (part.strip() for part in name.partition(" ::"))
    if channel.count("(") > channel.count(")") and marker:
        return f"{channel})" if marker == "null)" else f"{channel.partition('(')[0]}({marker}"
    return channel if marker in ("", "null") else marker


def uncompensated(detector: str) -> str:
    """The name without the mark that FlowJo gives a compensated channel."""
    marked = _COMPENSATED.fullmatch(detector)
    return marked[1] or marked[2] if marked else detector


def role(detector: str) -> str:
    """What a channel is if it measures no marker."""
    spelt = words(uncompensated(detector))
    for pattern, kind in (
        (_TIME, "the time of acquisition"),
        (_SCATTER, "a scatter channel"),
        (_INSTRUMENT, "the instrument's own record"),
    ):
        if pattern.fullmatch(spelt):
            return kind
    return ""


def as_channels(columns: Sequence[Column], headers: Sequence[str]) -> list[Column]:
    """One column for each detector, named by its marker; the others are set aside.

    The headers are 'detector :: label', or the detector alone.
    """
    result, by_detector = list(columns), dict[str, list[tuple[tuple[int, ...], int]]]()
    for k, header in enumerate(headers):
        detector = header.partition(" ::")[0].strip()
        if kind := role(detector):
            result[k] = replace(result[k], aside=kind)
        elif pulse := _PULSE.fullmatch(uncompensated(detector)):
            raw, unlabelled = uncompensated(detector) == detector, marker_name(header) == detector
            measure = _PREFERENCE.get((pulse["letter"] or pulse["word"] or "").lower(), 1)
            rank = measure == 2, raw, unlabelled, measure, pulse["scale"] in ("Log", "LOG")
            by_detector.setdefault(pulse["detector"], []).append((rank, k))
    best = {min(ranked)[1]: ranked for ranked in by_detector.values()}
    uses, taken = Counter(marker_name(headers[k]) for k in best), {c.name for c in columns}
    for k, ranked in best.items():
        if uses[name := marker_name(headers[k])] == 1 and name not in taken:
            result[k] = replace(result[k], name=name)
        for _, other in ranked:
            if headers[other] != headers[k]:
                twin = f"another reading of the same detector as '{result[k].name}'"
                result[other] = replace(result[other], aside=twin)
    return result
