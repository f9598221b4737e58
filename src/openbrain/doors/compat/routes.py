"""What the other systems' HTTP routes share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from starlette.requests import Request

from openbrain.doors.compat.toolset import Outcome, Tool
from openbrain.doors.http.dispatcher import Dispatcher


async def run_tool(
    dispatcher: Dispatcher, request: Request, tool: Tool, arguments: Mapping[str, Any]
) -> Outcome:
    """Run the tool as the request's caller."""
    brain = dispatcher.brain(dispatcher.caller(request, "api"))
    return await dispatcher.in_thread(partial(tool.run, brain, arguments))
