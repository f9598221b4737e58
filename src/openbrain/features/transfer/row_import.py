"""Importing rows, a committed batch at a time, so that an interrupted import can be repeated."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from openbrain.base.errors import BrainError, ConflictError, InvalidInputError
from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.documents import Shelf
from openbrain.core.episodes import said_in
from openbrain.core.outline import Outline, outline_of
from openbrain.core.reply import Reply, Value
from openbrain.core.secrets import Masked, Secrets
from openbrain.core.writer import Past, Writer, writing
from openbrain.domain.details import APPROVED
from openbrain.domain.documents import Document
from openbrain.domain.episodes import Trace, is_episode, sessions_of
from openbrain.domain.fields import Name, Object
from openbrain.domain.memory import Memory, check_validity, digest, new_id
from openbrain.domain.time import DateOrder
from openbrain.domain.turns import Turn, as_memory, differ_only_in_masks, with_final_key
from openbrain.domain.validation import describe
from openbrain.features.transfer.companions import store_companions
from openbrain.formats import export
from openbrain.formats.chats import ChatTurn
from openbrain.formats.export_companions import Companion
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.row import read_row
from openbrain.store import erasure, history, memories, usage
from openbrain.store.database import Connection

_BATCH_ROWS = 500  # Holds the write lock for about a tenth of a second.
_BATCH_CHARACTERS = 200_000
_MOST_ERRORS = 100


class RowError(Value):
    line: int
    message: str


class Imported(Reply):
    imported: int
    skipped: int
    failed: int
    errors: list[RowError]
    format: str = "rows"
    dry_run: bool
    batch: str | None  # What `undo` takes.
    masked: list[str]
    pending_vectors: int = 0


class _Origin(BaseModel):
    model_config = ConfigDict(defer_build=True)

    session: Annotated[Name, Field(min_length=1)]
    source: Name
    project: Name | None
    metadata: Object


@dataclass
class _Entry:
    """A masked memory on its way in. One from an export brings its past and its use."""

    line: int
    memory: Masked
    revisions: Past = field(default_factory=list)
    use: usage.Use | None = None
    work: list[Trace] | None = None  # Only a turn of a chat has this, even if it is empty.

    @cached_property
    def outline(self) -> Outline:
        return outline_of(_versions(self))


class RowImport:
    def __init__(
        self,
        context: Context,
        defaults: dict[str, Any],
        date_order: DateOrder | None,
        *,
        dry_run: bool,
        keep: bool,
        batch: str | None = None,
    ) -> None:
        self.batch = batch or new_id()
        self.secrets = Secrets(context)
        self.imported = self.skipped = self.failed = 0
        self.errors: list[RowError] = []
        self._keeps_turns = keep
        self._context = context
        self._defaults = {name: value for name, value in defaults.items() if value}
        self._date_order = date_order
        self._dry_run = dry_run
        self._purged = self._status_differs = 0
        self._companions: list[Companion] = []
        self._seen: set[str] = set()
        self._shelf = Shelf(context.namespace, context.now, self.secrets, self._defaults)
        self._documents: list[Document] = []
        self._partly_purged: set[tuple[str | None, str]] = set()

    def run(self, records: Iterator[Record | BadRecord]) -> Imported:
        for batch in _batches(self._read(records)):
            self._save(batch)
        self._save_documents(are_last=True)
        if not self._dry_run:
            store_companions(self._context, self.secrets, self._companions, self.batch)
        self._report()
        return Imported(
            imported=self.imported,
            skipped=self.skipped,
            failed=self.failed,
            errors=self.errors,
            dry_run=self._dry_run,
            batch=self.batch if self.imported and not self._dry_run else None,
            masked=list(self.secrets.found),
        )

    def _read(self, records: Iterator[Record | BadRecord]) -> Iterator[_Entry]:
        for record in records:
            try:
                if isinstance(record, BadRecord):
                    raise InvalidInputError(record.message)
                if isinstance(record.value, Document):
                    self._documents.append(record.value)
                    if sum(len(each.text) + 4000 for each in self._documents) > _BATCH_CHARACTERS:
                        self._save_documents()
                elif entry := self._entry(record):
                    check_validity(entry.memory)
                    yield entry
            except InvalidInputError as error:
                self._fail(record.line, error)

    def _save(self, entries: list[_Entry]) -> None:
        if self._dry_run:
            with self._context.reading() as connection:
                self.imported += len(self._new(connection, entries))
            return
        before = (self.skipped, self._purged)
        self._outline_the_new(entries)
        # An export's rows keep their numbers where they can, and those are the whole store's.
        alone = any(entry.memory.number for entry in entries)
        try:
            with writing(
                self._context, "import", batch=self.batch, embed=False, alone=alone
            ) as writer:
                self._seen.clear()  # The store answers for earlier batches.
                self.imported += _store(writer, self._new(writer.connection, entries))
                self._renew_episodes(writer, entries)
        except ConflictError as error:  # A cycle of supersessions: find the row that closes it.
            self.skipped, self._purged = before
            if len(entries) == 1:
                self._fail(entries[0].line, error)
            else:
                for entry in entries:
                    self._save([entry])

    def _outline_the_new(self, entries: list[_Entry]) -> None:
        """Do most of the work of indexing now, while other writers need not wait."""
        inside, known = (self._context.namespace,), set()
        with self._context.reading() as connection:
            for name in ("id", "idempotency_key"):
                values = filter(None, (getattr(entry.memory, name) for entry in entries))
                known |= {
                    getattr(e, name) for e in memories.having(connection, inside, name, values)
                }
        for entry in entries:
            if known.isdisjoint((entry.memory.id, entry.memory.idempotency_key)):
                _ = entry.outline

    def _save_documents(self, *, are_last: bool = False) -> None:
        shelf = self._shelf
        documents, self._documents = list(map(shelf.prepare, self._documents)), []
        if self._dry_run:
            with self._context.reading() as connection:
                for each in documents:
                    shelf.compare(connection, each)
        elif documents or shelf.has_successors_to_link:
            with writing(self._context, "import", batch=self.batch, embed=False) as writer:
                for each in documents:
                    shelf.store(writer, each)
                if are_last:
                    shelf.link_successors(writer)

    def _renew_episodes(self, writer: Writer, entries: list[_Entry]) -> None:
        """Also where every turn was there before, as an earlier version made no episodes."""
        work: dict[tuple[str | None, str], list[Trace]] = {}
        for each in entries:
            if each.work is not None:
                session = (each.memory.project, each.memory.session or "")
                work.setdefault(session, []).extend(each.work)
        for session, traces in work.items():
            writer.renew_episode(*session, traces, after_purge=session in self._partly_purged)

    def _report(self) -> None:
        notice, documents = self._context.notice, self._shelf.outcomes
        self.imported += documents["new"] + documents["changed"]
        self.skipped += documents["same"] + documents["forgotten"] + documents["purged"]
        self._purged += documents["purged"]
        self._status_differs += documents["forgotten"]
        if changed := self._shelf.changed:
            named = shorten(", ".join(changed), 200)
            notice(f"A new version was made of {named}. The history has the earlier text.")
        self.secrets.report()
        if not (self.imported or self.skipped or self.failed or self._companions):
            notice("The file has no rows.")
        if self._purged:
            notice(
                f"Skipped {count(self._purged, 'row')} whose text was purged. "
                "To bring one back, capture it."
            )
        if self._status_differs:
            notice(
                f"{count(self._status_differs, 'skipped row')} had another status than the memory "
                "here (forgotten, archived or superseded on one side), which an import never "
                "changes. `brain browse --status deleted` lists the forgotten, and "
                "`brain undelete` brings one back."
            )
        if self.failed > len(self.errors):
            notice(f"Only the first {len(self.errors)} of {self.failed:,} bad rows are listed.")

    def _entry(self, record: Record) -> _Entry | None:
        context, mask = self._context, self.secrets.mask
        if isinstance(record.value, ChatTurn):
            memory, work = self._turn(record.value)
            return _Entry(record.line, Masked(with_final_key(mask(memory))), work=work)
        if not export.is_exported(record.value):
            now = context.now
            blank = Memory(
                id=new_id(),
                namespace=context.namespace,
                text="",
                source="import",
                created_at=now,
                valid_from=now,
                updated_at=now,
            )
            row = read_row(
                record.value,
                blank,
                self._defaults,
                self._date_order,
                infers=context.settings.enrich,
            )
            return _Entry(record.line, self._without_false_approval(mask(row)))
        read = export.read_line(record.value, context.namespace, self.batch)
        if not isinstance(read, export.Exported):
            self._companions.append(read)
            return None
        if read.left_out:
            context.notice(
                f"Line {record.line} came without its {count(read.left_out, 'oldest version')}, as "
                "its history is too large for an import. A backup moves it whole."
            )
        revisions = [
            (self._without_false_approval(mask(memory)), change)
            for memory, change in read.revisions
        ]
        return _Entry(record.line, revisions[-1][0], revisions, read.use)

    def _without_false_approval(self, memory: Masked) -> Masked:
        """Drop a rule's approval, unless it is a person who imports it."""
        if self._context.caller.is_person or APPROVED not in memory.details:
            return memory
        return replace(memory, details={k: v for k, v in memory.details.items() if k != APPROVED})

    def _turn(self, given: ChatTurn) -> tuple[Memory, list[Trace]]:
        try:
            turn, origin = Turn.model_validate(given.turn), _Origin.model_validate(given.fields)
        except ValidationError as error:
            raise InvalidInputError(describe(error, ())) from None
        fields = {k: v for k, v in origin if v} | {
            "standing": "kept" if self._keeps_turns else "raw"
        }
        fields = {
            "project": self._defaults.get("project"),
            "tags": tuple(self._defaults.get("tags", ())),
        } | fields
        namespace = self._context.namespace
        memory = as_memory(turn, self._context.now, id=new_id(), namespace=namespace, **fields)
        return memory, turn.work

    def _new(self, connection: Connection, entries: list[_Entry]) -> list[_Entry]:
        namespace = self._context.namespace
        texts = {memory.text for entry in entries for memory in _versions(entry)}
        purged = erasure.purged_texts(connection, namespace, texts)
        entries = [_with_new_id_if_taken(connection, e) for e in entries if not _is_blank(e)]
        taken = self._seen
        status_differs: set[int] = set()
        for name in ("id", "idempotency_key"):
            values = filter(None, (getattr(entry.memory, name) for entry in entries))
            stored = memories.having(connection, (namespace,), name, values)
            taken.update(getattr(memory, name) for memory in stored)
            here = {getattr(memory, name): memory.status for memory in stored}
            statuses = ((here.get(getattr(e.memory, name)), e.memory.status) for e in entries)
            status_differs |= {
                at for at, (ours, its) in enumerate(statuses) if ours not in (None, its)
            }
        self._status_differs += len(status_differs)
        taken |= _stored_with_other_masks(connection, entries, taken)
        new = []
        for entry in entries:
            marks = {entry.memory.id, entry.memory.idempotency_key or entry.memory.id}
            if not marks.isdisjoint(taken):
                self.skipped += 1
            elif any(memory.text in purged for memory in _versions(entry)):
                self.skipped += 1
                self._purged += 1
                self._partly_purged.update(sessions_of([entry.memory]))
            else:
                taken |= marks
                new.append(entry)
        return new

    def _fail(self, line: int, error: BrainError) -> None:
        self.failed += 1
        if len(self.errors) < _MOST_ERRORS:
            message = str(error).encode(errors="replace").decode()  # It may quote the row.
            self.errors.append(RowError(line=line, message=message))


