"""The labels under which a memory is filed. They are derived, so `brain reindex` renews them."""

from typing import Any

from openbrain.base.folding import fold
from openbrain.domain.details import (
    ABOUT_FILE,
    action_items_of,
    entities_of,
    inferred_of,
    names_in,
    properties_of,
)
from openbrain.domain.memory import SUPERSEDES, Memory
from openbrain.domain.task import task_of
from openbrain.language.names import key_of
from openbrain.store import labels

ENTITY = "entity"
# What the models found in the text, by its type. A job keeps these, and not `facets_of`.
NAMED = {
    type: f"{labels.FOUND}{type}" for type in ("person", "organization", "technology", "concept")
}
THINGS = [facet for type, facet in NAMED.items() if type != "person"]
ALIAS = "alias"  # The key is the alias's, and the label the name that it stands for.
CONTACT = "contact"  # A name by which a person who has a note is known.
OPEN_ACTION = "open action"
NAME = "name"  # What it can be called: its file name, title and aliases.
LINKS_TO = "links to"  # A name that it links to.
TASK = "task"  # The key is its status.
NOTE_STATUS = "note status"  # The key is that in its frontmatter.
ROLE = "role"  # So that these few are found without reading all the rest.

_RARE_KINDS = ("project", "rule", "preference", "handoff", "session", "person")


def facets_of(memory: Memory) -> dict[tuple[str, str], str]:
    """By facet and key, the label as it was written."""
    named = {"tag": memory.tags, "person": memory.people, "author": filter(None, [memory.author])}
    found = {(facet, fold(name)): name for facet, names in named.items() for name in names}
    given = entities_of(memory)
    for name in (*memory.people, *(entity.name for entity in given)):
        found[ENTITY, key_of(name)] = name
    found |= {(ALIAS, key_of(alias)): entity.name for entity in given for alias in entity.aliases}
    if memory.kind == "person" and memory.standing == "kept" and memory.title:
        found |= _as_person(memory.title, properties_of(memory))
    if any(not item.done for item in action_items_of(memory)):
        found[OPEN_ACTION, "yes"] = "yes"
    if memory.kind == "task":
        found[TASK, task_of(memory).status] = "yes"
    elif memory.kind in _RARE_KINDS and "kind" not in inferred_of(memory):  # A guess binds nobody.
        found[ROLE, memory.kind] = "yes"
    found |= {(NOTE_STATUS, fold(e)): e for e in names_in(properties_of(memory).get("status"))}
    if ABOUT_FILE in memory.details:
        found[ROLE, ABOUT_FILE] = "yes"
    may_link = "[[" in memory.text or "](" in memory.text
    if memory.standing == "kept" and (memory.title or memory.path or may_link):
        found |= dict.fromkeys(_names_and_links(memory), "yes")
    return {(facet, key[:200]): label for (facet, key), label in found.items() if key}


def _as_person(name: str, properties: dict[str, Any]) -> dict[tuple[str, str], str]:
    """The labels that make a person's note or contact one entity with their aliases."""
    aliases = names_in(properties.get("aliases") or properties.get("alias"))
    return (
        {(ENTITY, key_of(name)): name}
        | {(ALIAS, key_of(alias)): name for alias in aliases}
        | {(CONTACT, fold(each)): each for each in (name, name.split()[0], *aliases)}
    )


def _names_and_links(memory: Memory) -> list[tuple[str, str]]:
    from openbrain.markdown.links import links_of, name_key, names_of, superseded_names

    names = [(NAME, name_key(name)) for name in (*names_of(memory), memory.path or "")]
    if superseded_names(memory):
        names.append((ROLE, SUPERSEDES))
    return names + [(LINKS_TO, name_key(each.target)) for each in links_of(memory)]
