"""Errors as HTTP responses, and the pages that need no sign-in."""

import logging
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, JSONResponse
from starlette.types import Receive, Scope, Send

from openbrain.base.errors import (
    BrainError,
    SettingsError,
    StoreBusyError,
    StoreError,
    TooManyError,
    VaultError,
)
from openbrain.client import wire

NO_SUCH_PAGE = "There is no page at this address. Check it, or start from the home page."

_FOLDERS = re.compile(r"(?<!\S)(?:[A-Z]:)?[/\\][^:]*[/\\]")
_log = logging.getLogger(__name__)


class _Refusal(JSONResponse):
    """An error: JSON for a program, and a page for a person."""

    def __init__(self, status: int, code: str, message: str, headers: dict[str, str]) -> None:
        super().__init__(wire.error_body(code, message), status, headers)
        self._message, self._own_headers = message, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not wants_page(scope):
            await super().__call__(scope, receive, send)
            return
        shown = page("refusal.html", self.status_code, message=self._message)
        shown.headers.update(self._own_headers)
        await shown(scope, receive, send)


def wants_page(scope: Scope) -> bool:
    """Whether a browser will show the answer. Some libraries ask for HTML, but send a token."""
    headers = Headers(scope=scope)
    is_bearer = headers.get("authorization", "").lower().startswith("bearer")  # A proxy adds Basic.
    has_token = is_bearer or "x-brain-key" in headers
    return "text/html" in headers.get("accept", "") and not has_token


def refusal(status: int, code: str, message: str, **headers: str) -> JSONResponse:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return _Refusal(status, code, message.encode(errors="replace").decode(), named)


def failure(error: BrainError, reworded: Callable[[str], str] = str) -> JSONResponse:
    status = wire.STATUS.get(error.code, 500)
    pause = math.ceil(error.seconds) if isinstance(error, TooManyError) else 1
    headers = {"retry_after": str(pause)} if status in (429, 503) else {}
    return refusal(status, error.code, reworded(str(for_outsiders(error))), **headers)


def for_outsiders(error: BrainError) -> BrainError:
    """The error as a remote caller may see it.

    Where the vault, the database and the settings are is left out; a store's or a setting's error
    goes to the log.
    """
    if isinstance(error, VaultError):
        return VaultError(_FOLDERS.sub("…/", str(error)))
    if not isinstance(error, StoreError | SettingsError):
        return error
    _log.warning("%s", error)
    what = "busy" if isinstance(error, StoreBusyError) else "unavailable"
    return type(error)(f"The server's store is {what}. Try again shortly.")


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    )
    headers = {
        "content-security-policy": policy,
        "cache-control": "no-store",
        "referrer-policy": "same-origin",
    }
    return HTMLResponse(_templates().get_template(template).render(values), status, headers)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
