"""The one write path. Every new version is masked, checked, recorded and indexed here."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NewType

from openbrain.base.errors import (
    ConflictError,
    InvalidInputError,
    ModelUnavailableError,
    NotAllowedError,
    StoreError,
)
from openbrain.base.masking import Masker
from openbrain.base.wording import count
from openbrain.core import trail
from openbrain.core.context import Context
from openbrain.core.indexing import Indexer
from openbrain.domain.details import approved, is_approved
from openbrain.domain.memory import PART_OF, SUPERSEDES, Change, Memory, Revision, short_id
from openbrain.store import counters, history, jobs, judgements, memories
from openbrain.store.chunks import Chunk
from openbrain.store.database import PATIENCE_SECONDS, Connection

if TYPE_CHECKING:
    from openbrain.core.vault.filing import Filing

# A memory that has been through `Secrets.mask`.
Masked = NewType("Masked", Memory)

_FREE_TEXT_FIELDS = (
    *("text", "title", "ref", "tags", "people", "details", "metadata"),
    *("author", "source", "session", "project"),
)
_MOST_EMBEDDED_AT_ONCE = 256


class Secrets:
    """Masks as the settings ask, and tells the caller what it did."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._masker = Masker()

    @property
    def found(self) -> Counter[str]:
        return self._masker.found

    def mask(self, memory: Memory, fields: Iterable[str] = _FREE_TEXT_FIELDS) -> Masked:
        if not self._context.settings.mask_secrets:
            return Masked(memory)
        values = {name: getattr(memory, name) for name in fields if name in _FREE_TEXT_FIELDS}
        masked = {name: self._masker.value(value) for name, value in values.items() if value}
        is_clean = all(values[name] == value for name, value in masked.items())
        return Masked(memory if is_clean else replace(memory, **masked))

    def mask_text(self, text: str) -> str:
        return self._masker.text(text) if self._context.settings.mask_secrets else text

    def report(self) -> None:
        if self.found:
            self._context.notice(
                f"Masked {count(self.found.total(), 'secret')} ({', '.join(self.found)}). "
                "To store such text as it is, set mask_secrets = false in config.toml."
            )


