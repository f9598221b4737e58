"""Rebuilding all that is derived, a few memories at a time, while the store stays in use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from openbrain.base.errors import DamagedError
from openbrain.core.catching_up import JobsRun, catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.indexing import Indexer
from openbrain.core.operation import operation
from openbrain.core.outline import Outline, outline_of
from openbrain.core.principal import Right
from openbrain.core.source_refresh import refresh_wholly
from openbrain.core.vault_refresh import refresh
from openbrain.domain.memory import Memory
from openbrain.features.agents.episodes import build_episodes
from openbrain.features.common.filters import everything
from openbrain.store import erasure, files, followed_files, history, jobs, memories, sweeping
from openbrain.store.database import Connection

_BATCH = 300  # Memories to read, and passages to store at once: about a fifth of a second.


class Reindexed(JobsRun):
    memories: int


class _Outlined(NamedTuple):
    memory: Memory
    outline: Outline


@operation(Right.ADMIN, family=Family.ADMIN, help_group=HelpGroup.DATA)
def reindex(context: Context) -> Reindexed:
    """Rebuild the keyword index and the vectors of every namespace, and read the vault anew."""
    database = context.runtime.database
    if is_damaged := bool(database.damage()):
        _abandon_index(context)
    try:
        rebuild_index(context)
    except DamagedError:  # A garbled value, which the database's own check does not see.
        _abandon_index(context)
        rebuild_index(context)
        is_damaged = True
    read_files_anew(context)
    build_episodes(context, anew=True)
    if is_damaged or database.is_scrub_owed():  # It makes every writer wait, so only if need be.
        database.scrub()
    with context.reading() as connection:
        kept = memories.count(
            connection, replace(everything(context.readable), standings=("kept",))
        )
    return Reindexed(memories=kept, **dict(catch_up(context)))


def read_files_anew(context: Context) -> None:
    """Those of every vault and source."""
    database = context.runtime.database
    for vault in context.runtime.vaults.all():
        with database.writing([vault.namespace]) as connection:
            files.mark_all_unread(connection, vault.namespace)
        vault.is_behind = True
        refresh(context.runtime, vault, context.caller.progress)
    with database.writing() as connection:
        followed_files.mark_all_unread(connection)
    refresh_wholly(context)


def rebuild_index(context: Context) -> None:
    """Replace each memory's part of the index, and then sweep away what belongs to none."""
    runtime, database = context.runtime, context.runtime.database
    if context.embedding.embedder:
        context.embedding.register()
    with database.writing() as connection:
        first_new = sweeping.draw_line(connection)
    with context.reading() as connection:
        numbers = memories.all_numbers(connection)
    for start in range(0, len(numbers), _BATCH):
        with context.reading() as connection:
            outlined = _outlined(connection, numbers[start : start + _BATCH])
        for batch in _small_batches(outlined):
            with database.writing(durable=False) as connection:
                _index_anew(context, connection, batch)
        context.caller.progress("Indexing", min(start + _BATCH, len(numbers)), len(numbers))
    sweeping.sweep(database, first_new)
    with database.writing() as connection:
        context.embedding.forget_models(connection, [runtime.embedding, *runtime.joiners.allowed])


def _abandon_index(context: Context) -> None:
    with context.reading() as connection:  # If the memories are damaged, their index must stay.
        numbers = memories.all_numbers(connection)
        for start in range(0, len(numbers), _BATCH):
            history.of_memories(connection, numbers[start : start + _BATCH])
    with context.runtime.database.writing() as connection:
        context.runtime.database.abandon_index(connection)


def _outlined(connection: Connection, numbers: Sequence[int]) -> list[_Outlined]:
    lives = history.of_memories(connection, numbers).values()
    return [_Outlined(life[-1].memory, outline_of(e.memory for e in life)) for life in lives]


def _small_batches(outlined: list[_Outlined]) -> Iterator[list[_Outlined]]:
    batch, size = [], 0
    for each in outlined:
        batch.append(each)
        size += sum(1 + stay.passage.length // 40 for stay in each.outline.stays)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _index_anew(context: Context, connection: Connection, batch: list[_Outlined]) -> None:
    numbers = [each.memory.number for each in batch]
    namespaces = tuple({each.memory.namespace for each in batch})
    if memories.having(connection, namespaces, "number", numbers) != [e.memory for e in batch]:
        batch = _outlined(connection, numbers)  # One has been changed or purged meanwhile.
    erasure.unindex(connection, numbers, is_for_good=False)
    latest = [each.memory for each in batch]
    added = Indexer(connection).add(latest, [each.outline for each in batch])
    owners = {each.number: each.namespace for each in latest}
    context.embedding.enqueue(connection, {e.id: owners[e.memory] for e in added}, context.now)
    if context.embedding.embedder:
        kept = {each.number: each.namespace for each in latest if each.standing == "kept"}
        jobs.enqueue_anew(connection, jobs.NAMES, kept, context.now)
