"""Storing what was read from files, with all that follows from it: checkboxes, and supersession."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from openbrain.core.ledger import Ledger
from openbrain.core.vault import checkbox_rows
from openbrain.core.vault.naming import resolved
from openbrain.domain.memory import (
    EDITED_OUTSIDE,
    PART_OF,
    SUPERSEDES,
    Change,
    Link,
    Memory,
    Revision,
    still_supersedes,
)
from openbrain.language.facets import ROLE
from openbrain.markdown import notes
from openbrain.markdown.layout import Layout
from openbrain.markdown.links import superseded_names
from openbrain.store import files, labels, links, memories


class Reading(NamedTuple):
    previous: Memory | None
    note: Memory
    text: str
    file: files.File
    change: Change
    expected: Sequence[Memory] = ()  # Checkboxes whose new lines are known.


class NoteRows:
    """The rows of a vault's notes, for one transaction."""

    def __init__(self, ledger: Ledger, layout: Layout, salt: str) -> None:
        self._ledger, self.connection = ledger, ledger.connection
        self._namespace, self._namespaces = ledger.namespace, (ledger.namespace,)
        self._layout, self._salt = layout, salt
        self._to_recheck: set[str] = set()  # Notes that may have gained or lost a successor.
        self._has_new_names = False

    @property
    def change(self) -> Change:
        return self._ledger.change

    def digest(self, data: bytes) -> str:
        return hashlib.blake2b(self._salt.encode() + data, digest_size=16).hexdigest()

    def get(self, id: str | None) -> Memory | None:
        found = memories.having(self.connection, self._namespaces, "id", [id]) if id else []
        return next(iter(found), None)

    def free_id(self, path: str) -> str:
        """The id that derives from the path, or if that is taken, the next that does."""
        id, attempts = notes.derived_id(path), 0
        while self.get(id):
            attempts += 1
            id = notes.derived_id(path, attempts)
        return id

    def record(self, readings: Sequence[Reading]) -> list[Memory]:
        """Store what was read. New notes that refer to no other go in together, for speed."""
        together = [e for e in readings if not (e.previous or _refers_to_others(e.note))]
        alone = [[each] for each in readings if each.previous or _refers_to_others(each.note)]
        return [note for group in (together, *alone) if group for note in self._record(group)]

    def drop(self, before: Memory, after: Memory) -> None:
        """Part a note from its file. If `after` has a path it is deleted; if not, it is a row."""
        boxes = self._incoming([before.id])[PART_OF, before.id]
        going = [(e, replace(e, status="deleted")) for e in boxes if e.standing == "checkbox"]
        self._ledger.revise(
            [(before, replace(after, status="deleted") if after.path else after), *going]
        )
        self.recheck_superseded_by(before)

    def drop_as_own_change(self, note: Memory) -> None:
        """Let go of a note whose file was deleted outside."""
        self._ledger.start_change(action=EDITED_OUTSIDE)
        self.drop(note, note)

    def recheck_superseded_by(self, newer: Memory) -> None:
        self._to_recheck.update(newer.targets(SUPERSEDES))

    def with_supersession(self, note: Memory) -> Memory:
        """The note with the status and the end that its successors give it."""
        return _ended(note, self._incoming([note.id])[SUPERSEDES, note.id])

    def derive_supersessions(self) -> None:
        """End or reopen the notes whose successors changed. Only a newer note's file says so."""
        if self._has_new_names:
            self._resolve_superseded_names()
        ids, self._to_recheck = self._to_recheck, set()
        for old in memories.having(self.connection, self._namespaces, "id", ids) if ids else ():
            if old.path and old.standing == "kept" and old.status != "deleted":
                new = self.with_supersession(notes.read(notes.text_of(old), self._layout, old))
                self._ledger.revise(
                    [(old, replace(old, status=new.status, valid_until=new.valid_until))]
                )

    def _resolve_superseded_names(self) -> None:
        """Read `supersedes: [[Name]]` again, as that name may belong to another note now."""
        for old in labels.holders(self.connection, self._namespaces, ROLE, [SUPERSEDES]):
            if old.path and old.status != "deleted":
                read = notes.read(notes.text_of(old), self._layout, old)
                new = replace(old, links=self._without_clashes(read).links)
                self._ledger.revise([(old, new)])
                self._to_recheck.update({*old.targets(SUPERSEDES)} ^ {*new.targets(SUPERSEDES)})

    def _record(self, readings: Sequence[Reading]) -> list[Memory]:
        ledger = self._ledger
        incoming = self._incoming(each.note.id for each in readings)
        lives, seen, stored = [], [], dict[str, Memory]()
        for previous, read, text, file, change, expected in readings:
            note = _ended(self._without_clashes(read), incoming[SUPERSEDES, read.id])
            old_file = self._forget_file(previous)
            old_boxes = [e for e in incoming[PART_OF, note.id] if e.standing == "checkbox"]
            boxes = checkbox_rows.derive(note, text, old_boxes, old_file, expected, ledger.now)
            steps = [(previous, note), *boxes.steps]
            ledger.change = change
            self._has_new_names |= not previous or (previous.path, previous.title) != (
                note.path,
                note.title,
            )
            stored |= {e.id: e for e in ledger.revise([(old, new) for old, new in steps if old])}
            first = (ledger.first_revision(new).memory for old, new in steps if not old)
            lives += [[Revision(memory, change)] for memory in first]
            seen.append(file._replace(note=note.id, checkboxes=boxes.lines))
            for version in filter(None, (previous, note)):
                self.recheck_superseded_by(version)
        stored |= {memory.id: memory for memory in ledger.add(lives)}
        files.put(self.connection, self._namespace, seen)
        return [stored[each.note.id] for each in readings]

    def _forget_file(self, note: Memory | None) -> files.File | None:
        file = (
            note
            and note.path
            and files.at(self.connection, self._namespace, [note.path]).get(note.path)
        )
        if not (note and file and file.note == note.id):
            return None
        files.remove(self.connection, self._namespace, [file.path])
        return file

    def _without_clashes(self, note: Memory) -> Memory:
        """The note without a key that is taken or a link that closes a cycle.

        A copied or merged file can bring either.
        """
        if key := note.idempotency_key:
            holders = memories.having(self.connection, self._namespaces, "idempotency_key", [key])
            if any(each.id != note.id for each in holders):
                note = replace(note, idempotency_key=None)
        if not _refers_to_others(note):
            return note
        named = resolved(self.connection, note, superseded_names(note)).values()
        every = dict.fromkeys((*note.links, *(Link(SUPERSEDES, each.id) for each in named)))
        closes_cycle = self._ledger.closes_cycle
        kept = (e for e in every if not (e.type == SUPERSEDES and closes_cycle(note, [e.target])))
        return replace(note, links=tuple(kept))

    def _incoming(self, ids: Iterable[str]) -> dict[tuple[str, str], list[Memory]]:
        """The memories that link to these, by link type and target."""
        found = defaultdict(list)
        for kind, _, source in links.incoming(self.connection, self._namespaces, *ids):
            for target in source.targets(kind):
                found[kind, target].append(source)
        return found


def _refers_to_others(note: Memory) -> bool:
    return bool(note.idempotency_key or note.targets(SUPERSEDES) or superseded_names(note))


def _ended(note: Memory, successors: list[Memory]) -> Memory:
    starts = [each.valid_from for each in successors if still_supersedes(each)]
    if not starts:
        return note
    # Where the replacement was said first, only the note's own valid_until can date its end.
    ends = [at for at in (*starts, note.valid_until) if at and at >= note.valid_from]
    status = "superseded" if note.status == "active" else note.status
    return replace(note, status=status, valid_until=min(ends, default=note.valid_from))
