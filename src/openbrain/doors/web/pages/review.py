"""The pages on which a person checks what others have made."""

from starlette.responses import Response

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
