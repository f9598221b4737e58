"""The things that a text names: firms, places, products and projects."""

import re
from collections.abc import Sequence

from openbrain.domain.details import Entity, EntityType
from openbrain.language.names import is_name_like, is_noise, key_of, names_among, phrases
from openbrain.models.tagger import Sort, Word

_NAME_FROM = 0.5
_SURE_FROM = 0.8
# The tagger has no word for a technology, and takes many for firms. Some are spelled as no firm is.
_LIBRARY = re.compile(r"(?<![\w/\\.])[A-Z][a-z]+\.js\b")
_TECHNOLOGY = re.compile(r"[a-z][A-Z]|\.js$|\d|\+\+|#")


def things_in(text: str, words: Sequence[Word]) -> list[Entity]:
    """What the tagger is sure of. Who is a person is for the reader to say."""
    marked = [word for word in words if word.in_name >= _NAME_FROM]
    found = []
    for start, end in names_among(text, ((e.span, e.starts_name) for e in marked)):
        name = text[start:end]
        surest = max((e for e in marked if start <= e.span[0] < end), key=lambda e: e.in_name)
        is_written_as_one = name != name.lower() and is_name_like(name) and not is_noise(name)
        if is_written_as_one and surest.in_name >= _SURE_FROM:
            found.append(Entity(name=name, type=_type_of(name, surest.sort)))
    return found + [Entity(name=e, type="technology") for e in _LIBRARY.findall(text)]


def _type_of(name: str, sort: Sort) -> EntityType:
    if _TECHNOLOGY.search(name):
        return "technology"
    return "organization" if sort == "organization" else "concept"


def possible_keys(text: str) -> list[str]:
    """The key of each phrase, to ask a store which of them it knows."""
    return [key_of(text[start:end]) for start, end in phrases(text)]
