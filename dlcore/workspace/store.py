"""Every browser's analyses: in bounded memory, or on the disk as well.

A browser is known by a secret, and only that secret leads to its shelf.
"""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock, RLock, Timer
from weakref import WeakSet

from dlcore.base.errors import InputError
from dlcore.workspace.analysis import Analysis
from dlcore.workspace.disk import DAMAGE, Folder, make_private, write_json
from dlcore.workspace.history import History, Step
from dlcore.workspace.origins import short_name
from dlcore.workspace.records import Notes, Record, data_of, new_id, parts_of

MAX_BYTES = 2_000_000_000
MAX_ANALYSES = 20
"""Of one browser, where there is only memory."""
MAX_UNDO_BYTES = 1_000_000_000
"""Of the rows and files that only an analysis's other steps hold."""
KEPT_HOURS = 12
"""How long memory holds the analyses of a browser that stays away: a school day."""
_IN_USE_SECONDS = 2 * 3600
_UNLOAD_SECONDS = 1800
_SAVE_DELAY = 0.3
"""Lets the page be drawn first, and a burst of changes be written once."""
_HEADING = ("name", "follows", "kept", "about", "changed_at", "seen_at")


class Shelf:
    """One browser's analyses."""

    def __init__(self, store: Store, path: Path | None) -> None:
        self.store, self.path = store, path
        self.records: dict[str, Record] = {}
        self.notices: list[str] = []
        """What happened to them in the user's absence. Whoever shows one takes it."""
        self.trouble: str | None = None
        """Why the last save failed."""
        self.seen_at = time.time()
        self.notes = Notes(lambda _: store.save_soon(self))
        self._folders: dict[Record, Folder] = {}
        self._unsaved: set[Record] = set()
        if path:
            self._list(path)

    def recent(self) -> list[Record]:
        """The one last seen first."""
        return sorted(self.records.copy().values(), key=lambda record: -record.seen_at)

    def add(
        self, step: Step, name: str | None = None, follows: Record | None = None, kept: bool = True
    ) -> Record:
        """A new analysis, unless one with the same start is here and has never been changed."""
        with self.store.lock:
            record = next((r for r in self.recent() if _is_untouched(r, step)), None)
            if record is None:
                if kept:  # the opening example is shared, and a full server must still open
                    self.store.make_room(parts_of(step))
                title = self._free_name(name or short_name(step.analysis.source))
                record = Record(self, title, History((step,)), kept=kept)
                self.records[record.id] = record
            if follows and follows is not record:
                record.follows = follows.id
            record.kept |= kept
            self.see(record)
            for old in self.recent()[MAX_ANALYSES:] if self.path is None else ():
                self.drop(old, f"this server holds {MAX_ANALYSES} analyses for each browser")
            return record

    def see(self, record: Record) -> None:
        """Note that it is on screen."""
        switched = self.recent()[:1] != [record] or record not in self._folders
        self.seen_at = record.seen_at = time.time()
        if switched:
            self.changed(record)

    def rename(self, record: Record, name: str) -> None:
        if (name := name.strip()) and name != record.name:
            record.name, record.kept = self._free_name(name), True
            record.revision += 1
            self.changed(record)

    def delete(self, record: Record) -> None:
        with self.store.saving:
            self.records.pop(record.id, None)
            self._unsaved.discard(record)
            self._erase(record)

    def drop(self, record: Record, why: str) -> None:
        self.delete(record)
        if record.kept:
            self.notices.append(f"The analysis '{record.name}' was dropped, because {why}.")

    def limit_undo(self, record: Record, most: float = MAX_UNDO_BYTES) -> None:
        """Drop the steps that lie beyond so many bytes of other data."""
        with record.lock:
            history = record.history
            held, first, end = dict(data_of(history.present)), history.at, history.at + 1
            most += sum(held.values())

            def takes(step: Step) -> bool:
                if fits := sum((held | data_of(step)).values()) <= most:
                    held.update(data_of(step))
                return fits

            while first and takes(history.steps[first - 1]):
                first -= 1
            while end < len(history.steps) and takes(history.steps[end]):
                end += 1
            if end - first < len(history.steps):
                record.update(lambda history: history.within(first, end))
                self.notices.append(
                    f"To make room, Undo in '{record.name}' no longer reaches every earlier "
                    "reading of its data. The analysis itself is whole."
                )

    def changed(self, record: Record) -> None:
        if self.path and (record.kept or record.attempt or record in self._folders):
            self._unsaved.add(record)
            self.store.save_soon(self)

    def load(self, record: Record) -> History:
        try:
            history, record.attempt = self._folders[record].read()
        except DAMAGE as error:
            raise InputError(
                f"The analysis '{record.name}' cannot be read from {self.path}: {error}. "
                "Open another, or delete it on the Data page."
            ) from None
        return history

    def save(self) -> None:
        """Write what has changed. The store calls this, one shelf at a time."""
        if self.path is None:
            return
        self.trouble = None
        for record in list(self._unsaved):
            self._unsaved.discard(record)
            try:
                self._save(record, self.path)
            except DAMAGE as error:
                self._unsaved.add(record)
                cause = error.__context__ if isinstance(error, InputError) else error
                self.trouble = str(getattr(cause, "strerror", None) or error)
        with suppress(*DAMAGE):
            make_private(self.path)
            write_json(self.path / "notes.json", dict(self.notes))

    def unload(self, record: Record) -> None:
        """Free the memory of one that is safely on the disk."""
        with self.store.saving, record.lock:
            if record in self._folders and record not in self._unsaved:
                record.loaded = record.attempt = None
                self._folders[record].forget()

    def _save(self, record: Record, path: Path) -> None:
        if self.records.get(record.id) is not record:
            return
        if record.loaded and not (record.kept or record.attempt):
            # The opening example was on the disk only for an upload that waited beside it.
            self._erase(record)
            return
        folder = self._folders.setdefault(record, Folder(path / record.id))
        if (history := record.loaded) and folder.changed_elsewhere():
            # The app runs twice. Each run's version is kept.
            self.records[(other := new_id())] = self.records.pop(record.id)
            record.id, record.name = other, self._free_name(record.name)
            folder = self._folders[record] = Folder(path / other)
        heading = {name: getattr(record, name) for name in _HEADING}
        folder.write(heading | {"notes": dict(record.notes)}, history, record.attempt)

    def _erase(self, record: Record) -> None:
        if folder := self._folders.pop(record, None):
            shutil.rmtree(folder.path, ignore_errors=True)

    def _list(self, path: Path) -> None:
        with suppress(*DAMAGE):
            self.notes.update(json.loads((path / "notes.json").read_bytes()))
        for place in path.glob("*/record.json"):
            folder = Folder(place.parent)
            try:
                heading = folder.heading()
                about = {name: heading[name] for name in _HEADING}
                record = Record(self, loaded=None, id=folder.path.name, **about)
                record.notes.update(heading["notes"])
            except DAMAGE:
                self.notices.append(f"An analysis is damaged, and is left in {folder.path}.")
                continue
            self.records[record.id], self._folders[record] = record, folder

    def _free_name(self, name: str) -> str:
        taken = {record.name for record in self.recent()}
        names = (name, *(f"{name} ({k})" for k in range(2, len(taken) + 2)))
        return next(free for free in names if free not in taken)


