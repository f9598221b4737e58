"""One signed-in request for a page."""

import hashlib
import hmac
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from openbrain.base.errors import NotAllowedError
from openbrain.base.wording import count, shorten
from openbrain.core.operation import Operation
from openbrain.core.principal import Caller, Right
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import cookie_name
from openbrain.doors.web import markup, words
from openbrain.doors.web.advice import Said, for_the_web
from openbrain.features.access.web_sessions import is_from_this_machine
from openbrain.features.admin.dashboard import MOST_CONFLICTS_COUNTED, MOST_COUNTED
from openbrain.features.knowledge.directory import default_style
from openbrain.features.knowledge.prose import as_markdown
from openbrain.features.transfer.source_folders import sources, sources_add, sources_remove

STATIC_FOLDER = Path(__file__).with_name("static")
ON_THIS_MACHINE: dict[str, Operation[..., Any]] = {
    each.name: each for each in (sources, sources_add, sources_remove)
}
_LISTS_OF_MEMORIES = ("memories", "results", "tasks", "history")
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
        self._listed: list[str] = []
        self._whole: dict[str, Any] = {}
        self._reads_others = False

    def call(self, name: str, /, **arguments: Any) -> Any:
        reply = self.dispatcher.call(self.caller, name, arguments)
        if (items := getattr(reply, "ITEMS", None)) in _LISTS_OF_MEMORIES:
            self._listed += [each.id for each in reply[items]]
        for each in reply.notices:
            if self.said(each) not in map(self.said, self.notices):
                self.notices.append(each)
        return reply

    def form_of(self, id: str) -> str:
        return str(self._in_full(id).form)

    def is_own(self, id: str) -> bool:
        """Whether the memory is in the visitor's own namespace, and so is theirs to change."""
        assert self.caller.principal
        own = self.caller.principal.namespace
        return not self._reads_others or self._in_full(id).namespace == own

    def _in_full(self, id: str) -> Any:
        """Few lists need more than a summary. One that does gets all of its memories at once."""
        if id not in self._whole:
            ids = list({id, *self._listed} - self._whole.keys())
            found = self.dispatcher.call(self.caller, "fetch_many", {"ids": ids})["memories"]
            self._whole |= {each.id: each for each in found}
        return self._whole[id]

    def said(self, message: str) -> Said:
        query = {k: v for k, v in self.request.query_params.items() if k not in ("part", "effort")}
        return for_the_web(message, self.may, query)

    def with_offers(self, reply: dict[str, Any]) -> dict[str, Any]:
        """A reply as a page's script gets it: its notices reworded, with their offers."""
        said = [self.said(each) for each in reply.get("notices", ())]
        return reply | {
            "notices": [each.text for each in said if each.text],
            "offers": [offer._asdict() for each in said for offer in each.offers],
        }

    def given(self, *names: str) -> dict[str, str]:
        """The values that the address has for these parameters."""
        return {name: value for name in names if (value := self.request.query_params.get(name))}

    def may_name_folders(self) -> bool:
        return is_from_this_machine(self.request.state.credential)

    def call_on_this_machine(self, name: str, /, **arguments: Any) -> Any:
        """Run one of the operations on sources, which no server offers to just any admin."""
        if not self.may_name_folders():
            raise NotAllowedError("Only its owner, on its own machine, chooses a server's folders.")
        return ON_THIS_MACHINE[name].run(self.dispatcher.runtime, self.caller, arguments)

    def leave_no_traces(self) -> None:
        self.caller = replace(self.caller, records_use=False)

    def may(self, right: str) -> bool:
        return self.caller.may(Right(right))

    def url_with(self, **changes: object) -> str:
        values = dict(self.request.query_params) | {"part": None} | changes
        return f"{self.request.url.path}?{urlencode({k: v for k, v in values.items() if v})}"

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        counts = self.dispatcher.call(self.caller, "counts", {}) if self.may("read") else None
        self._reads_others = bool(counts and counts["reads_others"])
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


def _capped(total: int, most: int = MOST_COUNTED) -> str:
    return f"{total:,}+" if total == most else f"{total:,}"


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
        "cited": lambda each: as_markdown([each.model_copy(update={"heading": None})]),
        "quoted": markup.quoted,
        "excerpt": markup.excerpt,
        "without_tasks": markup.without_tasks,
        "done": words.done_in,
        "link_words": words.link_words,
        "plainly": markup.plainly,
        "url": markup.memory_url,
        "day": words.day,
        "minute": lambda moment: f"{words.day(moment)}, {moment.astimezone():%H:%M}",
        "shorten": shorten,
        "counted": count,
        "capped": _capped,
    }
    templates.globals |= {
        "differences": markup.differences,
        "differences_in": words.differences_in,
        "has_title": markup.has_title,
        "tally": words.tally,
        "most_conflicts": MOST_CONFLICTS_COUNTED,
    }
    return templates
