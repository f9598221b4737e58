"""The pages that find and list memories."""

from itertools import groupby

from starlette.responses import Response

from openbrain.domain.memory import EPISODE
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit

_FILTERS = ("kind", "tags", "people", "since", "until", "as_of", "within")
_PARTS = {"results": "results", "targets": "link_targets"}


@at("/search")
def search(visit: Visit) -> Response:
    given = visit.given(
        "query", "mode", "effort", "offset", "include_superseded", "include_archived", *_FILTERS
    )
    if given.get("effort") == "fast":  # Half-typed words do not belong in the search history.
        visit.leave_no_traces()
    found = problem = None
    try:
        found = (
            visit.call("search", **given, explain=True) if given.get("query", "").strip() else None
        )
    except ValueError as error:  # Such as a date that is still being typed.
        problem = str(error)
    template = _PARTS.get(visit.request.query_params.get("part", ""), "search")
    return visit.page(template, found=found, problem=problem)


@at("/ask")
def ask(visit: Visit) -> Response:
    given = visit.given("question", "as_of", "within")
    return visit.page("ask", answer=visit.call("ask", **given) if "question" in given else None)


@at("/browse")
def browse(visit: Visit) -> Response:
    return visit.page(
        "browse", listed=visit.call("timeline", **visit.given("offset", "status", *_FILTERS))
    )


@at("/timeline")
def timeline(visit: Visit) -> Response:
    given = visit.given("offset", "until", "kind")
    listed = visit.call("timeline", limit=60, **given)
    if not (listed.memories or given):  # Such as after a first import of chats.
        given["kind"] = EPISODE
        listed = visit.call("timeline", limit=60, **given)
    by_day = groupby(listed.memories, lambda each: each.created_at.astimezone().date())
    days = [(day, list(own)) for day, own in by_day]
    return visit.page("timeline", listed=listed, days=days, kind=given.get("kind"))


@at("/documents")
def documents(visit: Visit) -> Response:
    followed = visit.call_on_this_machine("sources").sources if visit.may_name_folders() else None
    listed = visit.call("timeline", kind="document", limit=50, **visit.given("offset"))
    return visit.page("documents", listed=listed, sources=followed)
