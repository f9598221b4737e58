"""Storing recorded turns, each exactly once, and draining the spool in which they wait."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import StoreError
from openbrain.base.spool import Spool
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import new_id
from openbrain.store import erasure, memories
from openbrain.store.database import PATIENCE_SECONDS

if TYPE_CHECKING:
    from openbrain.domain.turns import Turn

_BRIEFLY_SECONDS = 0.3
_FILES_AT_ONCE = 50


def store_turns(
    context: Context,
    turns: Sequence["Turn"],
    session: str,
    agent: str,
    project: str | None,
    patience: float = PATIENCE_SECONDS,
) -> int:
    """Store the new turns, and return how many. No model runs; vectors are left to the jobs."""
    # Every call comes by this file, and most find the spool empty.
    from openbrain.core.secrets import Masked
    from openbrain.core.writer import writing
    from openbrain.domain.turns import as_memory, with_final_key

    namespace = context.namespace
    shared = {"namespace": namespace, "session": session, "source": agent, "project": project}
    with writing(context, "record", embed=False, patience=patience) as writer:
        masked = (
            writer.secrets.mask(as_memory(e, context.now, id=new_id(), **shared)) for e in turns
        )
        drafts = {
            each.idempotency_key: each for each in (Masked(with_final_key(e)) for e in masked)
        }
        for stored in memories.having(writer.connection, (namespace,), "idempotency_key", drafts):
            del drafts[stored.idempotency_key]
        purged = erasure.purged_texts(
            writer.connection, namespace, (e.text for e in drafts.values())
        )
        return len(writer.add_rows([e for e in drafts.values() if e.text not in purged]))


def replay_briefly(context: Context) -> None:
    with suppress(StoreError, OSError):  # They stay in the spool.
        if left := replay(context.runtime, _BRIEFLY_SECONDS):
            context.notice(
                f"{left:,} recordings still wait in the spool; `brain jobs run` stores them now."
            )


def replay(runtime: Runtime, seconds: float | None) -> int:
    """Store the spooled recordings, and return how many files are left.

    With `seconds`, it stops after that long and does not wait for another writer.
    """
    spool = Spool(str(runtime.home))
    if not (files := spool.waiting()):
        return 0
    deadline = None if seconds is None else time.monotonic() + seconds
    remaining = iter(files)
    while batch := list(islice(remaining, _FILES_AT_ONCE)):
        entries = [(file, entry) for file in batch if (entry := _checked(spool, file))]
        for (namespace, session, agent, project), group in groupby(
            entries, lambda each: each[1][0]
        ):
            together = list(group)
            principal = Principal(agent, namespace or runtime.settings.namespace)
            context = Context.of(
                runtime, Caller(source=agent, principal=principal, session=session)
            )
            turns = [turn for _, (_, own) in together for turn in own]
            store_turns(
                context, turns, session, agent, project, 0 if deadline else PATIENCE_SECONDS
            )
            for file, _ in together:
                spool.finish(file)
        if deadline and time.monotonic() > deadline:
            break
    return len(list(remaining))


def _checked(spool: Spool, file: str) -> tuple[tuple[Any, ...], list["Turn"]] | None:
    from openbrain.domain.turns import Recording

    if (entry := spool.read(file)) is None:
        return None
    try:
        given = Recording.model_validate(entry["arguments"] | {"namespace": entry["namespace"]})
    except (ValueError, TypeError, LookupError):
        spool.refuse(file)
        return None
    return (given.namespace, given.session, given.agent, given.project), given.turns
