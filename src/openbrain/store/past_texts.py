"""The texts of past versions. A long one is stored as the edits that make it out of the next.

The current version is always whole, so only a look at the past follows the edits.
"""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, select

from openbrain.domain.memory import Memory
from openbrain.domain.text_edits import edited, edits_between
from openbrain.store.schema import history
from openbrain.store.types import GarbledValueError

_SINCE = (
    select(history.c.version, history.c.text, history.c.text_edits)
    .where(history.c.number == bindparam("memory"), history.c.version >= bindparam("first"))
    .order_by(history.c.version.desc())
)


def as_stored(text: str, following: str | None) -> dict[str, Any]:
    """The values of the two columns that hold a version's text."""
    edits = None if following is None else edits_between(following, text)
    if edits is None:
        return {"text": text, "text_edits": None}
    return {"text": "", "text_edits": json.dumps(edits, ensure_ascii=False, separators=(",", ":"))}


def text_of(text: str, text_edits: str | None, following: str) -> str:
    try:
        return text if text_edits is None else edited(following, json.loads(text_edits))
    except (ValueError, TypeError, LookupError) as error:
        raise GarbledValueError("an earlier version cannot be read") from error


def filled_in(connection: Connection, versions: list[Memory]) -> list[Memory]:
    """These versions, as read from the history's rows, with their whole texts."""
    wanted = defaultdict(set)
    for each in versions:
        if not each.text:
            wanted[each.number].add(each.version)
    texts = {}
    for number, own in wanted.items():
        text = ""
        for version, *stored in connection.execute(_SINCE, {"memory": number, "first": min(own)}):
            text = text_of(stored[0], stored[1], text)
            if version in own:
                texts[number, version] = text
    return [e if e.text else replace(e, text=texts[e.number, e.version]) for e in versions]
