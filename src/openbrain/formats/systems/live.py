"""Finding tables in the PostgreSQL database of another system."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.formats.record import Record
from openbrain.formats.systems.recognition import SYSTEMS, Found, Recognised, recognise


def tables_in_database(url: str, resources: ExitStack) -> Recognised:
    from openbrain.store.foreign import reading

    database = resources.enter_context(reading(url))

    def rows(table: str, columns: Sequence[str], by_id: bool) -> Iterator[Record]:
        keys = ["id"] if by_id else ["created_at", "id"]
        order = [name for name in keys if name in columns]
        for number, row in enumerate(database.rows(table, columns, order), 1):
            yield Record(number, row)

    found = [Found(name, cells, partial(rows, name)) for name, cells in database.tables().items()]
    if recognised := recognise(found, by_name=True):
        return recognised
    raise InvalidInputError(
        f"The database has no tables of {', '.join(each.name for each in SYSTEMS)} (it has "
        f"{shorten(', '.join(each.name for each in found), 200) or 'none'}). Check its name; for "
        "a schema other than public, add ?options=-csearch_path%3DNAME to the URL."
    )
