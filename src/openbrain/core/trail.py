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
    if (
        context.unlogged
        and (request := _request(context))
        and (done := trail.of_request(connection, context.namespace, request))
    ):
        context.unlogged = None
        made = f" It wrote {', '.join(map(short_id, done.targets))}." if done.targets else ""
        raise AlreadyDoneError(f"This request was carried out before, and is not repeated.{made}")


def log(
    context: Context,
    connection: Connection,
    outcome: str,
    targets: Sequence[str] = (),
    *,
    is_receipt: bool = True,
) -> None:
    if operation := context.unlogged:
        entry = trail.Entry(
            at=context.runtime.clock(),
            namespace=context.namespace,
            actor=context.actor,
            source=context.caller.source,
            operation=operation,
            outcome=outcome,
            targets=list(dict.fromkeys(targets))[:_MOST_TARGETS],
            request=_request(context) if is_receipt else None,
        )
        trail.append(connection, entry)


def claim(context: Context, action: str) -> None:
    """A receipt for what is done outside the store, so that only one process does it, once."""
    context.unlogged = action
    with context.runtime.database.writing() as connection:
        refuse_repeat(context, connection)
        log(context, connection, "ok")


def log_apart(context: Context, outcome: str) -> None:
    """For a write that failed, or that changed no memory."""
    if context.unlogged and outcome not in ("store", "busy"):
        with (
            suppress(StoreError),
            context.runtime.database.writing(patience=2, durable=False) as connection,
        ):
            log(context, connection, outcome, context.targets, is_receipt=False)


def _request(context: Context) -> str | None:
    key = context.caller.request
    return digest(f"{context.unlogged} {context.principal.name} {key}") if key else None
