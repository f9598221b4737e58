"""The REST routes of rodaddy/open-brain."""

from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from openbrain.base.errors import BrainError
from openbrain.client import wire
from openbrain.core.principal import Right
from openbrain.doors.compat.agents import entries, records, searches
from openbrain.doors.compat.agents.terms import (
    SHARED,
    Limit,
    Offset,
    Table,
    Tier,
    confirmed_caller,
    fetch_entry,
    namespace_to_read,
    table_of,
)
from openbrain.doors.compat.routes import run_tool
from openbrain.doors.compat.toolset import Row, Tool, ToolBrain, every
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.replies import for_outsiders
from openbrain.doors.http.rest import arguments_in

_NOMINATED = "share-candidate"


def routes(dispatcher: Dispatcher) -> list[Route]:
    """Build the routes. Each takes one method, so that POST /api/v1/search stays ours."""

    def route(method: str, path: str, function: Callable[..., Row], status: int = 200) -> Route:
        tool = Tool(function, Right.NONE)

        async def handle(request: Request) -> Response:
            try:
                given = arguments_in(await request.body()) if method == "POST" else {}
                given = {**request.query_params, **given, **request.path_params}
                result, notices = await run_tool(dispatcher, request, tool, given)
                return JSONResponse(result | ({"notices": notices} if notices else {}), status)
            except BrainError as error:
                failure = {"error": str(for_outsiders(error))}
                return JSONResponse(failure, wire.STATUS.get(error.code, 500))

        return Route(f"{wire.API}/{path}", handle, methods=[method])

    return [
        route("POST", "thoughts", entries.log_thought, 201),
        route("POST", "decisions", entries.log_decision, 201),
        route("POST", "persons", records.upsert_person, 201),
        route("POST", "sessions", save_session, 201),
        route("POST", "promote", promote),
        route("POST", "demote", demote),
        route("GET", "search", search),
        route("GET", "entries/{table}/{id}", entries.get_entry),
        route("GET", "namespaces", namespaces),
        route("GET", "scan/{namespace}", scan),
        route("GET", "operator/doctor", doctor),
    ]


def save_session(
    brain: ToolBrain,
    summary: str,
    project: str | None = None,
    key_decisions: list[str] | None = None,
    next_steps: list[str] | None = None,
    blockers: list[str] | None = None,
    tags: list[str] | None = None,
    namespace: str | None = None,
) -> Row:
    caller = confirmed_caller(brain, namespace)
    done = brain.session_wrap(
        summary, project=project, decisions=key_decisions, next_steps=next_steps, blockers=blockers
    )
    if tags and done.handoff:
        brain.update(id=done.handoff, add_tags=tags)
    return {"id": done.handoff, "namespace": caller.namespace}


def promote(
    brain: ToolBrain,
    table: Table,
    id: str,
    target_namespace: str = SHARED,
    reason: str | None = None,
    dry_run: bool = False,
) -> Row:
    return entries.promote_entry(brain, table, id, target_namespace, reason, dry_run)


def demote(brain: ToolBrain, table: Table, id: str) -> Row:
    archived = brain.unshare(fetch_entry(brain, table, id).id)
    return {"status": "demoted", "archived_id": archived.id}


def search(
    brain: ToolBrain,
    q: str,
    table: Table | None = None,
    limit: Limit = 10,
    offset: Offset = 0,
    mode: searches.SearchMode = "hybrid",
    tier: Tier | None = None,
    namespace: str | None = None,
) -> Row:
    results = searches.search_brain(brain, q, table, limit, offset, mode, tier, namespace=namespace)
    return {"results": results, "count": len(results)}


def namespaces(brain: ToolBrain) -> Row:
    return {"namespaces": [{"namespace": each} for each in brain.whoami().reads]}


def scan(brain: ToolBrain, namespace: str, limit: Limit = 20) -> Row:
    wanted = namespace_to_read(brain, namespace)
    listing = partial(brain.browse, tags=[_NOMINATED], all_projects=True)
    tagged = brain.fetch_whole(every(listing, lambda page: page.memories))
    nominees = [
        {
            "id": each.id,
            "created_at": each.created_at,
            "content_preview": each.title,
            "table": table_of(each.kind),
        }
        for each in tagged
        if wanted in (None, each.namespace)
    ]
    return {"namespace": namespace, "candidates": nominees[:limit]}


def doctor(brain: ToolBrain) -> Row:
    found = brain.doctor()
    status = "unhealthy" if found.errors else "degraded" if found.warnings else "healthy"
    return {
        "status": status,
        "findings": found.findings,
        "errors": found.errors,
        "warnings": found.warnings,
    }
