"""The pages on which a person checks what others have made."""

from typing import Any

from starlette.responses import Response

from openbrain.domain.memory import EPISODE
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit
from openbrain.features.knowledge.conflicts import SETTLING_LINKS


@at("/wiki")
def wiki(visit: Visit) -> Response:
    if not (given := visit.given("topic", "project")):
        return visit.page("wiki_list", listed=visit.call("wiki_list", **visit.given("offset")))
    found = visit.call("wiki_get", **given)
    visit.notices.clear()  # The page has a banner for being stale.
    return visit.page("wiki", page=found, subject=given)


@at("/conflicts")
def conflicts(visit: Visit) -> Response:
    return visit.page(
        "conflicts",
        settling=SETTLING_LINKS,
        listed=visit.call("conflicts_list", limit=20, **visit.given("status", "offset")),
    )


@at("/grade")
def grade(visit: Visit) -> Response:
    return visit.page(
        "grade", listed=visit.call("candidates", limit=20, **visit.given("unsure", "offset"))
    )


@at("/activity")
def activity(visit: Visit) -> Response:
    return visit.page(
        "activity",
        listed=visit.call("activity", **visit.given("offset")),
        rules=visit.call("rules", waiting=True).rules,
    )


@at("/session")
def session(visit: Visit) -> Response:
    given = visit.given("session", "actor", "batch")
    listed = visit.call("history", **given, brief=True, limit=50, **visit.given("offset"))
    return visit.page("session", listed=listed, episodes=_episodes(visit, given, listed.history))


def _episodes(visit: Visit, given: dict[str, str], steps: list[Any]) -> list[Any]:
    """The session's own; else the agent's that ran meanwhile, as MCP has other names than hooks."""
    if "session" not in given:
        return []
    own: list[Any] = visit.call("timeline", kind=EPISODE, session=given["session"]).memories
    if own or not steps:
        return own
    agent, began, ended = steps[0].actor.rpartition("/")[2], steps[-1].at, steps[0].at
    later = visit.call(
        "browse", kind=EPISODE, source=agent, since=began, oldest_first=True, limit=5
    )
    return [each for each in later.memories if each.valid_from <= ended]
