"""A recall set: a folder with memories.jsonl to import, and queries.jsonl with the answers."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.domain.fields import Name, Query, Title
from openbrain.domain.validation import describe
from openbrain.formats.detect import open_source
from openbrain.formats.record import BadRecord

MEMORIES = "memories.jsonl"
QUERIES = "queries.jsonl"
PAIRS = "pairs.jsonl"


class Question(NamedTuple):
    query: str
    relevant: frozenset[str]  # Refs. Empty if the right answer is "nothing".
    category: str | None
    stale: frozenset[str] = frozenset()  # Refs of what used to be the answer.


def read_questions(folder: Path) -> list[Question]:
    if missing := [name for name in (MEMORIES, QUERIES) if not (folder / name).is_file()]:
        raise InvalidInputError(
            f"{folder} has no {' or '.join(missing)}. A recall set is a folder with both."
        )

    class Row(BaseModel):
        query: Query
        relevant: list[Title] | Title = Field(union_mode="left_to_right")
        category: Name | None = None
        stale: list[Title] = []

    ended = _ended(folder / PAIRS)
    questions = []
    with open_source(folder / QUERIES, None) as source:
        for record in source.records:
            try:
                if isinstance(record, BadRecord):
                    raise InvalidInputError(
                        f"{folder / QUERIES}, line {record.line}: {record.message}"
                    )
                row = Row.model_validate(record.value)
            except ValidationError as error:
                raise InvalidInputError(
                    f"{folder / QUERIES}, line {record.line}: {describe(error, ())} "
                    'Write it as {"query": "...", "relevant": ["ref"]}.'
                ) from None
            refs = [row.relevant] if isinstance(row.relevant, str) else row.relevant
            stale = frozenset((*row.stale, *(ended[ref] for ref in refs if ref in ended)))
            questions.append(Question(row.query, frozenset(refs), row.category, stale))
    if not questions:
        raise InvalidInputError(f"{folder / QUERIES} has no queries. Add at least one.")
    return questions


def _ended(path: Path) -> dict[str, str]:
    """By the ref of a later note, that of the note which it ended."""
    if not path.is_file():
        return {}
    with open_source(path, "jsonl") as source:
        pairs = [each.value for each in source.records if not isinstance(each, BadRecord)]
    changed = (each for each in pairs if isinstance(each, dict) and each.get("label") == "changed")
    return {str(each.get("second")): str(each.get("first")) for each in changed}
