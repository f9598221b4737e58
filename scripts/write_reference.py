"""Write docs/reference.md from the operations and the settings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from openbrain.core.operation import Operation
from openbrain.core.schemas import input_schema, output_schema
from openbrain.domain.settings import ENVIRONMENT, Settings
from openbrain.domain.signals import SIGNALS, WEIGHTS
from openbrain.features.catalogue import OPERATIONS
from openbrain.features.common.filters import Description, Filters
from openbrain.features.common.views import Summary

_OPENING = """\
# Reference

Written by `scripts/generate.py` from the code.

Each operation is a command (`brain search --as-of 2024`), a method
(`brain.search(query, as_of="2024")`) and, if it has a family, an [MCP tool](mcp.md). Positional
arguments are in capitals. In Python, `import` and `global` end in an underscore. Every reply also
has `notices`; a list has `offset` and `next_offset`.
"""
_SHARED = {
    "filters": Filters.__annotations__,
    "the first eight filters": Description.__annotations__,
}


def reference() -> str:
    lines = [_OPENING, "## Operations", ""]
    for _, operation in sorted(OPERATIONS.items()):
        lines += _operation(operation)
    search = OPERATIONS["search"]
    lines += ["## Filters", "", *_arguments(search, list(Filters.__annotations__))]
    lines += ["## A memory in a reply", "", _names(Summary.model_fields) + ".", ""]
    lines += ["## Signals", "", "| Signal | Note | Document | Turn | Fitted | Value |"]
    lines += ["|---|---|---|---|---|---|"]
    lines += [
        f"| `{name}` | {' | '.join(f'{weight:g}' for weight in WEIGHTS[name])} "
        f"| {'no' if each.by_hand else 'yes'} | {each.meaning} |"
        for name, each in SIGNALS.items()
    ]
    lines += [
        "",
        "## Settings",
        "",
        "In `config.toml` in the home. A variable overrides the file.",
        "",
    ]
    lines += [
        "| Setting | Default | Variable | Meaning |",
        "|---|---|---|---|",
        *_settings(Settings),
    ]
    return "\n".join(lines) + "\n"


def _operation(operation: Operation[..., Any]) -> Iterator[str]:
    names = [each.name for each in operation.parameters]
    shared = next((key for key, group in _SHARED.items() if set(group) <= set(names)), None)
    yield from (f"### {operation.name}", "", operation.description, "")
    if own := [name for name in names if not shared or name not in _SHARED[shared]]:
        yield from _arguments(operation, own)
    returned = [n for n in output_schema(operation.output)["properties"] if n != "notices"]
    if issubclass(operation.output, Summary):
        more = _names(name for name in returned if name not in Summary.model_fields)
        returns = f"[a memory](#a-memory-in-a-reply), {more}"
    else:
        returns = _names(name for name in returned if name not in ("offset", "next_offset"))
    also = f"Also takes [{shared}](#filters). " if shared else ""
    family = f"Family `{operation.family}`" if operation.family else "Not a tool"
    yield from (f"{also}Returns {returns}. {family}; needs the {operation.right} right.", "")


def _arguments(operation: Operation[..., Any], names: list[str]) -> Iterator[str]:
    schemas = input_schema(operation.input)["properties"]
    yield from ("| Argument | Type | Meaning |", "|---|---|---|")
    for each in operation.parameters:
        if each.name in names:
            schema = schemas[each.name]
            kind = ", ".join(schema.get("enum", [schema["type"]]))
            default = f" Default: {schema['default']}." if "default" in schema else ""
            name = each.name.upper() if each.is_positional else each.name
            yield f"| `{name}` | {kind} | {each.description}{default} |"
    yield ""


def _settings(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _settings(type(field.default), f"{name}.")
        else:
            default = "" if field.default is None else f"`{json.dumps(field.default)}`"
            variables = _names(ENVIRONMENT.get(prefix + name, ()))
            yield f"| `{prefix}{name}` | {default} | {variables} | {field.description} |"


def _names(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def write() -> None:
    (Path(__file__).parents[1] / "docs" / "reference.md").write_text(reference(), encoding="utf-8")
