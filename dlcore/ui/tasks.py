"""Long calls from a page: cached, in the background, with progress and Cancel."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dlcore.ui import keeping
from dlcore.ui.echoes import is_poll
from dlcore.ui.widgets import literal, show_error
from dlcore.workspace.cache import CACHE, MISSING, call_key
from dlcore.workspace.jobs import Job, Pool, Watcher

Value = TypeVar("Value")

SERVER = "server"
"""The user of the work that is done at start-up."""
PATIENCE = 0.7
"""Seconds for which a page waits, so that quick work shows no progress bar."""
_POLL_SECONDS = 0.3


def _is_present(tab: Any) -> bool:
    return tab == SERVER or not runtime.exists() or runtime.get_instance().is_active_session(tab)


POOL = Pool(CACHE, _is_present)


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    value: Value | None
    """The result. Until it is ready, the last one under the same label, or None."""
    fresh: bool
    """Whether `value` is the result of these very arguments."""
    cancelled: bool = False
    """After Cancel, a call that returns what it has so far still gives a fresh value."""
    partial: Any = None
    error: str | None = None

    @property
    def stale(self) -> bool:
        return self.value is not None and not self.fresh

    @property
    def running(self) -> bool:
        return not (self.fresh or self.cancelled or self.error)


@dataclass
class _Slot:
    """What one user has under one label."""

    key: Hashable = None
    job: Job | None = None
    value: Any = None
    fresh: bool = False
    cancelled: bool = False
    early: bool = False
    """Whether the page shows the job's partial result in place of the last whole one."""
    shown: Any = None
    """That partial result, as of the last run of the page."""

    @property
    def stale(self) -> bool:
        return self.value is not None and not self.fresh and self.shown is None

    @property
    def outrun(self) -> bool:
        """Whether there is something new for the page to show."""
        job = self.job
        return self.ended or bool(self.early and job and job.partial is not self.shown)

    @property
    def ended(self) -> bool:
        """Cancel waits only for a long job that is stopping, which may return what it has."""
        job = self.job
        return not job or job.ended.done() or (self.cancelled and not (job.stopping and job.long))


def background(
    label: str,
    call: Callable[..., Value],
    *,
    long: bool = True,
    publish: str | None = None,
    draw: Callable[[Any], None] | None = None,
    early: bool = False,
    lasting: bool = True,
    on_result: Callable[[Value], None] | None = None,
) -> Outcome[Value]:
    """Run `call(progress=...)` once for each content of its arguments, without blocking the page.

        outcome = background("Resampling", partial(bootstrap, ranking, rounds=100))
        if outcome.value is not None:
            with dimmed(outcome.stale):
                ...

    `call` is a `functools.partial` of a module's function. Progress, Cancel, Start again and
    errors are drawn here, in one element, and the page reruns when the call ends. `label` is
    shown, and names the task: new arguments under the same label end the earlier call. It outlasts
    a reload. `long=False` is for refits that follow a dial. `publish` names the keyword
    through which the call takes a callback for partial results; `draw(partial)` shows the latest.
    With `early`, the page shows them itself: it goes on at the first, and reruns at each.
    With `lasting=False`, the caller deals with an error or a Cancel, and then calls `forget`.
    `on_result` gets a whole result in the job's thread, even if the tab is gone by then.
    """
    slots = st.session_state.setdefault("tasks", {})
    slot, key = slots.setdefault(label, _Slot()), call_key(call, (), {})

    def work(job: Job) -> Value:
        return call(progress=job, **({publish: job.publish} if publish else {}))

    abandoned = slot.job and slot.job.stopping and not slot.cancelled
    if key != slot.key or abandoned:
        if (value := CACHE.get(key)) is MISSING:
            slot = _Slot(
                key,
                POOL.submit(Watcher(id(keeping.shelf()), _tab(), label), key, work, long),
                slot.value,
            )
        else:
            POOL.release(_tab(), label)
            slot = _Slot(key, None, value, fresh=True)
        slots[label] = slot
        if slot.job and on_result:
            slot.job.on_result(on_result)
        if slot.job:
            slot.job.wait(PATIENCE, or_partial=early)
    job = slot.job
    ended = slot.ended
    if job and job.ended.done() and job.value is not None:
        slot.value, slot.fresh = job.value, True
    error = job.error if job else None
    outcome = Outcome(slot.value, slot.fresh, slot.cancelled and ended, job and job.partial, error)
    slot.early, slot.shown = early, outcome.partial if early else None
    # Always one element, so that those after it keep their places and are not rebuilt.
    if not ended:
        _watch(label, slot, draw)
    elif error and lasting:
        show_error(error)
    elif slot.cancelled and lasting:
        with st.container(horizontal=True, vertical_alignment="center"):
            older = " The result below is out of date." if slot.stale else ""
            st.caption(f"{label} was cancelled.{older}", width="content")
            st.button("Start again", key=f"again {label}", on_click=_restart, args=(slot,))
    else:
        st.empty()
    return outcome


def is_at_hand(call: Callable[..., Any]) -> bool:
    """Whether `background` would only fetch this call's result, or join this user's run of it."""
    key = call_key(call, (), {})
    return CACHE.get(key) is not MISSING or POOL.is_running(key, id(keeping.shelf()))


def precompute(call: Callable[..., Value], long: bool = False) -> Value | None:
    """Do at start-up what `background` will be asked for. A user who comes early joins in."""
    watcher = Watcher(SERVER, SERVER, "start")
    job = POOL.submit(watcher, call_key(call, (), {}), lambda job: call(progress=job), long)
    job.wait()
    return job.value


def forget(label: str | None = None) -> None:
    """End this user's task and drop its last result; with no label, all of their tasks."""
    slots = st.session_state.get("tasks", {})
    for name in [label] if label else list(slots):
        if slots.pop(name, None):
            POOL.release(_tab(), name)


@st.fragment(run_every=_POLL_SECONDS)
def _watch(label: str, slot: _Slot, draw: Callable[[Any], None] | None) -> None:
    job = slot.job
    if job is None or slot.outrun:
        st.rerun()
    doing = [literal(job.text), str(job.time_left)] if job.started else ["waiting for a free core"]
    text = " · ".join(filter(None, [f"**{label}**", *(["stopping"] if slot.cancelled else doing)]))
    if slot.stale:
        text += " · :orange-badge[The result shown is out of date]"
    elif slot.shown is not None:
        text += " · :orange-badge[The result shown is only the best so far]"
    # A refit's bar floats over the old result, so that the page does not jump with each dial.
    floats = not job.long and (slot.stale or slot.shown is not None)
    key = f"{'floating' if floats else 'progress'}-{label}"
    with st.container(horizontal=True, vertical_alignment="center", key=key):
        st.progress(job.share, text)
        st.button("Cancel", key=f"cancel {label}", on_click=_cancel, args=(label, slot))
    if draw and job.partial is not None:
        draw(job.partial)
    # A refit is shown as soon as it ends, and not at the next poll.
    if is_poll() and not job.long and job.wait(0.8 * _POLL_SECONDS):
        st.rerun()


def _cancel(label: str, slot: _Slot) -> None:
    if slot.job and not slot.job.ended.done():
        slot.cancelled = True
        POOL.release(_tab(), label)


def _restart(slot: _Slot) -> None:
    slot.key = None


def _tab() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else SERVER