class Writer:
    """Lives for one transaction, whose versions share one change and are undone together."""

    def __init__(
        self, context: Context, connection: Connection, change: Change, files: ExitStack
    ) -> None:
        self.connection = connection
        self.change = change
        self.secrets = Secrets(context)
        self.touched: list[str] = []
        self.new_chunks: list[Chunk] = []
        self.now = context.runtime.clock()  # Read under the lock, so that history is in order.
        self._context = context
        self._indexer = Indexer(connection)
        self._files = files
        self.opened_filing: Filing | None = None

    @property
    def filing(self) -> "Filing":
        """The way to the vault's files, which stay locked until the transaction ends."""
        if self.opened_filing is None:
            from openbrain.core.vault.filing import filing

            self.opened_filing = self._files.enter_context(filing(self._context, self))
        return self.opened_filing

    def create(self, drafts: Sequence[Masked]) -> list[Memory]:
        """A draft with a path becomes that file."""
        drafts = [Masked(self._sealed(None, draft)) for draft in drafts]
        if any(draft.path for draft in drafts):
            created = [self.filing.create(draft) for draft in drafts]
        else:
            created = self.restore([[self.first_revision(draft)] for draft in drafts])
        self._pin_targets([(None, memory) for memory in created])
        self.follow_up(created)
        return created

    def first_revision(self, draft: Memory) -> Revision:
        return Revision(replace(draft, version=1, updated_at=self.now), self.change)

    def restore(self, lives: Sequence[Sequence[Revision]]) -> list[Memory]:
        """Store masked memories with their pasts. Each keeps its number if that is still unused."""
        if not lives:
            return []
        numbers = counters.take_preferring(
            self.connection, "memory", [life[-1].memory.number for life in lives]
        )
        lives = [
            [Revision(replace(memory, number=number), change) for memory, change in life]
            for number, life in zip(numbers, lives, strict=True)
        ]
        latest = [life[-1].memory for life in lives]
        memories.add(self.connection, latest)
        self.touched += [memory.id for memory in latest]
        history.append(self.connection, [revision for life in lives for revision in life])
        for memory in latest:
            self._check(None, memory)
        self._queue(self._indexer.replay([memory for memory, _ in life] for life in lives))
        return latest

    def update(self, before: Memory, after: Memory) -> Memory:
        return self.update_all([(before, after)])[0]

    def update_all(self, steps: Sequence[tuple[Memory, Memory]]) -> list[Memory]:
        """A memory that would not change gets no new version. One with a path is changed in its
        file, and is then what the file says."""
        steps = [
            (old, self._sealed(old, self.secrets.mask(new, old.differences(new))))
            for old, new in steps
        ]
        for before, after in steps:
            self._check(before, after)
        self._pin_targets(steps)
        if any(before.path or after.path for before, after in steps):
            return self.filing.update_all(steps)
        return self.store(steps)

    def store(self, steps: Sequence[tuple[Memory, Memory]]) -> list[Memory]:
        """Rows alone, masked and checked already."""
        results, changed = [], []
        for before, after in steps:
            if after != before:
                # A clock that went back must not put a version before its predecessor.
                learned = max(self.now, before.updated_at)
                after = replace(after, version=before.version + 1, updated_at=learned)
                memories.replace(self.connection, after)
                changed.append((before, after))
                self.touched.append(after.id)
            results.append(after)
        if changed:
            history.append(self.connection, [Revision(after, self.change) for _, after in changed])
            self._queue(self._indexer.advance(changed))
            if reworded := [after for before, after in changed if before.text != after.text]:
                judgements.forget(self.connection, [memory.number for memory in reworded])
                self.follow_up(reworded)
        return results

    def closes_cycle(self, memory: Memory, targets: list[str]) -> bool:
        """Whether any of these already supersedes it, directly or through others."""
        seen: set[str] = set()
        frontier = set(targets)
        while frontier and memory.id not in frontier:
            seen |= frontier
            older = memories.having(self.connection, (memory.namespace,), "id", frontier)
            frontier = {target for each in older for target in each.targets(SUPERSEDES)} - seen
        return bool(frontier)

    def _sealed(self, before: Memory | None, after: Memory) -> Memory:
        """A person's own rule needs no approval."""
        if after.kind != "rule" or not self._context.caller.is_person or self.change.undoes:
            return after
        is_their_own = before is None or before.kind != "rule" or is_approved(before)
        return approved(after) if is_their_own else after

    def _pin_targets(self, steps: Sequence[tuple[Memory | None, Memory]]) -> None:
        added = [
            link for old, new in steps for link in new.links if not old or link not in old.links
        ]
        if added and self._context.vault:
            self.filing.to_pin.update(link.target for link in added if link.type != PART_OF)

    def follow_up(self, written: Sequence[Memory]) -> None:
        """Imports are not followed up, as one could keep a laptop busy for hours."""
        settings = self._context.settings
        subjects = {m.number: m.namespace for m in written if m.standing == "kept"}
        wanted = {
            jobs.CHECK: self._context.embedding.embedder or settings.llm.model,
            jobs.ENRICH: settings.enrich and settings.llm.model,
        }
        for kind in filter(wanted.get, wanted):
            jobs.finish(self.connection, kind, subjects)  # One may be waiting already.
            jobs.enqueue(self.connection, kind, subjects, self.now)

    def attach_vector(self, vector: bytes) -> None:
        """That of the first new chunk, if it was made beforehand: it saves a transaction."""
        if self.new_chunks:
            self._context.embedding.store(self.connection, {self.new_chunks.pop(0).id: vector})

    def _queue(self, added: list[Chunk]) -> None:
        if added:
            owners = dict.fromkeys((chunk.id for chunk in added), self._context.namespace)
            self._context.embedding.enqueue(self.connection, owners, self.now)
            self.new_chunks += added

    def _check(self, before: Memory | None, after: Memory) -> None:
        if after.namespace != self._context.namespace:
            raise NotAllowedError(
                f"{after.short_id} is in {after.namespace!r}, which you may read but not change. "
                "Capture a memory of your own instead."
            )
        check_validity(after)
        known = before.targets(SUPERSEDES) if before else []
        added = [target for target in after.targets(SUPERSEDES) if target not in known]
        if added and self.closes_cycle(after, added):
            raise ConflictError(
                f"{after.short_id} cannot supersede {short_id(added[0])}, which already "
                "supersedes it, directly or through others. Unlink that first, or capture "
                "the statement again as a new memory."
            )


def check_validity(memory: Memory) -> None:
    if memory.valid_until and memory.valid_until < memory.valid_from:
        raise InvalidInputError(
            f"valid_until ({memory.valid_until:%Y-%m-%d}) is before valid_from "
            f"({memory.valid_from:%Y-%m-%d}). Give an earlier valid_from, or a later valid_until."
        )


def new_id() -> str:
    return str(uuid.uuid4())


@contextmanager
def writing(
    context: Context, action: str, *, batch: str | None = None, patience: float = PATIENCE_SECONDS
) -> Iterator[Writer]:
    """Once this block ends the write is durable. No model runs inside it."""
    change = Change(new_id(), action, context.actor, context.caller.session, batch)
    # The files are written last, and put back if the commit then fails.
    with ExitStack() as files, context.runtime.database.writing(patience=patience) as connection:
        trail.refuse_repeat(context, connection)
        writer = Writer(context, connection, change, files)
        yield writer
        if writer.opened_filing:
            writer.opened_filing.finish()
        trail.log(context, connection, "ok", writer.touched)
    context.unlogged = None
    writer.secrets.report()


def embed_written(context: Context, writer: Writer) -> list[bytes]:
    """Make a committed write searchable by meaning. If that fails, its jobs do it later."""
    if not (writer.new_chunks and context.embedding.embedder):
        return []
    passages = writer.new_chunks[:_MOST_EMBEDDED_AT_ONCE]
    try:
        return context.embedding.embed_now(passages, context.caller.download_patience)
    except (ModelUnavailableError, StoreError) as error:
        context.notice(f"Saved, but found by keyword only until its vector is made. {error}")
        return []
