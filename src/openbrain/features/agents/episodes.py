"""A project's latest episodes, and building those that are missing."""

from dataclasses import replace
from pathlib import Path

from openbrain.core.context import Context
from openbrain.core.writer import writing
from openbrain.domain.episodes import CHAT_APPS, episode_id, episode_of
from openbrain.domain.memory import DERIVING, EPISODE, Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import everything
from openbrain.store import memories
from openbrain.store.database import Connection

_LOOKED_AT = 30
_AT_ONCE = 50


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
    own = replace(episodes_in(context, project), strict=True)
    found = memories.page(connection, own, oldest_first=False, offset=0, limit=_LOOKED_AT)
    if project is None:  # A chat is nobody's last session, and nor is work in another folder.
        found = [each for each in found if each.source not in CHAT_APPS]
        folder = context.caller.folder and str(Path(context.caller.folder).absolute())
        found = [each for each in found if episode_of(each).noted("folder") == folder] or found
    ids = [episode_id(project, running)] if running else []
    first = [
        e for e in memories.having(connection, own.namespaces, "id", ids) if e.status == "active"
    ]
    return first + [each for each in found if each.id not in ids]


def build_episodes(context: Context, *, anew: bool = False) -> None:
    """Give one to each session that has none, as after an upgrade; or renew them all."""
    own = (context.namespace,)
    turns = Selection(namespaces=own, standings=("raw",), kinds=("turn",))
    with context.reading() as connection:
        wanted = memories.sessions(connection, turns)
        if not anew:
            built = replace(everything(own), standings=("raw",), kinds=(EPISODE,))
            wanted -= memories.sessions(connection, built)
    sessions = sorted(wanted, key=str)
    for start in range(0, len(sessions), _AT_ONCE):
        with writing(context, DERIVING, embed=False) as writer:
            for project, session in sessions[start : start + _AT_ONCE]:
                writer.renew_episode(project, session)
