"""What the index is to hold of a memory, worked out from its versions alone.

It is most of the work of indexing and needs no database, so it can be done before a transaction.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from openbrain.domain.memory import Memory
from openbrain.language.facets import facets_of
from openbrain.search import analyse, passages
from openbrain.search.traits import traits_of
from openbrain.store.labels import Labels

_INDEXED_FIELDS = frozenset(
    {"text", "title", "author", "tags", "people", "standing", "path", "details"}
)


class Passage(NamedTuple):
    """The fields of a chunk that follow from the words."""

    length: int
    traits: int
    context: str
    text: str
    terms: str

    @property
    def in_context(self) -> str:
        return self.context + self.text


@dataclass(slots=True)
class Stay:
    """A passage, and the versions that have it."""

    passage: Passage
    standing: str
    since_version: int
    until_version: int | None = None


class Outline(NamedTuple):
    stays: list[Stay]
    labels: dict[int, Labels]  # By the version from which they hold.


def outline_of(versions: Iterable[Memory]) -> Outline:
    """The outline of a memory's versions, given oldest first."""
    outline, before = Outline([], {}), None
    present: dict[str, Stay] = {}
    labels: Labels = {}
    for version, memory in enumerate(versions, start=1):
        if (own := facets_of(memory)) != labels:
            labels = outline.labels[version] = own
        if before is None or changes_passages(before, memory):
            earlier, present = present, {}
            for passage in passages_of(memory):
                if not (stay := earlier.pop(passage.in_context, None)):
                    outline.stays.append(stay := Stay(passage, memory.standing, version))
                stay.passage, stay.standing = passage, memory.standing
                present[passage.in_context] = stay
            for stay in earlier.values():
                stay.until_version, stay.standing = version, memory.standing
        before = memory
    return outline


def changes_passages(before: Memory, after: Memory) -> bool:
    return not _INDEXED_FIELDS.isdisjoint(before.differences(after))


def passages_of(memory: Memory) -> list[Passage]:
    """Its passages. They are remembered, so a call before a transaction keeps that short."""
    context = passages.context_of(memory)
    labelled = " ".join((context, *memory.tags, *memory.people, _file_name(memory)))
    return [
        _analysed(text, context, labelled, bool(passages.ended_sentence(memory, text)))
        for text in passages.passages_of(memory)
    ]


@lru_cache(maxsize=2048)  # The passages of the longest text.
def _analysed(text: str, context: str, labelled: str, has_ended: bool) -> Passage:
    terms = analyse.terms(f"{labelled} {text}")
    return Passage(
        length=sum(not term.is_stop for term in terms),
        traits=traits_of(text, has_ended=has_ended),
        context=context,
        text=text,
        terms=" ".join(term.text for term in terms),
    )


def _file_name(memory: Memory) -> str:
    """The file name to index; none if the title says the same, or it was made from the text."""
    name = (memory.path or "").rpartition("/")[2][:-3]
    return name if memory.title and memory.title != name else ""
