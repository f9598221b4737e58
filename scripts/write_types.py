"""Write clients/typescript/src/generated from the operations, the wire and the masking rules.

It needs Node, and `npm ci --prefix clients/typescript`.
"""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from javascript_patterns import Dialect
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from openbrain.base import masking
from openbrain.base.errors import BrainError
from openbrain.client import remote, wire
from openbrain.core import contract
from openbrain.core.operation import Operation
from openbrain.features.catalogue import OPERATIONS
from openbrain.features.common.filters import Description, Filters

Schema = dict[str, Any]

PACKAGE = Path(__file__).parents[1] / "clients" / "typescript"
FOLDER = PACKAGE / "src" / "generated"

_JSON2TS = PACKAGE / "node_modules" / ".bin" / "json2ts"
_OPENING = "// Written by scripts/generate.py. Do not edit."
# json2ts puts this comment on every type, and an editor would show it.
_PROVENANCE = re.compile(r"/\*\*\n \* This interface was referenced by .*\n.*\n \*/\n")
_REMOTE = {name: each for name, each in sorted(OPERATIONS.items()) if not each.local_only}
_HEADERS = ("PROJECT", "SESSION", "AGENT", "SOURCE", "NAMESPACE", "ASKED_AT", "CONTRACT", "REQUEST")


