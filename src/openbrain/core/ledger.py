"""Rows, history and index, which change together or not at all.

The writer and the vault both stand on it. It masks nothing, so features never hold one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from openbrain.base.errors import ConflictError, NotAllowedError
from openbrain.core.embedding import Embedding
from openbrain.core.indexing import Indexer
from openbrain.core.outline import Outline, outline_of
from openbrain.domain.details import awaits_reading, current_text, inferred_of
from openbrain.domain.memory import (
    SUPERSEDES,
    Change,
    Memory,
    Revision,
    check_validity,
    new_id,
    short_id,
)
from openbrain.store import counters, history, jobs, judgements, memories
from openbrain.store.chunks import Chunk
from openbrain.store.database import Connection


@dataclass(kw_only=True)
class Ledger:
    """Stores the versions of one transaction."""

    connection: Connection
    namespace: str
    change: Change  # The versions that are stored under one change are undone together.
    now: datetime
    embedding: Embedding
    job_kinds: Collection[str]  # Those that the settings allow.
    touched: list[str] = field(default_factory=list)
    new_chunks: list[Chunk] = field(default_factory=list)

    def start_change(
        self, *, action: str | None = None, undoes: str | None = None, id: str | None = None
    ) -> None:
        """Put the next versions under a change of their own, or go on with the one of that id."""
        action = action or self.change.action
        self.change = replace(self.change, id=id or new_id(), action=action, undoes=undoes)

    def first_revision(self, draft: Memory) -> Revision:
        return Revision(replace(draft, version=1, updated_at=self.now), self.change)

    def add(
        self, lives: Sequence[Sequence[Revision]], outlines: Sequence[Outline] | None = None
    ) -> list[Memory]:
        """Store new memories with their pasts. Each keeps its number if that is still unused."""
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
        history.add(self.connection, lives)
        for memory in latest:
            self.check(None, memory)
        outlines = outlines or [outline_of(memory for memory, _ in life) for life in lives]
        self._queue_vectors(self._indexer.add(latest, outlines))
        self._enqueue((jobs.NAMES,), latest, are_new=True)
        self._enqueue(
            (jobs.READ,), [memory for memory in latest if awaits_reading(memory)], are_new=True
        )
        return latest

    def revise(self, steps: Sequence[tuple[Memory, Memory]]) -> list[Memory]:
        """Store the next version of each memory that changes."""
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
            revisions = [(before, Revision(after, self.change)) for before, after in changed]
            history.append(self.connection, revisions)
            self._queue_vectors(self._indexer.advance(changed))
            if reworded := [after for before, after in changed if before.text != after.text]:
                judgements.forget(self.connection, [memory.number for memory in reworded])
                self.follow_up(reworded)
            to_read = [after for before, after in changed if _says_something_new(before, after)]
            self._enqueue((jobs.NAMES,), to_read)
            self._enqueue((jobs.READ,), [memory for memory in to_read if inferred_of(memory)])
        return results

    def derive_anew(self, before: Memory, after: Memory) -> None:
        """Revise a derived memory. The version before goes, if it too was only derived."""
        if after != before and history.drop_if_derived(self.connection, before):
            before = replace(before, version=before.version - 1)
        self.revise([(before, after)])

    def follow_up(self, written: Sequence[Memory], *, are_new: bool = False) -> None:
        """Queue the jobs that an import does not get: they cost an LLM's calls, or much time."""
        self._enqueue((jobs.CHECK, jobs.ENRICH), written, are_new=are_new)

    def check(self, before: Memory | None, after: Memory) -> None:
        """Refuse a version in another namespace, with impossible dates, or that closes a cycle."""
        if after.namespace != self.namespace:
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

    def closes_cycle(self, memory: Memory, targets: list[str]) -> bool:
        """Whether any of these already supersedes it, directly or through others."""
        seen: set[str] = set()
        frontier = set(targets)
        while frontier and memory.id not in frontier:
            seen |= frontier
            older = memories.having(self.connection, (memory.namespace,), "id", frontier)
            frontier = {target for each in older for target in each.targets(SUPERSEDES)} - seen
        return bool(frontier)

    @cached_property
    def _indexer(self) -> Indexer:
        return Indexer(self.connection)

    def _enqueue(
        self, kinds: Sequence[str], written: Sequence[Memory], *, are_new: bool = False
    ) -> None:
        subjects = {m.number: m.namespace for m in written if m.standing == "kept"}
        enqueue = jobs.enqueue if are_new else jobs.enqueue_anew  # A new one has no job yet.
        for kind in kinds:
            if subjects and kind in self.job_kinds:
                enqueue(self.connection, kind, subjects, self.now)

    def _queue_vectors(self, added: list[Chunk]) -> None:
        if added:
            owners = dict.fromkeys((chunk.id for chunk in added), self.namespace)
            self.embedding.enqueue(self.connection, owners, self.now)
            self.new_chunks += added


def _says_something_new(before: Memory, after: Memory) -> bool:
    """Whether it has other words now, or is back in sight: jobs pass over what is not."""
    if bool(after.path) != bool(before.path) and "[ ]" in after.text:  # A file's boxes are tasks.
        return True
    is_back = after.status == "active" and before.status != "active"
    return is_back or (before.standing, current_text(before)) != (
        after.standing,
        current_text(after),
    )
