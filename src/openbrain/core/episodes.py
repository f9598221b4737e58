"""Working out what a session's episode is to be. The writer stores it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from openbrain.domain.episodes import Trace, episode_id, episode_of, feeds_an_episode, is_summary
from openbrain.domain.memory import EPISODE, Memory
from openbrain.language.episodes import as_text, described, merged
from openbrain.store import memories
from openbrain.store.database import Connection

_FIRST_READ, _LAST_READ = 50, 2000  # Of a longer session, the middle is left unread.


class Renewal(NamedTuple):
    before: Memory | None
    after: Memory
    rewound: list[Memory]  # Turns that the session has gone back on.


def renewal(
    connection: Connection,
    namespace: str,
    project: str | None,
    session: str,
    traces: Sequence[Trace],
    now: datetime,
) -> Renewal:
    id = episode_id(project, session)
    before = next(iter(memories.having(connection, (namespace,), "id", [id])), None)
    known = episode_of(before) if before else None
    work = merged([*(known.work if known else ()), *traces])
    rewinds = [each for each in work if each.kind == "rewind"]
    said: list[Memory] = []
    rewound: list[Memory] = []
    for each in said_in(connection, namespace, project, session):
        # One that someone has brought back stays.
        is_taken_back = any(e.takes_back(each.details.get("line")) for e in rewinds)
        (rewound if is_taken_back and each.version == 1 else said).append(each)
    episode = described(said, work)
    turns = [each for each in said if not is_summary(each)]
    # It comes and goes with its turns. If the user put it out of sight, it stays there.
    status = before.status if before and known and known.turns else "active"
    draft = Memory(
        id=id,
        namespace=namespace,
        text=as_text(episode),
        title=episode.title or None,
        kind=EPISODE,
        standing="raw",
        status=status if turns else "deleted",
        details=episode.model_dump(exclude_defaults=True),
        project=project,
        session=session,
        source=turns[-1].source if turns else None,
        created_at=turns[-1].created_at if turns else now,
        valid_from=turns[0].created_at if turns else now,
        updated_at=now,
    )
    if before:
        own = ("number", "version", "updated_at", "links", "tags")
        draft = replace(draft, **{name: getattr(before, name) for name in own})
    return Renewal(before, draft, rewound)


def said_in(
    connection: Connection, namespace: str, project: str | None, session: str
) -> list[Memory]:
    """A session's turns and summaries, in order of time."""
    rows = memories.of_session(connection, namespace, project, session, _FIRST_READ, _LAST_READ)
    return sorted(filter(feeds_an_episode, rows), key=lambda each: (each.created_at, each.number))
