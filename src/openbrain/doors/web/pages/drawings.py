"""The graph and the map."""

from starlette.responses import Response

from openbrain.doors.web.drawing import laid_out
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit

_MOST_NODES = 150
_MOST_POINTS = 5000


@at("/graph")
def graph(visit: Visit) -> Response:
    given = {"of": "links"} | visit.given("of", "around")
    found = visit.call("graph", **given, limit=_MOST_NODES)
    return visit.page("graph", of=given["of"], graph=found, places=laid_out(found))


@at("/map")
def map_(visit: Visit) -> Response:
    return visit.page("map", map=visit.call("map", limit=_MOST_POINTS))
