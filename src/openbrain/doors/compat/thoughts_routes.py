"""The HTTP functions of dagonet/open-brain."""

from collections.abc import Callable
from typing import Literal

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from openbrain.base.errors import BrainError, NotAllowedError
from openbrain.client import wire
from openbrain.core.principal import Right
from openbrain.doors.compat.routes import run_tool
from openbrain.doors.compat.thoughts.tools import duplicate_candidate, thought
from openbrain.doors.compat.toolset import Row, Tool, ToolBrain, renamed
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.replies import for_outsiders
from openbrain.doors.http.rest import arguments_in

_ROUTINES = {"contradictions": "audit", "stale-wiki": "stale-pages"}


def routes(dispatcher: Dispatcher) -> list[Route]:
    def route(function: Callable[..., Row], right: Right) -> Route:
        tool = Tool(function, right)

        async def handle(request: Request) -> Response:
            try:
                given = arguments_in(await request.body())
                return JSONResponse((await run_tool(dispatcher, request, tool, given)).result)
            except BrainError as error:
                failure = {"success": False, "error": str(for_outsiders(error))}
                return JSONResponse(failure, wire.STATUS.get(error.code, 500))

        return Route(f"/functions/v1/{tool.name.replace('_', '-')}", handle, methods=["POST"])

    return [route(capture_thought, Right.CAPTURE), route(run_nightly_jobs, Right.ADMIN)]


def capture_thought(
    brain: ToolBrain,
    text: str,
    source: str,
    idempotency_key: str | None = None,
    project: str | None = None,
    metadata: Row | None = None,
) -> Row:
    saved = brain.capture(
        text, source=source, idempotency_key=idempotency_key, project=project, metadata=metadata
    )
    try:
        shown = thought(brain.fetch_whole([saved])[0])
    except NotAllowedError:  # A token that may only capture.
        shown = renamed(saved, "id", "people", raw_text="text", thought_type="kind", topics="tags")
    result = {"success": True, "thought": shown, "is_duplicate": saved.duplicate}
    return result | duplicate_candidate(saved)


def run_nightly_jobs(
    brain: ToolBrain, job: Literal["contradictions", "stale-wiki", "archive", "consolidate"]
) -> Row:
    done = brain.jobs_run(name=_ROUTINES.get(job, job))
    failed = [each for each in done.runs if each.error]
    spent = sum(each.calls for each in done.runs)
    return {
        "job": job,
        "actions_taken": len(done.runs) - len(failed),
        "budget_spent": spent,
        "budget_remaining": max(brain.jobs().llm_calls_per_job - spent, 0),
        "errors": len(failed),
        "results": [
            {"action": job, "status": "error" if e.error else "ok", "detail": e.error or e.outcome}
            for e in done.runs
        ],
    }
