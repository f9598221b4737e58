"""Deriving labels, links, chunks and postings from each new version of a memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from openbrain.core.threads import Threads
from openbrain.domain.memory import Memory
from openbrain.language.facets import facets_of
from openbrain.search import analyse, passages
from openbrain.search.traits import traits_of
from openbrain.store import chunks, counters, labels, links, postings
from openbrain.store.chunks import Chunk
from openbrain.store.database import Connection

Step = tuple[Memory | None, Memory]  # A version, and the one after it.

_INDEXED_FIELDS = frozenset(
    {"text", "title", "author", "tags", "people", "standing", "path", "details"}
)


class Indexer:
    """Indexes new versions of memories, for one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._threads = Threads(connection)
        self._corpora: dict[tuple[str, str, str], int] = {}

    def replay(self, lives: Iterable[Sequence[Memory]]) -> list[Chunk]:
        """Index memories from their first version to their last; returns the new chunks."""
        steps = [pairwise([None, *versions]) for versions in lives]
        added = []
        for one_round in zip_longest(*steps):
            added += self.advance([(old, new) for old, new in filter(None, one_round) if new])
        return added

    def advance(self, steps: Sequence[Step]) -> list[Chunk]:
        """Index one step of each memory, and return the new chunks.

        A memory may appear only once. A passage that did not change keeps its chunk and vector.
        """
        connection = self._connection
        labels.record(
            connection, [(facets_of(old) if old else {}, facets_of(new), new) for old, new in steps]
        )
        links.record(connection, steps)
        steps = [(old, new) for old, new in steps if _needs_chunks(old, new)]
        edited = [new.number for old, new in steps if old]
        current: dict[int, dict[str, Chunk]] = {number: {} for number in edited}
        for chunk in chunks.of_memories(connection, edited) if edited else ():
            if chunk.until_version is None:
                current[chunk.memory][chunk.in_context] = chunk

        rewritten: list[tuple[Chunk, Chunk]] = []
        drafts = []
        for _, memory in steps:
            unclaimed = current.get(memory.number, {})
            places = [chunk.place for chunk in unclaimed.values()]
            place = places[0] if places else self._threads.place_of_new(memory)
            for draft in self._drafts(memory, place):
                if old := unclaimed.pop(draft.in_context, None):
                    kept = replace(draft, id=old.id, since_version=old.since_version)
                    if kept != old:
                        rewritten.append((old, kept))
                else:
                    drafts.append(draft)
            for old in unclaimed.values():
                past = self._corpus(memory, "past")
                rewritten.append((old, replace(old, until_version=memory.version, corpus=past)))

        ids = counters.take(connection, "chunk", len(drafts)) if drafts else range(0)
        added = [replace(draft, id=id) for id, draft in zip(ids, drafts, strict=True)]
        removed, inserted = [old for old, _ in rewritten], [new for _, new in rewritten] + added
        chunks.remove(connection, removed)
        chunks.add(connection, inserted)
        postings.apply(connection, removed, inserted)
        return added

    def _drafts(self, memory: Memory, place: int | None) -> Iterable[Chunk]:
        context = passages.context_of(memory)
        labelled = " ".join((context, *memory.tags, *memory.people, _file_name(memory)))
        for passage in passages.passages_of(memory):
            terms = analyse.terms(f"{labelled} {passage}")
            yield Chunk(
                id=0,
                memory=memory.number,
                corpus=self._corpus(memory, "current"),
                since_version=memory.version,
                until_version=None,
                length=sum(not term.is_stop for term in terms),
                traits=traits_of(passage, has_ended=bool(passages.ended_sentence(memory, passage))),
                place=place,
                context=context,
                text=passage,
                terms=" ".join(term.text for term in terms),
            )

    def _corpus(self, memory: Memory, era: postings.Era) -> int:
        key = (memory.namespace, memory.standing, era)
        if key not in self._corpora:
            self._corpora[key] = postings.corpus_id(self._connection, *key)
        return self._corpora[key]


def _file_name(memory: Memory) -> str:
    """The file name to index; none if the title says the same, or it was made from the text."""
    name = (memory.path or "").rpartition("/")[2][:-3]
    return name if memory.title and memory.title != name else ""


def _needs_chunks(old: Memory | None, new: Memory) -> bool:
    return old is None or not _INDEXED_FIELDS.isdisjoint(old.differences(new))
