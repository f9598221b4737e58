"""The pages of settings."""

import json
import shlex
from typing import Any

from starlette.responses import Response

from openbrain.core.principal import RIGHTS
from openbrain.doors.http.gate import base_url, is_on_loopback
from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit
from openbrain.features.access.holders import is_by_password
from openbrain.features.access.tokens import roles_within
from openbrain.features.access.users import SHORTEST_PASSWORD

ROLES = {
    "agent": "Read and write",
    "readonly": "Only read",
    "capture-only": "Only add, never read",
    "promoter": "Read, write, and share with everyone",
    "admin": "Everything, as an admin",
    "monitor": "Only watch the server's load",
}
WORK = {
    "embed": "Making memories findable by meaning",
    "check": "Checking new memories for conflicts",
    "names": "Finding the people and things named",
    "read": "Working out kinds, tags and to-dos",
    "reread": "Reading older memories again after an upgrade",
    "enrich": "Labelling by your language model",
    "backup": "Making a backup",
    "audit": "Looking for conflicts",
    "stale-pages": "Refreshing wiki pages",
    "consolidate": "Writing wiki pages for new topics",
    "archive": "Archiving what is done or unused",
    "retention": "Erasing conversations and searches past their time",
    "distil": "Finding things to keep in conversations",
}
_SECRET = "<secret>"  # Only the script ever has the token, and puts it here.


def _connect(visit: Visit) -> dict[str, Any]:
    users = _all(visit, "user_list") if visit.may("admin") else []
    return {
        "tokens": [each for each in reversed(_all(visit, "token_list")) if each.state == "live"],
        "users": [(each, roles_within(RIGHTS[each.role])) for each in users],
        "lines": _connecting_lines(base_url(visit.request)),
    }


def _users(visit: Visit) -> dict[str, Any]:
    return {"users": _all(visit, "user_list")}


def _account(visit: Visit) -> dict[str, Any]:
    has_password = is_by_password(visit.request.state.credential)
    return {"shortest": SHORTEST_PASSWORD, "has_password": has_password}


def _kinds(visit: Visit) -> dict[str, Any]:
    return {"kinds": _all(visit, "kinds")}


def _upkeep(visit: Visit) -> dict[str, Any]:
    return {
        "work": WORK,
        "jobs": visit.call("jobs"),
        "status": visit.call("status"),
        "health": visit.call("doctor") if visit.given("check") else None,
    }


# By the name of its template: its label, the right that it needs, and what it shows.
TABS = {
    "connect": ("Assistants", "none", _connect),
    "users": ("Users", "admin", _users),
    "account": ("Account", "none", _account),
    "kinds": ("Kinds", "read", _kinds),
    "upkeep": ("Upkeep", "read", _upkeep),
}


@at("/settings")
def settings(visit: Visit) -> Response:
    tabs = {name: label for name, (label, right, _) in TABS.items() if visit.may(right)}
    asked = visit.request.query_params.get("tab", "")
    tab = asked if asked in tabs else "connect"
    return visit.page(
        f"settings/{tab}",
        tabs=tabs,
        tab=tab,
        roles=ROLES,
        me=visit.call("whoami"),
        address=base_url(visit.request),
        is_local=is_on_loopback(visit.request),
        **TABS[tab][2](visit),
    )


def _all(visit: Visit, operation: str) -> list[Any]:
    items: list[Any] = []
    offset = 0
    while offset is not None:
        page = visit.call(operation, offset=offset, limit=1000)
        items, offset = items + page[page.ITEMS], page.next_offset
    return items


def _connecting_lines(address: str) -> dict[str, str]:
    mcp, bearer = f"{address}/mcp", f"Bearer {_SECRET}"
    server = {"type": "http", "url": mcp, "headers": {"Authorization": bearer}}
    return {
        "claude": f"claude mcp add --scope user --transport http openbrain {shlex.quote(mcp)} "
        f'--header "Authorization: {bearer}"',
        "codex": f"export OPENBRAIN_TOKEN={_SECRET}\n"
        f"codex mcp add openbrain --url {shlex.quote(mcp)} --bearer-token-env-var OPENBRAIN_TOKEN",
        "json": json.dumps({"mcpServers": {"openbrain": server}}),
        "brain": f"export OPENBRAIN_URL={shlex.quote(address)} OPENBRAIN_TOKEN={_SECRET}\n"
        "brain setup",
    }
