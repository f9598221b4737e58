"""Write clients/typescript/src/generated from the operations, the wire and the masking rules."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from pydantic.json_schema import models_json_schema

from openbrain.base import masking
from openbrain.base.errors import BrainError
from openbrain.client import remote, wire
from openbrain.core import contract
from openbrain.core.operation import Operation
from openbrain.features.catalogue import OPERATIONS
from openbrain.features.common.filters import Description, Filters

Schema = dict[str, Any]

FOLDER = Path(__file__).parents[1] / "clients" / "typescript" / "src" / "generated"

_OPENING = "// Written by scripts/write_types.py. Do not edit."
_REMOTE = {name: each for name, each in sorted(OPERATIONS.items()) if not each.local_only}
_PRIMITIVES = {"integer": "number"} | {e: e for e in ("number", "string", "boolean", "null")}
_HEADERS = ("PROJECT", "SESSION", "AGENT", "SOURCE", "NAMESPACE", "ASKED_AT", "CONTRACT", "REQUEST")
_SHARED_ARGUMENTS = {"Filters": Filters, "Description": Description}  # The widest first.
# As re.ASCII has them; JavaScript's own \s is wider.
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_SPACE": r"\t-\r ",
    "CATEGORY_NOT_SPACE": r"\0-\x08\x0e-\x1f!-\u{10ffff}",
}
_ANCHORS = {"AT_BOUNDARY": r"\b", "AT_END": r"(?=\n?$)"}


class Models:
    """The schemas of all arguments and results, in which each model appears once, by name."""

    def __init__(self) -> None:
        named, schema = models_json_schema(
            [(each.input, "validation") for each in _REMOTE.values()]
            + [(each.output, "serialization") for each in _REMOTE.values()]
        )
        self.schemas: dict[str, Schema] = schema["$defs"]
        self.names = {model: _referred(each) for (model, _), each in named.items()}
        self.inputs = {self.names[each.input] for each in _REMOTE.values()}
        self.nested_inputs = {e for name in self.inputs for e in self._within(name)}

    def _within(self, name: str) -> Iterator[str]:
        for found in _references(self.schemas[name]):
            yield found
            yield from self._within(found)


def files() -> dict[str, str]:
    models = Models()
    parts = {"types.ts": _types(models), "contract.ts": _contract(models), "secrets.ts": _secrets()}
    return {name: "\n".join([_OPENING, *lines, ""]) for name, lines in parts.items()}


def _types(models: Models) -> Iterator[str]:
    yield 'import type { OrSpooled } from "../replies.js";\n'
    yield f"export type ErrorCode = {' | '.join(map(json.dumps, _codes(BrainError)))};\n"
    yield "export interface Methods {"
    for name, each in _REMOTE.items():
        takes = models.schemas[models.names[each.input]]
        result = _identifier(models.names[each.output])
        result = f"OrSpooled<{result}>" if each.may_spool else result
        given = f"given{'?' * ('required' not in takes)}: {_arguments_name(name)}"
        yield f"  {_comment(each.description)}"
        yield f"  {_camel(name)}({given if takes['properties'] else ''}): Promise<{result}>;"
    yield "}\n"
    yield from _arguments(models)
    yield ""
    for name, schema in models.schemas.items():
        if name not in models.inputs:
            # A reply has every field, defaults too.
            members = _members(schema, has_all=name not in models.nested_inputs)
            yield f"export type {_identifier(name)} = {members or _type(schema)};"


def _arguments(models: Models) -> Iterator[str]:
    filters = models.schemas["search"]["properties"]
    shared = {
        name: {field: filters[field] for field in group.__annotations__}
        for name, group in _SHARED_ARGUMENTS.items()
    }
    for name, fields in shared.items():
        yield from _interface(name, fields, [])
    for name, each in _REMOTE.items():
        schema = models.schemas[models.names[each.input]]
        if not (fields := schema["properties"]):
            continue
        head = _arguments_name(name)
        if base := next((e for e in shared if shared[e].items() <= fields.items()), None):
            head += f" extends {base}"
            fields = {field: own for field, own in fields.items() if field not in shared[base]}
        yield from _interface(head, fields, schema.get("required", []))


def _interface(head: str, fields: dict[str, Schema], required: list[str]) -> Iterator[str]:
    yield f"export interface {head} {{"
    for name, field in fields.items():
        member = f"{name}{'?' * (name not in required)}: {_type(field)};"
        # An editor shows a comment only if it has its own line.
        yield f"  {_comment(field['description'])}\n  {member}"
    yield "}"


def _members(schema: Schema, *, has_all: bool) -> str | None:
    members = [
        f"{name}{'' if has_all or name in schema.get('required', ()) else '?'}: {_type(field)}"
        for name, field in schema.get("properties", {}).items()
    ]
    return f"{{ {'; '.join(members)} }}" if members else None


def _type(schema: Schema) -> str:
    match schema:
        case {"$ref": _}:
            return _identifier(_referred(schema))
        case {"anyOf": choices}:
            return " | ".join(dict.fromkeys(map(_type, choices)))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"type": "array"}:
            item = _type(schema.get("items", {}))
            return f"({item})[]" if " | " in item else f"{item}[]"
        case {"type": "object"}:
            values = schema.get("additionalProperties")
            return f"{{ [key: string]: {_type(values if isinstance(values, dict) else {})} }}"
        case {"type": primitive}:
            return _PRIMITIVES[primitive]
    return "unknown"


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
    """The contract repeats a nested model wherever it is used; this names it instead. As an
    argument a model has another shape than as a result, and so needs another name."""
    own = {field: kind for field, kind in shape.items() if "." not in field}
    for field in own:
        prefix = f"{field}."
        if nested := {k.removeprefix(prefix): v for k, v in shape.items() if k.startswith(prefix)}:
            model = _referred(models.schemas[name]["properties"][field])
            own[field] += f"@{model}{nested_suffix}"
            yield from _folded(model, nested, models, nested_suffix, nested_suffix)
    yield name + suffix, own


def _codes(*roots: type[BrainError]) -> list[str]:
    return sorted({each.code for root in roots for each in (root, *wire._family(root))})


def _secrets() -> Iterator[str]:
    yield f"export const SECRET_KEY = /{Dialect(masking._SECRET_KEY).source}/u;"
    yield "export const PATTERNS: Record<string, RegExp> = {"
    for label in masking._SIGNS:  # Of two matches that start together, the first one names both.
        yield f"  {json.dumps(label)}: /{Dialect(masking._PATTERNS[label]).source}/dgu,"
    yield "};"


class Dialect:
    """A Python pattern for Node 20, which has neither possessive repeats nor scoped flags."""

    def __init__(self, pattern: str) -> None:
        parsed = _parser.parse(pattern, re.ASCII)
        self._groups = {number: name for name, number in parsed.state.groupdict.items()}
        self._possessives = itertools.count()
        self.source = self._sequence(parsed, parsed.state.flags)

    def _sequence(self, nodes: Any, flags: int) -> str:
        return "".join(self._node(str(kind), value, flags) for kind, value in nodes)

    def _node(self, kind: str, value: Any, flags: int) -> str:
        match kind, value:
            case "LITERAL", code if flags & re.IGNORECASE and chr(code).isalpha():
                return f"[{chr(code).lower()}{chr(code).upper()}]"
            case "LITERAL", code:
                return _escaped(code)
            case "NOT_LITERAL", code:
                return f"[^{_class_member('LITERAL', code, flags)}]"
            case "IN", members:
                return f"[{''.join(_class_member(str(k), v, flags) for k, v in members)}]"
            case "AT", anchor:
                return _ANCHORS[str(anchor)]
            case "BRANCH", (_, choices):
                return f"(?:{'|'.join(self._sequence(each, flags) for each in choices)})"
            case "SUBPATTERN", (number, added, removed, nodes):
                inside = self._sequence(nodes, (flags | added) & ~removed)
                return f"(?<{self._groups[number]}>{inside})" if number in self._groups else inside
            case "ASSERT" | "ASSERT_NOT", (direction, nodes):
                opening = "<" * (direction < 0) + ("=" if kind == "ASSERT" else "!")
                return f"(?{opening}{self._sequence(nodes, flags)})"
            case "MAX_REPEAT" | "MIN_REPEAT", repeat:
                return self._repeat(repeat, flags) + "?" * (kind == "MIN_REPEAT")
            case "POSSESSIVE_REPEAT", repeat:  # What a lookahead has matched is never given back.
                name = f"held{next(self._possessives)}"
                return rf"(?=(?<{name}>{self._repeat(repeat, flags)}))\k<{name}>"
        raise ValueError(f"A masking pattern uses {kind}. Teach Dialect to translate it.")

    def _repeat(self, repeat: tuple[int, int, Any], flags: int) -> str:
        least, most, nodes = repeat
        inside = self._sequence(nodes, flags)
        is_atom = len(nodes) == 1 and str(nodes[0][0]) in ("LITERAL", "IN", "BRANCH")
        bounds = f"{{{least},{'' if most == _parser.MAXREPEAT else most}}}"
        return (inside if is_atom else f"(?:{inside})") + bounds


def _class_member(kind: str, value: Any, flags: int) -> str:
    if kind == "NEGATE":
        return "^"
    if kind == "CATEGORY":
        return _CATEGORIES[str(value)]
    ends = value if kind == "RANGE" else (value,)
    member = "-".join(r"\-" if code == ord("-") else _escaped(code) for code in ends)
    has_cases = flags & re.IGNORECASE and all(chr(code).isalpha() for code in ends)
    return member.lower() + member.upper() if has_cases else member


def _escaped(code: int) -> str:
    if not chr(code).isprintable():
        return rf"\u{{{code:x}}}"
    return "\\" * (chr(code) in r"^$\.*+?()[]{}|/") + chr(code)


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


def _comment(text: str) -> str:
    return "/** " + text.replace("*/", "*\\/") + " */"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in files().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
