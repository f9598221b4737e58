"""Filling in what a capture or an import leaves out, and keeping that in step with the text.

Only a field that was inferred is ever inferred again, so what a caller gave or corrected stays.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from openbrain.base.errors import (
    ConflictError,
    InvalidInputError,
    ModelUnavailableError,
    StoreError,
)
from openbrain.base.folding import fold
from openbrain.base.sentences import sentence_spans, without
from openbrain.core.context import Context
from openbrain.core.routines import follow_up
from openbrain.core.writer import writing
from openbrain.domain.details import (
    ACTION_ITEMS,
    BY_RULE,
    ENTITIES,
    INFERABLE,
    ActionItem,
    action_items_of,
    current_text,
    ended_claims_of,
    inferred_of,
    with_details,
)
from openbrain.domain.memory import EDITED_OUTSIDE, FIRST_READ, INFERRING, Memory
from openbrain.features.common.neighbours import alike, comparable_with, stored_vector
from openbrain.features.memories.topics import topics_of
from openbrain.language.facets import CONTACT
from openbrain.language.likeness import likeness
from openbrain.language.names import phrases
from openbrain.language.people import known_people_in, people_in
from openbrain.language.to_dos import is_labelled, labelled_to_dos_in, to_dos_in
from openbrain.models.download import wait_until_prepared
from openbrain.models.reader import Reading
from openbrain.search.query import Found
from openbrain.store import history, jobs, labels, memories
from openbrain.store.database import Connection, ahead

NEIGHBOURS = 5
_READ_AT_MOST = 10_000  # Characters.
CATCH_UP = "catch-up-0003"  # The session of all that an upgrade reads again, for one undo.

_KEEP_THEIR_OWN_MARKS = (INFERRING, "update", "undo")  # In `details.inferred`.
_MOST_PEOPLE = 20
_SAME_ITEM_FROM = 0.8
_WEIGHTY_KINDS = ("decision", "insight")
_PRESSING = re.compile(
    r"(?i)\b(?:important|critical|urgent|never|always|must|deadline|allerg\w+|do not)\b"
)


class Inferred(NamedTuple):
    values: dict[str, Any]
    level: str
    similar: list[Found]
    reading: Reading | None


def infer_at_once(
    context: Context, draft: Memory, vector: bytes | None, *, reads: bool = True
) -> Inferred:
    """Infer as far as that needs no download. Without `reads`, only find the neighbours."""
    reader, reading = context.runtime.note_models.reader, None
    if reads and not context.embedding.embedder:
        context.notice(
            "No model is set, so only known names, tags and TODO labels are recognised. "
            "Choose one with `brain models use`."
        )
    elif reads and reader.is_prepared():
        with suppress(ModelUnavailableError):
            reading = reader.read(text_to_read(draft))
    with context.reading() as connection:
        similar = alike(context, connection, draft, vector, comparable_with(draft), NEIGHBOURS)
        is_file = context.vault is not None
        values = _values(connection, draft, reading, similar, is_file=is_file) if reads else {}
    return Inferred(values, "local" if reading else BY_RULE, similar, reading)


def read_after_saving(context: Context, memory: Memory) -> Memory:
    """Fetch the reader, and read a memory that is safely stored. If that fails, its job does it."""
    if not context.embedding.embedder:
        return memory
    try:
        _read(context, [memory])
    except (ModelUnavailableError, StoreError) as error:
        context.notice(f"Its kind, people and to-dos are read once the model is there. {error}")
    with context.reading() as connection:
        found = memories.having(connection, (memory.namespace,), "number", [memory.number])
    return next(iter(found), memory)


def text_to_read(memory: Memory) -> str:
    """What still holds of its opening, in whole sentences."""
    text = without(memory.text, ended_claims_of(memory))
    if len(text) <= _READ_AT_MOST:
        return text
    last = sentence_spans(text[:_READ_AT_MOST])[-1:]
    return text[: last[0][0] if last and last[0][0] else _READ_AT_MOST]


def read(context: Context, text: str) -> Reading:
    reader = context.runtime.note_models.reader
    wait_until_prepared(reader, context.caller.download_patience)
    return reader.read(text)


def _values(
    connection: Connection,
    memory: Memory,
    reading: Reading | None,
    similar: Sequence[Found],
    *,
    is_file: bool,
) -> dict[str, Any]:
    """A value for each field that can be inferred. Without a reading, only what is spelled out."""
    text, said = text_to_read(memory), partial(_when_said, connection, memory)
    ahead(connection, lambda: topics_of(connection, memory, similar))
    known = known_people(connection, memory.namespace, text)
    if reading:
        people = people_in(text, reading.words, known)
        items = to_dos_in(text, reading, people, said, is_file=is_file)
        # An action with nothing to do would still be listed as open.
        kinds = {k: v for k, v in reading.kinds.items() if items or k != "action"}
        kind = max(kinds, key=kinds.__getitem__)
    else:
        people = known_people_in(text, known)
        items = labelled_to_dos_in(text, said, is_file=is_file)
        kind = "note"
    if items and is_labelled(text):
        kind = "action"
    signs_of_weight = [kind in _WEIGHTY_KINDS, _PRESSING.search(text) is not None]
    return {
        "kind": kind,
        "tags": topics_of(connection, memory, similar),
        "people": list({fold(e.name): e.name for e in people}.values())[:_MOST_PEOPLE],
        "salience": 3 + signs_of_weight.count(True),
        ACTION_ITEMS: items,
        ENTITIES: [],  # The things that it names are labels; see `naming`.
    }


def _when_said(connection: Connection, memory: Memory, sentence: str) -> datetime:
    """When the memory was said or, if an edit added this sentence, when that was."""
    # What is left of a sentence that has partly ended is in no version.
    if not memory.number or sentence not in memory.text:
        return memory.created_at
    said = memory.updated_at
    for version, _ in history.backwards(connection, [memory.number]):
        if sentence in version.text:
            said = memory.created_at if version.version == 1 else version.updated_at
    return said


def known_people(connection: Connection, namespace: str, text: str) -> dict[str, str]:
    """The store's spelling of each person whose name the text may hold, by that name folded."""
    keys = [fold(text[start:end]) for start, end in phrases(text)]
    reads = [
        partial(labels.existing, connection, (namespace,), e, keys) for e in ("person", CONTACT)
    ]
    ahead(connection, *reads)
    return {key: name for read in reads for key, name in read().items()}


