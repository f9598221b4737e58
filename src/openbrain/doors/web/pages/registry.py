"""The pages, by their paths."""

from collections.abc import Callable

from starlette.responses import Response

from openbrain.doors.web.visit import Visit

Page = Callable[[Visit], Response]

PAGES: dict[str, Page] = {}


def at(path: str) -> Callable[[Page], Page]:
    return lambda page: PAGES.setdefault(path, page)
