"""The labels under which a memory is filed. They are derived, so `brain reindex` renews them."""

from openbrain.base.folding import fold
from openbrain.domain.details import (
    ABOUT_FILE,
    action_items_of,
    entities_of,
    names_in,
    properties_of,
)
from openbrain.domain.memory import SUPERSEDES, Memory
from openbrain.domain.task import task_of
from openbrain.language.names import key_of, mentions

ENTITY = "entity"
POSSIBLE_ENTITY = "entity?"  # Its only capital may be that of its sentence.
ALIAS = "alias"  # The key is the alias's, and the label the name that it stands for.
OPEN_ACTION = "open action"
NAME = "name"  # What it can be called: its file name, title and aliases.
LINKS_TO = "links to"  # A name that it links to.
TASK = "task"  # The key is its status.
NOTE_STATUS = "note status"  # The key is that in its frontmatter.
ROLE = "role"  # So that these few are found without reading all the rest.

_RARE_KINDS = ("project", "rule", "preference", "handoff", "session", "person")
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
    if memory.kind == "task":
        found[TASK, task_of(memory).status] = "yes"
    elif memory.kind in _RARE_KINDS:
        found[ROLE, memory.kind] = "yes"
    found |= {(NOTE_STATUS, fold(e)): e for e in names_in(properties_of(memory).get("status"))}
    if ABOUT_FILE in memory.details:
        found[ROLE, ABOUT_FILE] = "yes"
    if memory.standing == "kept" and (memory.title or memory.path):
        found |= dict.fromkeys(_names_and_links(memory), "yes")
    return {(facet, key[:200]): label for (facet, key), label in found.items() if key}


def _names_and_links(memory: Memory) -> list[tuple[str, str]]:
    from openbrain.markdown.links import links_of, name_key, names_of, superseded_names

    names = [(NAME, name_key(name)) for name in (*names_of(memory), memory.path or "")]
    if superseded_names(memory):
        names.append((ROLE, SUPERSEDES))
    return names + [
        (LINKS_TO, name_key(e.target)) for e in (links_of(memory) if memory.path else ())
    ]
