"""Finding the people and things that a memory names. They are labels, derived in the background."""

from collections.abc import Sequence

from openbrain.base.sentences import sentences
from openbrain.core.context import Context
from openbrain.core.routines import follow_up
from openbrain.domain.details import Entity
from openbrain.domain.memory import Memory
from openbrain.features.memories.inferring import known_people, read, text_to_read
from openbrain.language.facets import NAMED, THINGS, facets_of
from openbrain.language.names import key_of
from openbrain.language.people import people_in
from openbrain.language.things import possible_keys, things_in
from openbrain.models.download import wait_until_prepared
from openbrain.search.language import may_be_english
from openbrain.store import jobs, labels, memories

_MOST_NAMES = 30
_KNOWN_FROM = 2  # Other memories that name it; then it is found in any case and any language.
_TYPE_OF_FACET = {facet: type for type, facet in NAMED.items()}


def named_in(context: Context, memory: Memory) -> list[Entity]:
    """Its people by the reader, its things by the tagger, and the things that the store knows."""
    text, tagger = text_to_read(memory), context.runtime.note_models.tagger
    words, things = read(context, text).words, []
    # The tagger takes every German noun for a name.
    if english := "\n".join(filter(may_be_english, sentences(text))):
        wait_until_prepared(tagger, context.caller.download_patience)
        things = things_in(english, tagger.tag(english))
    with context.reading() as connection:
        people = people_in(text, words, known_people(connection, memory.namespace, text))
        known = labels.recurring(
            connection, (memory.namespace,), THINGS, possible_keys(text), _KNOWN_FROM, memory.number
        )
    things += [
        Entity.model_validate({"name": name, "type": _TYPE_OF_FACET[facet]})
        for facet, name in known.values()
    ]
    found = {key_of(each.name): Entity(name=each.name, type="person") for each in people}
    of_people = {key_of(word) for each in people for word in each.name.split()}
    for each in things:
        if of_people.isdisjoint(map(key_of, each.name.split())):
            found.setdefault(key_of(each.name), each)
    return [each for key, each in found.items() if key][:_MOST_NAMES]


@follow_up(jobs.NAMES)
def _label(context: Context, batch: Sequence[Memory]) -> None:
    found = {m.number: (m.text, named_in(context, m)) for m in batch if context.embedding.embedder}
    with context.writing(durable=False) as connection:
        for memory in memories.having(connection, (context.namespace,), "number", found):
            text, entities = found[memory.number]
            if memory.text == text:
                named = {
                    (NAMED[each.type], key_of(each.name)[:200]): each.name for each in entities
                }
                labels.renew(connection, memory, facets_of(memory) | named)
