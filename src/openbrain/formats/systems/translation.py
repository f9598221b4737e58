"""From a system's tables to lines of our own export, which a home and a server both take.

The tables are read twice. The first time finds whose rows they hold and how those are linked, so
that nothing is saved before a refusal, and a memory is whole when it is saved.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count, shorten
from openbrain.domain.details import ENTITIES
from openbrain.domain.memory import SUPERSEDES
from openbrain.domain.time import DateOrder
from openbrain.domain.turns import session_key
from openbrain.formats import export
from openbrain.formats.export_companions import Dispute, Page
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.systems.cells import Cells
from openbrain.formats.systems.mapping import (
    Contradiction,
    Draft,
    Edge,
    Item,
    Mention,
    Omitted,
    PageSource,
    Table,
    User,
    WikiPage,
    present,
)
from openbrain.formats.systems.recognition import Found, Recognised
from openbrain.formats.systems.wiki import Wiki
from openbrain.store.kinds import KindStyle

_NOBODY = "none"
_INHERITED = ("project", "session", "scope")
_LONGEST_LINK_TYPE = 50
_MOST_CHOICES = 30


class Options(NamedTuple):
    owners: Sequence[str]
    defaults: dict[str, Any]
    date_order: DateOrder | None
    keep: bool
    encoding: str | None = None


class _Known(NamedTuple):
    """What other rows need to know about a memory."""

    id: str
    owner: str
    created_at: datetime
    is_deleted: bool
    inherited: tuple[str | None, ...]


class Translation:
    def __init__(self, recognised: Recognised, options: Options, encoding: str = "utf-8") -> None:
        self.encoding = encoding
        self._system, self._tables, self._other_tables = recognised
        self._options = options
        self._defaults = {"source": "import"} | present(**options.defaults)
        self._now = datetime.now(UTC)
        self._known: dict[str, _Known] = {}
        self._entities: dict[str, list[dict[str, str]]] = defaultdict(list)
        self._links: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._ended: dict[str, datetime] = {}
        self._wiki = Wiki()
        self._omitted: Counter[str] = Counter()
        self._done = self.size = 0
        self._chosen = self._survey()
        self.format = self._system.name
        self.records = self._records()

    def position(self) -> int:
        return self._done

    def notices(self) -> list[str]:
        columns = [
            f"{table.name}: {', '.join(unread)}"
            for table, found in self._tables
            for read in [self._system.columns_read(table, found.columns)]
            if (unread := [each for each in found.columns if each not in read])
        ]
        left_out = {
            "Tables": ", ".join(self._other_tables),
            "Columns": "; ".join(dict.fromkeys(columns)),
            "Rows": "; ".join(f"{what}: {number:,}" for what, number in self._omitted.items()),
        }
        read = ", ".join(dict.fromkeys(table.name for table, _ in self._tables))
        return [f"Read these tables of {self.format}: {read}."] + [
            f"{what} left out: {names}." for what, names in left_out.items() if names
        ]

    def _survey(self) -> set[str]:
        """Returns the owners whose rows are to be imported."""
        owners: Counter[str] = Counter()
        names: dict[str, str] = {}
        edges: list[tuple[str | None, Edge]] = []
        for table, _, record in self._rows():
            self.size += 1
            if isinstance(record, BadRecord):
                continue
            cells = Cells(record.value, self._options.date_order)
            with suppress(InvalidInputError):  # The second reading reports it.
                owner = self._owner(table, cells)
                if owner and not table.only:
                    owners[owner] += 1
                item = table.read(cells)
                if isinstance(item, Draft):
                    self._remember(self._line(table, cells, item), owner or _NOBODY)
                    edges += [(owner, edge) for edge in item.edges]
                    if item.rejects:
                        self._wiki.reject(*item.rejects)
                elif isinstance(item, PageSource):
                    self._wiki.add_source(item)
                elif isinstance(item, Edge):
                    edges.append((owner, item))
                elif isinstance(item, Mention):
                    self._entities[item.memory].append(item.entity)
                elif isinstance(item, User):
                    names[item.id] = item.name
        chosen = self._choose(owners, names)
        self._link([edge for owner, edge in edges if owner is None or owner in chosen], chosen)
        return chosen

    def _rows(self) -> Iterator[tuple[Table, Found, Record | BadRecord]]:
        for table, found in self._tables:
            columns = self._system.columns_read(table, found.columns)
            for record in found.rows(columns, table.numbered):
                yield table, found, record

    def _owner(self, table: Table, cells: Cells) -> str | None:
        """None for a row that only adds to the memories of others."""
        if table.parent:
            return self._parent(table.parent, cells).owner
        named = self._system.owner and cells.word(self._system.owner)
        return named or (None if table.only else _NOBODY)

    def _parent(self, column: str, cells: Cells) -> _Known:
        if parent := self._known.get(cells.required(column)):
            return parent
        raise InvalidInputError(
            f"The row that its {column} names is missing, so nobody can tell whose it is. "
            "Put the dumps of all tables in one folder, and import that."
        )

    def _remember(self, line: dict[str, Any], owner: str) -> None:
        inherited = tuple(line.get(name) for name in _INHERITED)
        is_deleted = line.get("status") == "deleted"
        self._known[line["ref"]] = _Known(
            line["id"], owner, line["created_at"], is_deleted, inherited
        )

    def _choose(self, owners: Counter[str], names: dict[str, str]) -> set[str]:
        wanted = self._options.owners
        if not wanted and len(owners) < 2:
            return set(owners)
        if set(owners) <= {_NOBODY}:
            raise InvalidInputError("These rows do not say whose they are. Leave out --owner.")
        choices = "; ".join(
            " ".join(filter(None, (owner, names.get(owner), f"({count(rows, 'row')})")))
            for owner, rows in owners.most_common(_MOST_CHOICES)
        )
        if not wanted:
            raise InvalidInputError(
                f"The rows belong to {len(owners)} owners, by {self._system.owner}: {choices}. "
                "Nothing was imported, as each would read the others' rows. Import one at a time "
                "with --owner NAME --namespace NAMESPACE, or name all that may share a namespace."
            )
        chosen = set()
        for name in wanted:
            fitting = [name] if name in owners else [e for e in owners if names.get(e) == name]
            if len(fitting) != 1:
                raise InvalidInputError(
                    f"{'Several owners are' if fitting else 'No owner is'} called {name!r}. "
                    f"Choose by {self._system.owner} from: {choices}."
                )
            chosen.add(fitting[0])
        return chosen

    def _link(self, edges: list[Edge], chosen: set[str]) -> None:
        known = {ref: each for ref, each in self._known.items() if each.owner in chosen}
        own = [edge for edge in dict.fromkeys(edges) if edge.source in known]
        # The newest first, so that a circle of supersessions is broken at its oldest.
        for source, type, target in sorted(own, key=lambda e: known[e.source].created_at)[::-1]:
            type = type.lower()[:_LONGEST_LINK_TYPE]
            if target not in known:
                self._omitted["links to rows that are not imported"] += 1
            elif type != SUPERSEDES:
                self._links[source].append((type, target))
            elif known[source].is_deleted:
                self._omitted["supersessions by deleted rows"] += 1
            elif self._supersedes(target, source):
                self._omitted["supersessions that close a circle"] += 1
            else:
                self._links[source].append((type, target))
                self._ended[target] = known[source].created_at

    def _supersedes(self, newer: str, older: str) -> bool:
        seen: set[str] = set()
        frontier = {newer}
        while frontier and older not in frontier:
            seen |= frontier
            links = (link for each in frontier for link in self._links.get(each, ()))
            frontier = {target for type, target in links if type == SUPERSEDES} - seen
        return bool(frontier)

    def _records(self) -> Iterator[Record | BadRecord]:
        for table, found, record in self._rows():
            self._done += 1
            if isinstance(record, BadRecord):
                yield BadRecord(record.line, f"{found.name}: {record.message}")
                continue
            cells = Cells(record.value, self._options.date_order)
            try:
                if line := self._translated(table, cells, record.line):
                    yield Record(record.line, line)
            except InvalidInputError as error:
                id = shorten(cells.word("id") or "", 40)
                yield BadRecord(record.line, f"{found.name}{id and ', id '}{id}: {error}")
        yield from self._pages()

    def _pages(self) -> Iterator[Record | BadRecord]:
        ids = {ref: each.id for ref, each in self._known.items()}
        for line, page in self._wiki.oldest_first():
            try:
                if fields := self._wiki.exported(page, ids):
                    yield Record(line, export.checked({Page.KEY: fields}))
                else:
                    self._omitted["wiki pages whose sources are not all imported"] += 1
            except InvalidInputError as error:
                yield BadRecord(line, f"The wiki page {shorten(page.slug, 40)!r}: {error}")

    def _dispute(self, item: Contradiction) -> dict[str, Any] | None:
        if not all(each in self._known for each in item.sides):
            self._omitted["contradictions of rows that are not imported"] += 1
            return None
        older, newer = sorted((self._known[e] for e in item.sides), key=lambda e: e.created_at)
        return export.checked({Dispute.KEY: item.fields | {"older": older.id, "newer": newer.id}})

    def _translated(self, table: Table, cells: Cells, line: int) -> dict[str, Any] | None:
        owner = self._owner(table, cells)
        item: Item = (
            table.read(cells) if owner in (None, *self._chosen) else Omitted("of other owners")
        )
        if isinstance(item, Omitted):
            self._omitted[item.what] += 1
        elif isinstance(item, Mention) and item.memory not in self._known:
            self._omitted["entities of rows that are not imported"] += 1
        elif isinstance(item, WikiPage):
            self._wiki.add(line, item)
        elif isinstance(item, Contradiction):
            return self._dispute(item)
        elif isinstance(item, KindStyle):
            return export.checked({"defines_kind": item._asdict()})
        elif isinstance(item, Draft):
            return export.checked(self._connected(self._line(table, cells, item)))
        return None

    def _line(self, table: Table, cells: Cells, draft: Draft) -> dict[str, Any]:
        ref = cells.required("id").strip()
        created_at, updated_at = cells.moment("created_at"), cells.moment("updated_at")
        own = present(**draft.fields)
        line = self._defaults | own
        line |= {"ref": ref, "id": self._id(ref, created_at)}
        if table.parent:
            line |= zip(_INHERITED, self._parent(table.parent, cells).inherited, strict=True)
        line.setdefault("created_at", created_at or self._now)
        line.setdefault("valid_from", line["created_at"])
        line["updated_at"] = updated_at or line["created_at"]
        metadata = cells.mapping("metadata") | own.get("metadata", {})
        line["metadata"] = cells.rest() | metadata
        if line.get("kind") == "turn" and self._options.keep:
            line["standing"] = "kept"
        if (line.get("kind"), line.get("standing")) == ("session", "raw"):
            line["idempotency_key"] = session_key(line.get("project"), line["session"])
        line["history"] = [
            {"change": {"id": str(uuid.uuid4()), "action": "import", "actor": self._system.name}}
            | version
            for version in (*draft.past, {})
        ]
        return line

    def _id(self, ref: str, created_at: datetime | None) -> str:
        """The same at every import. Each installation has a row 1, so its time is part of it."""
        try:
            return str(uuid.UUID(ref))
        except ValueError:
            second = created_at and created_at.replace(microsecond=0)
            name = f"{self._system.name} {ref} {second}".encode(errors="replace").decode()
            return str(uuid.uuid5(uuid.NAMESPACE_URL, name))

    def _connected(self, line: dict[str, Any]) -> dict[str, Any]:
        ref = line["ref"]
        line["links"] = sorted((type, self._known[to].id) for type, to in self._links.get(ref, ()))
        if entities := self._entities.get(ref):
            line["details"] = line.get("details", {}) | {ENTITIES: entities}
        if ref in self._ended and line.get("status", "active") == "active":
            line["status"] = "superseded"
        if ref in self._ended or line.get("status") == "superseded":
            line["valid_until"] = max(self._ended.get(ref, line["updated_at"]), line["valid_from"])
        return line
