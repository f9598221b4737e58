"""The passages of memories, which are what is indexed and matched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, select

from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.store.schema import chunks, corpora, memories
from openbrain.store.selection import held_by, selected_chunks
from openbrain.store.types import among

THREAD = 1 << 20
_LONGEST_NOTE = 60  # In terms.


@dataclass(frozen=True, slots=True)
class Chunk:
    id: int
    memory: int
    corpus: int
    since_version: int
    until_version: int | None
    length: int  # In terms, stop words aside.
    traits: int
    place: int | None  # In its conversation; see core/threads.py.
    context: str  # Who said it and under what title.
    text: str
    terms: str  # As indexed, so that removal does not depend on today's stemmer.

    @property
    def in_context(self) -> str:
        return self.context + self.text


_NAMES = [each.name for each in fields(Chunk)]
_ALL = select(*(chunks.c[name] for name in _NAMES)).order_by(chunks.c.id)
_BY_ID = _ALL.where(among(chunks.c.id, "ids"))
_BY_MEMORY = _ALL.where(among(chunks.c.memory, "numbers"))
_CURRENT_BY_MEMORY = _BY_MEMORY.where(chunks.c.until_version.is_(None))
_INSERT = insert(chunks)
_OWNED = select(chunks.c.id, corpora.c.namespace).join(corpora, corpora.c.id == chunks.c.corpus)
_KEPT = _OWNED.where(corpora.c.standing == "kept", chunks.c.until_version.is_(None))
_NOTES = _KEPT.where(chunks.c.place.is_(None), chunks.c.length <= _LONGEST_NOTE)
_NOTES_AMONG = _NOTES.where(among(chunks.c.id, "ids"))
_PLACE_BEFORE = (
    select(chunks.c.place, memories.c.created_at)
    .join_from(memories, chunks, chunks.c.memory == memories.c.number)
    .where(
        memories.c.namespace == bindparam("space"),
        memories.c.session == bindparam("label"),
        memories.c.number < bindparam("before"),
        chunks.c.place.is_not(None),
    )
    .order_by(memories.c.number.desc())
    .limit(1)
)


def add(connection: Connection, new: Sequence[Chunk]) -> None:
    if new:
        connection.execute(_INSERT, [{name: getattr(c, name) for name in _NAMES} for c in new])


def remove(connection: Connection, old: Sequence[Chunk]) -> None:
    if old:
        connection.execute(delete(chunks).where(among(chunks.c.id, [chunk.id for chunk in old])))


def with_ids(connection: Connection, ids: Iterable[int]) -> list[Chunk]:
    return [Chunk(*row) for row in connection.execute(_BY_ID, {"ids": list(ids)})]


def of_memories(connection: Connection, numbers: Iterable[int]) -> list[Chunk]:
    """The chunks of these memories, and of their past versions."""
    return [Chunk(*row) for row in connection.execute(_BY_MEMORY, {"numbers": list(numbers)})]


def current_of(connection: Connection, numbers: Iterable[int]) -> list[Chunk]:
    rows = connection.execute(_CURRENT_BY_MEMORY, {"numbers": list(numbers)})
    return [Chunk(*row) for row in rows]


def selected(
    connection: Connection, selection: Selection, ids: Iterable[int] | None = None
) -> list[int]:
    """The chunks that the selection admits, of those given or of all."""
    if ids is None:
        return list(connection.scalars(selected_chunks(selection)).all())
    return list(connection.scalars(selected_chunks(selection, "id"), {"wanted": list(ids)}).all())


def place_before(connection: Connection, memory: Memory) -> tuple[int, datetime] | None:
    """The place and time of the previous memory in the same session."""
    parameters = {"space": memory.namespace, "label": memory.session, "before": memory.number}
    row = connection.execute(_PLACE_BEFORE, parameters).first()
    return (row[0], row[1]) if row and row[0] is not None else None


def count(connection: Connection, namespaces: tuple[str, ...]) -> int:
    total = select(func.sum(corpora.c.chunks)).where(among(corpora.c.namespace, namespaces))
    return int(connection.scalar(total) or 0)


def count_unindexed(connection: Connection, namespace: str) -> int:
    """Count the memories without a passage, which no search could find."""
    own = select(chunks.c.id).where(chunks.c.memory == memories.c.number, held_by(chunks, memories))
    lacking = select(func.count()).where(memories.c.namespace == namespace, ~own.exists())
    return connection.scalar(lacking) or 0


def with_namespaces(*, only_notes: bool) -> Select[Any]:
    """A query for the id and the namespace of every chunk."""
    return _NOTES if only_notes else _OWNED


def namespaces_of(connection: Connection, ids: Iterable[int]) -> set[str]:
    return {each for _, each in connection.execute(_OWNED.where(among(chunks.c.id, ids)))}


def notes_among(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    """The namespace of each of these that is short, kept and in no conversation."""
    return dict(connection.execute(_NOTES_AMONG, {"ids": list(ids)}).all())


def has_notes(connection: Connection, fewest: int) -> bool:
    return connection.execute(_NOTES.offset(fewest - 1).limit(1)).first() is not None


def sample_of_kept(connection: Connection, size: int) -> list[str]:
    """The texts of about so many kept passages, from all ages of the store."""
    total = select(func.sum(corpora.c.chunks)).where(corpora.c.standing == "kept")
    step = int(connection.scalar(total) or 0) // size + 1
    sample = _KEPT.with_only_columns(chunks.c.text).where(chunks.c.id % step == 0)
    return list(connection.scalars(sample))
