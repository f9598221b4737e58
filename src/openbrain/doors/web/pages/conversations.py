"""The pages of recorded and imported conversations."""

from starlette.responses import Response

from openbrain.domain.memory import EPISODE
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit


@at("/conversations")
def conversations(visit: Visit) -> Response:
    listed = visit.call("timeline", kind=EPISODE, **visit.given("offset", "status"))
    return visit.page("conversations", listed=listed)


@at("/conversation")
def conversation(visit: Visit) -> Response:
    episode = visit.call(
        "fetch", id=visit.request.query_params.get("id", ""), **visit.given("offset")
    )
    visit.notices.clear()  # The page says that nobody has reviewed it.
    turns = visit.call("fetch_many", ids=[each.id for each in episode.turns]).memories
    kept = visit.call("timeline", session=episode.session, limit=200) if episode.session else None
    return visit.page(
        "conversation", episode=episode, turns=turns, kept=kept.memories if kept else []
    )
