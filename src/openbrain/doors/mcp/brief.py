"""Replies cut down to what a model needs: short ids, nothing empty, nothing twice."""

import re
from typing import Any

from openbrain.base.wording import shorten
from openbrain.domain.details import FRONTMATTER, INFERRED
from openbrain.domain.memory import short_id
from openbrain.search.showing import IRRELEVANT_BELOW

_UUID = re.compile(r"(?:openbrain://memory/)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_LONGEST_TITLE = 48  # Of one that only repeats the start of its text.
# What a user wrote there is not ours to shorten.
_THEIR_OWN = ("text", "title", "ref", "session", "metadata", "properties", "tags", "answer")
_USUAL = {"status": "active", "standing": "kept", "offset": 0, "uses": 0, "pending_vectors": 0}
_SAID_EVEN_IF_FALSE = ("answered", "done", "stale", "ok", "healthy")
_OF_A_HIT = (
    *("id", "title", "url", "text", "partial", "kind", "created_at", "author", "project", "ref"),
    *("path", "heading", "starts_at", "status", "standing", "valid_from", "valid_until"),
    "confidence",
    *("superseded_by", "conflicts", "signals"),
)
_NOT_OF_A_SEARCH = ("mode", "reranked", "elsewhere")  # Its notices tell of these where it matters.
_QUOTED_IN = {"ask": "answer", "wiki_get": "markdown"}  # Where a reply quotes its sources.
_FOR_PROGRAMS = (INFERRED, FRONTMATTER)
_FOR_CHATGPT = {name: {"type": "string"} for name in ("id", "title", "url")}
_OUTPUTS: dict[str, dict[str, Any]] = {
    "search": {
        "results": {"type": "array", "items": {"type": "object", "properties": _FOR_CHATGPT}}
    },
    "fetch": _FOR_CHATGPT | {"text": {"type": "string"}},
}


def brief_schema(tool: str) -> dict[str, Any]:
    return {"type": "object"} | ({"properties": _OUTPUTS[tool]} if tool in _OUTPUTS else {})


def briefly(tool: str, reply: dict[str, Any], items: str | None) -> dict[str, Any]:
    """A reply in its brief form. `items` names its list, which stays even if it is empty."""
    if tool == "search":
        reply = _likely_hits(reply)
    elif tool in _QUOTED_IN:
        quoting = reply[_QUOTED_IN[tool]] or ""
        sources = [
            each | {name: "" for name in ("text", "title") if (each.get(name) or "") in quoting}
            for each in reply["sources"]
        ]
        reply = reply | {"sources": sources}
    elif tool in ("context", "recall"):  # Its text has all the rest.
        reply = {name: reply[name] for name in ("text", "notices")}
    is_cited = tool in _OUTPUTS  # ChatGPT cites nothing that lacks a title and a URL.
    return ({items: []} if items else {}) | _object(reply, is_cited)


def _likely_hits(reply: dict[str, Any]) -> dict[str, Any]:
    """The search without the weak hits of its first page. Later pages are asked for on purpose."""
    hits = reply["results"]
    weak = [] if reply["offset"] else [place for place, hit in enumerate(hits) if _is_weak(hit)]
    rest = {name: value for name, value in reply.items() if name not in _NOT_OF_A_SEARCH}
    shown = [
        {name: hit[name] for name in _OF_A_HIT} | {"confidence": round(hit["confidence"], 2)}
        for place, hit in enumerate(hits)
        if place not in weak
    ]
    for hit in shown:
        if hit["project"] == reply["project"]:
            del hit["project"]
    if weak and not shown:  # With nothing likely, the nearest is the way to the others.
        rest["nearest"] = {"id": hits[0]["id"], "title": hits[0]["title"]}
    if weak:
        rest |= {"weak_left_out": len(weak), "next_offset": max(weak[0], 1)}
    return rest | {"results": shown}


def _is_weak(hit: dict[str, Any]) -> bool:
    """A model reads further down than a person: a doubtful hit may be the newer fact."""
    return bool(hit["weak"] and hit["confidence"] < IRRELEVANT_BELOW)


def _object(given: dict[str, Any], is_cited: bool) -> dict[str, Any]:
    own = dict(given)
    for name in ("valid_from", "updated_at"):
        if own.get(name) and own[name][:16] == str(own.get("created_at"))[:16]:
            del own[name]
    if "url" in own and "created_at" in own:  # A memory.
        own.pop("number", None)
        own["url"] = own["url"] if is_cited else None
    title, text = own.get("title"), own.get("text")
    if title and text and " ".join(text.lstrip("# ").split()).startswith(title.rstrip("…")):
        own["title"] = shorten(title, _LONGEST_TITLE) if own.get("url") else None
    values = {
        name: value if name in _THEIR_OWN else _value(value, is_cited)
        for name, value in own.items()
    }
    return {
        name: value
        for name, value in values.items()
        if name not in _FOR_PROGRAMS and _says_something(name, value)
    }


def _says_something(name: str, value: Any) -> bool:
    if value is False:
        return name in _SAID_EVEN_IF_FALSE
    return value not in (None, "", [], {}) and value != _USUAL.get(name)


def _value(value: Any, is_cited: bool) -> Any:
    if isinstance(value, dict):
        return _object(value, is_cited)
    if isinstance(value, list):
        return [_value(each, is_cited) for each in value]
    if isinstance(value, str) and _UUID.fullmatch(value):
        return value[:-36] + short_id(value[-36:])
    if isinstance(value, str) and _MOMENT.match(value) and len(value) <= 32 and value[-1] == "Z":
        return f"{value[:16]}Z"
    return value
