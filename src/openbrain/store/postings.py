"""The keyword index: for each term, the chunks that hold it, packed into blocks.

FTS5 takes its statistics from every tenant and keeps deleted words; PostgreSQL's rank has no
IDF. This index is the same on both, and a term's whole list is read at the speed of a memory copy.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Executable, bindparam, delete, func, insert, select, update

from openbrain.domain.selection import Selection
from openbrain.store import counters
from openbrain.store.chunks import Chunk
from openbrain.store.schema import corpora, postings
from openbrain.store.types import GarbledValueError, Joined, among, starts_with

Era = Literal["current", "past"]

ENTRY_FIELDS = [("chunk", "<u4"), ("count", "<u2"), ("length", "<u2")]
_ENTRY = struct.Struct("<IHH")
_LARGEST_FIELD = 0xFFFF
BLOCK = 1024  # Chunk ids per block: a capture rewrites at most 8 kB for its commonest term.

_IN_BLOCK = (postings.c.corpus == bindparam("of"), postings.c.block == bindparam("at"))
_IS_ROW = (*_IN_BLOCK, postings.c.term == bindparam("word"))
_READ_BLOCK = select(postings.c.term, postings.c.entries).where(
    *_IN_BLOCK, among(postings.c.term, "terms")
)
_INSERT = insert(postings).values(
    corpus=bindparam("of"), block=bindparam("at"), term=bindparam("word")
)
_UPDATE = update(postings).where(*_IS_ROW)
_DELETE = delete(postings).where(*_IS_ROW)
_LISTS = select(postings.c.term, postings.c.entries).where(
    among(postings.c.corpus, "corpora"), among(postings.c.term, "terms")
)
# At a million chunks a term has a thousand rows, which take longer to fetch than to score.
_WHOLE_LISTS = _LISTS.with_only_columns(
    postings.c.term, Joined(postings.c.entries), func.sum(func.length(postings.c.entries))
).group_by(postings.c.corpus, postings.c.term)
_CORPORA = select(corpora).where(among(corpora.c.namespace, "namespaces"))
_RESIZE = (
    update(corpora)
    .where(corpora.c.id == bindparam("of"))
    .values(
        chunks=corpora.c.chunks + bindparam("more"), length=corpora.c.length + bindparam("longer")
    )
)


class Corpus(NamedTuple):
    id: int
    namespace: str
    standing: str
    era: Era
    chunks: int
    length: int


def corpus_id(connection: Connection, namespace: str, standing: str, era: Era) -> int:
    for corpus in corpora_in(connection, (namespace,)):
        if (corpus.standing, corpus.era) == (standing, era):
            return corpus.id
    new = Corpus(counters.take(connection, "corpus")[0], namespace, standing, era, 0, 0)
    connection.execute(insert(corpora), new._asdict())
    return new.id


def corpora_of(connection: Connection, selection: Selection) -> list[Corpus]:
    found = corpora_in(connection, selection.namespaces)
    if selection.known_at:  # A memory may have had another standing then.
        return found
    return [c for c in found if c.standing in selection.standings and c.era == "current"]


def lists(
    connection: Connection, within: Sequence[Corpus], terms: Iterable[str]
) -> dict[str, bytes]:
    """The packed entries of each term that occurs."""
    blocks = defaultdict(list)
    parameters = {"corpora": [corpus.id for corpus in within], "terms": list(terms)}
    rows: Sequence[Any] = connection.execute(_WHOLE_LISTS, parameters).all()
    if any(len(entries or b"") != size for _, entries, size in rows):
        rows = connection.execute(_LISTS, parameters).all()  # An old SQLite stops at a zero byte.
    for term, entries, *_ in rows:
        blocks[term].append(entries)
    return {term: b"".join(parts) for term, parts in blocks.items()}


def occurring(connection: Connection, within: Sequence[Corpus], terms: Iterable[str]) -> set[str]:
    parameters = {"corpora": [corpus.id for corpus in within], "terms": list(terms)}
    return set(connection.scalars(_LISTS.with_only_columns(postings.c.term).distinct(), parameters))


def completions(
    connection: Connection, within: Sequence[Corpus], start: str, most: int
) -> list[str]:
    term, ids = postings.c.term, [corpus.id for corpus in within]
    statement = (
        select(term).distinct().where(among(postings.c.corpus, ids), starts_with(term, start))
    )
    return list(connection.scalars(statement.order_by(term).limit(most)))


def apply(connection: Connection, removed: Sequence[Chunk], added: Sequence[Chunk]) -> None:
    blocks: dict[tuple[int, int], tuple[list[Chunk], list[Chunk]]] = defaultdict(lambda: ([], []))
    for side, chunks in enumerate((removed, added)):
        for chunk in chunks:
            blocks[chunk.corpus, chunk.id // BLOCK][side].append(chunk)
    for (corpus, block), (going, coming) in blocks.items():
        _rewrite_block(connection, {"of": corpus, "at": block}, going, coming)
        longer = sum(chunk.length for chunk in coming) - sum(chunk.length for chunk in going)
        resize(connection, corpus, len(coming) - len(going), longer)


def resize(connection: Connection, corpus: int, more: int, longer: int) -> None:
    connection.execute(_RESIZE, {"of": corpus, "more": more, "longer": longer})


def _rewrite_block(
    connection: Connection, block: dict[str, int], going: list[Chunk], coming: list[Chunk]
) -> None:
    additions: dict[str, bytearray] = defaultdict(bytearray)
    for chunk in coming:
        length = min(chunk.length, _LARGEST_FIELD)
        for term, count in Counter(chunk.terms.split()).items():
            additions[term] += _ENTRY.pack(chunk.id, min(count, _LARGEST_FIELD), length)
    gone = {chunk.id for chunk in going}
    thinned = {term for chunk in going for term in chunk.terms.split()}
    terms = sorted(thinned | additions.keys())
    stored = dict(connection.execute(_READ_BLOCK, block | {"terms": terms}).all())

    rows: dict[Executable, list[dict[str, object]]] = defaultdict(list)
    for term in terms:
        entries = stored.get(term, b"")
        if term in thinned:
            entries = _without(entries, gone)
        entries += additions.get(term, b"")
        row: dict[str, object] = {**block, "word": term}
        if entries:
            rows[_UPDATE if term in stored else _INSERT].append(row | {"entries": entries})
        else:
            rows[_DELETE].append(row)
    for statement, parameters in rows.items():
        connection.execute(statement, parameters)


def _without(entries: bytes, chunks: set[int]) -> bytes:
    total, excess = divmod(len(entries), _ENTRY.size)
    if excess:
        raise GarbledValueError("the keyword index cannot be read")
    # Each entry as one number, whose lower half is its chunk: several times quicker than by field.
    kept = [e for e in struct.unpack(f"<{total}Q", entries) if e & 0xFFFFFFFF not in chunks]
    return struct.pack(f"<{len(kept)}Q", *kept)


def corpora_in(connection: Connection, namespaces: tuple[str, ...]) -> list[Corpus]:
    return [Corpus(*row) for row in connection.execute(_CORPORA, {"namespaces": list(namespaces)})]