def _is_untouched(record: Record, start: Step) -> bool:
    """Whether it is just what `start` leads to, with no change of the user's."""
    if record.loaded is None or len(record.loaded.steps) > 1 or record.loaded.clipped:
        return False
    now, new = record.loaded.present, start.analysis
    if (now.analysis.study, now.analysis.source, now.inputs) != (
        new.study,
        new.source,
        start.inputs,
    ):
        return False
    if start.request:
        requests = [now.request, *(s.request for s in now.analysis.found if s.complete)]
        return start.request in requests and _choices(now.analysis) == _choices(new)
    searched = now.analysis.found, now.analysis.settings, now.request
    same_look = new.positions.items() <= now.analysis.positions.items()
    same = searched == (new.found, new.settings, None) and same_look
    return same and _choices(now.analysis) == _choices(new)


def _choices(analysis: Analysis) -> list[object]:
    names = ("candidates", "knowledge", "threshold", "reference", "compare", "selected")
    return [getattr(analysis, name) for name in (*names, "show_conditions")]


class Store:
    """With a folder, every change is written there. Without, memory is all that there is."""

    def __init__(self, folder: Path | None, max_bytes: float = MAX_BYTES) -> None:
        self.folder, self.max_bytes = folder, max_bytes
        self.lock, self.saving = RLock(), RLock()
        self._known: dict[str, Shelf] = {}
        self._shelves: WeakSet[Shelf] = WeakSet()
        self._unsaved: set[Shelf] = set()
        self._scheduling = Lock()

    def shelf(self, secret: str | None) -> Shelf:
        """The shelf of a secret. With none, a new one in memory, which lasts while it is held."""
        key = secret and hashlib.sha256(secret.encode()).hexdigest()[:32]
        with self.lock:
            if not key or (shelf := self._known.get(key)) is None:
                shelf = Shelf(self, self.folder / key if self.folder and key else None)
                self._shelves.add(shelf)
                self._known |= {key: shelf} if key else {}
            return shelf

    def make_room(self, parts: dict[int, int]) -> None:
        """Make room for new data, from whoever holds the most. What is in use is never dropped."""
        with self.lock:
            records = [(shelf, record) for shelf in self._shelves for record in shelf.recent()]

            def fits() -> bool:
                held = (r.parts() for shelf, r in records if r.id in shelf.records)
                return _total([parts, *held]) <= self.max_bytes

            if fits():
                return
            since = time.time() - _IN_USE_SECONDS
            in_use = {r for s in self._shelves for r in s.recent()[:1] if r.seen_at > since}
            needed = [parts_of(r.loaded.present) for r in in_use if r.loaded]
            if self.folder is None and _total([parts, *needed]) > self.max_bytes:
                raise InputError(
                    f"The server has no room for these data: it holds {self.max_bytes / 1e6:,.0f} "
                    "MB for all its users. Delete an analysis on the Data page, use fewer rows, or "
                    "run the app on your own computer."
                )
            weight = {s: _total(r.parts() for r in s.recent()) for s in self._shelves}
            for shelf, record in sorted(records, key=lambda p: (-weight[p[0]], p[1].seen_at)):
                if shelf.path:
                    shelf.unload(record)
                elif record in in_use:
                    shelf.limit_undo(record, 0)
                else:
                    shelf.drop(record, "the server needed the room")
                if fits():
                    return

    def save_soon(self, shelf: Shelf) -> None:
        with self._scheduling:
            if shelf.path and shelf not in self._unsaved:
                self._unsaved.add(shelf)
                Timer(_SAVE_DELAY, self.save).start()

    def save(self) -> None:
        """Write every change so far."""
        with self.saving:
            with self._scheduling:
                shelves, self._unsaved = self._unsaved, set()
            for shelf in shelves:
                was_troubled = shelf.trouble
                shelf.save()
                if shelf.trouble and not was_troubled:
                    logging.getLogger("dlcore").warning("Saving failed: %s", shelf.trouble)

    def tidy(self) -> None:
        """Call now and then: frees memory, and tries failed saves again."""
        now = time.time()
        with self.lock:
            for key, shelf in list(self._known.items()):
                if shelf.trouble:
                    self.save_soon(shelf)
                for record in shelf.recent():
                    if shelf.path and record.loaded and now - record.seen_at > _UNLOAD_SECONDS:
                        shelf.unload(record)
                has_work = shelf.notices or any(r.kept or r.attempt for r in shelf.recent())
                patience = KEPT_HOURS * 3600 if has_work else _UNLOAD_SECONDS
                if now - shelf.seen_at > patience and not (has_work and shelf.path):
                    shelf.records.clear()
                    del self._known[key]


def _total(parts: Iterable[dict[int, int]]) -> int:
    return sum({address: size for each in parts for address, size in each.items()}.values())
