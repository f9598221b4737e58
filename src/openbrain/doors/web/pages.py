"""What each page asks of the operations."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby

from starlette.responses import Response

from openbrain.base.errors import BrainError
from openbrain.doors.web.drawing import laid_out
from openbrain.doors.web.visit import Visit
from openbrain.features.knowledge.conflicts import SETTLING_LINKS

Page = Callable[[Visit], Response]

PAGES: dict[str, Page] = {}

_FILTERS = ("kind", "tags", "people", "since", "until", "as_of", "within")


def at(path: str) -> Callable[[Page], Page]:
    return lambda page: PAGES.setdefault(path, page)


@at("/")
def home(visit: Visit) -> Response:
    if not visit.may("read"):
        return capture(visit)
    return visit.page(
        "home",
        tasks=visit.call("task_list", limit=8),
        actions=visit.call("actions", current=True, all_projects=True, limit=6),
        projects=visit.call("project_list", status="active", limit=6).projects,
        recent=[each for each in visit.call("timeline", limit=12).memories if each.kind != "task"][
            :6
        ],
    )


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
    return visit.page("results" if visit.given("part") else "search", found=found, problem=problem)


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
    listed = visit.call("timeline", limit=60, **visit.given("offset", "until"))
    by_day = groupby(listed.memories, lambda each: each.created_at.astimezone().date())
    return visit.page("timeline", listed=listed, days=[(day, list(own)) for day, own in by_day])


@at("/memory")
def memory(visit: Visit) -> Response:
    found = visit.call(
        "fetch", id=visit.request.query_params.get("id", ""), **visit.given("offset")
    )
    links = visit.call("note_links", note=found.id).outgoing if found.path else []
    is_deleted = found.status == "deleted"
    if is_deleted:
        visit.notices.clear()  # The page has a button for bringing it back.
    hinted = []
    for id in visit.request.query_params.getlist("ends")[:5]:
        with suppress(BrainError):
            hinted.append(visit.call("fetch", id=id))
    return visit.page(
        "memory",
        memory=found,
        task=visit.call("task_show", task=found.id)
        if found.kind == "task" and not is_deleted
        else None,
        targets={each.name: each.path for each in links},
        hinted=[each for each in hinted if each.status == "active"],
        related=visit.call("related", id=found.id, limit=6).related,
        history=visit.call("history", id=found.id, limit=30).history,
    )


@at("/capture")
def capture(visit: Visit) -> Response:
    return visit.page("capture")


@at("/tasks")
def tasks(visit: Visit) -> Response:
    return visit.page(
        "tasks",
        listed=visit.call("task_list", limit=50, **visit.given("status", "project", "offset")),
    )


@at("/projects")
def projects(visit: Visit) -> Response:
    return visit.page("projects", listed=visit.call("project_list", **visit.given("offset")))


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


@at("/graph")
def graph(visit: Visit) -> Response:
    of = visit.given("of").get("of", "links")
    found = visit.call("graph", of=of)
    return visit.page("graph", of=of, graph=found, places=laid_out(found))


@at("/map")
def map_(visit: Visit) -> Response:
    return visit.page("map", points=visit.call("map").points)


@at("/activity")
def activity(visit: Visit) -> Response:
    return visit.page(
        "activity",
        listed=visit.call("activity", **visit.given("offset")),
        rules=visit.call("rules", waiting=True).rules,
    )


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
