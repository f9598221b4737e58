"""Filling in what a capture leaves out: by rule at once, and by the LLM afterwards if there is one.

Only a field that was inferred is ever inferred again, so what a caller gave or corrected stays.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.folding import fold, slug
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.routines import follow_up
from openbrain.core.secrets import Secrets
from openbrain.core.writer import writing
from openbrain.domain.details import (
    ACTION_ITEMS,
    ENTITIES,
    ActionItem,
    Entity,
    EntityType,
    action_items_of,
    inferred_of,
    with_details,
)
from openbrain.domain.fields import Name, Names, Tags, Text, Title
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.features.common.neighbours import alike, comparable_with
from openbrain.language import classify
from openbrain.language.facets import ENTITY
from openbrain.language.names import is_noise, key_of, mentions
from openbrain.search.analyse import STOP_WORDS, stem
from openbrain.search.query import Found
from openbrain.store import labels, memories
from openbrain.store.database import Connection
from openbrain.store.jobs import ENRICH

INFERABLE = ("kind", "tags", "people", "salience", ACTION_ITEMS, ENTITIES)
NEIGHBOURS = 5

_MOST_TAGS = 4
_MOST_TAG_WORDS = 3
_MOST_NEW_TAGS = 2
_MOST_WORDS = 300
_LENDS_TAGS_FROM_COVERAGE = 0.25
_VOTES_NEEDED = 2
_TAGS_SHOWN_TO_THE_LLM = 60
_TASK = (
    "Classify one note from a personal knowledge base. kind: what it mainly is. people: full names "
    "of the people in it. tags: one to four short lowercase topics; use one of existing_tags "
    "wherever it fits. action_items: things still to be done, if any. salience: 1 trivial, "
    "3 usual, 5 vital. entities: the named things in it, each described in one line."
)


class _Named(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: Name
    type: EntityType
    description: Title


class _Classified(BaseModel):
    model_config = ConfigDict(defer_build=True)

    kind: Literal[
        "note", "decision", "insight", "meeting", "action", "reference", "question", "fact"
    ]
    people: Names
    tags: Tags
    action_items: Annotated[list[Title], Field(max_length=20)]
    salience: Annotated[int, Field(ge=1, le=5)]
    entities: Annotated[list[_Named], Field(max_length=30)]


class Suggestion(Reply):
    kind: str
    tags: list[str]
    people: list[str]
    action_items: list[str]
    salience: int
    entities: list[Entity]
    level: Level


@operation(Right.READ, family=Family.DIRECTORY, help_group=HelpGroup.KNOWLEDGE)
def suggest_tags(
    context: Context, text: Annotated[Text, "A text that you might capture."]
) -> Suggestion:
    """Show the kind, tags, people and action items that a capture would get, and save nothing."""
    now = context.now
    times: dict[str, Any] = {"created_at": now, "valid_from": now, "updated_at": now}
    draft: Memory = Secrets(context).mask(
        Memory(
            id=new_id(), namespace=context.namespace, text=text, project=context.project, **times
        )
    )
    vector = context.embedding.passage_vector_if_ready(draft)
    with context.reading() as connection:
        similar = alike(context, connection, draft, vector, comparable_with(draft), NEIGHBOURS)
        values = by_rule(connection, draft, similar)
    known = {key_of(name) for name in values["people"]}
    values[ENTITIES] = [
        Entity(name=each.name, type=classify.type_of(each, known), description=each.sentence[:200])
        for each in mentions(draft.text)
        if each.is_certain and not is_noise(each.name)
    ]
    from_llm = _by_llm(context, draft, can_wait=False)
    values |= from_llm or {}
    values[ACTION_ITEMS] = [item.text for item in values[ACTION_ITEMS]]
    return Suggestion(**values, level="llm" if from_llm else "local")


def by_rule(connection: Connection, memory: Memory, similar: Sequence[Found]) -> dict[str, Any]:
    named = [each for each in mentions(memory.text) if not is_noise(each.name)]
    namespaces = (memory.namespace,)
    known = labels.existing(connection, namespaces, "person", [fold(each.name) for each in named])
    known_keys = {key_of(name) for name in known.values()}
    people = [each.name for each in named if classify.type_of(each, known_keys) == "person"]
    things = [each for each in named if each.name not in people]
    established = labels.existing(
        connection, namespaces, ENTITY, [key_of(e.name) for e in things if not e.is_certain]
    )
    things = [each for each in things if each.is_certain or key_of(each.name) in established]
    kind = classify.kind_of(memory.text)
    return {
        "kind": kind,
        "tags": _topics(connection, memory, similar, [each.name for each in things]),
        "people": people[:20],
        "salience": classify.salience_of(memory.text, kind),
        ACTION_ITEMS: [ActionItem(text=item) for item in classify.action_items(memory.text)],
    }


def enriched(
    memory: Memory, values: dict[str, Any], open_fields: Collection[str], level: Level
) -> Memory:
    """`memory` with those of `values` that are in `open_fields`."""
    taken = {name: value for name, value in values.items() if name in open_fields}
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


def reworded(memory: Memory) -> Memory:
    """The memory with its new text's action items, if they were inferred. Done ones stay."""
    if ACTION_ITEMS not in inferred_of(memory):
        return memory
    done = [item for item in action_items_of(memory) if item.done]
    found = [
        text for text in classify.action_items(memory.text) if text not in {e.text for e in done}
    ]
    items = done + [ActionItem(text=text) for text in found]
    return enriched(memory, {ACTION_ITEMS: items}, [ACTION_ITEMS], "local")


