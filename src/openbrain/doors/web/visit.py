"""One signed-in request for a page."""

import hashlib
import hmac
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from openbrain.base.wording import count, shorten
from openbrain.core.principal import Caller, Right
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import cookie_name
from openbrain.doors.web import markup
from openbrain.features.admin.dashboard import MOST_COUNTED
from openbrain.features.knowledge.directory import default_style

STATIC_FOLDER = Path(__file__).with_name("static")
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def csrf_token(request: Request) -> str:
    """The token that our pages send with a change.

    It is derived from the cookie, which no other site and no script can read.
    """
    secret = request.cookies.get(cookie_name(request), "")
    return hmac.new(secret.encode(), b"csrf", hashlib.sha256).hexdigest()


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(
        _templates().get_template(f"{template}.html").render(values), status, HEADERS
    )


@dataclass
class Visit:
    dispatcher: Dispatcher
    request: Request
    caller: Caller

    def __post_init__(self) -> None:
        self.notices: list[str] = []

    def call(self, name: str, /, **arguments: Any) -> Any:
        reply = self.dispatcher.call(self.caller, name, arguments)
        self.notices += [each for each in reply.notices if each not in self.notices]
        return reply

    def given(self, *names: str) -> dict[str, str]:
        """The values that the address has for these parameters."""
        return {name: value for name in names if (value := self.request.query_params.get(name))}

    def leave_no_traces(self) -> None:
        self.caller = replace(self.caller, records_use=False)

    def may(self, right: str) -> bool:
        return self.caller.may(Right(right))

    def url_with(self, **changes: object) -> str:
        values = dict(self.request.query_params) | {"part": None} | changes
        return f"{self.request.url.path}?{urlencode({k: v for k, v in values.items() if v})}"

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        counts = self.dispatcher.call(self.caller, "counts", {}) if self.may("read") else None
        colours = counts["colours"] if counts else {}
        return render(
            template,
            status,
            visit=self,
            query=self.request.query_params,
            counts=counts,
            colour=lambda kind: colours.get(kind) or default_style(kind).colour,
            csrf=csrf_token(self.request),
            today=self.dispatcher.runtime.clock().astimezone().date(),
            **values,
        )


def _day(moment: date) -> str:
    local = moment.astimezone() if isinstance(moment, datetime) else moment
    return f"{local.day} {local:%b %Y}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "markdown": markup.markdown,
        "highlighted": markup.highlighted,
        "excerpt": markup.excerpt,
        "plainly": markup.plainly,
        "url": markup.memory_url,
        "day": _day,
        "minute": lambda moment: f"{_day(moment)}, {moment.astimezone():%H:%M}",
        "shorten": shorten,
        "counted": count,
        "capped": lambda total: f"{total:,}+" if total == MOST_COUNTED else f"{total:,}",
    }
    templates.globals["differences"] = markup.differences
    return templates