def with_inferred(
    memory: Memory, values: dict[str, Any], open_fields: Collection[str], level: str
) -> Memory:
    """`memory` with those of `values` that are in `open_fields`. What is done stays done."""
    taken = {name: value for name, value in values.items() if name in open_fields}
    if ACTION_ITEMS in taken:
        taken[ACTION_ITEMS] = _merged_items(memory, taken[ACTION_ITEMS])
    inferred = inferred_of(memory) | dict.fromkeys(open_fields, level)
    in_details = {name: taken.pop(name) for name in (ACTION_ITEMS, ENTITIES) if name in taken}
    own: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in taken.items()
    }
    return replace(memory, **own, details=with_details(memory, inferred=inferred, **in_details))


def corrected(memory: Memory, fields: Collection[str]) -> dict[str, Any]:
    """Its details, with these fields no longer marked as inferred, as the user has set them."""
    inferred = {name: level for name, level in inferred_of(memory).items() if name not in fields}
    return with_details(memory, inferred=inferred)


def open_fields_of(connection: Connection, memory: Memory) -> set[str]:
    """The fields that may be inferred again: not one that a note's edit has set, nor any in a file
    that its owner has written in."""
    fields = set(inferred_of(memory)) & set(INFERABLE)
    if memory.path and history.has_action(connection, memory.number, (FIRST_READ, EDITED_OUTSIDE)):
        return fields & {ACTION_ITEMS, ENTITIES}
    for (after, change), (before, _) in pairwise(history.backwards(connection, [memory.number])):
        if change.action not in _KEEP_THEIR_OWN_MARKS:
            fields -= set(before.differences(after))
    return fields


def store_inferred(
    context: Context, read: Memory, values: dict[str, Any], level: str, *, keeps_llm: bool = False
) -> None:
    """Give a memory the values that were inferred from it, unless it has been reworded since."""
    if read.path and not context.vault:
        return
    # A file that has just changed gets a job of its own, and one that is broken is left alone.
    with (
        suppress(ConflictError, InvalidInputError),
        writing(context, INFERRING, embed=False) as writer,
    ):
        for memory in memories.having(
            writer.connection, (read.namespace,), "number", [read.number]
        ):
            if current_text(memory) == current_text(read) and memory.status == "active":
                fields = open_fields_of(writer.connection, memory)
                if keeps_llm:
                    fields = {name for name in fields if inferred_of(memory)[name] != "llm"}
                writer.update(memory, with_inferred(memory, values, fields, level))


@follow_up(jobs.READ)
def _read_changed(context: Context, batch: Sequence[Memory]) -> None:
    _read(context, batch, keeps_llm=context.assistance.llm is not None)  # It reads them too.


def _read(context: Context, batch: Sequence[Memory], *, keeps_llm: bool = False) -> None:
    if not (context.embedding.embedder and context.settings.enrich):
        return
    for memory in filter(inferred_of, batch):
        reading = read(context, text_to_read(memory))
        with context.reading() as connection:
            vector = stored_vector(context, connection, memory)
            similar = alike(
                context, connection, memory, vector, comparable_with(memory), NEIGHBOURS
            )
            values = _values(connection, memory, reading, similar, is_file=bool(memory.path))
        store_inferred(context, memory, values, "local", keeps_llm=keeps_llm)


@follow_up(jobs.REREAD)
def _catch_up(context: Context, batch: Sequence[Memory]) -> None:
    _read(context.in_session(CATCH_UP), batch, keeps_llm=True)


def _merged_items(memory: Memory, found: list[ActionItem]) -> list[ActionItem]:
    """The found items, in the places of those that they repeat. One that is done stays as it is."""
    merged, new = [], list(found)
    for old in action_items_of(memory):
        twin = next((each for each in new if _is_same_item(old, each)), None)
        if twin:
            new.remove(twin)
        if kept := old if old.done else twin:
            merged.append(kept)
    return merged + new


def _is_same_item(old: ActionItem, new: ActionItem) -> bool:
    return fold(old.text) in fold(new.text) or likeness(old.text, new.text) >= _SAME_ITEM_FROM
