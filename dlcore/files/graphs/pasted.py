"""A graph as it is copied from R, a notebook or a chat, without what surrounds it there."""

import re

from dlcore.base.errors import InputError

_STRING = re.compile(
    r"""\s*+(?P<name>[\w.]++\s*+(?:<-|=)\s*+)?(?P<call>(?:[\w.:]++\(\s*+)*+)r?"""
    r"""(?P<quote>"{3}|'{3}|["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)[\s);]*+""",
    re.DOTALL,
)
_CALL = re.compile(
    r"\s*+(?:[\w.]++\s*+(?:<-|=)\s*+)?(?:[\w.:]++\()?\s*+(?P<list>\[\s*[\[(].*[\])],?\s*\])"
    r"(?:,\s*dtype=[\w.]+)?\)?\s*",
    re.DOTALL,
)
_DAGIFY = re.compile(r"\s*+(?:[\w.]++\s*+(?:<-|=)\s*+)?(?:ggdag::)?dagify\((.*)\)\s*", re.DOTALL)
_CLUTTER = re.compile(
    r"^(```\w*|library\(\w+\)|Out ?\[\d+\]:|[ \t]*\|[-:| ]+\||([ \t]*\[,\d+\])+)[ \t]*(?=\r|$)"
    r"|^[ \t]*\[\d+,\]",
    re.MULTILINE,
)


def unwrapped(text: str) -> str:
    text = _CLUTTER.sub("", text.removeprefix("\ufeff"))
    if all(line.startswith(("## ", "#> ")) for line in text.splitlines() if line.strip()):
        text = re.sub(r"(?m)^#[#>] ", "", text)  # as knitr and reprex print
    # A <- "B" is an edge, and no assignment.
    if (string := _STRING.fullmatch(text)) and (
        string["call"] or (string["name"] and re.search(r"\n|\{|\]\[|\s~\s", string["text"]))
    ):
        return string["text"].replace("\\" + string["quote"], string["quote"])
    if formulas := _DAGIFY.fullmatch(text):
        return re.sub(r"\b(exposure|outcome)\s*=\s*\S+", "", formulas[1].replace(",", " \n"))
    if text.lstrip().startswith("IGRAPH"):
        return _igraph_edges(text)
    if (call := _CALL.fullmatch(text)) and "..." in text:
        raise InputError("The graph was printed only in part ('...'). Save it as a file instead.")
    return _rows(call["list"]) if call else text


def _rows(nested: str) -> str:
    """Python's lists of lists or of pairs, a row a line."""
    cells = r"""'([^']*)'|"([^"]*)"|([^\s,]+)"""
    rows = re.findall(r"""[\[(]((?:'[^']*'|"[^"]*"|[^][()'"])*+)[\])]""", nested)
    return "\n".join("\t".join(map("".join, re.findall(cells, row))) for row in rows)


def _igraph_edges(text: str) -> str:
    if "omitted" in text:
        raise InputError("R printed only some of the edges. Print the graph with print_all().")
    edges = " ".join(re.findall(r"(?m)^ *\[\d+\](.*)", text))
    return re.sub(r"(?<!\S)(\S{1,200}?) *+(->|--) *+(\S++)", r"\1 \2 \3\n", edges)
