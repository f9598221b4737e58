"""What changed."""

from datetime import datetime
from typing import Annotated, Any

from pydantic_core import to_jsonable_python

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.domain.details import FRONTMATTER, INFERRED, PROPERTIES, properties_of
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import Memory, Revision
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import find
from openbrain.markdown.differences import changed_passages
from openbrain.store import history as history_store
from openbrain.store.database import Connection

_LONGEST_VALUE = 500
_MOST_ITEMS = 10
_BOOKKEEPING = (INFERRED, FRONTMATTER, PROPERTIES, "line")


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
    kind: str
    reach: int  # How many memories its change touched.
    undone: bool


class History(Page):
    ITEMS = "history"

    history: list[HistoryEntry]


@operation(
    Right.READ, family=Family.LIFECYCLE, help_group=HelpGroup.CHANGES, help_line="List the changes"
)
def history(
    context: Context,
    id: Annotated[Id | None, "One memory; without it, all."] = None,
    *,
    session: Annotated[Name | None, "Only the changes of this session."] = None,
    actor: Annotated[Name | None, "Only what this one did."] = None,
    batch: Annotated[Name | None, "Only this import."] = None,
    brief: Annotated[bool, "Leave out recorded turns, and a change's side effects."] = False,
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
            actor=actor,
            batch_prefix=batch,
            brief=brief,
            any_scope=context.caller.is_person,
            offset=offset,
            limit=limit + 1,
        )
        shown, position = paged(revisions, offset, limit)
        reach = history_store.reach_of(connection, {each.change.id for each in shown})
        undone = history_store.undone_among(connection, shown)
        return History(history=[_entry(connection, e, reach, undone) for e in shown], **position)


def _entry(
    connection: Connection, revision: Revision, reach: dict[str, int], undone: set[tuple[int, int]]
) -> HistoryEntry:
    memory, change = revision
    previous = history_store.before(connection, memory)
    before, after = (
        _differing(previous, memory) if previous else ({}, {"text": _brief(memory.text)})
    )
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
        before=before,
        after=after,
        kind=memory.kind,
        reach=reach.get(change.id, 1),
        undone=(memory.number, memory.version) in undone,
    )


def _differing(old: Memory, new: Memory) -> tuple[dict[str, Any], dict[str, Any]]:
    """The changed fields, before and after.

    Of the details it gives only the changed keys, and of a long text the passages that changed.
    """
    fields = [name for name in new.differences(old) if name != "idempotency_key"]
    before, after = ({name: getattr(each, name) for name in fields} for each in (old, new))
    if "details" in fields:
        del before["details"], after["details"]
        one, two = (properties_of(each) | each.details for each in (old, new))
        if keys := [k for k in one | two if k not in _BOOKKEEPING and one.get(k) != two.get(k)]:
            before["details"], after["details"] = ({k: e.get(k) for k in keys} for e in (one, two))
    before, after = _both_brief(to_jsonable_python(before), to_jsonable_python(after))
    if "text" in fields:
        before["text"], after["text"] = changed_passages(old.text, new.text)
    return before, after


def _both_brief(old: Any, new: Any) -> tuple[Any, Any]:
    """Both values, short enough to show. Long lists keep only the items that differ."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        pairs = {name: _both_brief(old[name], new[name]) for name in old}
        return {k: v[0] for k, v in pairs.items()}, {k: v[1] for k, v in pairs.items()}
    are_lists = isinstance(old or [], list) and isinstance(new or [], list)
    if are_lists and max(len(str(old)), len(str(new))) > _LONGEST_VALUE:
        one, other = ({str(each): each for each in own or ()} for own in (old, new))
        gone, added = ([a[k] for k in a if k not in b] for a, b in ((one, other), (other, one)))
        return gone[:_MOST_ITEMS], added[:_MOST_ITEMS]
    return _brief(old), _brief(new)


def _brief(value: object) -> Any:
    plain = to_jsonable_python(value)
    return plain if len(str(plain)) <= _LONGEST_VALUE else f"{str(plain)[:_LONGEST_VALUE]}…"
