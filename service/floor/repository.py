"""Queries on the central database, for a surveillance desk."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from sqlalchemy import Engine, select

from engine.errors import InputError
from ledger import keys
from ledger.database import STORE_ERRORS
from ledger.repository import CENTRE_NAME, RoundRepository, TableHealth
from ledger.store import Ledger
from ledger.users import User
from service.floor.central_schema import SERVER_NOW_MS, heartbeats, stations
from service.floor.connection import ConnectionSettings
from service.floor.forwarder import HEARTBEAT_INTERVAL_S, Forwarder

_HEARTBEAT_TIMEOUT_MS = 3000 * HEARTBEAT_INTERVAL_S


def get_floor_health(engine: Engine) -> list[TableHealth]:
    """Return the status of each table, the centre, and each desk with a chain error."""
    heartbeat_columns = heartbeats.c
    joined = stations.outerjoin(heartbeats, heartbeat_columns.station == stations.c.id)
    with engine.connect() as connection:
        now_ms = connection.scalar(select(SERVER_NOW_MS))
        rows = connection.execute(
            select(stations, heartbeat_columns.at_ms, heartbeat_columns.alarms).select_from(joined)
        ).all()
    tables = []
    for row in rows:
        alarms = ["Not heard from"]
        if row.at_ms and now_ms - row.at_ms < _HEARTBEAT_TIMEOUT_MS:
            alarms = ["Its alarms cannot be read"]
            with suppress(ValueError, TypeError):
                alarms = [str(alarm) for alarm in json.loads(row.alarms)]
        if row.kind != "desk" or row.fault:
            name = row.name or (
                CENTRE_NAME if row.kind == "centre" else f"{row.kind.title()} {row.id[:8]}"
            )
            tables.append(TableHealth(name, row.id, tuple(alarms), row.fault))
    return tables


class FloorRepository(RoundRepository):
    is_floor = True

    def get_table_health(self) -> list[TableHealth]:
        return get_floor_health(self.engine)

    def get_table_key(self, station: str) -> Ed25519PublicKey:
        [row] = self.fetch_rows(select(stations.c.public_key).where(stations.c.id == station))
        return keys.decode_key_hex(row.public_key)


@contextmanager
def open_floor_repository(ledger: Ledger) -> Iterator[Callable[[User], RoundRepository] | None]:
    """Yield a repository factory, or None at a table, which can read only its own rounds."""
    settings = ConnectionSettings.load_from(ledger.directory)
    if settings.kind == "table":
        yield None
        return
    with ExitStack() as stack:
        stack.callback((engine := settings.create_engine()).dispose)
        # The centre's own events are forwarded by `floor watch`.
        if settings.kind == "desk":
            with suppress(*STORE_ERRORS, InputError):
                (forwarder := Forwarder(ledger)).fetch_users_and_marks()
            stack.enter_context(forwarder)
        yield partial(FloorRepository, ledger, engine=engine, root=settings.archive_path)
