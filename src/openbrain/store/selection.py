"""A Selection as SQL. Every query for memories goes through here, and so meets the wall."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, and_, func, or_, select

from openbrain.base.folding import fold
from openbrain.domain.memory import EPISODE, USUAL_SALIENCE
from openbrain.domain.selection import Selection
from openbrain.store.schema import chunks, history, labels, memories
from openbrain.store.types import among


def versions_of(selection: Selection) -> Table:
    """The table that holds the versions asked for."""
    return history if selection.known_at else memories


def conditions(selection: Selection, *, of_few: bool = False) -> list[ColumnElement[bool]]:
    """The selection as SQL conditions.

    `of_few` says that the rows are named by another condition, which should lead the plan.
    """
    table = versions_of(selection)
    # SQLite would walk a whole namespace's index; it cannot for an expression.
    namespace = table.c.namespace + "" if of_few else table.c.namespace
    return [
        one_of(namespace, selection.namespaces),
        one_of(table.c.standing, selection.standings),
        *_in_time(table, selection, of_few),
        *_described(table, selection, of_few),
    ]


@lru_cache(maxsize=256)  # Building a statement takes longer than running it.
def selected_chunks(selection: Selection, by: str | None = None) -> Select[Any]:
    """A query for the chunks that the selection admits.

    With `by`, only the chunks whose column of that name is in the parameter `wanted`.
    """
    table = versions_of(selection)
    belongs = and_(chunks.c.memory == table.c.number, held_by(chunks, table))
    statement = select(chunks.c.id).join_from(chunks, table, belongs)
    if by:
        statement = statement.where(among(chunks.c[by], "wanted"), chunks.c[by].is_not(None))
    return statement.where(*conditions(selection, of_few=bool(by)))


def held_by(derived: Table, versions: Table) -> ColumnElement[bool]:
    """Whether a chunk or a label is part of a memory's version."""
    is_current = derived.c.until_version.is_(None)
    if versions is memories:
        return is_current
    return and_(
        derived.c.since_version <= versions.c.version,
        or_(is_current, derived.c.until_version > versions.c.version),
    )


def one_of(column: ColumnElement[str], values: tuple[str, ...]) -> ColumnElement[bool]:
    return column == values[0] if len(values) == 1 else column.in_(values)


def _in_time(table: Table, selection: Selection, of_few: bool) -> Iterator[ColumnElement[bool]]:
    columns = table.c
    statuses = selection.statuses
    if selection.as_of:
        # What has been superseded since then was true then.
        statuses = (*statuses, "superseded") if "active" in statuses else statuses
        yield columns.valid_from <= selection.as_of
        yield or_(columns.valid_until.is_(None), columns.valid_until > selection.as_of)
    # Nearly all are active, so the index of statuses is of use only for the others.
    has_status = one_of(
        columns.status + "" if "active" in statuses or of_few else columns.status, statuses
    )
    if selection.now and "active" in statuses:
        # An end that had come when it was recorded stays past, whatever the clock says now.
        ends_later = and_(
            columns.valid_until > selection.now, columns.valid_until > columns.updated_at
        )
        has_status |= (columns.status == "superseded") & ends_later
    yield has_status
    if selection.known_at:
        yield columns.updated_at <= selection.known_at
        yield or_(columns.replaced_at.is_(None), columns.replaced_at > selection.known_at)
    if selection.since:
        yield columns.created_at >= selection.since
    if selection.untouched_since:
        yield columns.updated_at <= selection.untouched_since
    if selection.until:
        yield columns.created_at <= selection.until


def _described(table: Table, selection: Selection, of_few: bool) -> Iterator[ColumnElement[bool]]:
    columns = table.c
    if selection.strict:
        yield columns.project == selection.project  # IS NULL where there is none.
    elif selection.project:
        yield or_(columns.project == selection.project, columns.project.is_(None))
    if "raw" in selection.standings and not selection.any_scope:  # Only raw rows have a scope.
        is_open = columns.scope.is_(None)
        yield is_open | (columns.scope == selection.scope) if selection.scope else is_open
    if "raw" in selection.standings and not (selection.episodes or selection.kinds):
        yield or_(columns.kind != EPISODE, columns.standing != "raw")
    if selection.kinds:
        yield one_of(columns.kind, selection.kinds)
    if selection.not_kinds:
        yield columns.kind.not_in(selection.not_kinds)
    if selection.saliences:
        yield func.coalesce(columns.salience, USUAL_SALIENCE).in_(selection.saliences)
    if selection.numbers is not None:
        yield among(columns.number, selection.numbers)
    if selection.not_from:
        yield or_(columns.source.is_(None), columns.source.not_in(selection.not_from))
    for name in ("source", "session", "ref"):
        if value := getattr(selection, name):
            yield columns[name] == value
    if selection.folder:
        yield columns.path.istartswith(f"{selection.folder}/", autoescape=True)
    author = (selection.author,) if selection.author else ()
    named = {"tag": selection.tags, "person": selection.people, "author": author}
    wanted = [((facet,), tuple(map(fold, names))) for facet, names in named.items()]
    for facets, keys in [*wanted, selection.labelled or ((), ())]:
        if keys:
            labelled = select(labels.c.memory).where(
                one_of(labels.c.facet, facets), one_of(labels.c.key, keys), held_by(labels, table)
            )
            labelled = labelled.correlate(table)
            is_own = labels.c.memory == columns.number
            yield labelled.where(is_own).exists() if of_few else columns.number.in_(labelled)
