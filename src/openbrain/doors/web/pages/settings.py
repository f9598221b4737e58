"""The pages of settings."""

from starlette.responses import Response

from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit


@at("/settings")
def settings(visit: Visit) -> Response:
    return visit.page(
        "settings",
        kinds=visit.call("kinds").kinds,
        tokens=visit.call("token_list").tokens,
        jobs=visit.call("jobs"),
        status=visit.call("status"),
        health=visit.call("doctor") if visit.given("check") else None,
    )