def _stored_with_other_masks(
    connection: Connection, entries: list[_Entry], taken: set[str]
) -> set[str]:
    """The ids of the turns that an earlier version stored, under its rules for secrets."""
    turns = [e.memory for e in entries if not (e.revisions or e.memory.idempotency_key in taken)]
    turns = [each for each in turns if each.standing == "raw" and each.session]
    by_time = defaultdict(list)
    for namespace, project, session in {(e.namespace, e.project, e.session) for e in turns}:
        for each in said_in(connection, namespace, project, session or ""):
            by_time[each.session, each.created_at].append(each)
    return {
        turn.id
        for turn in turns
        if any(differ_only_in_masks(turn, e) for e in by_time[turn.session, turn.created_at])
    }


def _batches(entries: Iterator[_Entry]) -> Iterator[list[_Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.memory.text) + 1000 * len(entry.revisions[1:])
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _is_blank(entry: _Entry) -> bool:
    """A turn that only carries work is. An empty note from an export still has its name."""
    return not (entry.memory.text or entry.revisions)


def _versions(entry: _Entry) -> list[Memory]:
    return [memory for memory, _ in entry.revisions] or [entry.memory]


def _with_new_id_if_taken(connection: Connection, entry: _Entry) -> _Entry:
    """Give an exported row a new id and key if it says something new under stored ones.

    So a row never overwrites a memory.
    """
    row = entry.memory
    if not entry.revisions or is_episode(row):  # A session has one episode.
        return entry
    inside = (row.namespace,)
    namesakes = memories.having(connection, inside, "id", [row.id])
    if row.idempotency_key and not namesakes:
        namesakes = memories.having(connection, inside, "idempotency_key", [row.idempotency_key])
    lives = (
        history.of_memories(connection, [each.number for each in namesakes]) if namesakes else {}
    )
    if not lives or any(past.text == row.text for life in lives.values() for past, _ in life):
        return entry
    key = digest(f"{row.id} {row.text}")
    return _Entry(entry.line, replace(row, id=new_id(), number=0, idempotency_key=key))


def _store(writer: Writer, entries: list[_Entry]) -> int:
    rows = [entry.revisions or entry.memory for entry in entries]
    stored = writer.add_rows(rows, [entry.outline for entry in entries])
    used = {m.number: entry.use for m, entry in zip(stored, entries, strict=True) if entry.use}
    if used:
        usage.add_uses(writer.connection, used)
    return len(stored)
