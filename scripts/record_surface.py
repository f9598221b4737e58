"""Record what programs can now rely on, beyond what the last release listed."""

import inspect
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from typer.main import get_command

import openbrain
from openbrain.core.operation import REQUIRED
from openbrain.domain.settings import ENVIRONMENT, McpSettings, Settings, ToolsetName
from openbrain.doors.cli.app import build
from openbrain.doors.mcp.tools import offered
from openbrain.doors.server.app import build_app
from openbrain.features.catalogue import OPERATIONS

TESTS = Path(__file__).parents[1] / "tests"
RELEASED, ADDED = TESTS / "released" / "surface.txt", TESTS / "contract" / "added_surface.txt"

Surface = dict[str, set[str]]


def current() -> Surface:
    """The present surface: by each thing's name, its parts.

    An argument is listed again with its place, and with ? if it is optional.
    """
    return {name: set(parts) for each in (_python, _commands, _doors) for name, parts in each()}


def recorded() -> Surface:
    surface = defaultdict(set)
    for line in (RELEASED.read_text() + ADDED.read_text()).splitlines():
        name, _, parts = line.partition(": ")
        surface[name.removesuffix(":")].update(parts.split())
    return dict(surface)


def record() -> None:
    """Append what is new. No line is ever changed or removed."""
    old = recorded()
    with ADDED.open("a") as file:
        for name, parts in sorted(current().items()):
            new = parts - old.get(name, set())
            if new or name not in old:
                file.write(f"{name}: {' '.join(sorted(new))}".strip() + "\n")


def lost(old: Surface, new: Surface) -> list[str]:
    gone = [name for name in old if name not in new]
    return gone + [f"{k}: {part}" for k in old.keys() & new.keys() for part in old[k] - new[k]]


def _python() -> Iterator[tuple[str, Any]]:
    yield "python openbrain", openbrain.__all__
    own = {each.function.__name__ for each in OPERATIONS.values()}
    for name, member in inspect.getmembers(openbrain.Brain, inspect.isroutine):
        if not name.startswith("_") and name not in own:
            yield f"python Brain.{name}", inspect.signature(member).parameters
    for name, operation in OPERATIONS.items():
        placed = [f"{n}={e.name}" for n, e in enumerate(operation.parameters) if e.is_positional]
        marked = [e.name + "?" for e in operation.parameters if e.default is not REQUIRED]
        names = [each.name for each in operation.parameters]
        yield f"operation {name}", [*placed, *names, *marked]
        yield f"result {name}", operation.output.model_fields
    yield from _settings("settings", Settings)
    yield "variables", [name for each in ENVIRONMENT.values() for name in each]


def _settings(name: str, section: type[BaseModel]) -> Iterator[tuple[str, Any]]:
    yield name, section.model_fields
    for key, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _settings(f"{name}.{key}", type(field.default))


def _commands(name: str = "brain", command: Any = None) -> Iterator[tuple[str, Any]]:
    command = command or get_command(build())
    yield name, [e for each in command.params for e in (*each.opts, *each.secondary_opts)]
    for word, member in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", member)


def _doors() -> Iterator[tuple[str, Any]]:
    for toolset in get_args(ToolsetName):
        yield f"toolset {toolset}", (tools := offered(toolset, McpSettings()))
        for name, tool in tools.items():
            if tool is not OPERATIONS.get(name):
                yield f"tool {toolset} {name}", tool.input.model_fields
    with tempfile.TemporaryDirectory() as home, openbrain.Brain.open(home) as brain:
        routes: list[Any] = build_app(brain.runtime).routes
        yield (
            "routes",
            [f"{m}{e.path}" for e in routes for m in getattr(e, "methods", None) or ["ANY"]],
        )
