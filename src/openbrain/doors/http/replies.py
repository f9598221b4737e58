"""Errors as HTTP responses, and pages."""

import logging
import math
import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, JSONResponse

from openbrain.base.errors import (
    BrainError,
    SettingsError,
    StoreBusyError,
    StoreError,
    TooManyError,
    VaultError,
)
from openbrain.client import wire

_FOLDERS = re.compile(r"(?<!\S)(?:[A-Z]:)?[/\\][^:]*[/\\]")
_log = logging.getLogger(__name__)


def refusal(status: int, code: str, message: str, **headers: str) -> JSONResponse:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse(
        wire.error_body(code, message.encode(errors="replace").decode()), status, named
    )


def failure(error: BrainError) -> JSONResponse:
    status = wire.STATUS.get(error.code, 500)
    pause = math.ceil(error.seconds) if isinstance(error, TooManyError) else 1
    headers = {"retry_after": str(pause)} if status in (429, 503) else {}
    return refusal(status, error.code, str(for_outsiders(error)), **headers)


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
        "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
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
