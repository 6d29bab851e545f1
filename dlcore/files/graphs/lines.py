"""Formats with an edge or a node a line: the edge list, Tetrad's text, SIF; and bnlearn's."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from dlcore.base.errors import InputError
from dlcore.files.graphs.draft import ARROWS, Draft, unreadable


def _arrow_pattern(arrow: str) -> str:
    # These could be part of a name, so they count only between spaces.
    return rf"(?<=\s){arrow}(?=\s)" if "o" in arrow or len(arrow.strip("—–−")) == 0 else arrow


ARROW = "|".join(map(_arrow_pattern, sorted(ARROWS, key=len, reverse=True)))
QUOTED = r'(?<!\\)"(?:\\.|[^"\\])*+"'
_TOKEN = re.compile(rf"({QUOTED}|“[^“”]*”|(?<!\S)(?:#|//).*|{ARROW}|[,;])")
_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•])\s+(?=\S)")
_EDGE_HINT = "Write an edge as A -> B, with awkward names in double quotes."
_NO_DIRECTION = ("pp", "--", "interacts", "interacts-with", "interacts with", "in-complex-with")


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((k, line) for k, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip())


def parse_edges(text: str) -> Draft:
    draft = Draft()
    for number, line in _numbered_lines(text):
        try:
            for statement in _statements(_BULLET.sub("", line)):
                _add_chain(statement, draft)
        except InputError:
            raise
        except ValueError:
            raise unreadable(number, line, _EDGE_HINT) from None
    return draft


def _statements(line: str) -> Iterator[list[str]]:
    """A line's tokens, parted at ';' and, in 'A -> B, C -> D', at ','."""
    tokens = [token.strip() for token in _TOKEN.split(line)]
    tokens = [token for token in tokens if token and not token.startswith(("#", "//"))]
    for statement in _split(tokens, ";"):
        parts = _split(statement, ",")
        if all(ARROWS.keys() & part for part in parts):
            yield from parts
        elif len(parts) > 1 and sum(token in ARROWS for token in statement) > 1:
            raise ValueError
        else:
            yield statement


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _add_chain(tokens: list[str], draft: Draft) -> None:
    cuts = [-1, *(k for k, token in enumerate(tokens) if token in ARROWS), len(tokens)]
    previous: list[str] = []
    for start, end in pairwise(cuts):
        names = [_name(*part) for part in _split(tokens[start + 1 : end], ",")]
        if not names:
            raise ValueError
        draft.add(*names)
        if previous:
            draft.join(previous, tokens[start], names)
        previous = names


def _name(token: str, *more: str) -> str:
    if not more and token[0] + token[-1] == "“”":
        return token[1:-1]
    if not more and token[0] == '"':
        return str(json.loads(token, strict=False))
    if more or re.search(r'["<>{}]|\s-\s', token):
        raise ValueError
    return token


def parse_tetrad(text: str) -> Draft:
    draft, section = Draft(), ""
    for number, line in _numbered_lines(text):
        line = line.strip()
        if heading := re.match(
            r"(Graph (?:Nodes|Edges|Attributes|Node Attributes)|.* triples.*):", line, re.IGNORECASE
        ):
            section, line = heading[1].lower(), line[heading.end() :].strip()
        if section == "graph nodes":
            for name in filter(None, map(str.strip, line.split(";" if ";" in line else ","))):
                latent = name.startswith("(") and name.endswith(")")
                draft.add(name[1:-1] if latent else name)
                draft.hidden.update([name[1:-1]] * latent)
        elif section == "graph edges" and line:
            edge = re.fullmatch(r"(?:\d+\.\s)?(.+?)\s([<o-]-[>o-])\s(.+)", line)
            if not edge or edge[2] not in ARROWS:
                raise unreadable(number, line, "Write an edge as 1. A --> B.")
            # Properties such as 'dd nl' and bootstrap shares follow the second name.
            rest = edge[3].strip()
            ends = [len(rest), *reversed([gap.start() for gap in re.finditer(r"\s", rest[:300])])]
            second = next((rest[:end] for end in ends if rest[:end] in draft.nodes), rest)
            draft.join([edge[1].strip()], edge[2], [second])
    if not section:
        raise InputError("The graph has no 'Graph Nodes:' line. Save it from Tetrad as text.")
    if not re.search("Graph Edges:", text, re.IGNORECASE):
        raise InputError("The graph has no 'Graph Edges:' line, so it is cut short. Save it again.")
    return draft


def parse_sif(text: str) -> Draft:
    draft = Draft()
    for number, line in _numbered_lines(text):
        source, *rest = filter(None, map(str.strip, line.split("\t" if "\t" in text else None)))
        if len(rest) == 1:
            raise unreadable(number, line, "SIF needs a source, a type and a target.")
        draft.add(source)
        if rest:
            arrow = (
                rest[0] if rest[0] in ARROWS else "--" if rest[0].lower() in _NO_DIRECTION else "->"
            )
            draft.join([source], arrow, rest[1:])
    return draft


def parse_bnlearn(text: str) -> Draft:
    draft = Draft()
    # R prints a string as [1] "..."
    model = re.sub(r'^\[1\]\s+(?=")', "", text.strip()).strip('"')
    family = re.compile(r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]")
    if rest := family.sub("", model).strip():
        raise InputError(
            f"'{rest[:40]}' is no part of a bnlearn model. Write it as [A][B|A][C|A:B]."
        )
    families = family.findall(model)
    draft.add(*(child.strip() for child, _ in families))
    for child, parents in families:
        draft.join([name.strip() for name in parents.split(":") if parents], "->", [child.strip()])
    return draft
