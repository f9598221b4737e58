"""The home page, one memory, and capturing one."""

from contextlib import suppress

from starlette.responses import RedirectResponse, Response

from openbrain.base.errors import BrainError
from openbrain.domain.episodes import episode_id
from openbrain.domain.memory import EPISODE
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit


@at("/")
def home(visit: Visit) -> Response:
    if not visit.may("read"):
        return capture(visit)
    newest = visit.call("timeline", limit=20).memories
    return visit.page(
        "home",
        tasks=visit.call("task_list", limit=8),
        actions=visit.call("actions", current=True, all_projects=True, limit=6),
        projects=visit.call("project_list", status="active", limit=6).projects,
        recent=[each for each in newest if each.kind not in ("task", "project")][:6],
        conversations=visit.call("timeline", kind=EPISODE, limit=3).memories,
    )


@at("/memory")
def memory(visit: Visit) -> Response:
    found = visit.call(
        "fetch", id=visit.request.query_params.get("id", ""), **visit.given("offset")
    )
    if (found.kind, found.standing) == (EPISODE, "raw"):
        return RedirectResponse(f"/conversation?id={found.id}", 303)
    links = visit.call("note_links", note=found.id).outgoing if found.path else []
    is_deleted = found.status == "deleted"
    if is_deleted:
        visit.notices.clear()  # The page has a button for bringing it back.
    earlier = {"offset": offset} if (offset := visit.request.query_params.get("earlier")) else {}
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
        tasks=visit.call("task_list", project=found.id, status="all", limit=200).tasks
        if found.kind == "project" and not is_deleted
        else None,
        episode=episode_id(found.project, found.session or "") if found.turns else None,
        targets={each.name: each.path for each in links},
        hinted=[each for each in hinted if each.status == "active"],
        related=visit.call("related", id=found.id, limit=6).related,
        history=visit.call("history", id=found.id, limit=30, **earlier),
    )


@at("/capture")
def capture(visit: Visit) -> Response:
    return visit.page("capture")
