"""Working out what a session's episode is to be. The writer stores it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import dropwhile
from typing import NamedTuple

from openbrain.domain.episodes import Trace, episode_id, episode_of, feeds_an_episode, is_summary
from openbrain.domain.memory import CITES, EPISODE, Memory
from openbrain.language.episodes import as_text, described, merged
from openbrain.store import memories
from openbrain.store.database import Connection

_FIRST_READ, _LAST_READ = 50, 2000  # An episode needs no more of a longer session.


class Renewal(NamedTuple):
    before: Memory | None
    after: Memory
    void: list[Memory]  # Turns and summaries that count no longer.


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
    every = said_in(connection, namespace, project, session, skips_middle=True)
    void = _taken_back(every, work) | _reworded(every)
    void |= _baseless(connection, namespace, every, void)
    said = [each for each in every if each.id not in void]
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
    return Renewal(before, draft, [each for each in every if each.id in void])


def said_in(
    connection: Connection,
    namespace: str,
    project: str | None,
    session: str,
    *,
    skips_middle: bool = False,
) -> list[Memory]:
    """A session's turns and summaries, in order of time."""
    last = _LAST_READ if skips_middle else None
    rows = memories.of_session(connection, namespace, project, session, _FIRST_READ, last)
    return sorted(filter(feeds_an_episode, rows), key=lambda each: (each.created_at, each.number))


def _taken_back(said: list[Memory], work: list[Trace]) -> set[str]:
    """The turns that the session has gone back on. One that someone has brought back stays."""
    rewinds = [each for each in work if each.kind == "rewind"]
    return {
        turn.id
        for turn in said
        if turn.version == 1 and any(e.takes_back(turn.details.get("line")) for e in rewinds)
    }


def _reworded(said: list[Memory]) -> set[str]:
    """The turns of format 0002, which have no line, that have been read again and better."""
    anew = {(e.author, e.created_at): e for e in said if "line" in e.details}
    found = set()
    for old in (each for each in said if "line" not in each.details and each.version == 1):
        if (new := anew.get((old.author, old.created_at))) and new.number > old.number:
            one, other = (set(re.findall(r"\w+", each.text)) for each in (old, new))
            if one <= other or other <= one:
                found.add(old.id)
    return found


def _baseless(
    connection: Connection, namespace: str, said: list[Memory], void: set[str]
) -> set[str]:
    """The summaries since the first that cites a turn which is gone: each builds on the last."""
    summaries = [each for each in said if is_summary(each)]
    cited = {id for each in summaries for id in each.targets(CITES)}
    turns = memories.having(connection, (namespace,), "id", cited) if cited else []
    gone = void | {each.id for each in turns if each.status == "deleted"}
    return {each.id for each in dropwhile(lambda e: gone.isdisjoint(e.targets(CITES)), summaries)}
