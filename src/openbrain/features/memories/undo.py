"""Taking changes back. An undo is a change too, so it can be undone."""

from dataclasses import replace
from itertools import chain, groupby
from typing import Annotated, Any, NamedTuple

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError
from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.replay import replay_captures
from openbrain.core.reply import Reply
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import inferred_of, is_approved
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import (
    ADDING_A_TASK,
    FIRST_READ,
    INFERRING,
    PART_OF,
    Memory,
    Revision,
    new_id,
)
from openbrain.features.common.lookup import find, successors
from openbrain.features.common.views import Mention, mention
from openbrain.store import history, links, memories
from openbrain.store.database import Connection

_AT_ONCE = 300
_MOST_NAMED, _MOST_EXPLAINED = 20, 5
_SHORTEST_PREFIX = 4


class Undone(Reply):
    undone: int
    skipped: int
    actions: list[str]
    memories: list[Mention]
    left: list[Mention]  # Those that stay, as later changes build on them.
    change: str | None  # Undo this to redo; None if several changes were undone.


class _Clash(NamedTuple):
    memory: Memory
    why: str

    def __str__(self) -> str:
        return f'"{shorten(self.memory.display_title, 60)}" ({self.memory.short_id}) {self.why}'


@operation(
    Right.WRITE,
    destructive=True,
    family=Family.MEMORY,
    unlisted=("actor",),
    help_group=HelpGroup.CHANGES,
    help_line="Take back a change",
)
def undo(
    context: Context,
    id: Annotated[Id | None, "Undo this memory's last change."] = None,
    *,
    change: Annotated[Name | None, "Undo this change, which a write's reply names."] = None,
    session: Annotated[Name | None, "Undo all that this session changed."] = None,
    batch: Annotated[Name | None, "Undo this import; its reply names the batch."] = None,
    actor: Annotated[Name | None, "Of that session, only what this one did."] = None,
) -> Undone:
    """Take back a change; with no argument, your last one. A capture that is undone is
    forgotten, not erased. Repeat it to go further back."""
    given = [value for value in (id, change, session, batch) if value is not None]
    if not all(given) or (len(given) > 1 and given != [id, batch]):
        raise InvalidInputError(
            "Give at most one of id, change, session and batch, not empty; or an id and a batch, "
            "for one memory of an import."
        )
    if actor and not session:
        raise InvalidInputError("An actor only narrows a session. Give the session too.")

    def wanted(connection: Connection) -> list[list[Revision]]:
        if change or session or batch:
            number = find(context, connection, id).number if id else None
            revisions = _revisions_of(context, connection, change, session, batch, actor, number)
        else:
            revisions = _last_revisions(context, connection, id)
        # An import counts as one change, though its rows are independent.
        return [list(group) for _, group in groupby(revisions, lambda each: each.change.unit)]

    replay_captures(context.runtime)  # The last change may be one that waits in the spool.
    with context.reading() as connection:
        changes = wanted(connection)
    reverted: dict[int, Memory] = {}
    left, own_change = list[_Clash](), new_id()
    if steps := _in_steps(changes):
        for step in steps:
            with writing(context, "undo") as writer:
                done, clashes = _revert(writer, step, own_change)
            reverted |= {memory.number: memory for memory in done}
            left += clashes
    else:
        with writing(context, "undo") as writer:
            for group in (changes := wanted(writer.connection)):
                done, clashes = _revert(writer, group, None)
                if clashes and not (done or session):
                    raise ConflictError(
                        f"{clashes[0]}. Undo that later change first, or forget the memory."
                    )
                reverted |= {memory.number: memory for memory in done}
                left += clashes
    staying = list({each.memory.number: each for each in left}.values())
    if staying:
        named = "; ".join(map(str, staying[:_MOST_EXPLAINED]))
        more = "; and others" if len(staying) > _MOST_EXPLAINED else ""
        context.notice(f"Left {count(len(left), 'change')} in place. {named}{more}.")
    if len(reverted) > _MOST_NAMED:
        context.notice(f"The list names {_MOST_NAMED} of the {len(reverted):,} memories.")
    return Undone(
        undone=len(reverted),
        skipped=len(left),
        left=[Mention(**mention(each.memory)) for each in staying[:_MOST_NAMED]],
        actions=list(dict.fromkeys("import" if c.batch else c.action for _, c in chain(*changes))),
        memories=[Mention(**mention(each)) for each in list(reverted.values())[:_MOST_NAMED]],
        change=writer.change.id if len(changes) == 1 and reverted else None,
    )


def _in_steps(changes: list[list[Revision]]) -> list[list[Revision]]:
    """A large import's revisions, a transaction's worth at a time; none for any other change."""
    revisions = changes[0]
    if len(changes) > 1 or not revisions[0].change.batch or len(revisions) <= _AT_ONCE:
        return []
    ordered = sorted(revisions, key=lambda each: each.memory.number)
    lives = [list(own) for _, own in groupby(ordered, lambda each: each.memory.number)]
    return [list(chain(*lives[at : at + _AT_ONCE])) for at in range(0, len(lives), _AT_ONCE)]


def _last_revisions(
    context: Context, connection: Connection, id: str | int | None
) -> list[Revision]:
    if id:
        number = find(context, connection, id).number
        last = history.newest_first(
            connection, (context.namespace,), number=number, undoable=True, deliberate=True, limit=1
        )
    else:
        # An assistant takes back its own step, not what another did a moment later.
        actor, session = context.actor, context.caller.session
        last = history.newest_first(
            connection,
            _namespaces_to_search(context),
            actor=actor,
            session=session,
            undoable=True,
            deliberate=True,
            limit=1,
        )
    if not last or last[0].change.action == FIRST_READ:
        raise NotFoundError("There is nothing to undo. `brain history` lists the changes.")
    change = last[0].change
    if change.batch:
        return last if id else _revisions_of(context, connection, None, None, change.batch)
    return _revisions_of(context, connection, change.id, None, None)


