"""JSON Schemas in the plain form that every MCP client and model vendor accepts."""

from typing import Any

from pydantic import BaseModel


def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The arguments' schema. Optional ones are not nullable, as some vendors refuse unions."""
    schema = model.model_json_schema()
    return _plain(schema, schema.get("$defs", {}), keep_null=False)


def output_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema(mode="serialization")
    return _plain(schema, schema.get("$defs", {}), keep_null=True)


def _plain(schema: dict[str, Any], definitions: dict[str, Any], keep_null: bool) -> dict[str, Any]:
    """The schema without references, titles, empty defaults or `additionalProperties`."""
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        schema = definitions[reference.rpartition("/")[2]] | schema
    if choices := schema.pop("anyOf", None):
        (value,) = (_plain(c, definitions, keep_null) for c in choices if c != {"type": "null"})
        return {"anyOf": [value, {"type": "null"}]} if keep_null else value | _pruned(schema)
    if "properties" in schema:
        members = schema["properties"].items()
        schema["properties"] = {k: _plain(v, definitions, keep_null) for k, v in members}
        schema.pop("description", None)  # A class's docstring is for maintainers.
    if "items" in schema:
        schema["items"] = _plain(schema["items"], definitions, keep_null)
    return _pruned(schema)


def _pruned(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in schema.items()
        if key not in ("$defs", "title", "additionalProperties") and (key != "default" or value)
    }
