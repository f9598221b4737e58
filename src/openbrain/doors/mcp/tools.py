"""Operations as MCP tools."""

from typing import Any

from mcp import types

from openbrain.base.errors import SettingsError
from openbrain.base.wording import did_you_mean
from openbrain.core.operation import FOR_PEOPLE, Operation
from openbrain.core.schemas import input_schema, output_schema
from openbrain.domain.settings import McpSettings
from openbrain.features.catalogue import OPERATIONS

DEFAULT_FAMILIES = frozenset(
    {"memory", "answers", "conflicts", "entities", "wiki", "tasks", "projects", "notes", "context"}
)
FAMILIES = frozenset(each.family for each in OPERATIONS.values() if each.family) - {FOR_PEOPLE}

# Every assistant pays for the schemas in every conversation. These names say enough, and a number
# out of range gets an error that gives the range.
_SELF_EXPLAINING = frozenset(
    {"limit", "offset", "title", "tags", "add_tags", "remove_tags", "author", "metadata"}
    | {"all_projects", "include_superseded", "include_archived", "status", "priority", "assignee"}
    | {"oldest_first", "area", "goal", "tag", "source", "people", "until"}
    | {"decisions", "next_steps", "blockers", "scheduled", "summary"}
)
# These are accepted, but too rarely wanted to be worth their room.
_UNLISTED = frozenset({"actor"})
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")


def offered(toolset: str, settings: McpSettings) -> dict[str, Operation[..., Any]]:
    for name in {*settings.enable, *settings.disable} - FAMILIES:
        raise SettingsError(
            f"[mcp] in config.toml names the family {name!r}.{did_you_mean(name, FAMILIES)} "
            f"Use one of {', '.join(sorted(FAMILIES))}."
        )
    chosen = FAMILIES if toolset == "all" else DEFAULT_FAMILIES | set(settings.enable)
    families = chosen - set(settings.disable)
    return {name: each for name, each in OPERATIONS.items() if each.family in families}


def describe(operation: Operation[..., Any]) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=_lean(input_schema(operation.input)),
        output_schema=output_schema(operation.output),
        annotations=types.ToolAnnotations(
            read_only_hint=operation.read_only,
            destructive_hint=operation.destructive,
            open_world_hint=False,
        ),
    )


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    for name, argument in list(schema.get("properties", {}).items()):
        if name in _UNLISTED:
            del schema["properties"][name]
        for key in (*_BOUNDS, *["description"] * (name in _SELF_EXPLAINING)):
            argument.pop(key, None)
    return schema
