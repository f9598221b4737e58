"""Opening the database that the settings name, in the present format."""

from pathlib import Path

from openbrain.domain.settings import Settings
from openbrain.store.database import Database


def open_database(home: Path, settings: Settings) -> Database:
    database: Database
    if settings.db_url:
        from openbrain.store.postgres import PostgresDatabase

        database = PostgresDatabase(settings.db_url, settings.db_schema)
    else:
        from openbrain.store.sqlite import SqliteDatabase

        database = SqliteDatabase(home)
    try:
        database.migrate(home)
    except BaseException:
        database.close()
        raise
    return database
