"""The audit trail. A write's entry is part of its transaction, so it is also its receipt."""

from collections.abc import Sequence
from contextlib import suppress

from openbrain.base.errors import AlreadyDoneError, StoreError
from openbrain.core.context import Context
from openbrain.domain.memory import digest, short_id
from openbrain.store import trail
from openbrain.store.database import Connection

_MOST_TARGETS = 20


def refuse_repeat(context: Context, connection: Connection) -> None:
    """Raise if the trail holds a receipt for the caller's request."""
    if (
        context.trail_entry.is_due
        and (request := _request(context))
        and (done := trail.of_request(connection, context.namespace, request))
    ):
        context.trail_entry.is_due = False
        made = f" It wrote {', '.join(map(short_id, done.targets))}." if done.targets else ""
        raise AlreadyDoneError(f"This request was carried out before, and is not repeated.{made}")


def log(
    context: Context,
    connection: Connection,
    outcome: str,
    written: Sequence[str] = (),
    *,
    is_receipt: bool = True,
) -> None:
    """Append the call's entry, if it is due."""
    if context.trail_entry.is_due:
        targets = dict.fromkeys((*written, *context.trail_entry.targets))
        entry = trail.Entry(
            at=context.runtime.clock(),
            namespace=context.namespace,
            actor=context.actor,
            source=context.caller.source,
            operation=context.trail_entry.operation,
            outcome=outcome,
            targets=list(targets)[:_MOST_TARGETS],
            request=_request(context) if is_receipt else None,
        )
        trail.append(connection, entry)


def log_separately(context: Context, outcome: str) -> None:
    """Append the entry in a transaction of its own: the call failed, or changed no memory."""
    if context.trail_entry.is_due and outcome not in ("store", "busy"):
        database = context.runtime.database
        with (
            suppress(StoreError),
            database.writing([context.namespace], patience=2, durable=False) as connection,
        ):
            log(context, connection, outcome, is_receipt=False)


def _request(context: Context) -> str | None:
    if not (key := context.caller.request):
        return None
    return digest(f"{context.trail_entry.operation} {context.principal.name} {key}")
