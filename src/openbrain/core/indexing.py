"""Storing the labels, links, chunks and postings of each new version of a memory."""

from collections.abc import Sequence
from dataclasses import replace

from openbrain.core.outline import Outline, Stay, changes_passages, passages_of
from openbrain.core.threads import Threads
from openbrain.domain.memory import Memory
from openbrain.language.facets import facets_of
from openbrain.store import chunks, counters, labels, links, postings
from openbrain.store.chunks import Chunk
from openbrain.store.database import Connection


class Indexer:
    """Indexes memories, for one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._threads = Threads(connection)
        self._corpora: dict[tuple[str, str, str], int] = {}

    def add(self, memories: Sequence[Memory], outlines: Sequence[Outline]) -> list[Chunk]:
        """Index memories that the index lacks, with their pasts; returns the new chunks."""
        pairs, drafts = list(zip(memories, outlines, strict=True)), []
        labels.add(self._connection, {memory.number: each.labels for memory, each in pairs})
        links.record(self._connection, [(None, memory) for memory in memories])
        for memory, outline in pairs:
            place = self._threads.place_of_new(memory)
            drafts += [self._draft(memory, stay, place) for stay in outline.stays]
        return self._store([], drafts)

    def advance(self, steps: Sequence[tuple[Memory, Memory]]) -> list[Chunk]:
        """Index the next version of each memory, and return the new chunks.

        A memory may appear only once. A passage that did not change keeps its chunk and vector.
        """
        connection = self._connection
        labels.record(connection, [(facets_of(old), facets_of(new), new) for old, new in steps])
        links.record(connection, steps)
        edited = [new for old, new in steps if changes_passages(old, new)]
        current: dict[int, dict[str, Chunk]] = {memory.number: {} for memory in edited}
        for chunk in chunks.current_of(connection, current) if edited else ():
            current[chunk.memory][chunk.in_context] = chunk

        rewritten: list[tuple[Chunk, Chunk]] = []
        drafts = []
        for memory in edited:
            unclaimed = current[memory.number]
            places = [chunk.place for chunk in unclaimed.values()]
            place = places[0] if places else self._threads.place_of_new(memory)
            for passage in passages_of(memory):
                old = unclaimed.pop(passage.in_context, None)
                stay = Stay(passage, memory.standing, old.since_version if old else memory.version)
                draft = self._draft(memory, stay, place, old.id if old else 0)
                if not old:
                    drafts.append(draft)
                elif draft != old:
                    rewritten.append((old, draft))
            for old in unclaimed.values():
                past = self._corpus(memory.namespace, memory.standing, "past")
                rewritten.append((old, replace(old, until_version=memory.version, corpus=past)))
        return self._store(rewritten, drafts)

    def _store(self, rewritten: list[tuple[Chunk, Chunk]], drafts: list[Chunk]) -> list[Chunk]:
        connection = self._connection
        ids = counters.take(connection, "chunk", len(drafts)) if drafts else ()
        added = [replace(draft, id=id) for id, draft in zip(ids, drafts, strict=True)]
        removed, inserted = [old for old, _ in rewritten], [new for _, new in rewritten] + added
        chunks.remove(connection, removed)
        chunks.add(connection, inserted)
        postings.apply(connection, removed, inserted)
        return added

    def _draft(self, memory: Memory, stay: Stay, place: int | None, id: int = 0) -> Chunk:
        era: postings.Era = "current" if stay.until_version is None else "past"
        return Chunk(
            id=id,
            memory=memory.number,
            corpus=self._corpus(memory.namespace, stay.standing, era),
            since_version=stay.since_version,
            until_version=stay.until_version,
            place=place,
            **stay.passage._asdict(),
        )

    def _corpus(self, namespace: str, standing: str, era: postings.Era) -> int:
        key = (namespace, standing, era)
        if key not in self._corpora:
            self._corpora[key] = postings.corpus_id(self._connection, *key)
        return self._corpora[key]
