"""Erasing memories, and with them every episode that could repeat their words."""

from collections.abc import Sequence
from dataclasses import replace

from openbrain.core.writer import Writer
from openbrain.domain.episodes import episode_id, episode_of, is_summary, sessions_of
from openbrain.domain.memory import Memory
from openbrain.store import erasure, memories


def erase_with_episodes(
    writer: Writer, namespace: str, erased: Sequence[Memory], *, remember: bool
) -> list[str]:
    """Erase them, and build the episodes anew from the turns that are left.

    Returns the ids of the episodes and summaries that went too.
    """
    connection, sessions = writer.connection, sessions_of(erased)
    ids = [episode_id(*each) for each in sessions]
    episodes = memories.having(connection, (namespace,), "id", ids)
    summaries = [
        each
        for project, session in sessions
        for each in memories.events_in(connection, namespace, project, session)
        if is_summary(each)
    ]
    erasure.erase(connection, namespace, [each.number for each in erased], remember=remember)
    if derived := [each.number for each in (*episodes, *summaries)]:
        erasure.erase(connection, namespace, derived, remember=False)
    for each in episodes:
        if memories.of_session(connection, namespace, each.project, each.session or "", 0, 1):
            work = episode_of(each).work
            writer.renew_episode(each.project, each.session or "", work, after_purge=True)
            if each.status != "active" and episode_of(each).turns:  # The user had put it away.
                for anew in memories.having(connection, (namespace,), "id", [each.id]):
                    writer.update(anew, replace(anew, status=each.status))
    return [each.id for each in (*episodes, *summaries)]
