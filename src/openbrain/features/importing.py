"""Importing a file, a committed batch at a time, so that an interrupted import can be repeated."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from openbrain.base.encoding import FALLBACK
from openbrain.base.errors import BrainError, ConflictError, InvalidInputError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.core.writer import Secrets, Writer, check_validity, new_id, writing
from openbrain.domain.fields import Name, Tags, Word
from openbrain.domain.memory import Memory, Revision, digest
from openbrain.domain.time import DateOrder
from openbrain.domain.turns import Turn, as_memory, keyed
from openbrain.domain.validation import describe
from openbrain.features.upkeep import catch_up
from openbrain.formats import export
from openbrain.formats.chats import Chats, ChatTurn, holds_chats
from openbrain.formats.detect import Format, open_source
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.row import read_row
from openbrain.store import erasure, history, kinds, memories, usage
from openbrain.store.database import Connection

_BATCH_ROWS = 500  # Holds the write lock for about a tenth of a second.
_MOST_ERRORS = 100


class RowError(Value):
    line: int
    message: str


class Imported(Reply):
    imported: int
    skipped: int
    failed: int
    errors: list[RowError]
    format: str
    dry_run: bool
    batch: str | None  # What `undo` takes.
    masked: list[str]
    pending_vectors: int


@operation(Right.WRITE, None)
def import_(
    context: Context,
    path: Annotated[
        Path, "A JSONL, JSON, CSV or text file, an export, or chats in a zip or folder."
    ],
    *,
    dry_run: Annotated[bool, "Read and count, but save nothing."] = False,
    format: Annotated[Literal[Format, "chats"] | None, "Instead of detecting it."] = None,
    keep: Annotated[bool, "Keep conversations as memories, not as raw turns."] = False,
    no_wait: Annotated[bool, "Leave the vectors to the background."] = False,
    date_order: Annotated[DateOrder | None, "How to read a date such as 01/02/2024."] = None,
    project: Annotated[Name | None, "For rows that name none."] = None,
    kind: Annotated[Word | None, "For rows that name none."] = None,
    tags: Annotated[Tags | None, "For rows that have none."] = None,
    source: Annotated[Name | None, "For rows that name none."] = None,
) -> Imported:
    """Import memories from a file. Importing twice adds nothing, so an interrupted import is
    resumed by repeating it; a bad row is reported and the rest goes in."""
    defaults = {"project": project, "kind": kind, "tags": tags, "source": source}
    run = _Import(context, {k: v for k, v in defaults.items() if v}, date_order, dry_run)
    run.keeps_turns, path = keep, path.expanduser()
    is_chats = format == "chats" or (format is None and holds_chats(path))
    with (
        nullcontext(Chats(path))
        if is_chats
        else open_source(path, None if format == "chats" else format) as opened
    ):
        entries = run.read(opened.records)
        while batch := list(islice(entries, _BATCH_ROWS)):
            run.save(batch)
            context.caller.progress("Reading", opened.position(), opened.size)
    run.check_outcome(path)
    if opened.encoding == FALLBACK:
        context.notice(
            "The file is not UTF-8, so it was read as Windows-1252. If letters look wrong, undo "
            "the import and save the file as UTF-8."
        )
    run.report()
    if is_chats and not keep:
        context.notice(
            "Conversations are raw: search them with --within conversations, and draw "
            "memories from them with `brain grade`."
        )
    return Imported(
        imported=run.imported,
        skipped=run.skipped,
        failed=run.failed,
        errors=run.errors,
        format=opened.format,
        dry_run=dry_run,
        batch=run.batch if run.imported and not dry_run else None,
        masked=list(run.secrets.found),
        pending_vectors=0 if dry_run else _pending(context, no_wait),
    )


def _pending(context: Context, no_wait: bool) -> int:
    if not no_wait:
        return catch_up(context).pending_vectors
    with context.reading() as connection:
        return context.embedding.state(connection, context.readable).waiting


@dataclass
class _Entry:
    """A masked memory on its way in. One from an export brings its past and its use."""

    line: int
    memory: Memory
    revisions: list[Revision] = field(default_factory=list)
    use: usage.Use | None = None


class _Import:
    def __init__(
        self,
        context: Context,
        defaults: dict[str, Any],
        date_order: DateOrder | None,
        dry_run: bool,
    ) -> None:
        self.batch = new_id()
        self.secrets = Secrets(context)
        self.imported = self.skipped = self.failed = 0
        self.errors: list[RowError] = []
        self.keeps_turns = False
        self._context = context
        self._defaults = defaults
        self._date_order = date_order
        self._dry_run = dry_run
        self._purged = self._kinds = self._out_of_step = 0
        self._seen: set[str] = set()

    def read(self, records: Iterator[Record | BadRecord]) -> Iterator[_Entry]:
        for record in records:
            try:
                if isinstance(record, BadRecord):
                    raise InvalidInputError(record.message)
                if entry := self._entry(record):
                    check_validity(entry.memory)
                    yield entry
            except InvalidInputError as error:
                self._fail(record.line, error)

    def save(self, entries: list[_Entry]) -> None:
        if self._dry_run:
            with self._context.reading() as connection:
                self.imported += len(self._new(connection, entries))
            return
        before = (self.skipped, self._purged)
        try:
            with writing(self._context, "import", batch=self.batch) as writer:
                self._seen.clear()  # The store answers for earlier batches.
                self.imported += _store(writer, self._new(writer.connection, entries))
        except ConflictError as error:  # A cycle of supersessions: find the row that closes it.
            self.skipped, self._purged = before
            if len(entries) == 1:
                self._fail(entries[0].line, error)
            else:
                for entry in entries:
                    self.save([entry])

    def check_outcome(self, path: Path) -> None:
        if self.failed and not (self.imported or self.skipped or self._kinds):
            reasons = "".join(f"\n  line {e.line}: {e.message}" for e in self.errors[:5])
            raise InvalidInputError(f"No row of {path} could be imported:{reasons}")

    def report(self) -> None:
        notice = self._context.notice
        self.secrets.report()
        if not (self.imported or self.skipped or self._kinds):
            notice("The file has no rows.")
        if self._purged:
            notice(
                f"Skipped {count(self._purged, 'row')} whose text was purged. "
                "To bring one back, capture it."
            )
        if self._out_of_step:
            notice(
                f"{count(self._out_of_step, 'skipped row')} had another status than the memory "
                "here (forgotten, archived or superseded on one side), which an import never "
                "changes. `brain browse --status deleted` and `brain history` show this side."
            )
        if self.failed > len(self.errors):
            notice(f"Only the first {len(self.errors)} of {self.failed:,} bad rows are listed.")

    def _entry(self, record: Record) -> _Entry | None:
        context, mask = self._context, self.secrets.mask
        if isinstance(record.value, ChatTurn):
            return _Entry(record.line, keyed(mask(self._turn(record.value))))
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
            row = read_row(record.value, blank, self._defaults, self._date_order)
            return _Entry(record.line, mask(row))
        read = export.read_line(record.value, context.namespace, self.batch)
        if isinstance(read, kinds.KindStyle):
            self._define(read)
            return None
        revisions = [Revision(mask(memory), change) for memory, change in read.revisions]
        return _Entry(record.line, revisions[-1].memory, revisions, read.use)

    def _turn(self, given: ChatTurn) -> Memory:
        try:
            turn = Turn.model_validate(given.turn)
        except ValidationError as error:
            raise InvalidInputError(describe(error, ())) from None
        fields = {k: v for k, v in given.fields.items() if v} | {
            "standing": "kept" if self.keeps_turns else "raw"
        }
        fields = {
            "project": self._defaults.get("project"),
            "tags": tuple(self._defaults.get("tags", ())),
        } | fields
        return as_memory(
            turn, self._context.now, id=new_id(), namespace=self._context.namespace, **fields
        )

    def _define(self, style: kinds.KindStyle) -> None:
        self._kinds += 1
        if not self._dry_run:
            with self._context.runtime.database.writing() as connection:
                if style.name not in kinds.defined(connection, self._context.namespace):
                    kinds.define(connection, self._context.namespace, style)

    def _new(self, connection: Connection, entries: list[_Entry]) -> list[_Entry]:
        namespace = self._context.namespace
        texts = {memory.text for entry in entries for memory in _versions(entry)}
        purged = erasure.purged_texts(connection, namespace, texts)
        entries = [_beside_namesake(connection, entry) for entry in entries]
        taken = self._seen
        out_of_step: set[int] = set()
        for name in ("id", "idempotency_key"):
            values = filter(None, (getattr(entry.memory, name) for entry in entries))
            stored = memories.having(connection, (namespace,), name, values)
            taken.update(getattr(memory, name) for memory in stored)
            here = {getattr(memory, name): memory.status for memory in stored}
            statuses = ((here.get(getattr(e.memory, name)), e.memory.status) for e in entries)
            out_of_step |= {
                at for at, (ours, its) in enumerate(statuses) if ours not in (None, its)
            }
        self._out_of_step += len(out_of_step)
        new = []
        for entry in entries:
            marks = {entry.memory.id, entry.memory.idempotency_key or entry.memory.id}
            if not marks.isdisjoint(taken):
                self.skipped += 1
            elif any(memory.text in purged for memory in _versions(entry)):
                self.skipped += 1
                self._purged += 1
            else:
                taken |= marks
                new.append(entry)
        return new

    def _fail(self, line: int, error: BrainError) -> None:
        self.failed += 1
        if len(self.errors) < _MOST_ERRORS:
            self.errors.append(RowError(line=line, message=str(error)))


def _versions(entry: _Entry) -> list[Memory]:
    return [memory for memory, _ in entry.revisions] or [entry.memory]


def _beside_namesake(connection: Connection, entry: _Entry) -> _Entry:
    """A row never overwrites: one that says something new under a stored id or key gets its own."""
    row = entry.memory
    if not entry.revisions:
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
    lives = [entry.revisions or [writer.first_revision(entry.memory)] for entry in entries]
    stored = writer.restore(lives)
    used = {m.number: entry.use for m, entry in zip(stored, entries, strict=True) if entry.use}
    if used:
        usage.add_uses(writer.connection, used)
    return len(stored)
