"""The knowledge graph of MCP's reference memory server: its file, or what `read_graph` returns.

An entity is one memory, with its observations and the relations that start from it.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.domain.validation import describe
from openbrain.formats.apps.app import App, Item, Note, Problem, Reading, Sample
from openbrain.formats.archives import File
from openbrain.formats.json_rows import read_json_lines
from openbrain.formats.record import BadRecord, Record

_SAMPLE_LINES = 5


class _Entity(BaseModel):
    name: str
    type: str = Field("", alias="entityType")
    observations: list[str] = Field(default_factory=list)


class _Relation(BaseModel):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    type: str = Field(alias="relationType")


def _owns(sample: Sample) -> bool:
    if '"entityType"' not in sample.head and '"relationType"' not in sample.head:
        return False
    values = _parts(sample.value)[:1]
    for line in sample.head.split("\n")[:_SAMPLE_LINES]:
        with suppress(ValueError, RecursionError):
            values.append(json.loads(line))
    # The first entity may be longer than the head.
    return sample.head.startswith('{"type":"entity","name":') or any(map(_is_part, values))


def _is_part(value: Any) -> bool:
    shapes = ({"name", "entityType", "observations"}, {"from", "to", "relationType"})
    return isinstance(value, dict) and any(value.keys() >= shape for shape in shapes)


def _parts(whole: Any) -> list[Any]:
    """The entities and relations of a graph that is one JSON value."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else []
    lists = [whole[key] for key in ("entities", "relations") if isinstance(whole.get(key), list)]
    return [each for items in lists for each in items] if lists else [whole]


def _records(file: File, reading: Reading) -> Iterator[Record | BadRecord]:
    try:
        parts = _parts(reading.json(file))
    except InvalidInputError:  # As the server writes it, it has a value on each line.
        with reading.open(file) as text:
            yield from read_json_lines(text)
    else:
        yield from (Record(number, part) for number, part in enumerate(parts, 1))


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    return reading.each(files, partial(_entities_in, reading=reading))


def _entities_in(file: File, reading: Reading) -> Iterator[Item]:
    types: dict[str, str] = {}
    facts: dict[str, list[str]] = defaultdict(list)
    relations: dict[str, list[str]] = defaultdict(list)
    for record in _records(file, reading):
        if isinstance(record, BadRecord):
            yield Problem(f"Line {record.line}: {record.message}")
            continue
        try:
            if isinstance(record.value, dict) and "relationType" in record.value:
                relation = _Relation.model_validate(record.value)
                verb = relation.type.replace("_", " ")
                relations[relation.source].append(f"{relation.source} {verb} {relation.target}")
            else:
                entity = _Entity.model_validate(record.value)
                types[entity.name] = entity.type
                facts[entity.name] += entity.observations
        except ValidationError as error:
            yield Problem(f"Line {record.line}: {describe(error, ())}")
    for name in facts | relations:
        type = types.get(name)
        heading = f"{name} ({type})" if type else name
        lines = "\n".join(f"- {each}" for each in dict.fromkeys(facts[name] + relations[name]))
        yield Note(name, f"{heading}\n\n{lines}", tags=[type] if type else ())


REFERENCE_SERVER = App("mcp-memory", _owns, _read)
