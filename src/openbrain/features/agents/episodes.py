"""A project's latest episodes, and building those that are missing."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from openbrain.base.errors import StoreError
from openbrain.core.context import Context
from openbrain.core.writer import writing
from openbrain.domain.episodes import CHAT_APPS, episode_id, episode_of, sessions_of
from openbrain.domain.memory import DERIVING, EPISODE, Memory
from openbrain.domain.selection import Selection
from openbrain.language.episodes import is_slight
from openbrain.store import distilled, memories
from openbrain.store.database import Connection

_LOOKED_AT, _LOOKED_AT_OUTSIDE = 30, 300  # In a project, and outside any.
_SECONDS_AT_ONCE = 0.15  # Other writers wait meanwhile.


def episodes_in(context: Context, project: str | None) -> Selection:
    """Those of the caller's own namespace: another's sessions are not its past."""
    return Selection(
        namespaces=(context.namespace,), standings=("raw",), kinds=(EPISODE,), project=project
    )


def latest_episodes(
    context: Context, connection: Connection, project: str | None, running: str | None
) -> list[Memory]:
    """The project's own, the running one first and then the latest."""
    if context.namespace not in context.readable:
        return []
    own = replace(episodes_in(context, project), strict=True, not_from=CHAT_APPS)
    limit = _LOOKED_AT if project else _LOOKED_AT_OUTSIDE
    found = memories.page(connection, own, oldest_first=False, offset=0, limit=limit)
    if project is None and context.caller.folder:  # Work in another folder is not its past.
        here = ("", str(Path(context.caller.folder).absolute()))
        found = [each for each in found if episode_of(each).noted("folder") in here]
    found = [each for each in found if not is_slight(episode_of(each))] or found[:1]
    ids = [episode_id(project, running)] if running else []
    first = [
        e for e in memories.having(connection, own.namespaces, "id", ids) if e.status == "active"
    ]
    return first + [each for each in found if each.id not in ids]


def build_last_episode(context: Context, project: str | None) -> None:
    """After an upgrade, the next pack cannot wait for the jobs to build them all."""
    turns = replace(episodes_in(context, project), kinds=("turn",), strict=True)
    with context.reading() as connection:
        last = sessions_of(memories.page(connection, turns, oldest_first=False, offset=0, limit=1))
        if not last or memories.having(connection, turns.namespaces, "id", [episode_id(*last[0])]):
            return
    with suppress(StoreError), writing(context, DERIVING, embed=False, patience=0) as writer:
        writer.renew_episode(*last[0])


def build_episodes(context: Context, *, anew: bool = False) -> None:
    """Give one to each session that has none, as after an upgrade; or renew them all."""
    own = (context.namespace,)
    turns = Selection(namespaces=own, standings=("raw",), kinds=("turn",))
    with context.reading() as connection:
        start = 0 if anew else distilled.mark(connection, context.namespace, "episodes")
        lasts = memories.last_in_sessions(connection, turns, after=start)
        ids = {episode_id(*each): each for each in sorted(lasts, key=str)}
        for built in () if anew else memories.having(connection, own, "id", ids):
            del ids[built.id]
    waiting = deque(ids.values())
    while waiting:
        with writing(context, DERIVING, embed=False) as writer:
            deadline = time.monotonic() + _SECONDS_AT_ONCE
            while waiting and time.monotonic() < deadline:
                writer.renew_episode(*waiting.popleft())
    if lasts:
        with context.writing(durable=False) as connection:
            distilled.advance(connection, context.namespace, max(lasts.values()), "episodes")
