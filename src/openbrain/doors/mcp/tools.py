"""Operations as MCP tools."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mcp import types

from openbrain.base.errors import SettingsError
from openbrain.base.wording import did_you_mean
from openbrain.core.declaration import DEFAULT_FAMILIES, Family
from openbrain.core.operation import Operation
from openbrain.core.schemas import input_schema, output_schema
from openbrain.domain.settings import McpSettings
from openbrain.doors.mcp.brief import brief_schema
from openbrain.doors.mcp.foreign import foreign_toolset
from openbrain.features.catalogue import OPERATIONS

if TYPE_CHECKING:
    from openbrain.doors.compat.toolset import Tool

# Every assistant pays for the schemas in every conversation. These names say enough, and a number
# out of range gets an error that gives the range.
_SELF_EXPLAINING = frozenset(
    {"limit", "offset", "title", "tags", "add_tags", "remove_tags", "author", "metadata"}
    | {"all_projects", "include_superseded", "include_archived", "status", "priority", "assignee"}
    | {"oldest_first", "area", "goal", "tag", "source", "people", "until"}
    | {"decisions", "next_steps", "blockers", "scheduled", "summary"}
    | {"valid_from", "valid_until", "version", "ref", "scope"}
    | {"summaries", "candidates", "conflicts", "labels", "pages", "more"}
)
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")


Offered = Mapping[str, "Operation[..., Any] | Tool"]


def offered(toolset: str, settings: McpSettings) -> Offered:
    """The tools of a toolset, without the families that are switched off."""
    known = [each.value for each in Family]
    for name in {*settings.enable, *settings.disable}.difference(known):
        raise SettingsError(
            f"[mcp] in config.toml names the family {name!r}.{did_you_mean(name, known)} "
            f"Use one of {', '.join(sorted(known))}."
        )
    if foreign := foreign_toolset(toolset):
        tools = foreign.tools.items()
        return {name: each for name, each in tools if each.family not in settings.disable}
    chosen = known if toolset == "all" else [*DEFAULT_FAMILIES, *settings.enable]
    return {
        name: each
        for family in Family
        if family in chosen and family not in settings.disable
        for name, each in sorted(OPERATIONS.items())
        if each.family is family
    }


def describe(operation: "Operation[..., Any] | Tool", *, is_brief: bool = False) -> types.Tool:
    schema, output = input_schema(operation.input), None
    if isinstance(operation, Operation):
        schema = _shortened(schema, operation.unlisted)
        output = brief_schema(operation.name) if is_brief else output_schema(operation.output)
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


def _shortened(schema: dict[str, Any], unlisted: tuple[str, ...]) -> dict[str, Any]:
    for name in unlisted:
        del schema["properties"][name]
    for name, argument in schema.get("properties", {}).items():
        for key in _BOUNDS:
            argument.pop(key, None)
        if name in _SELF_EXPLAINING:
            argument.pop("description", None)
    return schema
