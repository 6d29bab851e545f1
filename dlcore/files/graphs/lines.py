"""Formats with an edge or a node a line: the edge list, Tetrad's text, SIF; and bnlearn's."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dlcore.base.errors import InputError
from dlcore.files.graphs.draft import ARROWS, Draft, unreadable
from dlcore.files.graphs.relations import relation
from dlcore.files.names import Names, tidy


def _arrow_pattern(arrow: str) -> str:
    # These could be part of a name or a table, so they count only between spaces.
    doubtful = "o" in arrow or arrow[0] == "|" or not arrow.strip("—–−")
    return rf"(?<=\s){re.escape(arrow)}(?=\s)" if doubtful else re.escape(arrow)


ARROW = "|".join(map(_arrow_pattern, sorted(ARROWS, key=len, reverse=True)))
QUOTED = r'(?<!\\)"(?:\\.|[^"\\])*+"'
_TOKEN = re.compile(rf"({QUOTED}|“[^“”]*”|(?<!\S)(?:#|//).*|{ARROW}|[,;])")
_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•])\s+(?=\S)")
_EDGE_HINT = "Write an edge as A -> B, with awkward names in double quotes."
# Signs, a weight, or what is left of an arrow that we do not know, such as the 'o' of 'A --o B'.
_NO_NAME = re.compile(
    r"""[\0-\x1f"<>{}\[\]|~=*$\\!?]|(^|\s)(-|[^\w\s]+(\s|$))|^[ox]\s|\s([ox]|[ox]-.*)$"""
    r"|[\s(:][-+]?\d*\.\d+\)?$|\([-+]?[01]?\)$|:(\s|$)"
)
_PROSE = frozenset({"and", "by", "of", "on", "to", "with", "the", "not", "+"})
_RUN_ON = re.compile(r"->(\w[^\s,;>#]*+ \w+)->")
_FORMULA = re.compile(r"([^~=]+?)\s*(=~|~~|~)([^~=]+)")


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((k, line) for k, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip())


def parse_edges(text: str, variables: Sequence[str] | None) -> Draft:
    draft, known = Draft(), Names(variables or ())
    lone: dict[str, tuple[int, str]] = {}
    for number, line in _numbered_lines(text):
        try:
            # In 'A->B C->D', 'B C' is no name.
            if (run_on := _RUN_ON.search(re.sub(QUOTED, "", line))) and not known.find(run_on[1]):
                raise ValueError
            for statement in _statements(_BULLET.sub("", line)):
                if len(statement) == 1 and (formula := _as_formula(statement[0], known)):
                    _add_formula(formula, known, draft)
                    continue
                _add_chain(statement, known, draft)
                if not ARROWS.keys() & statement:
                    lone |= {t: (number, line) for t in statement if " " in t and t[0] not in '"“'}
        except InputError:
            raise
        except ValueError:
            raise unreadable(number, line, _EDGE_HINT) from None
    linked = {name for link in draft.links for name in link[:2]}
    for name, place in lone.items():
        if name not in linked and not known.find(name):  # a sentence, more likely than a node
            raise unreadable(*place, _EDGE_HINT)
    return draft


def _as_formula(token: str, known: Names) -> re.Match[str] | None:
    return None if token[0] in '"“' or known.find(token) else _FORMULA.fullmatch(token)


def _add_formula(formula: re.Match[str], known: Names, draft: Draft) -> None:
    """As in lavaan and R's models: 'B ~ A + C' says that A and C cause B."""
    left, operator, right = formula.groups()
    names = [_name([name.strip()], known) for name in left.split("+")]
    draft.hidden.update(names if operator == "=~" else ())
    for term in right.split("+"):
        fixed, _, name = (part.strip() for part in term.rpartition("*"))
        if ":" in name and not known.find(name):
            raise ValueError
        if name != "1" and not (operator == "~~" and [name] == names):  # intercepts and variances
            arrow = "" if relation(fixed) == "" else relation(operator) or "->"
            draft.join(names, arrow, [_name([name], known)])
    draft.add(*names)
    if (note := "A formula such as B ~ A is read as A → B.") not in draft.notes:
        draft.notes.append(note)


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


def _add_chain(tokens: list[str], known: Names, draft: Draft) -> None:
    cuts = [-1, *(k for k, token in enumerate(tokens) if token in ARROWS), len(tokens)]
    previous: list[str] = []
    for start, end in pairwise(cuts):
        names = [_name(part, known) for part in _split(tokens[start + 1 : end], ",")]
        if not names:
            raise ValueError
        draft.add(*names)
        if previous:
            draft.join(previous, tokens[start], names)
        previous = names


def _name(tokens: list[str], known: Names) -> str:
    (token,) = tokens
    if known.find(token):
        return token
    if len(token) > 2 and token[0] + token[-1] in ("“”", "''", "``"):
        return token[1:-1]
    if token[:1] == '"':
        return str(json.loads(token, strict=False))
    unclosed = token.count("(") != token.count(")")
    if not token or unclosed or _NO_NAME.search(token) or any(map(_is_symbol, token)):
        raise ValueError
    return token


def _is_symbol(sign: str) -> bool:
    return unicodedata.category(sign) in ("Sm", "So") and sign not in "+°±∆−⁺⁻"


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
        if not (cells := list(filter(None, map(tidy, line.split("\t" if "\t" in text else None))))):
            continue
        source, *rest = cells
        if len(rest) == 1:
            raise unreadable(number, line, "SIF needs a source, a type and a target.")
        draft.add(source)
        if not rest:
            continue
        kind, *targets = rest
        arrow = relation(kind)
        is_prose = "\t" not in text and _PROSE.intersection(targets)
        if is_prose or (arrow is None and not any(map(str.isalnum, kind))):
            raise unreadable(number, line, _EDGE_HINT)
        draft.join([source], "->" if arrow is None else arrow, targets)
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
