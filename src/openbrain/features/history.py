"""What changed, and taking it back."""

from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Annotated, Any

from pydantic_core import to_jsonable_python

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, embed_written, new_id, writing
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import Change, Memory, Revision
from openbrain.features.filters import Limit, Offset
from openbrain.features.lookup import find
from openbrain.features.views import Mention, mention
from openbrain.store import history as history_store
from openbrain.store import memories
from openbrain.store.database import Connection

_LONGEST_VALUE = 500
_MOST_NAMED = 20
_SHORTEST_PREFIX = 4


class HistoryEntry(Value):
    id: str
    version: int
    title: str
    action: str
    at: datetime
    actor: str
    change: str
    session: str | None
    batch: str | None
    before: dict[str, Any]  # The fields that changed; `fetch` has whole versions.
    after: dict[str, Any]


class History(Page):
    ITEMS = "history"

    history: list[HistoryEntry]


class Undone(Reply):
    undone: int
    skipped: int
    actions: list[str]
    memories: list[Mention]
    change: str | None  # Undo this to redo; None if several changes were undone.


@operation(Right.READ, "lifecycle")
def history(
    context: Context,
    id: Annotated[Id | None, "One memory; without it, all."] = None,
    *,
    session: Annotated[Name | None, "Only the changes of this session."] = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> History:
    """List changes, newest first."""
    with context.reading() as connection:
        number = find(context, connection, id).number if id else None
        revisions = history_store.newest_first(
            connection,
            context.readable,
            number=number,
            session=session,
            offset=offset,
            limit=limit + 1,
        )
        shown, position = paged(revisions, offset, limit)
        return History(history=[_entry(connection, each) for each in shown], **position)


@operation(Right.WRITE, "memory", destructive=True)
def undo(
    context: Context,
    id: Annotated[Id | None, "Undo this memory's last change."] = None,
    *,
    change: Annotated[Name | None, "Undo this change; a write's reply names it."] = None,
    session: Annotated[Name | None, "Undo all that this session changed."] = None,
    batch: Annotated[Name | None, "Undo this import; its reply names the batch."] = None,
) -> Undone:
    """Take back a change; with no argument, your last one. A capture that is undone is
    forgotten, not erased. Repeat it to go further back."""
    if sum(map(bool, (id, change, session, batch))) > 1:
        raise InvalidInputError("Give only one of id, change, session and batch.")
    with writing(context, "undo") as writer:
        number = find(context, writer.connection, id).number if id else None
        if not (change or session or batch):
            change, batch = _last_change(context, writer.connection, number)
        revisions = _to_undo(context, writer.connection, change, session, batch)
        if number and revisions[0].change.action == "import":  # Its rows are independent.
            revisions = [each for each in revisions if each.memory.number == number]
        reverted: list[Memory] = []
        skipped = 0
        changes = [list(group) for _, group in groupby(revisions, lambda each: each.change.id)]
        for group in changes:
            done, blocked = _revert(writer, group, all_or_nothing=bool(change))
            reverted += done
            skipped += blocked
    embed_written(context, writer)
    if skipped:
        context.notice(
            f"Left {count(skipped, 'change')} in place, as later changes build on them; "
            "history shows which."
        )
    latest = {memory.number: memory for memory in reverted}
    if len(latest) > _MOST_NAMED:
        context.notice(f"The list names {_MOST_NAMED} of the {len(latest):,} memories.")
    return Undone(
        undone=len(latest),
        skipped=skipped,
        actions=list(dict.fromkeys(each.change.action for each in revisions)),
        memories=[Mention(**mention(each)) for each in list(latest.values())[:_MOST_NAMED]],
        change=writer.change.id if len(changes) == 1 and latest else None,
    )


def _entry(connection: Connection, revision: Revision) -> HistoryEntry:
    memory, change = revision
    previous = history_store.before(connection, memory)
    fields = memory.differences(previous) if previous else ["text"]
    fields = [name for name in fields if name != "idempotency_key"]
    return HistoryEntry(
        id=memory.id,
        version=memory.version,
        title=memory.display_title,
        action=change.action,
        at=memory.updated_at,
        actor=change.actor,
        change=change.id,
        session=change.session,
        batch=change.batch,
        before={name: _brief(getattr(previous, name)) for name in fields if previous},
        after={name: _brief(getattr(memory, name)) for name in fields},
    )


def _brief(value: object) -> Any:
    plain = to_jsonable_python(value)
    return plain if len(str(plain)) <= _LONGEST_VALUE else f"{str(plain)[:_LONGEST_VALUE]}…"


def _last_change(
    context: Context, connection: Connection, number: int | None
) -> tuple[str | None, str | None]:
    """A change, or else an import: with no memory named, an import is undone whole."""
    last = history_store.newest_first(
        connection,
        (context.namespace,),
        number=number,
        actor=None if number else context.principal.name,
        # An assistant takes back its own step, not what another did a moment later.
        session=None if number else context.caller.session,
        undoable=True,
        limit=1,
    )
    if not last:
        raise NotFoundError("There is nothing to undo. History lists the changes and their ids.")
    change = last[0].change
    return (None, change.batch) if change.batch and not number else (change.id, None)


def _to_undo(
    context: Context,
    connection: Connection,
    change: str | None,
    session: str | None,
    batch: str | None,
) -> list[Revision]:
    if len(change or batch or "?" * _SHORTEST_PREFIX) < _SHORTEST_PREFIX:
        raise InvalidInputError(f"Give at least {_SHORTEST_PREFIX} characters of the id.")
    revisions = history_store.newest_first(
        connection,
        (context.namespace,),
        change_prefix=change or None,
        session=session or None,
        batch_prefix=batch or None,
        undoable=not change,
    )
    if not revisions:
        raise NotFoundError(
            f"Nothing is left to undo under {change or session or batch!r}. "
            "History lists the changes, sessions and batches."
        )
    if not session and len({r.change.id if change else r.change.batch for r in revisions}) > 1:
        raise InvalidInputError(f"{change or batch!r} fits several. Give more of the id.")
    return revisions


def _revert(
    writer: Writer, revisions: list[Revision], all_or_nothing: bool
) -> tuple[list[Memory], int]:
    """Put back the fields that one change set, unless they have been changed again since."""
    connection, undone = writer.connection, revisions[0].change
    earliest = {memory.number: memory for memory, _ in revisions}
    latest = {memory.number: memory for memory, _ in reversed(revisions)}
    steps = []
    for current in memories.having(connection, (revisions[0].memory.namespace,), "number", latest):
        after = latest[current.number]
        before = history_store.before(connection, earliest[current.number])
        if before is None:
            # Freeing the key lets the same row be imported again.
            links = tuple(link for link in current.links if link not in after.links)
            unmade = replace(current, status="deleted", idempotency_key=None, links=links)
            steps.append((current, unmade))
            continue
        fields = after.differences(before)
        if clash := [name for name in fields if name in current.differences(after)]:
            if all_or_nothing:
                raise ConflictError(
                    f"The {' and '.join(clash)} of {current.short_id} changed again after that, so "
                    "nothing was undone. Undo the later change first; history lists it."
                )
            return [], len(latest)
        values: dict[str, Any] = {name: getattr(before, name) for name in fields}
        if _key_is_taken(connection, before, values):
            del values["idempotency_key"]
        steps.append((current, replace(current, **values)))
    # An undo of an undo names the first change, which then stands again.
    writer.change = Change(
        new_id(),
        "undo",
        writer.change.actor,
        writer.change.session,
        undoes=undone.undoes or undone.id,
    )
    return writer.update_all(steps), 0


def _key_is_taken(connection: Connection, memory: Memory, values: dict[str, Any]) -> bool:
    key = values.get("idempotency_key")
    return bool(key and memories.having(connection, (memory.namespace,), "idempotency_key", [key]))
