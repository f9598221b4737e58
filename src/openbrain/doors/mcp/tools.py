"""Operations as MCP tools."""

from collections.abc import Mapping
from typing import Any

from mcp import types

from openbrain.base.errors import SettingsError
from openbrain.base.wording import did_you_mean
from openbrain.core.operation import FOR_PEOPLE, Operation
from openbrain.core.schemas import input_schema, output_schema
from openbrain.domain.settings import McpSettings
from openbrain.doors.compat import FOREIGN, foreign
from openbrain.doors.compat.toolset import Tool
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
_UNLISTED = {
    "ask": ("limit", "max_age_days", "namespace"),
    "session_wrap": ("project", "any_project", "keep_open"),
    "conflicts_list": ("id",),
    "search": ("folder", "note_status", "half_life_days", "as_ranked"),
    "task_create": ("metadata",),
    "task_list": ("statuses", "priority", "newest_first"),
    "task_update": ("metadata",),
    "undo": ("actor",),
}
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")


Offered = Mapping[str, Operation[..., Any] | Tool]


def offered(toolset: str, settings: McpSettings) -> Offered:
    for name in {*settings.enable, *settings.disable} - FAMILIES:
        raise SettingsError(
            f"[mcp] in config.toml names the family {name!r}.{did_you_mean(name, FAMILIES)} "
            f"Use one of {', '.join(sorted(FAMILIES))}."
        )
    if toolset in FOREIGN:
        tools = foreign(toolset).tools.items()
        return {name: each for name, each in tools if each.family not in settings.disable}
    chosen = FAMILIES if toolset == "all" else DEFAULT_FAMILIES | set(settings.enable)
    families = chosen - set(settings.disable)
    return {name: each for name, each in OPERATIONS.items() if each.family in families}


def describe(operation: Operation[..., Any] | Tool) -> types.Tool:
    schema, output = input_schema(operation.input), None
    if isinstance(operation, Operation):
        schema, output = _lean(operation.name, schema), output_schema(operation.output)
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=schema,
        output_schema=output,
        annotations=types.ToolAnnotations(
            read_only_hint=operation.read_only,
            destructive_hint=operation.destructive,
            open_world_hint=False,
        ),
    )


def _lean(tool: str, schema: dict[str, Any]) -> dict[str, Any]:
    for name in _UNLISTED.get(tool, ()):
        del schema["properties"][name]
    for name, argument in schema.get("properties", {}).items():
        for key in (*_BOUNDS, *["description"] * (name in _SELF_EXPLAINING)):
            argument.pop(key, None)
    return schema
