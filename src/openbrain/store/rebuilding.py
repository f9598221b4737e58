"""Filling a new store from the remains of a damaged one, and keeping account of what is lost."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, select, update

from openbrain.domain.episodes import is_episode, is_summary
from openbrain.domain.memory import Memory, digest
from openbrain.store import backups, counters, history, memories, pages, remains, salvage, schema
from openbrain.store.remains import Remnant, Row, Version

_COUNTED = {
    "memory": schema.memories.c.number,
    "history": schema.history.c.sequence,
    "search": schema.searches.c.id,
    "run": schema.runs.c.id,
    "trail": schema.trail.c.id,
}


@dataclass
class Account:
    from_store: int = 0
    from_backup: int = 0
    lost: dict[int, list[str]] = field(default_factory=dict)  # By number, what the index has.
    garbled: list[Memory] = field(default_factory=list)
    outdated: list[Memory] = field(default_factory=list)  # A later version is lost.
    with_gaps: int = 0  # An earlier one is.
    unaccounted: int | None = 0  # Numbers that have left no trace; None if that cannot be told.
    damaged_tables: list[str] = field(default_factory=list)
    filled_tables: list[str] = field(default_factory=list)  # Those that the backup had rows for.


class Rebuilding:
    def __init__(self, connection: Connection, damaged: Path, backup: Path | None) -> None:
        self._connection, self._damaged, self._backup = connection, damaged, backup
        self._account = Account()
        self._taken: set[tuple[str, str | None]] = set()  # Ids and keys, with their namespaces.
        self._sequences: set[int] = set()
        self._purged: set[tuple[str, str]] = set()  # Since the backup.
        self._left_out: set[int] = set()
        self._is_begun_anew = False  # It has given the backup's numbers to other memories.

    def run(self, scratch: Path) -> Account:
        connection, own = self._connection, (schema.memories, schema.history)
        for name, table in schema.metadata.tables.items():
            if table not in own and (name == "jobs" or name not in schema.DERIVED):
                self._copy(table)
        connection.execute(delete(schema.jobs).where(schema.jobs.c.kind.like("embed:%")))
        self._purged = set(map(tuple, connection.execute(select(schema.purged))))
        self._purged -= {
            (each["namespace"], each["text_hash"])
            for each in backups.rows_of(self._backup, "purged")
        }
        handed_out, present = (
            counters.read(connection, "memory"),
            salvage.row_ids(self._damaged, "memories"),
        )
        seen, displaced, deleted = set(), [], []
        for remnant in remains.gather(self._damaged, self._backup, scratch):
            seen.add(remnant.number)
            has_trace = remnant.in_store or remnant.passages or present is None
            if has_trace or remnant.number in (present or ()) or remnant.number > handed_out:
                displaced += self._take(remnant)
            else:  # In a sound table, a missing row was erased.
                deleted.append(remnant)
        for remnant in deleted:
            if self._is_begun_anew:
                self._take(remnant)
            else:
                self._left_out.add(remnant.number)
        for name, column in _COUNTED.items():
            counters.skip_to(connection, name, connection.scalar(select(func.max(column))) or 0)
        for versions in displaced:
            if self._add(versions, counters.take(connection, "memory")[0]):
                self._account.from_backup += 1
        self._give_missing_sequences()
        self._drop_orphans()
        self._account.unaccounted = self._count_unaccounted(handed_out, seen, present)
        return self._account

    def _copy(self, table: Table) -> None:
        """The backup serves only for a damaged table: in a sound one, a missing row was deleted."""
        found, is_whole = salvage.rows_by_sql(
            self._damaged, table.name, table.primary_key.columns.keys()
        )
        rows = _sound(table, found)
        # A store with memories has counters, and an emptied file has neither.
        is_emptied = table is schema.counters and not found
        if not is_whole or len(rows) < len(found) or is_emptied:
            self._account.damaged_tables.append(table.name)
            # A past search is not worth the risk that it names what was purged since.
            spare = backups.rows_of(None if table is schema.searches else self._backup, table.name)
            if more := _sound(table, list(spare)):
                rows += more
                self._account.filled_tables.append(table.name)
        if rows:
            self._connection.execute(insert(table).prefix_with("OR IGNORE"), rows)

    def _take(self, remnant: Remnant) -> list[list[Version]]:
        """Store what is left under a number. Returns what has to wait for another number."""
        account, own, spare = self._account, remnant.in_store, remnant.in_backup
        may_be_purged = any(self._may_be_purged(each.memory) for each in spare)
        if may_be_purged and not own:
            self._left_out.add(remnant.number)
            return []
        is_another = bool(own and spare and all(e.memory.id != spare[-1].memory.id for e in own))
        self._is_begun_anew |= is_another and own[-1].memory.text != spare[-1].memory.text
        by_version = {} if is_another else {each.memory.version: each for each in spare}
        for each in own:
            known = by_version.get(each.memory.version)
            if not (known and each.is_garbled):
                by_version[each.memory.version] = each if each.change or not known else known
        versions = [by_version[each] for each in sorted(by_version)]
        if not versions:
            if remnant.passages:
                account.lost[remnant.number] = remnant.passages
        elif self._add(versions, remnant.number):
            last = versions[-1]
            account.from_store += bool(own)
            account.from_backup += not own
            account.with_gaps += len(versions) < last.memory.version
            if last.is_garbled:
                account.garbled.append(last.memory)
            if last.was_replaced or remnant.indexed_version > last.memory.version:
                account.outdated.append(last.memory)
        return [spare] if is_another and not may_be_purged else []

    def _may_be_purged(self, memory: Memory) -> bool:
        """An episode or a summary may quote a purged turn. Episodes are built again."""
        if self._purged and (is_episode(memory) or is_summary(memory)):
            return True
        return (memory.namespace, digest(memory.text)) in self._purged

    def _add(self, versions: Sequence[Version], number: int) -> bool:
        life = remains.life_of(list(versions), number)
        memory = life[-1].memory
        if (memory.namespace, memory.id) in self._taken:
            return False
        if (memory.namespace, memory.idempotency_key) in self._taken:
            life[-1] = life[-1]._replace(memory=replace(memory, idempotency_key=None))
        self._taken |= {(memory.namespace, memory.id), (memory.namespace, memory.idempotency_key)}
        memories.add(self._connection, [life[-1].memory])
        history.add(self._connection, [life], [self._sequence(each) for each in versions])
        return True

    def _sequence(self, version: Version) -> int:
        """Its own place in the history, which undo goes by; or for now, a negative one."""
        own = version.sequence
        sequence = own if own and own not in self._sequences else -len(self._sequences) - 1
        self._sequences.add(sequence)
        return sequence

    def _give_missing_sequences(self) -> None:
        """They come after all others, as they are of latest versions."""
        column = schema.history.c.sequence
        for sequence in sorted((each for each in self._sequences if each < 0), reverse=True):
            (new,) = counters.take(self._connection, "history")
            self._connection.execute(
                update(schema.history).where(column == sequence).values(sequence=new)
            )

    def _drop_orphans(self) -> None:
        pages.erase_compiled_from(self._connection, self._left_out)
        marks = schema.counters.c.name.like("episodes %")
        self._connection.execute(delete(schema.counters).where(marks))
        numbers = select(schema.memories.c.number)
        judgements = schema.judgements.c
        for column in (
            schema.jobs.c.subject,
            schema.uses.c.memory,
            judgements.older,
            judgements.newer,
        ):
            self._connection.execute(delete(column.table).where(column.not_in(numbers)))

    def _count_unaccounted(
        self, handed_out: int, seen: set[int], present: set[int] | None
    ) -> int | None:
        """Those that the backup lacks were purged before it; any later one may be lost."""
        in_backup = {e["name"]: e["value"] for e in backups.rows_of(self._backup, "counters")}
        start = in_backup.get("memory", 0)
        if self._is_begun_anew or start > handed_out or "counters" in self._account.damaged_tables:
            return None
        if present is not None and len(present) == self._account.from_store:
            return 0
        return max(handed_out - start - sum(start < each <= handed_out for each in seen), 0)


def _sound(table: Table, rows: list[Row]) -> list[Row]:
    return [each for row in rows if (each := remains.checked(table, row))]
