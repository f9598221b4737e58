"""Receipts for what a door does outside the store, such as answering in a chat."""

from openbrain.core import trail
from openbrain.core.context import Context
from openbrain.core.principal import Caller
from openbrain.core.runtime import Runtime


def claim_once(runtime: Runtime, caller: Caller, action: str) -> None:
    """Record the action for the caller's request, or raise `AlreadyDoneError`.

    So of several processes that hear the same request, only one acts on it.
    """
    context = Context.of(runtime, caller, logged_as=action)
    with context.writing() as connection:
        trail.refuse_repeat(context, connection)
        trail.log(context, connection, "ok")