class Untitled(GenerateJsonSchema):
    """Gives fields no titles, since json2ts exports a type for everything that has one."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Models:
    """The schemas of all arguments and results, in which each model appears once, by name."""

    def __init__(self) -> None:
        named, schema = models_json_schema(
            [(each.input, "validation") for each in _REMOTE.values()]
            + [(each.output, "serialization") for each in _REMOTE.values()],
            schema_generator=Untitled,
        )
        self.schemas: dict[str, Schema] = schema["$defs"]
        self.names = {model: _referred(each) for (model, _), each in named.items()}
        self.inputs = {self.names[each.input] for each in _REMOTE.values()}
        self.nested_inputs = {e for name in self.inputs for e in self._within(name)}

    def _within(self, name: str) -> Iterator[str]:
        for found in _references(self.schemas[name]):
            yield found
            yield from self._within(found)


def files() -> dict[Path, str]:
    """The text that each generated file should have."""
    models = Models()
    parts = {"types.ts": _types(models), "contract.ts": _contract(models), "secrets.ts": _secrets()}
    return {FOLDER / name: "\n".join([_OPENING, *lines, ""]) for name, lines in parts.items()}


def _types(models: Models) -> Iterator[str]:
    yield 'import type { OrSpooled } from "../replies.js";\n'
    yield "export interface Methods {"
    for name in _REMOTE:
        yield _method(name, models)
    yield "}\n"
    named = {"ErrorCode": {"enum": _codes(BrainError)}, **_arguments(models), **_results(models)}
    root = named.pop("Filters")  # json2ts wants an object at the root, and exports it too.
    yield _compiled({**root, "title": "Filters", "$defs": named})


def _method(name: str, models: Models) -> str:
    operation = _REMOTE[name]
    takes = models.schemas[models.names[operation.input]]
    result = _identifier(models.names[operation.output])
    if operation.may_spool:
        result = f"OrSpooled<{result}>"
    if "required" in takes:
        given = f"given: {_arguments_name(name)}"
    elif takes["properties"]:
        given = f"given?: {_arguments_name(name)}"
    else:
        given = ""
    comment = operation.description.replace("*/", r"*\/")
    return f"  /** {comment} */\n  {_camel(name)}({given}): Promise<{result}>;"


def _arguments(models: Models) -> dict[str, Schema]:
    filters = models.schemas["search"]["properties"]
    named = {
        group.__name__: _object({field: filters[field] for field in group.__annotations__}, [])
        for group in (Filters, Description)
    }
    for name, each in _REMOTE.items():
        takes = models.schemas[models.names[each.input]]
        if takes["properties"]:
            named[_arguments_name(name)] = _object(takes["properties"], takes.get("required", []))
    return named


def _results(models: Models) -> dict[str, Schema]:
    """The results, and the models nested in them or in arguments.

    json2ts makes a type alias of an `allOf`. Unlike an interface, that can be passed where any
    JSON object is wanted, as in `metadata`.
    """
    named = {}
    for name, schema in models.schemas.items():
        if name in models.inputs:
            continue
        fields = schema["properties"]
        # A reply has every field, defaults too.
        required = schema.get("required", []) if name in models.nested_inputs else list(fields)
        named[name] = {"title": _identifier(name), "allOf": [_object(fields, required)]}
    return named


def _object(fields: dict[str, Schema], required: list[str]) -> Schema:
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": fields, "required": required}


def _compiled(schema: Schema) -> str:
    if not (shutil.which("node") and _JSON2TS.exists()):
        raise SystemExit("Install Node 20 or later, and run `npm ci --prefix clients/typescript`.")
    # A list with a least or greatest length would otherwise become a choice of tuples.
    options = ["--unreachableDefinitions", "--ignoreMinAndMaxItems", "--bannerComment="]
    written = subprocess.check_output(
        [_JSON2TS, *options], input=json.dumps(schema), encoding="utf-8"
    )
    return _PROVENANCE.sub("", written).strip()


def _contract(models: Models) -> Iterator[str]:
    shapes = contract.shapes_of(_REMOTE)
    constants = {
        "VERSION": contract.VERSION,
        "HASH": contract.hash_of(shapes),
        "API": wire.API,
        "LARGEST_BODY": wire.LARGEST_BODY,
        "HEADERS": {_camel(name.lower()): getattr(wire, name) for name in _HEADERS},
        "AWAY_STATUSES": wire.AWAY,
        "ERROR_CODES": _codes(BrainError),
        "TRY_LATER_CODES": _codes(*remote._TRY_LATER),
    }
    yield from (f"export const {name} = {json.dumps(value)};" for name, value in constants.items())
    folded: dict[str, dict[str, str]] = {}
    yield "\nexport const OPERATIONS = {"
    for name, each in _REMOTE.items():
        takes, gives = models.names[each.input], models.names[each.output]
        folded.update(_folded(takes, shapes[name]["input"], models, nested_suffix="Given"))
        folded.update(_folded(gives, shapes[name]["output"], models))
        yield f'  {name}: {{ method: "{_camel(name)}", kind: "{_kind(each)}", gives: "{gives}" }},'
    yield "} as const;\n"
    yield "// By operation its arguments, and by model its fields. `@` names a nested model."
    yield "export const FIELDS: Record<string, Record<string, string>> = {"
    for name, fields in sorted(folded.items()):
        yield f"  {json.dumps(name)}: {json.dumps(fields, separators=(',', ':'))},"
    yield "};"


def _kind(operation: Operation[..., Any]) -> str:
    if operation.may_spool:
        return "can wait"
    return "read" if operation.read_only else "write"


def _folded(
    name: str, shape: dict[str, str], models: Models, nested_suffix: str = "", suffix: str = ""
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield a shape's own fields, and those of each nested model, by name.

    The contract repeats a nested model wherever it is used; this names it instead. As an argument a
    model has another shape than as a result, and so needs another name.
    """
    own = {field: kind for field, kind in shape.items() if "." not in field}
    for field in own:
        prefix = f"{field}."
        if nested := {k.removeprefix(prefix): v for k, v in shape.items() if k.startswith(prefix)}:
            model = _referred(models.schemas[name]["properties"][field])
            own[field] += f"@{model}{nested_suffix}"
            yield from _folded(model, nested, models, nested_suffix, nested_suffix)
    yield name + suffix, own


def _codes(*roots: type[BrainError]) -> list[str]:
    return sorted({each.code for root in roots for each in (root, *wire.subclasses(root))})


def _secrets() -> Iterator[str]:
    yield f"export const SECRET_KEY = /{Dialect(masking.SECRET_KEY).source}/u;"
    yield "export const PATTERNS: Record<string, RegExp> = {"
    for label in masking._PATTERNS:  # Of two matches that start together, the first one names both.
        yield f"  {json.dumps(label)}: /{Dialect(masking._PATTERNS[label]).source}/dgu,"
    yield "};"


def _references(schema: Schema) -> set[str]:
    """The models that a schema names, however deep in lists or choices."""
    return set(re.findall(r'"#/\$defs/([^"]+)"', json.dumps(schema)))


def _referred(schema: Schema) -> str:
    (name,) = _references(schema)
    return name


def _identifier(model: str) -> str:
    return re.sub(r"\W", "", model)


def _camel(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def _arguments_name(operation: str) -> str:
    return f"{_camel(f'_{operation}')}Arguments"


def write() -> None:
    FOLDER.mkdir(exist_ok=True)
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
