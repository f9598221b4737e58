"""Merging a profile's settings into a client's: the vault's, the last applied, and the local."""

import json
from collections.abc import Iterator
from typing import Any

from openbrain.doors.setup.config_files import ConfigFile
from openbrain.doors.setup.hook_settings import command_line

# An entry's name is a JSON list: the keys that lead to it, and for a member of a list a last item
# that tells it from the others.
Entries = dict[str, Any]


def entries_of(values: dict[str, Any]) -> Entries:
    return {json.dumps(name): value for name, value in _flattened(values, [])}


def label(name: str) -> str:
    return ".".join(
        " ".join(filter(None, e)) if isinstance(e, list) else e for e in json.loads(name)
    )


def merge(
    config: ConfigFile, wanted: Entries, last: Entries, *, replace: bool
) -> tuple[Entries, list[str], list[str]]:
    """Apply the wanted entries to the config, keeping local edits unless `replace`.

    Returns what now counts as applied, the names that changed, and those in conflict.
    """
    local, applied = entries_of(config.values), dict(wanted)
    changed, conflicts = [], []
    for name in wanted | last:
        new, old, own = wanted.get(name), last.get(name), local.get(name)
        if own == new:
            continue
        if own == old or (replace and new is not None):
            put(config, name, new)
            changed.append(name)
        elif new is not None:  # One that the vault dropped and the user edited is theirs now.
            conflicts.append(name)
            applied[name] = old
    return {name: value for name, value in applied.items() if value is not None}, changed, conflicts


def put(config: ConfigFile, name: str, value: Any) -> None:
    *path, last = json.loads(name)
    if not isinstance(last, list):
        config.set([*path, last], value)
        return
    items = list(config.get(*path) or [])
    if path[0] == "hooks":
        matcher, command = last
        for position, group in enumerate(items):
            if group.get("matcher", "") == matcher:
                items[position] = group | {
                    "hooks": [e for e in group.get("hooks") or [] if _identity(e) != command]
                }
        items = [group for group in items if group.get("hooks")]
        if value is not None:
            items.append(({"matcher": matcher} if matcher else {}) | {"hooks": [value]})
    else:
        items = [each for each in items if each != last[0]]
        if value is not None:
            items.append(last[0])
    config.set(path, items or None)


def _flattened(value: Any, path: list[Any]) -> Iterator[tuple[list[Any], Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, [*path, key])
    elif isinstance(value, list) and path[0] == "hooks" and all(isinstance(e, dict) for e in value):
        for group in value:
            for handler in group.get("hooks") or []:
                yield [*path, [group.get("matcher", ""), _identity(handler)]], handler
    elif (
        isinstance(value, list)
        and path[0] == "permissions"
        and all(isinstance(e, str) for e in value)
    ):
        yield from (([*path, [each]], True) for each in value)  # Other lists have an order.
    else:
        yield path, value


def _identity(handler: Any) -> str:
    if not isinstance(handler, dict):
        return str(handler)
    return command_line(handler) or json.dumps(handler)
