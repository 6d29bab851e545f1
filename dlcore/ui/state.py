"""The analysis that this tab shows, and every way to change it.

    analysis = state.analysis()                    # frozen: see dlcore.workspace.Analysis
    st.button("More", on_click=state.tune, kwargs={"hidden": 2})
    state.load(Analysis(study)); st.switch_page(navigation.page("explore"))   # open other data

The analysis lives in the store, and not in the tab. Each change is saved, can be undone, and
reaches the browser's other tabs. Make changes in callbacks, which run before anything is drawn.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dlcore.base.derived import derived
from dlcore.base.errors import InputError
from dlcore.graph import Knowledge
from dlcore.model import Settings
from dlcore.ui import keeping, tasks
from dlcore.workspace import Analysis, Candidate, SachsSource, Search, changes
from dlcore.workspace.analysis import leaving_out
from dlcore.workspace.examples import example
from dlcore.workspace.history import MAX_STEPS, Step
from dlcore.workspace.inputs import Inputs
from dlcore.workspace.records import Notes, Record, data_of
from dlcore.workspace.searches import METHOD_NAMES, Method, Request

_AHEAD = "left by undo"
"""A note of the analysis that Undo came from, and of the step at which it arrived."""
_LABELS = {
    "settings": "the change of dials",
    "positions": "the change of layout",
    "threshold": "the change of threshold",
    "compare": "the choice of a graph to compare with",
    "show_conditions": "showing or hiding the conditions",
    "selected": "the choice of the graph on show",
}


@dataclass
class Notice:
    warn: bool
    shown_at: tuple[str, str, int] | None = None


@dataclass
class Session:
    record: Record
    step: Step
    """As it was when this run began or last changed it, so that a page is drawn from one state."""

    @property
    def analysis(self) -> Analysis:
        return self.step.analysis

    @property
    def request(self) -> Request | None:
        return self.step.request


def session() -> Session:
    # Kept on the tab's run as well, since a page asks dozens of times and each look-up is slow.
    return derived(get_script_run_ctx(), "session", _stored_session)


def _stored_session() -> Session:
    if "session" not in st.session_state:
        _show_latest()
    return st.session_state.session


def analysis() -> Analysis:
    return session().analysis


def notes() -> Notes:
    """What pages remember about this analysis, for `widgets.kept`."""
    return session().record.notes


def tell(text: str, warn: bool = True) -> None:
    """Say something at the top of the page, until it is dismissed or the user moves on."""
    st.session_state.setdefault("notices", {})[text] = Notice(warn)


def dismiss(text: str) -> None:
    st.session_state.notices.pop(text, None)


def notices(page: str) -> dict[str, Notice]:
    """Those that still hold, with what the store has to tell."""
    shelf, record = keeping.shelf(), session().record
    while shelf.notices:
        tell(shelf.notices.pop(0))
    told, now = st.session_state.setdefault("notices", {}), (page, record.id, record.history.at)
    for text, notice in list(told.items()):
        notice.shown_at = notice.shown_at or now
        if notice.shown_at != now:
            del told[text]
    return told


def refresh() -> None:
    """Take up what other tabs and finished jobs have done."""
    was, shelf = session().record, keeping.shelf()
    if record := shelf.records.get(was.id):
        with suppress(InputError):  # its files have been damaged since, which is told below
            return show(record)
    elif was.kept and not shelf.notices:
        tell(f"The analysis '{was.name}' has been deleted, or its time on the server ran out.")
    return _show_latest()


def show(record: Record) -> None:
    """Switch to an analysis of this browser's."""
    step = record.history.present
    current = st.session_state.setdefault("session", Session(record, step))
    if current.record is not record or current.analysis.study != step.analysis.study:
        tasks.forget()
    current.record, current.step = record, step
    keeping.shelf().see(record)


def _show_latest() -> None:
    shelf = keeping.shelf()
    for record in shelf.recent():
        try:
            return show(record)
        except InputError as error:
            tell(str(error))
    return show(shelf.add(changes.first_step(example(SachsSource())), kept=False))


def edit(label: str, change: Callable[[Step], Step]) -> None:
    """Make a change. `label` completes "Undo ..."."""
    seen = session()
    record, study = seen.record, seen.analysis.study
    refresh()
    if seen.record is not record or seen.analysis.study != study:
        tell("The data had been changed in another tab, so this change was not made.")
        return
    record.edit(label, change)
    record.notes[_AHEAD] = None
    show(record)


def apply(label: str, change: Callable[[Analysis], Analysis]) -> None:
    edit(label, lambda step: replace(step, analysis=change(step.analysis)))


def change(**fields: Any) -> None:
    """Replace fields of the analysis."""
    label = next((_LABELS[name] for name in fields if name in _LABELS), "the last change")
    apply(label, lambda old: replace(old, **fields))


