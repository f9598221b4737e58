"""The state of the store, and rebuilding what is derived."""

from dataclasses import replace
from datetime import datetime

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.indexing import Indexer
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.vault_refresh import refresh
from openbrain.domain.selection import Selection
from openbrain.features.agents.candidates import standing_candidates
from openbrain.features.common.filters import everything
from openbrain.features.notes.vault_git import vault_problems
from openbrain.store import erasure, files, history, judgements, memories

_MOST_LISTED = 25
_REINDEX_BATCH = 2000


class StoreStatus(Reply):
    memories: int  # Kept and not deleted.
    by_status: dict[str, int]
    by_kind: dict[str, int]
    by_source: dict[str, int]
    by_project: dict[str, int]
    conversation_turns: int
    candidates: int
    newest_at: datetime | None
    namespace: str
    project: str | None
    store: str
    location: str | None
    embedding_model: str | None
    embedding_dimensions: int | None
    model_ready: bool
    pending_vectors: int
    open_conflicts: int
    vault: str | None
    vault_problems: list[str]


class JobsRun(Reply):
    embedded: int
    pending_vectors: int


class Reindexed(JobsRun):
    memories: int


@operation(Right.READ, "memory", lenient=True)
def status(context: Context) -> StoreStatus:
    """Show how many memories there are, and whether the store and the model are well."""
    database, embedder = context.runtime.database, context.embedding.embedder
    is_admin = Right.ADMIN in context.principal.rights
    root = context.vault.root if context.vault else None
    kept = replace(everything(context.readable), standings=("kept",))
    undeleted = replace(kept, statuses=("active", "superseded", "archived"))
    with context.reading() as connection:
        by_status = memories.count_by(connection, kept, "status")
        by = {f: memories.count_by(connection, undeleted, f) for f in ("kind", "source", "project")}
        turns = memories.count(connection, replace(undeleted, standings=("raw",), kinds=("turn",)))
        candidates = len(
            standing_candidates(
                connection, Selection(namespaces=(context.namespace,), standings=("candidate",))
            )
        )
        newest = memories.newest(connection, Selection(namespaces=context.readable))
        backlog = context.embedding.state(connection, context.readable)
        model = context.embedding.stored_model(connection)
        conflicts = judgements.conflicts(connection, context.readable, status="open")
    for field, counts in by.items():
        if len(counts) > _MOST_LISTED:
            by[field] = dict(list(counts.items())[:_MOST_LISTED])
            context.notice(f"by_{field} lists the {_MOST_LISTED} largest of {len(counts):,}.")
    if backlog.waiting:
        context.notice(_still_waiting(backlog.waiting, backlog.error or "Run `brain jobs run`."))
    return StoreStatus(
        memories=sum(by_status.get(each, 0) for each in undeleted.statuses),
        by_status=by_status,
        by_kind=by["kind"],
        by_source=by["source"],
        by_project=by["project"],
        conversation_turns=turns,
        candidates=candidates,
        newest_at=newest,
        namespace=context.namespace,
        project=context.project,
        store=database.kind,
        location=database.location if is_admin else None,
        embedding_model=embedder.name if embedder else None,
        embedding_dimensions=model and model.dimensions,
        model_ready=bool(embedder and embedder.is_prepared()),
        pending_vectors=backlog.waiting,
        open_conflicts=len(conflicts),
        vault=str(root if is_admin else root.name) if root else None,
        vault_problems=vault_problems(context),
    )


@operation(Right.ADMIN, "admin")
def reindex(context: Context) -> Reindexed:
    """Rebuild the keyword index and the vectors of every namespace, and read the vault anew."""
    database = context.runtime.database
    with database.writing() as connection:
        database.abandon_damaged_index(connection)
        erasure.clear_index(connection)
        context.embedding.forget_models(connection, keep_current=False)
        indexer = Indexer(connection)
        numbers = memories.all_numbers(connection)
        for start in range(0, len(numbers), _REINDEX_BATCH):
            lives = history.of_memories(connection, numbers[start : start + _REINDEX_BATCH])
            indexer.replay([memory for memory, _ in life] for life in lives.values())
            context.caller.progress("Indexing", start + len(lives), len(numbers))
    for vault in context.runtime.vaults.all():
        with database.writing() as connection:
            files.doubt_all(connection, vault.namespace)
        vault.is_behind = True
        refresh(context.runtime, vault, context.caller.progress)
    database.scrub()
    with context.reading() as connection:
        kept = memories.count(
            connection, replace(everything(context.readable), standings=("kept",))
        )
    return Reindexed(memories=kept, **dict(catch_up(context)))


def catch_up(context: Context) -> JobsRun:
    """Make every waiting vector, or say why that has to wait."""
    embedding = context.runtime.embedding

    def backlog() -> int:
        with context.reading() as connection:
            return embedding.state(connection, context.readable).waiting

    before = backlog()
    try:
        embedding.drain(before, context.caller.progress)
    except ModelUnavailableError as error:
        context.notice(_still_waiting(backlog(), str(error)))
    after = backlog()
    return JobsRun(embedded=max(before - after, 0), pending_vectors=after)


def _still_waiting(passages: int, advice: str) -> str:
    return f"Found by keyword only for now: {count(passages, 'passage')}. {advice}"
