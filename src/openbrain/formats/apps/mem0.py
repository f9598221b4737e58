"""mem0: what `get_all` returns and `mem0 list -o json` prints, and OpenMemory's backup.

Its memories are rows as they stand, so those that an earlier version imported are not added again.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from openbrain.base.wording import shorten
from openbrain.formats.apps.app import App, Item, Note, Reading, Sample
from openbrain.formats.archives import File

_MAY_BE = re.compile(r'"memory"\s*+:\s*+"|"apps"\s*+:\s*+\[')
_OF_A_MEMORY = frozenset({"hash", "user_id", "agent_id", "run_id", "categories", "updated_at"})
_HOLDERS = ("results", "memories", "data")


def _owns(sample: Sample) -> bool:
    if not _MAY_BE.search(sample.head):
        return False
    if _is_backup(sample.value):
        return True
    memories = _memories(sample.value)
    is_all_objects = bool(memories) and all(isinstance(each, dict) for each in memories)
    return is_all_objects and "memory" in memories[0] and not _OF_A_MEMORY.isdisjoint(memories[0])


def _is_backup(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"memories", "memory_categories", "apps"}


def _memories(value: Any) -> list[Any]:
    """Where an object has them in two lists, it is left to the reader of any JSON."""
    if isinstance(value, dict):
        lists = [value[key] for key in _HOLDERS if key in value]
        value = lists[0] if len(lists) == 1 else None
    return value if isinstance(value, list) else []


def _objects(value: Any, key: str) -> list[dict[str, Any]]:
    items = value.get(key) if isinstance(value, dict) else None
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    return reading.each(files, partial(_items_in, reading=reading, is_alone=len(files) == 1))


def _items_in(file: File, reading: Reading, *, is_alone: bool) -> Iterator[Item]:
    value = reading.json(file)
    if _is_backup(value):
        yield from _backup(value, reading)
        return
    memories = _memories(value)
    yield from memories
    for relation in _objects(value, "relations"):  # Of its graph memory.
        target = relation.get("target") or relation.get("destination")
        parts = (relation.get("source"), relation.get("relationship"), target)
        if all(parts):
            yield Note("", " ".join(map(str, parts)).replace("_", " "))
        else:
            reading.leave_out("incomplete relation")
    users = sorted({str(each["user_id"]) for each in memories if each.get("user_id")})
    if len(users) > 1:
        reading.remarks.append(
            f"The memories of several users now share a namespace: {shorten(', '.join(users), 200)}"
            ". To keep them apart, undo the import, and export and import one user at a time."
        )
    if isinstance(value, dict):
        for key in sorted(value.keys() - {*_HOLDERS, "relations"}):
            reading.leave_out("item", f"under {key!r}", number=len(_objects(value, key)))
        if is_alone and value.get("next"):
            reading.remarks.append("This is one page of mem0's memories. Import the others too.")


def _backup(backup: dict[str, Any], reading: Reading) -> Iterator[Item]:
    names = {str(each.get("id")): each.get("name") for each in _objects(backup, "categories")}
    for memory in _objects(backup, "memories"):
        if memory.get("state") == "deleted":
            reading.leave_out("deleted memory")
            continue
        ids = memory.get("category_ids")
        tags = [names.get(str(each)) for each in ids] if isinstance(ids, list) else []
        yield memory | {"tags": list(filter(None, tags))} if any(tags) else memory


MEM0 = App("mem0", _owns, _read)
