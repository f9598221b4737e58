"""Reading changed files into rows, and working out which note each of them is."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cached_property

from openbrain.base.errors import InvalidInputError
from openbrain.core.vault.folder import Vault
from openbrain.core.vault.note_rows import NoteRows, Reading
from openbrain.domain.memory import EDITED_OUTSIDE, FIRST_READ, Memory, new_id
from openbrain.markdown import notes, scan, sync_tools
from openbrain.markdown.document import Document
from openbrain.markdown.edits import inside
from openbrain.markdown.git import Repository
from openbrain.markdown.links import stem_of
from openbrain.store import files, memories

_MOST_COMPARED = 30
_ALIKE = 0.6


class Intake:
    """Takes in one scan's changes, over as many transactions as they need."""

    def __init__(
        self,
        vault: Vault,
        gone: dict[str, files.File],
        now: datetime,
        *,
        masks: bool,
        is_first: bool,
    ) -> None:
        self._layout, self._namespace = vault.layout, vault.namespace
        self._masks, self._salt = masks, vault.salt(masks)
        self._now = now
        self._is_first = is_first
        self._claimed: set[str] = set()
        self._gone = gone
        self._gone_by_digest = {each.digest: each for each in self._gone.values()}
        self._gone_by_name = {stem_of(each.path): each for each in self._gone.values()}

    def reading_order(self, path: str) -> tuple[float, str]:
        """A sort key that puts the newest file first."""
        with suppress(OSError):
            return -(self._layout.root / path).stat().st_mtime, path
        return 0, path

    def take(self, rows: NoteRows, paths: list[str]) -> list[Memory]:
        """Read these files into rows, and return the notes that are new."""
        connection = rows.connection
        known = files.at(connection, self._namespace, paths)
        at_path = {
            each.path: each
            for each in memories.having(connection, (self._namespace,), "path", paths)
            if each.standing != "checkbox"
        }
        readings, unchanged, displaced = [], [], []
        for path in paths:
            if not (loaded := self._load(path)):
                # It went, is offloaded, or is unreadable for now; its row stays.
                unchanged += self._if_offloaded(path, known.get(path))
                continue
            data, status = loaded
            stamp = self._stamp(path, status)
            old, digest = known.get(path), rows.digest(data)
            if old and old.digest == digest:
                unchanged.append(old._replace(stamp=stamp))
                continue
            created, touched = self._dates(path, status)
            file = files.File(path, None, stamp, digest, touched, [])
            text = Document(path, data, mask=self._masks, is_note=True).text
            values = notes.header_values(text)
            if values.get(notes.NOT_INDEXED) is False:
                unchanged.append(file)
            elif self._is_stale_copy(path, text):
                unchanged.append(file._replace(digest=sync_tools.STALE_COPY))
            else:
                own = rows.get(old.note) if old else at_path.get(path)
                reading = self._reading(rows, file, text, notes.pinned_id(values), own, created)
                self._claimed.add(reading.note.id)
                readings.append(reading)
            displaced += [old.note] if old and old.note else []
        files.put(connection, self._namespace, unchanged)
        stored = rows.record(readings)
        self._drop(rows, [note for note in displaced if note not in self._claimed])
        return [note for note in stored if note.version == 1]

    def _stamp(self, path: str, status: os.stat_result) -> int:
        is_reliable = scan.has_reliable_stamp(status)
        return scan.stamp(path, status, self._salt) if is_reliable else scan.READ_AGAIN

    def _if_offloaded(self, path: str, old: files.File | None) -> list[files.File]:
        """Its record with the placeholder's stamp, so that the next scan finds nothing to do."""
        with suppress(OSError):
            if sync_tools.is_offloaded(self._layout.root, path):
                stamp = self._stamp(path, scan.status_of(self._layout, path))
                return [(old or files.File(path, None, 0, "", self._now, []))._replace(stamp=stamp)]
        return []

    def _is_stale_copy(self, path: str, text: str) -> bool:
        """Whether a file with a name such as "Offer 2.md" is a version of the one beside it."""
        for original in sync_tools.possible_originals(path):
            if not (loaded := self._load(original)):
                continue
            other = Document(original, loaded[0], mask=self._masks, is_note=True).text
            values = notes.header_values(text)
            if values.get(notes.NOT_INDEXED) is True:
                return False
            if pinned := notes.pinned_id(values):
                return pinned == notes.pinned_id(notes.header_values(other))
            body, other_body = notes.Parts.of(text).body, notes.Parts.of(other).body
            return sync_tools.is_copy_of(self._layout.root, path, body, original, other_body)
        return False

    def _reading(
        self,
        rows: NoteRows,
        file: files.File,
        text: str,
        pinned: str | None,
        own: Memory | None,
        created: datetime,
    ) -> Reading:
        if own and (own.path != file.path or own.id in self._claimed):
            own = None  # That note has moved on.
        if pinned and not (own and own.id == pinned):
            holder = rows.get(pinned)
            if pinned in self._claimed or (holder and self._still_has_its_file(holder)):
                pinned = None  # This file is a copy of another.
            else:
                own = holder
        if not pinned and (own is None or own.status == "deleted"):
            own = self._renamed(rows, file, text) or own
        id = own.id if own else pinned or notes.derived_id(file.path)
        if not (own or pinned) and (namesake := rows.get(id)):
            # One without a path came through an export.
            own, id = (None, rows.free_id(file.path)) if namesake.path else (namesake, id)
        times = {"created_at": created, "valid_from": created, "updated_at": created}
        known = own or Memory(id=id, namespace=self._namespace, text="", **times)  # type: ignore[arg-type]
        note = notes.read(text, self._layout, replace(known, path=file.path))
        is_edit = own and own.path and own.status != "deleted"
        change = replace(rows.change, id=new_id(), action=EDITED_OUTSIDE if is_edit else FIRST_READ)
        return Reading(own, note, text, file, change)

    def _still_has_its_file(self, note: Memory) -> bool:
        if note.status == "deleted" or not (note.path and self._layout.is_note(note.path)):
            return False
        loaded = self._load(note.path)
        if not loaded:
            return sync_tools.is_offloaded(self._layout.root, note.path)
        text = Document(note.path, loaded[0], mask=self._masks, is_note=True).text
        is_pinned = notes.pinned_id(notes.header_values(text)) == note.id
        return is_pinned and not self._is_stale_copy(note.path, text)

    def _renamed(self, rows: NoteRows, file: files.File, text: str) -> Memory | None:
        """A note that has gone, if this file has its bytes, its name or most of its words."""

        def unclaimed(old: files.File | None) -> Memory | None:
            note = rows.get(old.note) if old and old.note not in self._claimed else None
            return note if note and old and note.path == old.path else None

        if same := unclaimed(self._gone_by_name.get(stem_of(file.path))) or unclaimed(
            self._gone_by_digest.get(file.digest)
        ):
            return same
        words = text.split()[:1000]
        for old in self._gone.values() if len(self._gone) <= _MOST_COMPARED else ():
            note = unclaimed(old)
            if (
                note
                and SequenceMatcher(None, notes.text_of(note).split()[:1000], words).ratio()
                >= _ALIKE
            ):
                return note
        return None

    def drop_what_is_gone(self, rows: NoteRows) -> None:
        # Git, and some editors, remove a file for a moment when they replace it.
        paths = [p for p in self._gone if not (self._layout.is_note(p) and self._is_back(p))]
        self.take(rows, self._copies_of(rows, set(paths)))  # They are all that is left.
        gone = files.at(rows.connection, self._namespace, paths)
        files.remove(rows.connection, self._namespace, paths)
        self._drop(rows, [each.note for each in gone.values() if each.note])

    def _copies_of(self, rows: NoteRows, originals: set[str]) -> list[str]:
        copies = (
            files.with_digest(rows.connection, self._namespace, sync_tools.STALE_COPY)
            if originals
            else []
        )
        return [e for e in copies if originals.intersection(sync_tools.possible_originals(e))]

    def _is_back(self, path: str) -> bool:
        """Whether the file exists by this exact name; some disks ignore case."""
        if sync_tools.is_offloaded(self._layout.root, path):
            return True
        folder, _, name = path.rpartition("/")
        with suppress(OSError):
            return bool(self._load(path)) and name in os.listdir(self._layout.root / folder)  # noqa: PTH208
        return False

    def _drop(self, rows: NoteRows, ids: list[str]) -> None:
        for note in memories.having(rows.connection, (self._namespace,), "id", ids):
            file = files.at(rows.connection, self._namespace, [note.path or ""]).get(
                note.path or ""
            )
            if note.path and not (file and file.note == note.id):
                rows.drop_as_own_change(note)

    def _load(self, path: str) -> tuple[bytes, os.stat_result] | None:
        with (
            suppress(OSError, InvalidInputError),
            inside(self._layout.root, path).open("rb") as file,
        ):
            status = os.fstat(file.fileno())  # First, so that an edit in between is seen next time.
            return file.read(), status
        return None

    def _dates(self, path: str, status: os.stat_result) -> tuple[datetime, datetime]:
        """When it was made and when it was last changed, as far as anything tells."""
        latest = min(max(status.st_mtime, 0), self._now.timestamp())
        created, touched = (
            min(at, latest) for at in self._commit_dates.get(path, (latest, latest))
        )
        return datetime.fromtimestamp(created, UTC), datetime.fromtimestamp(touched, UTC)

    @cached_property
    def _commit_dates(self) -> dict[str, tuple[float, float]]:
        repository = self._is_first and Repository.around(
            self._layout.root, self._layout.config.git
        )
        return repository.dates() if repository else {}
