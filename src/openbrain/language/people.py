"""The people in a text: those that the reader marks, helped by the names that a store knows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from openbrain.base.folding import fold
from openbrain.base.sentences import Span
from openbrain.language.names import names_among, phrases
from openbrain.models.reader import Word

_NAME_FROM = 0.5
# A known name needs less, but something: "mark the date" is not about Mark.
_KNOWN_NAME_FROM = 0.03


class Person(NamedTuple):
    name: str
    span: Span
    role: str = "named"


def people_in(text: str, words: Sequence[Word], known: Mapping[str, str]) -> list[Person]:
    """Each mention of a person. `known` gives the store's spelling of a folded name."""

    def is_name(word: Word) -> bool:
        is_known = fold(text[slice(*word.span)]) in known
        return word.in_name >= (_KNOWN_NAME_FROM if is_known else _NAME_FROM)

    marked = [word for word in words if is_name(word)]
    found = []
    for start, end in names_among(text, ((e.span, e.starts_name) for e in marked)):
        name, own = text[start:end], [e for e in marked if start <= e.span[0] < end]
        if own and any(map(str.isalpha, name)):
            found.append(Person(_spelled(name, known), (start, end), own[0].role))
    return found


def known_people_in(text: str, known: Mapping[str, str]) -> list[Person]:
    """The known names that it spells with a capital; for when there is no model to ask."""
    found = ((text[start:end], (start, end)) for start, end in phrases(text))
    return [
        Person(known[fold(e)], span) for e, span in found if fold(e) in known and e[0].isupper()
    ]


def _spelled(name: str, known: Mapping[str, str]) -> str:
    return known.get(fold(name)) or (name.title() if name.islower() else name)
