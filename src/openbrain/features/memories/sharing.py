"""Promoting a memory into the namespace that everyone reads."""

from dataclasses import replace
from typing import Annotated, Any

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.base.masking import find_secrets
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.writer import writing
from openbrain.domain.details import (
    ABOUT_FILE,
    FRONTMATTER,
    IN_DATABASE_ONLY,
    PROBLEM,
    PROPERTIES,
    is_approved,
)
from openbrain.domain.fields import Name, Title
from openbrain.domain.memory import Memory, digest, new_id
from openbrain.features.common.lookup import MemoryId, find_to_change
from openbrain.features.common.views import Changed, changed, summary
from openbrain.features.memories.superseding import supersede_with
from openbrain.store import memories
from openbrain.store.database import Connection

SHARED_FROM = "shared_from"  # In the copy's details.

_NOT_SHARED = (*IN_DATABASE_ONLY, ABOUT_FILE, PROPERTIES, FRONTMATTER, PROBLEM)
_PRIVATE_TAGS = frozenset({"private", "personal", "secret", "confidential"})


class Shared(Changed):
    """In a dry run, the memory shown is the original, unless it is shared already."""

    duplicate: bool
    provenance: dict[str, Any]


@operation(Right.PROMOTE, family=Family.SHARING, help_group=HelpGroup.SERVER)
def share(
    context: Context,
    id: MemoryId,
    *,
    reason: Annotated[Title | None, "Why everyone should know it."] = None,
    to: Annotated[Name | None, "Refuse unless this is the shared namespace."] = None,
    dry_run: Annotated[bool, "Only check that it can be shared."] = False,
) -> Shared:
    """Copy a memory into the shared namespace, with where it came from. Sharing it again after a
    change supersedes the old copy."""
    shared = context.in_shared_namespace()
    if to and to != shared.namespace:
        raise InvalidInputError(
            f"Memories are shared into {shared.namespace!r}, not {to!r}. Name that, or change "
            "the shared_namespace setting."
        )
    # Both are locked, so that the original cannot change or be purged while it is copied.
    with writing(shared, "share", also=[context.namespace]) as writer:
        original = find_to_change(context, writer.connection, id)
        if objection := _objection_to_sharing(shared, original):
            raise InvalidInputError(
                f"{original.short_id} {objection}, so it was not shared. Change that first."
            )
        key = _key_of(original)
        earlier = memories.having(writer.connection, (shared.namespace,), "idempotency_key", [key])
        if earlier and (earlier[0].text, earlier[0].status) == (original.text, "active"):
            context.notice("It is shared already.")
            known = earlier[0].details.get(SHARED_FROM, {})
            return Shared(**summary(earlier[0]), change=None, duplicate=True, provenance=known)
        provenance = {
            "namespace": original.namespace,
            "id": original.id,
            "version": original.version,
            "by": context.actor,
            "reason": reason,
        }
        if dry_run:
            return Shared(**summary(original), change=None, duplicate=False, provenance=provenance)
        earlier = writer.update_all(
            [(each, replace(each, idempotency_key=None)) for each in earlier]
        )
        typed = {k: v for k, v in original.details.items() if k not in _NOT_SHARED}
        draft = replace(
            original,
            id=new_id(),
            namespace=shared.namespace,
            number=0,
            details=typed | {SHARED_FROM: provenance},
            metadata={},
            links=(),
            path=None,
            session=None,
            idempotency_key=key,
        )
        (copy,) = writer.create([writer.secrets.mask(draft)])
        for old in earlier:
            copy = supersede_with(writer, copy, old)[0] if old.status == "active" else copy
    return Shared(
        **summary(copy),
        change=writer.change.id,
        duplicate=False,
        provenance=copy.details[SHARED_FROM],
    )


@operation(Right.PROMOTE, destructive=True, family=Family.SHARING, help_group=HelpGroup.SERVER)
def unshare(context: Context, id: MemoryId) -> Changed:
    """Take a copy out of the shared namespace. The original stays."""
    shared = context.in_shared_namespace()
    with writing(shared, "unshare") as writer:
        before = find_to_change(shared, writer.connection, id)
        after = writer.update(before, replace(before, status="deleted"))
    return changed(before, after, writer.change.id)


def shared_copy(context: Context, connection: Connection, original: Memory) -> Memory | None:
    shared = context.settings.shared_namespace
    if shared not in context.readable:
        return None
    found = memories.having(connection, (shared,), "idempotency_key", [_key_of(original)])
    return next((each for each in found if each.status == "active"), None)


def _key_of(original: Memory) -> str:
    return digest(f"share {original.namespace} {original.id}")


def _objection_to_sharing(shared: Context, memory: Memory) -> str | None:
    if memory.namespace == shared.namespace:
        return "is in the shared namespace"
    if (memory.standing, memory.status) != ("kept", "active"):
        return "is not a kept, active memory"
    if private := _PRIVATE_TAGS.intersection(fold(tag).partition("/")[0] for tag in memory.tags):
        return f"is tagged {min(private)}"
    if "[masked " in memory.text or find_secrets(memory.text):
        return "holds a secret"
    if memory.kind == "rule" and not is_approved(memory):
        return "is a rule that nobody has approved"
    return None
