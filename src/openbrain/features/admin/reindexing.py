"""Rebuilding all that is derived."""

from dataclasses import replace

from openbrain.core.catching_up import JobsRun, catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.indexing import Indexer
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.source_refresh import refresh_wholly
from openbrain.core.vault_refresh import refresh
from openbrain.features.agents.episodes import build_episodes
from openbrain.features.common.filters import everything
from openbrain.store import erasure, files, followed_files, history, jobs, memories

_BATCH = 2000


class Reindexed(JobsRun):
    memories: int


@operation(Right.ADMIN, family=Family.ADMIN, help_group=HelpGroup.DATA)
def reindex(context: Context) -> Reindexed:
    """Rebuild the keyword index and the vectors of every namespace, and read the vault anew."""
    database = context.runtime.database
    with database.writing() as connection:
        database.abandon_damaged_index(connection)
        erasure.clear_index(connection)
        context.embedding.forget_models(connection)
        indexer = Indexer(connection)
        numbers = memories.all_numbers(connection)
        for start in range(0, len(numbers), _BATCH):
            lives = history.of_memories(connection, numbers[start : start + _BATCH])
            indexer.replay([memory for memory, _ in life] for life in lives.values())
            latest = (life[-1].memory for life in lives.values())
            named = {m.number: m.namespace for m in latest if m.standing == "kept"}
            if context.embedding.embedder:
                jobs.enqueue_anew(connection, jobs.NAMES, named, context.now)
            context.caller.progress("Indexing", start + len(lives), len(numbers))
    for vault in context.runtime.vaults.all():
        with database.writing() as connection:
            files.mark_all_unread(connection, vault.namespace)
        vault.is_behind = True
        refresh(context.runtime, vault, context.caller.progress)
    with database.writing() as connection:
        followed_files.mark_all_unread(connection)
    refresh_wholly(context)
    build_episodes(context, anew=True)
    database.scrub()
    with context.reading() as connection:
        kept = memories.count(
            connection, replace(everything(context.readable), standings=("kept",))
        )
    return Reindexed(memories=kept, **dict(catch_up(context)))
