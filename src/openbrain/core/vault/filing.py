"""Writing a change to a note into its file. The row is then read back from the new text.

So every operation works on notes as on any memory, undo included, and none of them knows how a
field is spelled in markdown.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from openbrain.base.errors import ConflictError, InvalidInputError, StaleFileError, VaultError
from openbrain.base.folding import caseless
from openbrain.base.wording import shorten
from openbrain.core.ledger import Ledger
from openbrain.core.vault.checkbox_rows import LINE
from openbrain.core.vault.folder import Vault
from openbrain.core.vault.naming import linking_to
from openbrain.core.vault.note_rows import NoteRows, Reading
from openbrain.domain import encoded
from openbrain.domain.details import FRONTMATTER, PROBLEM, PROPERTIES, properties_of
from openbrain.domain.memory import PART_OF, USUAL_SALIENCE, Memory
from openbrain.domain.task import task_of
from openbrain.markdown import canvas, checkboxes, notes, scan, sections
from openbrain.markdown.document import Document
from openbrain.markdown.edits import Edits, locked
from openbrain.markdown.file_names import file_name
from openbrain.markdown.layout import TRASH
from openbrain.markdown.relinking import Move
from openbrain.markdown.unindexed import unindexed
from openbrain.store import files

_NEVER = datetime.fromtimestamp(0, UTC)
_NAME_LENGTH = 60
_OF_A_TASK = frozenset({"text", "details", "links", "project", "status", "idempotency_key"})


@contextmanager
def open_filing(
    vault: Vault | None, ledger: Ledger, notice: Callable[[str], None], *, masks: bool
) -> Iterator["Filing"]:
    """Lock the vault. Its files are put back if the block fails, and handed to git if not."""
    if not vault:
        raise VaultError(
            "This memory lives in a vault that is not attached to this home. Change it where the "
            "vault is, or attach that with `brain vault attach`."
        )
    opened = Filing(vault, ledger, notice, masks=masks)
    with locked(vault.root):
        try:
            yield opened
        except BaseException:
            opened.edits.roll_back()
            raise
        opened.edits.release_room()
    if written := [path for path in opened.edits.changed if not path.startswith(f"{TRASH}/")]:
        for message in vault.git_sync.after_write(written, ledger.change.action):
            notice(message)


class Filing:
    """Changes notes in their files, for one transaction."""

    def __init__(
        self, vault: Vault, ledger: Ledger, notice: Callable[[str], None], *, masks: bool
    ) -> None:
        self.layout = vault.layout
        self.edits = Edits(vault.root)
        self.to_pin: set[str] = set()  # Notes that something now refers to by id.
        self._masks = masks
        self.rows = NoteRows(ledger, self.layout, vault.salt(masks))
        self._notice, self._ledger, self._namespace = notice, ledger, vault.namespace

    def dated_name(self, memory: Memory) -> str:
        words = memory.title or shorten(notes.opening_words(memory), _NAME_LENGTH).rstrip("…")
        return file_name(f"{memory.created_at.astimezone().date()} {words}")

    def inbox_path(self, draft: Memory) -> str:
        """A free path. The day's notes are looked up, as listing a large inbox takes long."""
        folder, name = self.layout.place("inbox", ""), f"{self.dated_name(draft)}.md"
        day = name.partition(" ")[0]
        of_the_day = files.starting_with(self._ledger.connection, self._namespace, folder + day)
        namesakes = (each for each in of_the_day if caseless(each) == caseless(folder + name))
        return self.edits.free(min(namesakes, default=folder + name))

    def create(self, draft: Memory, previous: Memory | None = None) -> Memory:
        path = self._require_vacant(draft.path or "")
        # Two machines make the same daily note, and must not disagree about its id.
        has_own_id = draft.kind != "daily" or previous
        text = notes.text_of(draft)
        text = notes.with_values(text, {notes.ID: draft.id} if has_own_id else {}, draft)
        blank = self._read(text, replace(draft, created_at=_NEVER))
        header = {
            FRONTMATTER: blank.details.get(FRONTMATTER),
            PROPERTIES: properties_of(blank) | properties_of(draft),
        }
        wanted = replace(
            draft,
            text=blank.text,
            tags=tuple(dict.fromkeys((*blank.tags, *draft.tags))),
            people=draft.people or blank.people,
            author=draft.author or blank.author,
            salience=None if draft.salience == USUAL_SALIENCE else draft.salience or blank.salience,
            details=draft.details | header,
        )
        text = notes.edited(
            text, blank, wanted, lambda new: self._read(new, replace(draft, created_at=_NEVER))
        )
        text = notes.with_date(text, draft)
        return self._save(previous, draft, Document(path, b"").with_text(text))

    def update_all(self, steps: Sequence[tuple[Memory, Memory]]) -> list[Memory]:
        own = {before.id for before, _ in steps}
        boxes = [after for _, after in steps if after.standing == "checkbox"]
        # Links come first, as they decide whether another of these notes is superseded.
        for before, after in sorted(steps, key=lambda step: step[0].links == step[1].links):
            if before == after:
                continue
            if not (before.path or after.path) or before.status == after.status == "deleted":
                self._ledger.revise([(before, after)])
            elif before.standing != "checkbox":
                self._update_note(
                    before, after, own, [e for e in boxes if before.id in e.targets(PART_OF)]
                )
            elif own.isdisjoint(before.targets(PART_OF)):
                self._update_checkbox(before, after)
        return [self.rows.get(before.id) or before for before, _ in steps]

    def line_of(self, box: Memory) -> tuple[Memory, int]:
        """A checkbox's note, and its line in that note's text."""
        note, file = self.rows.get(box.targets(PART_OF)[0]), self._file(box)
        ids = [id for id, _ in file.checkboxes] if file else []
        if not (note and box.id in ids):
            raise ConflictError(
                f"{box.short_id} is no longer in {box.path}. Undo the change that removed it, or "
                "add it again."
            )
        return note, checkboxes.checkboxes_in(note.text)[ids.index(box.id)].number

    def checkbox_ids(self, note: Memory) -> list[str]:
        file = self._file(note)
        return [id for id, _ in file.checkboxes] if file else []

    def erase(self, note: Memory) -> None:
        """Remove a note's file, from the vault or from its trash."""
        if note.status != "deleted" and note.path:
            self.edits.write(note.path, None)
            self.rows.recheck_superseded_by(note)
            files.remove(self._ledger.connection, self._namespace, [note.path])
        elif trashed := self._in_trash(note):
            self.edits.write(trashed, None)

    def finish(self) -> None:
        """Write every changed file. It is the last step before the commit."""
        for note in filter(None, map(self.rows.get, sorted(self.to_pin))):
            if note.path and note.standing == "kept" and note.status != "deleted":
                document = self._document(note)
                if (text := self._pinned(document.text, note)) != document.text:
                    self._save(note, note, document.with_text(text))
        self.rows.derive_supersessions()
        self.edits.reserve_room()
        self.edits.apply()

    def _update_note(
        self, before: Memory, after: Memory, own: set[str], boxes: Sequence[Memory] = ()
    ) -> None:
        if not before.path:
            self.create(after, before)
            return
        if after.status == "deleted" or not after.path:
            self._trash(before, after)
            return
        if before.status == "deleted":
            self._restore(before, after, boxes)
            return
        document, known = self._document(before), replace(after, path=self._place(before, after))
        text = notes.edited(document.text, before, after, lambda new: self._read(new, known))
        if known.path != before.path:
            text = self._moved(before, known, text, own)
        elif after.links != before.links and after.details.get(FRONTMATTER) == before.details.get(
            FRONTMATTER
        ):
            text = self._pinned(text, before)
        saved = self._save(before, known, document.with_text(text), boxes)
        if staying := [tag for tag in before.tags if tag not in after.tags and tag in saved.tags]:
            self._notice(f"#{staying[0]} is written in the text, so it stays until you edit that.")

    def _restore_checkbox(self, box: Memory) -> None:
        """Put its line back, at the end of its note's tasks."""
        note = self.rows.get(box.targets(PART_OF)[0])
        if not note or note.status == "deleted":
            raise ConflictError(f"Its note, {box.path}, is deleted too. Restore that first.")
        body = notes.body_of(note)
        heading = "Tasks" if sections.section(body, "tasks") is not None else None
        text = sections.appended(body, str(box.details[LINE]), heading)
        self._update_note(note, replace(note, text=text), set())

    def _update_checkbox(self, before: Memory, after: Memory) -> None:
        if before.status == "deleted":
            self._restore_checkbox(before)
            return
        note, number = self.line_of(before)
        is_put_away = after.status in ("archived", "superseded") and after.status != before.status
        if is_put_away or not _OF_A_TASK.issuperset(before.differences(after)):
            raise InvalidInputError(
                f"{before.short_id} is a checkbox in {before.path}. Change it with task_update, or "
                "edit that note."
            )
        lines = note.text.split("\n")
        line = checkboxes.rewritten(lines[number], task_of(after))
        if after.status == "deleted":
            del lines[number]
        else:
            lines[number] = line
        expected = replace(after, details=after.details | {LINE: line})
        self._update_note(note, replace(note, text="\n".join(lines).rstrip()), set(), [expected])

    def _place(self, before: Memory, after: Memory) -> str:
        assert before.path
        assert after.path
        if after.path != before.path:
            return self._require_vacant(after.path, before.path)
        unarchived = self.layout.within("archive", before.path)
        if after.status == "archived" and not unarchived:
            return self._require_vacant(self.edits.free(self.layout.place("archive", before.path)))
        if after.status != "archived" and unarchived:
            return self._require_vacant(self.edits.free(unarchived))
        return before.path

    def _moved(self, before: Memory, after: Memory, text: str, own: set[str]) -> str:
        """Move the file and mend the links to it; returns its new text.

        An undo brings its own text and links, which are left as it gives them.
        """
        assert before.path
        assert after.path
        connection, within = self._ledger.connection, self.layout.within
        others = list(unindexed(self.layout))
        every = [path for path, *_ in files.notes(connection, self._namespace)]
        every += [path for path in others if not path.endswith(canvas.ENDING)]
        paths = {path: bool(within("archive", path)) for path in every}
        move = Move(
            paths, before.path, after.path, bool(within("archive", after.path)), self._exists
        )
        for source in linking_to(connection, self._namespace, (before.path, after.path)):
            if source.id not in own and source.id != before.id and source.path:
                document = self._document(source)
                if (new := move.applied_to(document.text, source.path)) != document.text:
                    self._save(source, source, document.with_text(new))
        for path in others:
            self._relink_unindexed(move, path)
        self.edits.move(before.path, after.path)
        if after.text == before.text:
            text = move.applied_to(text, before.path)
        is_undo = self._ledger.change.undoes
        return text if is_undo else self._pinned(text, before)

    def _relink_unindexed(self, move: Move, path: str) -> None:
        mended = move.applied_to_canvas if path.endswith(canvas.ENDING) else move.applied_to
        try:
            document = Document(path, self.edits.read(path) or b"", mask=False)
            if (text := mended(document.text, path)) != document.text:
                self.edits.write(path, document.with_text(text))
        except (VaultError, ConflictError) as error:
            self._notice(f"The links in {path} were left as they are. {error}")

    def _exists(self, path: str) -> bool:
        return not path.startswith("/") and os.path.exists(self.layout.root / path)  # noqa: PTH110

    def _trash(self, before: Memory, after: Memory) -> None:
        assert before.path
        self._document(before)
        place = self.edits.free(f"{TRASH}/{before.path}")
        self.edits.move(before.path, place)
        files.remove(self._ledger.connection, self._namespace, [before.path])
        trashed = after.details | {notes.TRASHED_AT: place}
        self.rows.drop(before, replace(after, details=trashed) if after.path else after)

    def _restore(self, before: Memory, after: Memory, boxes: Sequence[Memory]) -> None:
        path = self._require_vacant(self.edits.free(after.path or ""))
        if trashed := self._in_trash(before):
            self.edits.move(trashed, path)
        elif "[masked " in notes.text_of(after):
            self._notice(f"{path} was written from the index, where secrets are masked.")
        elif re.search(encoded.LABEL, notes.text_of(after)):
            self._notice(f"{path} was written from the index, which lacks its images and drawings.")
        data = self.edits.read(path) if trashed else notes.text_of(after).encode()
        self._save(before, replace(after, path=path), data or b"", boxes)

    def _in_trash(self, note: Memory) -> str | None:
        place = str(note.details.get(notes.TRASHED_AT, ""))
        return (
            place if place.startswith(f"{TRASH}/") and self.edits.read(place) is not None else None
        )

    def _pinned(self, text: str, note: Memory) -> str:
        if note.details.get(PROBLEM):
            self._notice(f"{note.path} has broken frontmatter, so it got no {notes.ID}.")
            return text
        return notes.with_values(text, {notes.ID: note.id}, note)

    def _require_vacant(self, path: str, own: str = "") -> str:
        if not self.layout.is_note(path):
            raise InvalidInputError(
                f"{path} would not be indexed: it is hidden, ignored, excluded in Obsidian, named "
                "as a stale copy, or among the templates or agents. Choose another place."
            )
        if self.edits.read(path) is not None:
            is_own = path.casefold() == own.casefold()
            advice = (
                "On this disk, change a name's case in two moves."
                if is_own
                else "Choose another name, or edit that note."
            )
            raise ConflictError(f"{path} exists already. {advice}")
        return path

    def _file(self, memory: Memory) -> files.File | None:
        return files.at(self._ledger.connection, self._namespace, [memory.path or ""]).get(
            memory.path or ""
        )

    def _document(self, note: Memory) -> Document:
        """The note's file. It is refused as stale unless the row was read from these bytes."""
        path, file = note.path or "", self._file(note)
        data = self.edits.read(path)
        if (
            data is None
            or not file
            or (file.note, file.digest) != (note.id, self.rows.digest(data))
        ):
            raise StaleFileError(path)
        return Document(path, data, mask=self._masks, is_note=True)

    def _read(self, text: str, known: Memory) -> Memory:
        return self.rows.with_supersession(notes.read(text, self.layout, known))

    def _save(
        self, previous: Memory | None, known: Memory, data: bytes, boxes: Sequence[Memory] = ()
    ) -> Memory:
        path, ledger = known.path or "", self._ledger
        self.edits.write(path, data)
        text = Document(path, data, mask=self._masks, is_note=True).text
        file = files.File(path, None, scan.READ_AGAIN, self.rows.digest(data), ledger.now, [])
        note = notes.read(text, self.layout, known)
        return self.rows.record([Reading(previous, note, text, file, ledger.change, boxes)])[0]
