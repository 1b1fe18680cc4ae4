"""Database connections, schema migration and upserts."""

import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    Table,
    create_engine,
    event,
    inspect,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from engine.errors import InputError
from ledger.schema import REVISION

MIGRATIONS = Path(__file__).with_name("migrations")
STORE_ERRORS = SQLAlchemyError, sqlite3.Error, OSError
_MAX_IDLE_WAL_BYTES = 8_000_000
Values = Mapping[str, Any]


def describe_error(error: Exception) -> str:
    """Return the first line of a storage error, without its SQL statement or URL."""
    inner = getattr(error, "orig", None) or error
    return str(getattr(inner, "strerror", None) or inner).strip().split("\n")[0]


def open_sqlite(path: Path, read_only: bool = False, immutable: bool = False) -> Engine:
    """With `immutable`, no lock or journal is used, so the directory need not be writable."""
    uri = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rw'}&immutable={immutable:d}"
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        creator=lambda: sqlite3.connect(
            uri, uri=True, check_same_thread=False, isolation_level=None, timeout=2
        ),
    )

    @event.listens_for(engine, "connect")
    def configure_connection(connection: sqlite3.Connection, _: object) -> None:
        if read_only:
            # Damaged text then fails its own event's verification, and not the whole query.
            connection.text_factory = lambda content: content.decode(errors="replace")
        else:
            # A new file shrinks when images expire. An existing one reuses their pages.
            if not connection.execute("PRAGMA page_count").fetchone()[0]:
                connection.execute("PRAGMA auto_vacuum=FULL")
            connection.execute("PRAGMA secure_delete=ON")
            connection.execute(f"PRAGMA journal_size_limit={_MAX_IDLE_WAL_BYTES}")
            connection.execute("PRAGMA journal_mode=WAL")
            # NORMAL can lose a committed transaction on power loss.
            connection.execute("PRAGMA synchronous=FULL")

    # The driver would begin a transaction only before a write, and never around a migration.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def get_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def migrate_schema(connection: Connection, database_name: object) -> None:
    if (revision := get_revision(connection)) == REVISION:
        return
    if revision and revision > REVISION:
        raise InputError(
            f"{database_name}: written by a newer Feltsight (ledger format {revision}); upgrade"
        )
    # Imported lazily: Alembic takes 0.3 s to import.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")


@cache
def _build_upsert(
    dialect: str, table: Table, replace: tuple[str, ...], newer_by: str | None
) -> Insert:
    keys = [column.name for column in table.primary_key]
    statement = (sqlite if dialect == "sqlite" else postgresql).insert(table)
    if not (changes := {name: statement.excluded[name] for name in replace if name not in keys}):
        return statement.on_conflict_do_nothing()  # type: ignore[no-any-return]
    newer = statement.excluded[newer_by] >= table.c[newer_by] if newer_by else None
    return statement.on_conflict_do_update(index_elements=keys, set_=changes, where=newer)  # type: ignore[no-any-return]


def upsert_rows(
    connection: Connection,
    table: Table,
    rows: Iterable[Values],
    replace: Iterable[str] = (),
    newer_by: str | None = None,
) -> None:
    """Insert `rows`. On a primary key conflict, update only the columns in `replace`."""
    if rows := list(rows):
        keys = [column.name for column in table.primary_key]
        unique = {tuple(row[key] for key in keys): dict(row) for row in rows}
        statement = _build_upsert(connection.dialect.name, table, tuple(replace), newer_by)
        connection.execute(statement, list(unique.values()))
