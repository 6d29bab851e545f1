"""One user's analysis, and every way to change it.

    analysis = state.analysis()                    # frozen: see dlcore.workspace.Analysis
    st.button("More", on_click=state.tune, kwargs={"hidden": 2})
    state.load(Analysis(study)); st.switch_page(navigation.page("explore"))   # open data in Explore

Make changes in callbacks, which run before anything is drawn.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import streamlit as st

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.graph import Dag, Knowledge, MixedGraph, class_size
from dlcore.inference.ranking import max_candidates
from dlcore.model import Settings, bic_penalty
from dlcore.ui import tasks
from dlcore.ui.examples import example
from dlcore.workspace import Analysis, Candidate, SachsSource, SimulatedSource
from dlcore.workspace.analysis import Method

_EARLIER_ANALYSES = 8
_EARLIER_VALUES = 2_000_000


@dataclass(frozen=True)
class Request:
    """A search that is yet to finish."""

    method: Method = "discover"
    settings: Settings | None = None
    """None has the search choose them."""
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Session:
    analysis: Analysis
    earlier: list[Analysis] = field(default_factory=list)
    """Analyses of other data, the latest first, so that loading loses nothing."""
    request: Request | None = None
    notice: str = ""
    """Shown once, at the top of the page."""


def session() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session(example(SachsSource()))
    return st.session_state.session


def analysis() -> Analysis:
    return session().analysis


def change(**fields: Any) -> None:
    """Replace fields of the analysis."""
    session().analysis = replace(analysis(), **fields)


def tune(**dials: Any) -> None:
    """Replace fields of its settings."""
    change(settings=replace(analysis().settings, **dials), selected=None)


def positions() -> Mapping[str, tuple[float, float]]:
    return analysis().positions


def move(places: Mapping[str, tuple[float, float]]) -> None:
    change(positions={**positions(), **places})


def keep_places(places: Mapping[str, tuple[float, float]]) -> None:
    """Nodes that were just drawn for the first time stay where they are from now on."""
    if places.keys() - positions().keys():
        change(positions={**places, **positions()})


def load(new: Analysis, keep_old: bool = True) -> None:
    """Switch to another analysis. If it has no graph yet, a search starts."""
    current = session()
    tasks.forget()
    earlier = [old for old in [current.analysis] * keep_old + current.earlier if old is not new]
    values = accumulate(old.study.total_size * len(old.study.variables) for old in earlier[1:])
    kept = 1 + sum(total <= _EARLIER_VALUES for total in values)
    current.earlier = earlier[: min(kept, _EARLIER_ANALYSES)]
    current.analysis, current.request = new, None
    if not new.candidates and not new.found:
        search()


def load_data(new: Analysis) -> None:
    """Like `load`, but other data of the same kind keep the user's graphs and knowledge."""
    old, variables = analysis(), new.study.variables
    if (old.study, old.source) == (new.study, new.source):
        return
    if type(old.source) is not type(new.source) or isinstance(new.source, SimulatedSource):
        load(new)
        return
    graphs = {c.name: MixedGraph.of(c.graph) for c in old.candidates}
    lost = [n for n, g in graphs.items() if {v for l in g.links for v in l[:2]} - {*variables}]
    kept = tuple(_over(c, variables) for c in old.candidates if c.name not in lost)
    new = replace(new, candidates=kept)
    try:
        old.knowledge.matrices(variables)
        new = replace(new, knowledge=old.knowledge)
    except InputError:
        lost.append("prior knowledge")
    if variables == old.study.variables:
        new = replace(new, positions=old.positions, reference=old.reference, compare=old.compare)
    if is_sachs := isinstance(new.source, SachsSource):
        penalty = penalty_at(penalty_multiple(old), new)
        new = replace(new, settings=replace(old.settings, penalty=penalty))
    corrected = getattr(old.source, "names", None) == getattr(new.source, "names", None)
    load(new, keep_old=bool(lost) or not corrected)
    if not is_sachs or old.found:
        search(settings=new.settings if is_sachs else None)
    if lost:
        session().notice = (
            f"Left out {listed(lost)}: the new data lack some of the variables named there. "
            "'Earlier data', on the Data page, brings everything back."
        )


def _over(candidate: Candidate, variables: tuple[str, ...]) -> Candidate:
    graph = candidate.graph
    if graph.variables == variables:
        return candidate
    moved = graph.over(variables) if isinstance(graph, Dag) else MixedGraph(variables, graph.links)
    return replace(candidate, graph=moved)


def search(method: Method = "discover", settings: Settings | None = None, **options: float) -> None:
    session().request = Request(method, settings, options)


def put_candidate(candidate: Candidate) -> None:
    """Add a candidate, in place of any of the same name."""
    current, graph = analysis(), candidate.graph
    most = max_candidates(len(current.study.variables))
    named = {other.name: other for other in current.candidates} | {candidate.name: candidate}
    # Counting a class takes no time, and listing one of millions would.
    whole = candidate.whole_class and isinstance(graph, Dag)
    count = class_size(graph) if whole and isinstance(graph, Dag) else len(candidate.dags)
    others = sum(len(other.dags) for other in named.values() if other is not candidate)
    if count + others + sum(len(found.graphs) for found in current.found) > most:
        raise InputError(
            f"'{candidate.name}' stands for {count:,} graphs, and at most {most:,} in all can be "
            "ranked for this many variables. Remove candidates, or let the search find a graph."
        )
    change(candidates=tuple(named.values()))


def add_candidate(candidate: Candidate) -> str:
    """Add a candidate beside the others, and return the name that it got."""
    taken = {other.name: other for other in analysis().candidates}
    name, copy = candidate.name, 1
    while name in taken and taken[name].graph != candidate.graph:
        copy += 1
        name = f"{candidate.name} ({copy})"
    put_candidate(replace(candidate, name=name))
    return name


def remove_candidate(name: str) -> None:
    change(candidates=tuple(c for c in analysis().candidates if c.name != name), selected=None)


def remove_search(method: Method) -> None:
    change(found=tuple(s for s in analysis().found if s.method != method), selected=None)


def know(knowledge: Knowledge) -> None:
    """Set the prior knowledge. A search that it overtakes is run again."""
    change(knowledge=knowledge, selected=None)
    current = analysis()
    searched = any(found.method == "discover" for found in current.found)
    if not session().request and (searched or not has_admitted_graph(current)):
        search(settings=current.settings)


def has_admitted_graph(of: Analysis) -> bool:
    if not (of.candidates or of.found):
        return False
    try:
        return not of.knowledge or bool(of.knowledge.admitted(of.graphs, of.study.variables))
    except InputError:
        return False


def penalty_multiple(of: Analysis) -> float:
    """λ in multiples of BIC's."""
    size = of.study.total_size
    return round(of.settings.penalty_for(size) / bic_penalty(size), 6)


def penalty_at(multiple: float, of: Analysis) -> float | None:
    """The `Settings.penalty` of this multiple of BIC's."""
    default = penalty_multiple(replace(of, settings=Settings()))
    return None if multiple == default else multiple * bic_penalty(of.study.total_size)