def _revisions_of(
    context: Context,
    connection: Connection,
    change: str | None,
    session: str | None,
    batch: str | None,
    actor: str | None = None,
    number: int | None = None,
) -> list[Revision]:
    if (prefix := change or batch) and len(prefix) < _SHORTEST_PREFIX:
        raise InvalidInputError(f"Give at least {_SHORTEST_PREFIX} characters of the id.")
    revisions = history.newest_first(
        connection,
        _namespaces_to_search(context) if change else (context.namespace,),
        number=number,
        change_prefix=change,
        session=session,
        actor=actor,
        batch_prefix=batch,
        undoable=not change,
    )
    # Taking back the first reading of a user's own note would throw that note away.
    revisions = [each for each in revisions if each.change.action != FIRST_READ]
    if not revisions:
        raise NotFoundError(
            f"Nothing is left to undo under {prefix or session!r}. "
            "`brain history` lists the changes, sessions and batches."
        )
    if prefix and len({each.id if change else each.batch for _, each in revisions}) > 1:
        raise InvalidInputError(f"{prefix!r} fits several. Give more of the id.")
    if (copy := revisions[0].memory).namespace != context.namespace:
        raise ConflictError(
            f"That change was to the shared copy {copy.short_id}. Use share or unshare for it; "
            "to go further back, name a memory or a change."
        )
    return revisions


def _namespaces_to_search(context: Context) -> tuple[str, ...]:
    """The caller's namespace, and the shared one if it may share.

    Otherwise an undo after sharing would hit the step before.
    """
    if context.principal.has(Right.PROMOTE):
        return (context.namespace, context.settings.shared_namespace)
    return (context.namespace,)


def _revert(
    writer: Writer, revisions: list[Revision], change: str | None
) -> tuple[list[Memory], list[_Clash]]:
    """Put back the fields that one change set. Returns the results, and what stood in the way."""
    connection, undone = writer.connection, revisions[0].change
    earliest = {memory.number: memory for memory, _ in revisions}
    latest = {memory.number: memory for memory, _ in reversed(revisions)}
    steps, clashes = [], []
    for current in memories.having(connection, (revisions[0].memory.namespace,), "number", latest):
        after = latest[current.number]
        before = None if undone.batch else history.before(connection, earliest[current.number])
        values = _earlier_values(connection, before, after, set(latest))
        since = current.differences(after)
        # What was inferred since is nobody's work.
        if history.has_action(connection, current.number, [INFERRING], after=after.version):
            if before and "details" in values:
                values["details"] = _details_reverted(current, before, after)
            since = [name for name in since if name not in (*inferred_of(current), "details")]
        if before is None and current.status == "deleted":  # It is as gone as it would be.
            since = []
        if clash := [name for name in since if name in values or before is None]:
            clashes.append(_Clash(current, _what_happened(current, after, clash)))
        elif before is None and _holds_other_tasks(connection, current, set(latest)):
            clashes.append(_Clash(current, "has been given a task since"))
        else:
            steps.append((current, replace(current, **values)))
    boxes = [step for step in steps if step[0].standing == "checkbox"]
    if clashes and boxes and undone.action == ADDING_A_TASK:
        steps, clashes = boxes, []  # Its line can go, whatever else the note has gained.
    elif clashes and not undone.batch:
        return [], [e for e in clashes if e.memory.standing == "checkbox"] or clashes
    # An undo of an undo names the first change, which then stands again.
    first = undone.batch or undone.undoes or undone.id
    writer.start_change(undoes=first, id=change)
    results = writer.update_all(steps)
    return [each for each in results if each.standing != "checkbox"] or results, clashes


def _what_happened(current: Memory, then: Memory, fields: list[str]) -> str:
    if is_approved(current) and not is_approved(then):
        return "has been approved since"
    if "status" in fields:
        return f"is {current.status} now"
    if fields == ["details"]:
        return "has changed again since"
    return f"has had its {' and '.join(e for e in fields if e != 'details')} changed again since"


def _holds_other_tasks(connection: Connection, note: Memory, reverting: set[int]) -> bool:
    """A project's tasks go out of sight with it."""
    if note.kind != "project" or note.status == "deleted":
        return False
    return any(
        each.type == PART_OF
        and each.memory.status != "deleted"
        and each.memory.number not in reverting
        for each in links.incoming(connection, (note.namespace,), note.id)
    )


def _details_reverted(current: Memory, before: Memory, after: Memory) -> dict[str, Any]:
    """The present details, but for those that one change set."""
    own = {
        key
        for key in before.details | after.details
        if before.details.get(key) != after.details.get(key)
    }
    others = {key: value for key, value in current.details.items() if key not in own}
    return others | {key: value for key, value in before.details.items() if key in own}


def _earlier_values(
    connection: Connection, before: Memory | None, after: Memory, reverting: set[int]
) -> dict[str, Any]:
    if before is None:  # Freeing the key lets the same row be imported again.
        return {"status": "deleted", "idempotency_key": None, "links": ()}
    values = {name: getattr(before, name) for name in after.differences(before)}
    key = values.get("idempotency_key")
    if key and memories.is_key_taken(connection, before.namespace, key):
        del values["idempotency_key"]
    is_reopened = (after.status, before.status) == ("superseded", "active")
    if is_reopened and any(each.number not in reverting for each in successors(connection, after)):
        return {}  # Another memory supersedes it too.
    return values
