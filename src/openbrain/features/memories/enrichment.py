"""Showing what a capture would be given, and having an LLM infer it better in the background."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.folding import fold
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.routines import follow_up
from openbrain.core.secrets import Secrets
from openbrain.domain.details import (
    ACTION_ITEMS,
    ENTITIES,
    ActionItem,
    Entity,
    EntityType,
    action_items_of,
    inferred_of,
)
from openbrain.domain.fields import Name, Names, Tags, Text, Title
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.features.memories.inferring import infer_at_once, store_inferred
from openbrain.features.memories.naming import named_in
from openbrain.features.memories.topics import MOST_TAGS, tag_form
from openbrain.language.deadlines import deadline_in
from openbrain.language.likeness import likeness
from openbrain.models.download import wait_until_prepared
from openbrain.store import labels
from openbrain.store.jobs import ENRICH

_MOST_TAG_WORDS = 3
_SAME_ITEM_FROM = 0.4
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
        "note",
        "decision",
        "insight",
        "meeting",
        "action",
        "reference",
        "question",
        "fact",
        "preference",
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
    if context.embedding.embedder:
        try:
            wait_until_prepared(
                context.runtime.note_models.reader, context.caller.download_patience
            )
        except ModelUnavailableError as error:
            context.notice(f"Only known names, tags and TODO labels were recognised. {error}")
    inferred = infer_at_once(context, draft, context.embedding.passage_vector_if_ready(draft))
    values = inferred.values
    values[ENTITIES] = [Entity(name=name, type="person") for name in values["people"]]
    if inferred.level == "local":
        with suppress(ModelUnavailableError):
            values[ENTITIES] = named_in(context, draft)
    from_llm = _by_llm(context, draft, can_wait=False)
    values |= from_llm or {}
    values[ACTION_ITEMS] = [item.text for item in values[ACTION_ITEMS]]
    return Suggestion(**values, level="llm" if from_llm else "local")


@follow_up(ENRICH)
def _enrich(context: Context, batch: Sequence[Memory]) -> None:
    for memory in filter(inferred_of, batch):
        if values := _by_llm(context, memory, can_wait=True):
            store_inferred(context, memory, values, "llm")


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
    by_key = {tag_form(tag): tag for tag in reversed(existing)}
    words = set(re.findall(r"\w+", fold(memory.text)))

    def is_in_text(name: str) -> bool:  # Small models invent people.
        return not words.isdisjoint(re.findall(r"\w+", fold(name)))

    # A small model may hand back the whole note as its tag.
    tags = [
        by_key.get(tag_form(t), t.lower()) for t in answer.tags if len(t.split()) <= _MOST_TAG_WORDS
    ]
    return dict(answer) | {
        "tags": list(dict.fromkeys(tags))[:MOST_TAGS],
        "people": list(filter(is_in_text, answer.people)),
        ACTION_ITEMS: _with_deadlines(answer.action_items, memory),
        ENTITIES: [Entity(**dict(each)) for each in answer.entities if is_in_text(each.name)],
    }


def _with_deadlines(texts: list[str], memory: Memory) -> list[ActionItem]:
    """The LLM's items. One that leaves out the date keeps that of the local item most like it."""
    local, items = action_items_of(memory), []
    for text in filter(None, texts):
        twins = [each for each in local if likeness(each.text, text) >= _SAME_ITEM_FROM]
        twin = max(twins, key=lambda each: likeness(each.text, text), default=ActionItem(text=text))
        due = deadline_in(text, memory.created_at) or twin.due
        items.append(ActionItem(text=text, due=due, owner=twin.owner, owed_to=twin.owed_to))
    return items
