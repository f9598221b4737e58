"""Captures that could not get the write lock. They wait in the spool, whole and with their ids."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from openbrain.base.errors import AlreadyDoneError, ConflictError, InvalidInputError, VaultError
from openbrain.base.spool import CAPTURES, Spool
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.core.secrets import Masked
from openbrain.core.writer import writing
from openbrain.domain.memory import Memory
from openbrain.store import erasure, memories


class _Waiting(BaseModel):
    model_config = ConfigDict(defer_build=True)

    arguments: Memory  # Under this name, a purge finds its text.
    principal: str
    source: str
    agent: str | None
    session: str | None
    request: str | None
    is_person: bool
    is_remote: bool


def waiting_memories(context: Context) -> list[Memory]:
    """The namespace's captures that wait, newest first."""
    every = [each.arguments for _, each in _entries(_spool_of(context.runtime))]
    return [each for each in reversed(every) if each.namespace == context.namespace]


def put_aside(context: Context, memory: Masked) -> None:
    caller = {name: getattr(context.caller, name, None) for name in _Waiting.model_fields}
    own = {"arguments": memory, "principal": context.principal.name}
    waiting = _Waiting.model_validate(caller | own)
    _spool_of(context.runtime).put(waiting.model_dump(mode="json"))
    context.trail_entry.is_due = False  # It is logged when it is stored.


def store_waiting(runtime: Runtime, patience: float) -> None:
    """Store each once. No model runs; vectors are left to the jobs."""
    spool = _spool_of(runtime)
    for file, waiting in _entries(spool):
        try:
            _store(runtime, waiting, patience)
        except VaultError:  # It waits on, until the vault is back.
            continue
        except AlreadyDoneError:
            spool.finish(file)
        except (ConflictError, InvalidInputError):
            spool.refuse(file)
        else:
            spool.finish(file)


def _store(runtime: Runtime, waiting: _Waiting, patience: float) -> None:
    memory, inside = waiting.arguments, (waiting.arguments.namespace,)
    caller = Caller(
        principal=Principal(waiting.principal, memory.namespace),
        **waiting.model_dump(exclude={"arguments", "principal"}),
    )
    context = Context.of(runtime, caller, logged_as="capture" if caller.is_remote else None)
    with writing(context, "capture", embed=False, patience=patience) as writer:
        connection = writer.connection
        if not (
            memories.having(connection, inside, "id", [memory.id])
            or memories.having(connection, inside, "idempotency_key", [memory.idempotency_key])
        ):
            erasure.allow_again(connection, memory.namespace, memory.text)  # It was said anew.
            path = writer.filing.inbox_path(memory) if context.vault else None
            writer.create([Masked(replace(memory, path=path))])


def _entries(spool: Spool) -> Iterator[tuple[str, _Waiting]]:
    for file in spool.waiting():
        try:
            waiting = (entry := spool.read(file)) and _Waiting.model_validate(entry)
        except ValueError:
            spool.refuse(file)
        else:
            if waiting:
                yield file, waiting


def _spool_of(runtime: Runtime) -> Spool:
    return Spool(str(runtime.home), door=CAPTURES)
