"""The graph and the map."""

from starlette.responses import Response

from openbrain.doors.web.drawing import laid_out
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit


@at("/graph")
def graph(visit: Visit) -> Response:
    of = visit.given("of").get("of", "links")
    found = visit.call("graph", of=of)
    return visit.page("graph", of=of, graph=found, places=laid_out(found))


@at("/map")
def map_(visit: Visit) -> Response:
    return visit.page("map", points=visit.call("map").points)
