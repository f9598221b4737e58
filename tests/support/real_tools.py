"""Holds a toolset to what the real system takes and gives, as tests/doors/compat/real lists it.

There, `takes` has a tool's arguments, each with its choices; `gives` and `inside` have the fields
of its results; and `lacks` has those that ours leave out, which docs/switching.md must name.
"""

import json
import tomllib
from collections import defaultdict
from contextlib import asynccontextmanager

from support.helpers import foreign_tools
from support.places import ROOT


@asynccontextmanager
async def held_to_real(toolset):
    """As `foreign_tools`. Between them, the calls have to bring every field of every tool."""
    real = tomllib.loads((ROOT / f"tests/doors/compat/real/{toolset}.toml").read_text())
    docs, seen = (ROOT / "docs/switching.md").read_text(), defaultdict(set)
    async with foreign_tools(toolset, len(real)) as plain_call:
        for tool in (await plain_call.client.list_tools()).tools:
            _check_arguments(tool, real[tool.name])

        async def call(tool, /, **arguments):
            result = await plain_call(tool, **arguments)
            seen[tool] |= _fields(result)
            return result

        call.client = plain_call.client
        yield call
    missing = {name: lost for name, tool in real.items() if (lost := _given(tool) - seen[name])}
    assert not missing, missing
    for name, tool in real.items():
        lacking = set(tool.get("lacks", "").split())
        assert not lacking & seen[name], f"{name} has them now"
        for field in lacking:
            assert f"`{field.rpartition('.')[2]}`" in docs, f"The docs do not name {field}"


def _check_arguments(tool, real):
    for argument in real.get("takes", "").split():
        path, _, choices = argument.partition(":")
        schema = tool.input_schema
        for name in path.split("."):
            assert name in schema["properties"], f"{tool.name} refuses {path}"
            schema = _core(schema["properties"][name], tool.input_schema)
        if choices and "enum" in schema:
            assert set(choices.split("|")) <= set(schema["enum"]), f"{tool.name}: {path}"
    for name, _, value in (each.partition("=") for each in real.get("defaults", "").split()):
        # A schema does not list a default that is false or zero.
        usual = {"false": False, "0": 0}.get(value)
        ours = tool.input_schema["properties"][name].get("default", usual)
        assert json.dumps(ours).strip('"') == value, f"{tool.name}: {name}"


def _core(schema, whole):
    """The schema of a value, or of each of a list's."""
    if "$ref" in schema:
        return whole["$defs"][schema["$ref"].rpartition("/")[2]]
    inner = schema.get("items") or next(iter(schema.get("anyOf", ())), None)
    return _core(inner, whole) if inner else schema


def _given(tool):
    inside = tool.get("inside", {}).items()
    nested = {f"{place}.{name}" for place, names in inside for name in names.split()}
    return nested | set(tool.get("gives", "").split())


def _fields(value, prefix=""):
    if isinstance(value, list):
        return {field for each in value for field in _fields(each, prefix)}
    if not isinstance(value, dict):
        return set()
    nested = (_fields(each, f"{prefix}{name}.") for name, each in value.items())
    return {prefix + name for name in value}.union(*nested)
