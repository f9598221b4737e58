"""The contract: what remote callers can send and will get, derived from the operations."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from openbrain.core.operation import Operation
from openbrain.core.schemas import input_schema, output_schema

VERSION = "1"  # It changes only when something is taken away.

# By operation and direction, each field's type. No description is in it, so rewording changes
# nothing.
Shapes = dict[str, dict[str, dict[str, str]]]


def shapes_of(operations: Mapping[str, Operation[..., Any]]) -> Shapes:
    return {
        name: {
            "input": dict(_fields(input_schema(each.input), marks_required=True)),
            "output": dict(_fields(output_schema(each.output))),
        }
        for name, each in sorted(operations.items())
        if not each.local_only
    }


def hash_of(shapes: Shapes) -> str:
    return hashlib.sha256(
        json.dumps(shapes, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def differences(client: Shapes, server: Shapes) -> list[str]:
    """What would break a program written against `client`. Additions break nothing."""
    found = []
    for name, expected in client.items():
        if name not in server:
            found.append(f"The server has no operation {name}.")
            continue
        for direction, noun in (("input", "argument"), ("output", "result")):
            theirs, ours = expected.get(direction, {}), server[name][direction]
            for field, kind in theirs.items():
                if field not in ours:
                    found.append(f"{name} has no {noun} {field}.")
                elif not _fits(kind, ours[field]):
                    found.append(f"The {noun} {field} of {name} is {ours[field]}, not {kind}.")
            needed = (
                e
                for e, kind in ours.items()
                if kind.endswith("!") and e not in theirs and "." not in e
            )
            found += [f"{name} needs the argument {field}." for field in needed]
    return found


def _fits(client: str, server: str) -> bool:
    """Whether the server's type suits the client's. It may have more choices, or be optional."""
    (kind, _, choices), (own_kind, _, own_choices) = (
        e.removesuffix("!").partition(":") for e in (client, server)
    )
    has_choices = not own_choices or set(choices.split("|")) <= set(own_choices.split("|"))
    return kind == own_kind and has_choices and (client.endswith("!") or not server.endswith("!"))


def _fields(
    schema: dict[str, Any], prefix: str = "", *, marks_required: bool = False
) -> Iterator[tuple[str, str]]:
    for name, field in schema.get("properties", {}).items():
        kind = "?" if "anyOf" in field else ""
        field = field["anyOf"][0] if kind else field
        while field.get("type") == "array":
            field, kind = field.get("items", {}), "[]" + kind
        choices = f":{'|'.join(sorted(map(str, field['enum'])))}" if "enum" in field else ""
        is_required = marks_required and name in schema.get("required", ())
        required = "!" if is_required else ""
        yield prefix + name, f"{field.get('type', 'any')}{kind}{choices}{required}"
        yield from _fields(field, f"{prefix}{name}.", marks_required=marks_required)
