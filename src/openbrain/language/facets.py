"""The labels under which a memory is filed. They are derived, so `brain reindex` renews them."""

from openbrain.base.folding import fold
from openbrain.domain.details import action_items_of, entities_of
from openbrain.domain.memory import Memory
from openbrain.language.names import key_of, mentions

ENTITY = "entity"
POSSIBLE_ENTITY = "entity?"  # Its only capital may be that of its sentence.
ALIAS = "alias"  # The key is the alias's, and the label the name that it stands for.
OPEN_ACTION = "open action"

_MOST_ENTITIES = 30


def facets_of(memory: Memory) -> dict[tuple[str, str], str]:
    """By facet and key, the label as it was written."""
    named = {"tag": memory.tags, "person": memory.people, "author": filter(None, [memory.author])}
    found = {(facet, fold(name)): name for facet, names in named.items() for name in names}
    given = entities_of(memory)
    if memory.standing == "kept":
        for mention in mentions(memory.text)[:_MOST_ENTITIES]:
            found[ENTITY if mention.is_certain else POSSIBLE_ENTITY, key_of(mention.name)] = (
                mention.name
            )
    for name in (*memory.people, *(entity.name for entity in given)):
        found[ENTITY, key_of(name)] = name
    found |= {(ALIAS, key_of(alias)): entity.name for entity in given for alias in entity.aliases}
    if any(not item.done for item in action_items_of(memory)):
        found[OPEN_ACTION, "yes"] = "yes"
    return {(facet, key[:200]): label for (facet, key), label in found.items() if key}
