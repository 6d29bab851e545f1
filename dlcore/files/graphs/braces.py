"""DOT and dagitty, which share a grammar: chains of names or {groups}, then [attributes]."""

import re
from dataclasses import dataclass

from dlcore.base.errors import InputError
from dlcore.files.graphs.draft import ARROWS, Draft, unreadable
from dlcore.files.graphs.lines import QUOTED

_COMMENT = r"//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)"
OPENING = re.compile(
    rf"(?>\s+|{_COMMENT})*+(?:strict\s+)?(digraph|graph|dag|pdag|mag|pag)\b\s*+(?:{QUOTED}|[\w.]*+)\s*+\{{",
    re.IGNORECASE | re.DOTALL,
)
_NAME = r"-?[\w.]+"
_HTML = r"<(?:[^<>]|<[^<>]*+>)*+>"
_TOKEN = re.compile(
    rf"\s+|{_COMMENT}|({QUOTED}|<->|<-@|@->|@-@|->|<-|--|{_NAME}|{_HTML}|\S)", re.DOTALL
)
_MAX_DEPTH = 50
# The arrow for (tail, head), as Tetrad and causal-learn draw their marks.
_DRAWN = {"n>": "->", ">n": "<-", "nn": "--", ">>": "<->", "o>": "o->", ">o": "<-o"}


def parse_braces(text: str) -> Draft:
    opening = OPENING.match(text)
    if not opening:
        raise InputError("The graph does not begin with 'digraph {' or 'dag {'. Check its format.")
    tokens = [token for token in _TOKEN.finditer(text, opening.end()) if token[1]]
    parser = _Parser(text, tokens[::-1], opening[1].lower().endswith("graph"), Draft())
    parser.block({}, depth=0)
    if parser.tokens and parser.peek() != ";":
        raise parser.error("Nothing may follow the closing }.")
    return parser.draft


@dataclass
class _Parser:
    text: str
    tokens: list[re.Match[str]]
    """Those still to read, the next one last."""
    is_dot: bool
    draft: Draft

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[-1 - ahead][1] if len(self.tokens) > ahead else ""

    def skip(self, *texts: str) -> bool:
        return self.peek() in texts and bool(self.tokens.pop())

    def error(self, remedy: str) -> InputError:
        if not self.tokens:
            return InputError(
                "The graph ends before its closing }, so it is cut short. Save it again."
            )
        number = self.text.count("\n", 0, self.tokens[-1].start())
        return unreadable(number + 1, self.text.split("\n")[number], remedy)

    def name(self) -> str:
        token = self.peek()
        if not re.fullmatch(rf"{QUOTED}|{_NAME}|{_HTML}", token, re.DOTALL) or token in ARROWS:
            raise self.error("Put a name with signs other than letters, digits, _ and . in quotes.")
        self.tokens.pop()
        if token[0] not in '"<':
            return token
        return re.sub(
            r"\\(.)", lambda m: {'"': '"', "\n": ""}.get(m[1], m[0]), token[1:-1], flags=re.DOTALL
        )

    def attributes(self) -> dict[str, str]:
        found = {}
        while self.skip("["):
            while not self.skip("]"):
                if not self.skip(",", ";"):
                    key = self.name().lower()
                    found[key] = self.name() if self.skip("=") else ""
        return found

    def block(self, edge_style: dict[str, str], depth: int) -> list[str]:
        """Read up to the closing brace, and give the nodes within."""
        if depth > _MAX_DEPTH:
            raise self.error(f"Braces may nest {_MAX_DEPTH} deep.")
        nodes: list[str] = []
        while not self.skip("}"):
            if self.skip(";", ","):
                continue
            if self.peek(1) == "=":
                del self.tokens[-2:]
                self.name()
            elif self.is_dot and self.peek().lower() in ("graph", "node", "edge"):
                kind, style = self.name().lower(), self.attributes()
                edge_style = edge_style | style if kind == "edge" else edge_style
            else:
                nodes += self.chain(edge_style, depth)
        return list(dict.fromkeys(nodes))

    def chain(self, edge_style: dict[str, str], depth: int) -> list[str]:
        groups, arrows = [self.group(edge_style, depth)], []
        while self.peek() in ARROWS:
            arrows.append(self.tokens.pop()[1])
            groups.append(self.group(edge_style, depth))
        style = self.attributes()
        if not arrows:
            self.draft.hidden.update(groups[0] if {"latent", "unobserved"} & style.keys() else ())
            if style.get("label", r"\N") not in (r"\N", ""):
                self.draft.labels |= dict.fromkeys(groups[0], style["label"])
        style = edge_style | style
        for left, arrow, right in zip(groups, arrows, groups[1:], strict=False):
            if "invis" not in style.get("style", ""):
                self.draft.join(left, _as_drawn(arrow, style), right)
        return [name for group in groups for name in group]

    def group(self, edge_style: dict[str, str], depth: int) -> list[str]:
        if self.is_dot and self.peek().lower() == "subgraph":
            del self.tokens[-1 if self.peek(1) == "{" else -2 :]
        if self.skip("{"):
            return self.block(edge_style, depth + 1)
        names: list[str] = []
        while not names or (self.is_dot and self.skip(",")):
            end = self.tokens[-1].end() if self.tokens else 0
            names.append(self.name())
            # Unquoted, HLA-1 would be read as the nodes HLA and -1.
            if (
                self.peek().startswith("-")
                and self.peek() not in ARROWS
                and self.tokens[-1].start() == end
            ):
                raise self.error("Put a name with a hyphen in quotes.")
            while self.is_dot and self.skip(":"):
                self.name()  # a port
        self.draft.add(*names)
        return names


def _as_drawn(arrow: str, style: dict[str, str]) -> str:
    if arrow not in ("->", "--") or not {"dir", "arrowhead"} & style.keys():
        return arrow
    direction = style.get("dir", "forward" if arrow == "->" else "none")
    ends = [
        {"none": "n", "odot": "o"}.get(style.get(end, ""), ">") if direction in drawn else "n"
        for end, drawn in (("arrowtail", ("back", "both")), ("arrowhead", ("forward", "both")))
    ]
    return _DRAWN.get("".join(ends), "o-o")
