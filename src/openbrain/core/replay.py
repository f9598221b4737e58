"""Storing recorded turns, each exactly once, and draining the spool in which they wait."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING

from openbrain.base.errors import StoreError
from openbrain.base.spool import CAPTURES, Spool
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import new_id
from openbrain.store import erasure, memories
from openbrain.store.database import PATIENCE_SECONDS

if TYPE_CHECKING:
    from openbrain.domain.turns import Recording, Turn

_BRIEFLY_SECONDS = 0.3
_FILES_AT_ONCE, _CHARACTERS_AT_ONCE = 50, 60_000
_NEWEST_LOOKED_AT, _NEWEST_TAKEN = 500, 2

_Entry = tuple[str, "Recording"]  # A file, and what it holds.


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
            writer.secrets.mask(as_memory(each, context.now, id=new_id(), **shared))
            for each in turns
            if each.text
        )
        drafts = {
            each.idempotency_key: each for each in (Masked(with_final_key(e)) for e in masked)
        }
        for stored in memories.having(writer.connection, (namespace,), "idempotency_key", drafts):
            del drafts[stored.idempotency_key]
        purged = erasure.purged_texts(
            writer.connection, namespace, (e.text for e in drafts.values())
        )
        added = writer.add_rows([e for e in drafts.values() if e.text not in purged])
        traces = [trace for each in turns for trace in each.work]
        writer.renew_episode(project, session, traces, after_purge=bool(purged))
        return len(added)


def replay_briefly(context: Context) -> None:
    """Store what there is time for. Behind a backlog, the project's latest work goes first."""
    with suppress(StoreError, OSError):  # They stay in the spool.
        if not replay(context.runtime, _BRIEFLY_SECONDS):
            return
        spool = Spool(str(context.runtime.home))
        _store(context.runtime, spool, _newest_of(spool, context.project), patience=0)
        if left := len(spool.waiting()):
            context.notice(
                f"{left:,} recordings still wait in the spool; `brain jobs run` stores them now."
            )


def replay(runtime: Runtime, seconds: float | None) -> bool:
    """Store the spooled captures and recordings, and return whether it stopped early.

    With `seconds`, it stops after that long and does not wait for another writer.
    """
    replay_captures(runtime, PATIENCE_SECONDS if seconds is None else 0)
    spool = Spool(str(runtime.home))
    deadline = None if seconds is None else time.monotonic() + seconds
    for batch in _batches(spool):
        _store(runtime, spool, batch, patience=0 if deadline else PATIENCE_SECONDS)
        if deadline and time.monotonic() > deadline:
            return True
    return False


def replay_captures(runtime: Runtime, patience: float = PATIENCE_SECONDS) -> None:
    if Spool(str(runtime.home), door=CAPTURES).waiting():
        from openbrain.core.waiting_captures import store_waiting

        store_waiting(runtime, patience)


def _batches(spool: Spool) -> Iterator[list[_Entry]]:
    """The entries in order, in batches of one session that are each quick to store."""
    entries = filter(None, (_checked(spool, file) for file in spool.waiting()))
    for _, own in groupby(entries, _origin):
        batch: list[_Entry] = []
        size = 0
        for entry in own:
            batch.append(entry)
            size += sum(len(turn.text) + 200 for turn in entry[1].turns)
            if size >= _CHARACTERS_AT_ONCE or len(batch) == _FILES_AT_ONCE:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _newest_of(spool: Spool, project: str | None) -> list[_Entry]:
    found: list[_Entry] = []
    for file in reversed(spool.waiting()[-_NEWEST_LOOKED_AT:]):
        entry = _checked(spool, file)
        if entry and entry[1].project == project and len(found) < _NEWEST_TAKEN:
            found.insert(0, entry)
        if len(found) == _NEWEST_TAKEN:
            break
    return found


def _store(runtime: Runtime, spool: Spool, entries: list[_Entry], patience: float) -> None:
    for (namespace, session, agent, project), group in groupby(entries, _origin):
        together = list(group)
        principal = Principal(agent, namespace or runtime.settings.namespace)
        context = Context.of(runtime, Caller(source=agent, principal=principal, session=session))
        turns = [turn for _, own in together for turn in own.turns]
        store_turns(context, turns, session, agent, project, patience)
        for file, _ in together:
            spool.finish(file)


def _origin(entry: _Entry) -> tuple[str | None, str, str, str | None]:
    _, given = entry
    return given.namespace, given.session, given.agent, given.project


def _checked(spool: Spool, file: str) -> _Entry | None:
    from openbrain.domain.turns import Recording

    if (entry := spool.read(file)) is None:
        return None
    try:
        given = Recording.model_validate(entry["arguments"] | {"namespace": entry["namespace"]})
    except (ValueError, TypeError, LookupError):
        spool.refuse(file)
        return None
    return file, given