@follow_up(ENRICH)
def _enrich(context: Context, batch: Sequence[Memory]) -> None:
    for memory in batch:
        is_new = "local" in inferred_of(memory).values()
        values = _by_llm(context, memory, can_wait=True) if is_new else None
        if values is None:
            continue
        with writing(context, "enrich") as writer:
            for current in memories.having(
                writer.connection, (memory.namespace,), "number", [memory.number]
            ):
                open_fields = set(inferred_of(current))
                if current.path:  # The other fields are in its file, which is not ours to rewrite.
                    open_fields &= {ACTION_ITEMS, ENTITIES}
                if any(item.done for item in action_items_of(current)):
                    open_fields.discard(ACTION_ITEMS)
                if current.text == memory.text:
                    writer.update(current, enriched(current, values, open_fields, "llm"))


def _by_llm(context: Context, memory: Memory, *, can_wait: bool) -> dict[str, Any] | None:
    quoted = context.assistance.quote([memory]) if context.assistance.llm else []
    if not quoted:
        return None
    with context.reading() as connection:
        counted = labels.counts(connection, Selection(namespaces=(memory.namespace,)), ("tag",))
    existing = [each.name for each in counted if not context.assistance.denies(each.name)]
    data = {"note": quoted[0], "existing_tags": existing[:_TAGS_SHOWN_TO_THE_LLM]}
    answer = context.assistance.ask(_TASK, data, _Classified, can_wait=can_wait)
    if answer is None:
        return None
    by_key = {_tag_key(tag): tag for tag in reversed(existing)}
    words = set(re.findall(r"\w+", fold(memory.text)))

    def is_in_text(name: str) -> bool:  # Small models invent people.
        return not words.isdisjoint(re.findall(r"\w+", fold(name)))

    # A small model may hand back the whole note as its tag.
    tags = [
        by_key.get(_tag_key(t), t.lower()) for t in answer.tags if len(t.split()) <= _MOST_TAG_WORDS
    ]
    return dict(answer) | {
        "tags": list(dict.fromkeys(tags))[:_MOST_TAGS],
        "people": list(filter(is_in_text, answer.people)),
        ACTION_ITEMS: [ActionItem(text=item) for item in answer.action_items if item],
        ENTITIES: [Entity(**dict(each)) for each in answer.entities if is_in_text(each.name)],
    }


def _topics(
    connection: Connection, memory: Memory, similar: Sequence[Found], names: list[str]
) -> list[str]:
    """Tags that the text spells, then its neighbours'; a new one only if there are none."""
    words = [
        w for w in re.findall(r"\w[\w+#]*", fold(memory.text))[:_MOST_WORDS] if w not in STOP_WORDS
    ]
    spellings = [
        *words,
        *map(stem, words),
        *(w.removesuffix("s") for w in words),
        *(f"{w}s" for w in words),
    ]
    spellings += [joint.join(pair) for pair in pairwise(words) for joint in "- "]
    spellings += [form for name in names for form in (fold(name), slug(name), key_of(name))]
    spelled = labels.existing(connection, (memory.namespace,), "tag", spellings)

    keys = set(map(_tag_key, (*words, *names)))
    votes: Counter[str] = Counter()
    for each in similar:
        is_close = each.coverage >= _LENDS_TAGS_FROM_COVERAGE
        # An inferred tag is no evidence, or one mistake would spread.
        vote = 1 if is_close and "tags" not in inferred_of(each.memory) else 0
        for tag in each.memory.tags:
            votes[tag] += _VOTES_NEEDED if _tag_key(tag) in keys else vote
    lent = [tag for tag, total in votes.most_common() if total >= _VOTES_NEEDED]
    known = {_tag_key(tag): tag for tag in reversed([*spelled.values(), *lent])}
    tags = list(reversed(known.values())) or [slug(name) for name in names[:_MOST_NEW_TAGS]]
    return list(dict.fromkeys(filter(None, tags)))[:_MOST_TAGS]


def _tag_key(tag: str) -> str:
    """A key that is the same for "Databases" and "database", or "PostgreSQL" and "postgres"."""
    return stem(key_of(tag))
