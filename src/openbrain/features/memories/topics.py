"""A memory's tags: topics that someone has used in the store, or things that it keeps naming."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from openbrain.base.folding import fold, slug
from openbrain.domain.details import inferred_of
from openbrain.domain.memory import Memory
from openbrain.language.facets import THINGS
from openbrain.language.names import key_of
from openbrain.language.things import possible_keys
from openbrain.search.analyse import STOP_WORDS, stem
from openbrain.search.query import Found
from openbrain.store import labels
from openbrain.store.database import Connection, ahead

MOST_TAGS = 4

_MOST_NEW_TAGS = 2
_MOST_WORDS = 300
_LENDS_TAGS_FROM_COVERAGE = 0.25
_VOTES_NEEDED = 2
_RECURS_FROM = 2  # Other memories.
_HOLDERS_READ = 20


def topics_of(connection: Connection, memory: Memory, similar: Sequence[Found]) -> list[str]:
    """The tags in use that it spells or that its neighbours share; or else, what recurs."""
    words = re.findall(r"\w[\w+#]*", fold(memory.text))[:_MOST_WORDS]
    words = [word for word in words if word not in STOP_WORDS]
    ahead(connection, lambda: _recurring(connection, memory))
    used = [*_spelled(connection, memory, words), *_lent(similar, words)]
    by_form = {tag_form(tag): tag for tag in reversed(used)}
    return list(reversed(by_form.values()))[:MOST_TAGS] or _recurring(connection, memory)


def tag_form(tag: str) -> str:
    """What "Databases" and "database" share, and "PostgreSQL" and "postgres"."""
    return stem(key_of(tag))


def _has_chosen_tags(memory: Memory) -> bool:
    """Whether its tags are no local guess. A guess is no evidence, or one mistake would spread."""
    return inferred_of(memory).get("tags") in (None, "llm")


def _spelled(connection: Connection, memory: Memory, words: list[str]) -> list[str]:
    spellings = [*words, *map(stem, words), *map(key_of, words)]
    spellings += [form for word in words for form in (word.removesuffix("s"), f"{word}s")]
    spellings += [joint.join(pair) for pair in pairwise(words) for joint in ("-", " ", "")]
    inside = (memory.namespace,)
    tags = labels.existing(connection, inside, "tag", spellings)
    holders = {
        tag: partial(labels.some_holders, connection, inside, "tag", key, _HOLDERS_READ)
        for key, tag in tags.items()
    }
    ahead(connection, *holders.values())
    return [tag for tag, read in holders.items() if any(map(_has_chosen_tags, read()))]


def _lent(similar: Sequence[Found], words: list[str]) -> list[str]:
    forms, votes = set(map(tag_form, words)), Counter[str]()
    for each in (found for found in similar if _has_chosen_tags(found.memory)):
        for tag in each.memory.tags:
            if tag_form(tag) in forms:
                votes[tag] += _VOTES_NEEDED
            elif each.coverage >= _LENDS_TAGS_FROM_COVERAGE:
                votes[tag] += 1
    return [tag for tag, total in votes.most_common() if total >= _VOTES_NEEDED]


def _recurring(connection: Connection, memory: Memory) -> list[str]:
    known = labels.recurring(
        connection,
        (memory.namespace,),
        THINGS,
        possible_keys(memory.text),
        _RECURS_FROM,
        memory.number,
    )
    return list(filter(None, (slug(name) for _, name in known.values())))[:_MOST_NEW_TAGS]
