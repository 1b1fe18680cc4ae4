"""The central database: its additional tables, privileges and enrolment."""

import secrets
from pathlib import Path

from psycopg import Connection as Driver
from sqlalchemy import (
    URL,
    BigInteger,
    Column,
    Connection,
    LargeBinary,
    MetaData,
    Table,
    Text,
    select,
    text,
)

from engine.errors import InputError
from ledger import keys, schema
from ledger.data_directory import write_private_file
from ledger.database import get_revision, migrate_schema, upsert_rows
from ledger.device_key import DeviceKey
from ledger.search import build_card_count_sql
from ledger.store import Ledger
from ledger.users import UserStore
from service.floor.connection import ConnectionSettings, StationKind, create_postgres_engine

metadata = MetaData()
stations = Table(
    "stations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("public_key", Text, nullable=False),
    Column("name", Text),
    Column("checked_seq", BigInteger, nullable=False, server_default="0"),
    Column("checked_digest", LargeBinary),
    Column("fault", Text),
)
heartbeats = Table(
    "heartbeats",
    metadata,
    Column("station", Text, primary_key=True),
    Column("at_ms", BigInteger),  # by the server's clock
    Column("head", LargeBinary),
    Column("alarms", Text),
)
device_keys = Table(
    "device_keys",
    metadata,
    Column("station", Text, primary_key=True),
    Column("public_key", Text, nullable=False),
)
staff_lists = Table(
    "staff_lists",
    metadata,
    Column("station", Text, primary_key=True),
    Column("public_key", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("content", LargeBinary),  # encrypted to `public_key`
)
SERVER_NOW_MS = text("(extract(epoch from clock_timestamp()) * 1000)::bigint")

_CURRENT_STATION_SQL = "substr(current_user::text, 11)"
_ALL_GROUPS, _READER_GROUPS = (
    "feltsight_tables, feltsight_desks, feltsight_centres",
    "feltsight_desks, feltsight_centres",
)
_DERIVED_TABLE_NAMES = ", ".join(table.name for table in schema.DERIVED_TABLES)
_GRANTS = (
    f"GRANT SELECT, INSERT ON events, blobs, device_keys TO {_ALL_GROUPS}",
    f"GRANT SELECT, INSERT, UPDATE ON heartbeats TO {_ALL_GROUPS}",
    # `people` is empty. A PC on release 0.4.0 reads it before it reads its holds.
    f"GRANT SELECT ON people, staff_lists, marks, alembic_version TO {_ALL_GROUPS}",
    f"GRANT SELECT ON {_DERIVED_TABLE_NAMES}, stations TO {_READER_GROUPS}",
    f"GRANT INSERT, UPDATE, DELETE ON {_DERIVED_TABLE_NAMES}, staff_lists TO feltsight_centres",
    "GRANT SELECT, INSERT, UPDATE, DELETE ON image_references, image_cursors TO feltsight_centres",
    "GRANT DELETE ON blobs TO feltsight_centres",
    "GRANT UPDATE (name, checked_seq, checked_digest, fault) ON stations TO feltsight_centres",
)
# A row that no policy allows can be neither seen nor written.
_POLICIES = {
    **{
        (table, "own"): f"TO {_ALL_GROUPS} USING (station = {_CURRENT_STATION_SQL})"
        for table in ("events", "blobs", "heartbeats", "device_keys", "staff_lists")
    },
    **{
        (table, "all_"): f"FOR SELECT TO {_READER_GROUPS} USING (true)"
        for table in ("events", "blobs", "heartbeats", "marks")
    },
    (
        "marks",
        "own",
    ): f"FOR SELECT TO feltsight_tables USING (starts_with(reel, {_CURRENT_STATION_SQL}))",
    ("marks", "kept"): "TO feltsight_centres USING (true)",
    ("staff_lists", "published"): "TO feltsight_centres USING (true)",
    ("device_keys", "all_"): "FOR SELECT TO feltsight_centres USING (true)",
    ("blobs", "expired"): "FOR DELETE TO feltsight_centres USING (true)",
}


def _has_role(connection: Connection, name: str) -> bool:
    return bool(
        connection.scalar(text("SELECT 1 FROM pg_roles WHERE rolname = :name"), {"name": name})
    )


def _create_database(url: URL) -> None:
    engine = create_postgres_engine(url.set(database="postgres"))
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.scalar(
            text("SELECT 1 FROM pg_database WHERE datname = :name"), {"name": url.database}
        ):
            name = engine.dialect.identifier_preparer.quote_identifier(url.database or "")
            connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
    engine.dispose()


def initialize_database(url: URL) -> None:
    """Create or migrate the database at `url` and reset its privileges. Idempotent."""
    _create_database(url)
    with (engine := create_postgres_engine(url)).begin() as connection:
        migrate_schema(connection, url.database)
        metadata.create_all(connection)
        execute = connection.exec_driver_sql
        execute("TRUNCATE people")  # Release 0.4.0 published the hashes there.
        for seat in schema.SEATS:
            execute(
                f"CREATE INDEX IF NOT EXISTS rounds_by_hand_{seat} "
                f"ON rounds ({build_card_count_sql(seat)}, cards_{seat})"
            )
        for group in _ALL_GROUPS.split(", "):
            if not _has_role(connection, group):
                execute(f"CREATE ROLE {group} NOLOGIN")
        execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {_ALL_GROUPS}")
        for grant in _GRANTS:
            execute(grant)
        for (table, name), definition in _POLICIES.items():
            execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
            execute(f"DROP POLICY IF EXISTS {name} ON {table}")
            execute(f"CREATE POLICY {name} ON {table} {definition}")
    engine.dispose()


def enrol_station(
    url: URL, ledger: Ledger, kind: StationKind, archive: Path | None
) -> ConnectionSettings:
    """Create a database role for `ledger`, or replace its password if it exists."""
    directory, role, password = (
        ledger.directory,
        f"feltsight_{ledger.station}",
        secrets.token_urlsafe(32),
    )
    if archive and not archive.is_dir():
        raise InputError(f"{archive}: the archive is not a directory; mount it first")
    with (engine := create_postgres_engine(url)).begin() as connection:
        if get_revision(connection) != schema.REVISION:
            raise InputError(
                f"{url.database}: not set up for this release; run `floor init` at the centre"
            )
        if (
            enrolled_kind := connection.scalar(
                select(stations.c.kind).where(stations.c.id == ledger.station)
            )
        ) not in (None, kind):
            raise InputError(
                f"{directory.path}: enrolled as a {enrolled_kind} already; "
                f"a {kind} needs its own directory"
            )
        row = {
            "id": ledger.station,
            "kind": kind,
            "public_key": keys.encode_key_hex(ledger.key.public_key()),
        }
        upsert_rows(connection, stations, [row])
        if kind != "centre":
            public_key = DeviceKey.load_or_create(ledger.station).public_key_hex
            key_row = {"station": ledger.station, "public_key": public_key}
            upsert_rows(connection, device_keys, [key_row], ["public_key"])
        driver = connection.connection.driver_connection
        assert isinstance(driver, Driver)
        # Hashed here, so that the password is in no statement and no server's log.
        hashed = driver.pgconn.encrypt_password(
            password.encode(), role.encode(), b"scram-sha-256"
        ).decode()
        verb = "ALTER" if _has_role(connection, role) else "CREATE"
        connection.exec_driver_sql(f"{verb} ROLE {role} LOGIN PASSWORD '{hashed}'")
        connection.exec_driver_sql(f"GRANT feltsight_{kind}s TO {role}")
    engine.dispose()
    station_url = url.set(
        drivername="postgresql", username=role, password=password
    ).difference_update_query(["password", "user", "passfile"])
    settings = ConnectionSettings(
        kind=kind,
        url=station_url.render_as_string(hide_password=False),
        archive=str(archive.resolve()) if archive else None,
    )
    if archive and not directory.archived.exists():
        write_private_file(directory.archived, b"0")
    elif not archive:
        directory.archived.unlink(missing_ok=True)
    settings.save_to(directory)
    if kind != "centre":
        UserStore(ledger).store_floor_staff()
    return settings