def amend(change: Callable[[Analysis], Analysis]) -> None:
    """Complete the analysis with something that is no change of the user's, and needs no Undo."""
    current = session()
    if (changed := change(current.analysis)) != current.analysis:
        seen, current.step = current.step, replace(current.step, analysis=changed)
        with current.record.lock:
            if current.record.history.present is seen:
                current.record.update(lambda history: history.amended(current.step))


def tune(**dials: Any) -> None:
    """Replace fields of its settings."""
    apply(
        _LABELS["settings"],
        lambda old: replace(old, settings=replace(old.settings, **dials), selected=None),
    )


def positions() -> Mapping[str, tuple[float, float]]:
    return analysis().positions


def move(places: Mapping[str, tuple[float, float]]) -> None:
    exact = {name: (float(x), float(y)) for name, (x, y) in places.items()}
    apply(_LABELS["positions"], lambda old: replace(old, positions={**old.positions, **exact}))


def keep_places(places: Mapping[str, tuple[float, float]]) -> None:
    """Nodes that were just drawn for the first time stay where they are from now on."""
    if places.keys() - positions().keys():
        amend(lambda old: replace(old, positions={**places, **old.positions}))


def load(new: Analysis | Step, name: str | None = None) -> None:
    """Begin another analysis, and keep this one. If it has no graph yet, a search starts."""
    step = new if isinstance(new, Step) else changes.first_step(new)
    shelf, current = keeping.shelf(), st.session_state.get("session")
    show(shelf.add(step, name, current.record if current else next(iter(shelf.recent()), None)))


def correct(label: str, new: Analysis, inputs: Inputs | None = None) -> None:
    """Put corrected data under the analysis. Every choice that still applies is kept."""
    shelf = keeping.shelf()
    shelf.store.make_room(data_of(Step(new, inputs=inputs)))
    edit(label, lambda step: carried_over(step, new, inputs))
    shelf.limit_undo(session().record)


def carried_over(step: Step, new: Analysis, inputs: Inputs | None) -> Step:
    corrected, lost = changes.corrected(step, new, inputs)
    if lost:
        tell(
            f"Left out {' and '.join(lost)} that named variables no longer in the data. "
            "Undo brings everything back."
        )
    return corrected


def undoable() -> str | None:
    """What Undo would undo."""
    record = session().record
    if record.history.at:
        return record.history.present.label
    before = not record.history.clipped and keeping.shelf().records.get(record.follows or "")
    return f"the switch from '{before.name}'" if before else None


def why_no_undo() -> str:
    if session().record.history.clipped:
        return f"Undo goes back no further. It holds up to {MAX_STEPS} changes."
    return "There is nothing to undo."


def redoable() -> str | None:
    history = session().record.history
    if after := _left_by_undo():
        return f"the switch to '{after.name}'"
    return history.steps[history.at + 1].label if history.at + 1 < len(history.steps) else None


def undo() -> None:
    """One change back. Before an analysis's first change lies the analysis that it replaced."""
    current = session()
    record = current.record
    if record.history.at:
        record.update(lambda history: history.moved(-1))
    elif undoable():
        before = keeping.shelf().records[str(record.follows)]
        before.notes[_AHEAD] = [record.id, before.history.at]
        record = before
    show(record)


def redo() -> None:
    current = session()
    if after := _left_by_undo():
        current.record.notes[_AHEAD] = None
        show(after)
    else:
        current.record.update(lambda history: history.moved(+1))
        show(current.record)


def _left_by_undo() -> Record | None:
    record = session().record
    left, at = record.notes.get(_AHEAD) or ("", None)
    return keeping.shelf().records.get(left) if at == record.history.at else None


def delete(record: Record) -> None:
    keeping.shelf().delete(record)
    if record is session().record:
        _show_latest()


def search(method: Method = "discover", settings: Settings | None = None, **options: float) -> None:
    """With no settings, the search chooses all that it can from the data."""
    ask(Request(method, settings or leaving_out(analysis().settings), options))


def ask(request: Request) -> None:
    label = "the search" if request.method == "discover" else METHOD_NAMES[request.method]
    edit(label, lambda step: replace(step, request=request))


def put_candidate(candidate: Candidate) -> None:
    """Add a candidate, in place of any of the same name."""
    apply(f"the change of '{candidate.name}'", lambda old: changes.with_candidate(old, candidate))


def add_candidate(candidate: Candidate) -> str:
    """Add a candidate beside the others, and return the name that it got."""
    named = replace(candidate, name=changes.free_name(analysis(), candidate))
    apply(f"adding '{named.name}'", lambda old: changes.with_candidate(old, named))
    return named.name


def remove_candidate(name: str) -> None:
    apply(f"removing '{name}'", lambda old: changes.without_candidate(old, name))


def remove_search(search: Search) -> None:
    apply(
        "removing a search's graphs",
        lambda old: replace(old, found=tuple(s for s in old.found if s != search), selected=None),
    )


def know(knowledge: Knowledge) -> None:
    edit("the change of prior knowledge", lambda step: changes.with_knowledge(step, knowledge))
