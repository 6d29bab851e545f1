"""The part of a graph that one picture can show legibly, and the words that say which it is."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from dlcore.base.errors import InputError, require_count
from dlcore.base.phrases import counted
from dlcore.figures.arrangements import along_paths, in_columns
from dlcore.figures.geometry import Positions, half_size, shortened, wrapped
from dlcore.figures.placement import COMPACT, place
from dlcore.graph import Edge, require_known
from dlcore.graph.web import Reach, Web

MOST_DRAWN_WHOLE = 30
"""In variables. The names of more are too small to read in one picture."""
_MOST_OPENING, _MOST_IN_COLUMN, _MOST_PATHS, _MOST_ON_PATHS = 20, 12, 5, 14
_SPARE_EDGES = 10
"""Those that are drawn beyond the ones that hold a part together."""
_MOST_TANGLED = 16
"""Among more edges, those that skip a column or run back would hide the rest."""


@dataclass(frozen=True)
class Focus:
    """Which part of a graph to draw. With no `variable`, a large graph's strongest part.

    Parameters
    ----------
    variable
        It stands between its causes and its effects.
    depth
        How many steps of those to show.
    other
        In place of them, the strongest paths between the two variables, in both directions.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag("ABCD", [("A", "B"), ("B", "C"), ("C", "D")])
    >>> dl.figures.draw_graph(chain, focus=dl.figures.Focus("B")).note
    'B has 1 direct cause and 1 direct effect.'
    """

    variable: str | None = None
    depth: int = 1
    other: str | None = None

    def __post_init__(self) -> None:
        require_count("depth", self.depth)
        if self.other is not None and self.variable in (None, self.other):
            raise InputError("Paths join two different variables. Give `variable` and `other`.")

    @property
    def named(self) -> tuple[str, ...]:
        """The variables that it is about."""
        return tuple(name for name in (self.variable, self.other) if name is not None)

    def is_partial(self, variables: Collection[str]) -> bool:
        """Whether it leaves anything out of a graph of these `variables`."""
        return self.variable is not None or is_large(variables)


@dataclass(frozen=True)
class Part:
    variables: tuple[str, ...]
    edges: tuple[Edge, ...]
    """Those to draw."""
    note: str
    within: tuple[Edge, ...] = ()
    """Around a variable, all that the focus takes in, the nearest first."""
    places: Positions = field(default_factory=dict)
    paths: tuple[tuple[str, ...], ...] = ()
    """Between two variables, the strongest in each direction, drawn or not."""
    flows: frozenset[Edge] = frozenset()
    """The edges from one column to the next."""


def is_large(variables: Collection[str]) -> bool:
    return len(variables) > MOST_DRAWN_WHOLE


def part_in(focus: Focus, variables: Sequence[str], web: Web, preferred: Web, what: str) -> Part:
    """With no variable in focus, it is made of the `preferred` edges, and `what` describes it."""
    require_known(set(focus.named), variables)
    if focus.variable is None:
        return _opening(variables, web, preferred, what)
    if focus.other is None:
        return _around(focus.variable, focus.depth, web)
    return _between(focus.variable, focus.other, web)


def unweighted(edges: Iterable[Edge]) -> Web:
    """Edges between well-connected variables count as a little stronger."""
    edges = list(edges)
    degrees = Counter(name for edge in edges for name in edge)
    return Web({(a, b): 0.6 - 0.2 / (degrees[a] + degrees[b]) for a, b in edges})


def _opening(variables: Sequence[str], web: Web, preferred: Web, what: str) -> Part:
    # The verdict names the two strongest edges, so both are in the picture.
    frame = preferred.grown(islice(preferred.strengths, 2), _MOST_OPENING)
    if not frame:
        return Part((), (), f"No edge joins any of the {len(variables):,} variables.")
    shown = tuple(dict.fromkeys(name for edge in frame for name in edge))
    edges = _filled(frame, preferred.strengths, shown, preferred)
    note = (
        f"{what}: {len(shown)} of {len(variables):,} variables, "
        f"{len(edges)} of {counted(len(web.strengths), 'edge')}."
    )
    halves = {name: half_size(wrapped(name)) for name in shown}
    return Part(shown, edges, note, places=place(halves, edges, {}, COMPACT))


def _around(variable: str, depth: int, web: Web) -> Part:
    (causes, up), (effects, down) = (web.walk(variable, depth, side) for side in (True, False))
    steps = {edge: min(up.get(edge, depth), down.get(edge, depth)) for edge in up | down}
    within = sorted(steps, key=lambda edge: (steps[edge], -web.strengths[edge]))
    few = len(within) <= _MOST_TANGLED
    columns, frame = _columns(variable, causes, effects, crossing=few)
    column_of = {name: k for k, names in columns.items() for name in names}
    onward = {(a, b) for a, b in within if a in column_of and column_of.get(b) == column_of[a] + 1}
    edges = _filled(frame, (edge for edge in within if few or edge in onward), column_of, web)
    kind, scope = ("direct ", "") if depth == 1 else ("", f" within {depth} steps")
    note = (
        f"{shortened(variable, 24)} has {_some(len(causes), kind + 'cause')} and "
        f"{_some(len(effects), kind + 'effect')}{scope}"
    )
    if both := len(causes.keys() & effects.keys()):
        note += f"; {both:,} {'is' if both == 1 else 'are'} both, by feedback"
    note += "."
    if len(edges) < len(within):
        nodes = len(column_of) - 1
        which = "all" if nodes == len(causes | effects) else str(nodes)
        note += f" Drawn: {which}, by the main routes ({len(edges)} of {len(within):,} edges)."
    flows = frozenset((a, b) for a, b in onward if (b, a) not in web.strengths)
    places = in_columns(columns, frame)
    return Part(tuple(column_of), edges, note, tuple(within), places, flows=flows)


def _columns(
    variable: str, causes: dict[str, Reach], effects: dict[str, Reach], crossing: bool
) -> tuple[dict[int, list[str]], list[Edge]]:
    """The variables by column, with causes below 0, and the edge that leads to each.

    Two partners in a loop of two share the variable's own column, where nothing hides their
    edges. With `crossing`, an edge may come from the other side, where a loop has put its start.
    """
    ways = [(1, *each) for each in effects.items()] + [(-1, *each) for each in causes.items()]
    ways.sort(key=lambda each: (each[2].steps, -each[0], -each[2].strength))
    columns, frame, column_of = {0: [variable]}, [], {variable: 0}
    for side, name, (steps, _, via) in ways:
        if name in column_of or via not in column_of:
            continue
        same_side = side * column_of[via] >= 0
        column = column_of[via] + side if same_side else side * steps
        mutual = all(name in each and each[name].steps == 1 for each in (causes, effects))
        if mutual and len(columns[0]) < 3:
            column = 0
        if (same_side or crossing) and len(columns.get(column, ())) < _MOST_IN_COLUMN:
            columns.setdefault(column, []).append(name)
            column_of[name] = column
            frame.append((via, name) if side > 0 else (name, via))
    return columns, frame


def _between(first: str, second: str, web: Web) -> Part:
    ways = [web.paths(*ends, _MOST_PATHS + 1) for ends in ((first, second), (second, first))]
    drawn: list[tuple[str, ...]] = []
    shown = dict.fromkeys((first, second))
    # Of two directions the way back gets one path, since more would tangle with the others.
    there, back = ways if ways[0] else ways[::-1]
    for rank, path in enumerate([*there[:1], *back[:1], *there[1:_MOST_PATHS]]):
        if rank <= bool(back) or len(shown | dict.fromkeys(path)) <= _MOST_ON_PATHS:
            drawn.append(path)
            shown |= dict.fromkeys(path)
    a, b = shortened(first, 24), shortened(second, 24)
    forth, again = (
        _paths_in_words(sum(path[0] == start for path in drawn), len(paths))
        for start, paths in zip((first, second), ways, strict=True)
    )
    note = f"From {a} to {b}: {forth}. Back: {again}."
    if not drawn:
        note = f"No directed path joins {a} and {b}, in either direction."
    edges = tuple(dict.fromkeys(edge for path in drawn for edge in pairwise(path)))
    ends = (there[0][0], there[0][-1]) if there else (first, second)
    places = along_paths(*ends, sorted(drawn, key=back.__contains__))
    listed = tuple(path for paths in ways for path in paths[:_MOST_PATHS])
    return Part(tuple(shown), edges, note, edges, places, listed)


def _paths_in_words(drawn: int, found: int) -> str:
    if drawn == found:
        return _some(found, "path")
    return f"the {drawn} strongest paths" if drawn > 1 else "the strongest path"


def _some(count: int, noun: str) -> str:
    return counted(count, noun) if count else f"no {noun}"


def _filled(
    frame: list[Edge], others: Iterable[Edge], shown: Collection[str], web: Web
) -> tuple[Edge, ...]:
    """The frame, and the first of the other edges among its variables. No loop of two is halved."""
    shown, held = set(shown), set(frame)
    spare = (edge for edge in others if edge not in held and {*edge} <= shown)
    edges = [*frame, *islice(spare, _SPARE_EDGES)]
    return tuple(dict.fromkeys([*edges, *((b, a) for a, b in edges if (b, a) in web.strengths)]))
