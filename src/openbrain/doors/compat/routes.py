"""What the other systems' HTTP routes share."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.requests import Request

from openbrain.doors.compat.toolset import Call
from openbrain.doors.http.switchboard import Switchboard


async def answered(
    switchboard: Switchboard,
    request: Request,
    work: Callable[[Call, Mapping[str, Any]], Any],
    arguments: Mapping[str, Any],
) -> Any:
    """What a tool's `run`, or anything like it, gives for the request's caller."""
    call = Call(partial(switchboard.call, switchboard.caller(request, "api")))
    return to_jsonable_python(await switchboard.in_thread(partial(work, call, arguments)))
