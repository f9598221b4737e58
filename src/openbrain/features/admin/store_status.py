"""How much a store holds, and whether it is well."""

from dataclasses import replace
from datetime import datetime, timedelta

from openbrain.core import automatic_backups
from openbrain.core.catching_up import still_waiting
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import everything
from openbrain.features.notes.vault_git import vault_problems
from openbrain.store import judgements, links, memories

_MOST_LISTED = 25
_HOUR = timedelta(hours=1)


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
    last_backup_at: datetime | None  # Of the automatic ones.
    backup_age_hours: float | None


@operation(
    Right.READ,
    needs_vault=False,
    reports_spool=True,
    family=Family.MEMORY,
    help_group=HelpGroup.DATA,
    help_line="Count the memories, and show what waits",
)
def status(context: Context) -> StoreStatus:
    """Show how many memories there are, and whether the store and the model are well."""
    database, embedder = context.runtime.database, context.embedding.embedder
    is_admin = Right.ADMIN in context.principal.rights
    vault = None
    if context.vault:
        vault = str(context.vault.root) if is_admin else context.vault.root.name
    kept = replace(everything(context.readable), standings=("kept",))
    undeleted = replace(kept, statuses=("active", "superseded", "archived"))
    with context.reading() as connection:
        by_status = memories.count_by(connection, kept, "status")
        by = {f: memories.count_by(connection, undeleted, f) for f in ("kind", "source", "project")}
        turns = memories.count(connection, replace(undeleted, standings=("raw",), kinds=("turn",)))
        waiting = Selection(namespaces=(context.namespace,), standings=("candidate",))
        candidates = links.count_citing(connection, waiting)
        newest = memories.newest(connection, Selection(namespaces=context.readable))
        backlog = context.embedding.state(connection, context.readable)
        model = context.embedding.stored_model(connection)
        conflicts = judgements.conflicts(connection, context.readable, status="open")
    for field, counts in by.items():
        if len(counts) > _MOST_LISTED:
            by[field] = dict(list(counts.items())[:_MOST_LISTED])
            context.notice(f"by_{field} lists the {_MOST_LISTED} largest of {len(counts):,}.")
    if backlog.waiting:
        context.notice(still_waiting(backlog.waiting, backlog.error or "Run `brain jobs run`."))
    made = automatic_backups.of_store(context.runtime)
    age = context.now - made[0].at if made else None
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
        vault=vault,
        vault_problems=vault_problems(context),
        last_backup_at=made[0].at if made else None,
        backup_age_hours=None if age is None else round(max(age / _HOUR, 0), 1),
    )
