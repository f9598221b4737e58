"""Alembic runs this file to apply the migrations."""

from alembic import context

connection = context.config.attributes["connection"]
# Naming the schema keeps Alembic away from another application's version table.
is_postgres = connection.dialect.name == "postgresql"
schema = connection.exec_driver_sql("SELECT current_schema()").scalar() if is_postgres else None

context.configure(connection=connection, version_table_schema=schema)
context.run_migrations()
