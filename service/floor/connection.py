"""Connections to the central database."""

import ipaddress
from pathlib import Path
from typing import Literal, Self

import tomli_w
from psycopg.errors import LockNotAvailable
from sqlalchemy import URL, Engine, ExceptionContext, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError

from engine.errors import InputError
from engine.settings_files import SettingsModel, read_toml, validate_model
from ledger.data_directory import DataDirectory, write_private_file

StationKind = Literal["table", "desk", "centre"]
# An unresponsive server times out in seconds. The system default is 15 minutes.
_TIMEOUT_OPTIONS = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
# The server gives up on a client that was cut off just as soon. Its default is two hours.
_SERVER_SETTINGS = {
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# Keepalives do not detect a frozen client, or one behind a proxy, that holds its locks.
_WRITER_SETTINGS = {"idle_in_transaction_session_timeout": "10s", "lock_timeout": "2s"}
# Those limits do not apply to a session that was cut off in the middle of a statement.
_END_ABANDONED_SESSIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = current_user AND application_name = current_setting('application_name')
        AND wait_event = 'ClientRead' AND xact_start IS NOT NULL
        AND state_change < clock_timestamp() - interval '2 seconds'
"""


def _is_loopback_url(url: URL) -> bool:
    hosts = [
        url.host,
        *url.normalized_query.get("host", ()),
        *url.normalized_query.get("hostaddr", ()),
    ]

    def is_local(host: str) -> bool:
        try:
            return (
                host == "localhost"
                or host.startswith("/")
                or ipaddress.ip_address(host).is_loopback
            )
        except ValueError:
            return False

    host_names = [part for host in hosts if host for part in host.split(",")]
    return bool(host_names) and all(map(is_local, host_names))


def parse_server_url(text: str) -> URL:
    """Parse `text`. For a remote host, `sslmode` defaults to verify-full."""
    try:
        url = make_url(text.strip())
    except ArgumentError, ValueError:
        url = None
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise InputError("the server's URL must look like postgresql://USER@HOST:5432/DATABASE")
    if not (url.host or "host" in url.query):
        raise InputError("the server's URL must name its host")
    tls_options = {} if _is_loopback_url(url) else {"sslmode": "verify-full"}
    return url.set(
        drivername="postgresql+psycopg", query=_TIMEOUT_OPTIONS | tls_options | dict(url.query)
    )


def create_postgres_engine(url: URL, writer_name: str | None = None) -> Engine:
    """A service that takes locks passes `writer_name`, which puts time limits on its sessions."""
    settings = _SERVER_SETTINGS
    if writer_name:
        settings = settings | _WRITER_SETTINGS | {"application_name": writer_name}
    # The ping replaces the connections that a restart of the server has closed.
    engine = create_engine(url, pool_size=2, max_overflow=6, pool_pre_ping=True)

    @event.listens_for(engine, "connect")
    def configure_session(connection: DBAPIConnection, _: object) -> None:
        cursor = connection.cursor()
        for setting in settings.items():
            cursor.execute("SELECT set_config(%s, %s, false)", setting)
        if writer_name:
            cursor.execute(_END_ABANDONED_SESSIONS)
        connection.commit()

    if writer_name:

        @event.listens_for(engine, "handle_error")
        def reconnect_after_lock_timeout(context: ExceptionContext) -> None:
            if isinstance(context.original_exception, LockNotAvailable):
                context.is_disconnect = True

    return engine


class ConnectionSettings(SettingsModel):
    """The contents of `floor.toml` or `centre.toml`."""

    format: Literal[1] = 1
    kind: StationKind
    url: str
    archive: str | None = None

    @classmethod
    def load_from(cls, directory: DataDirectory) -> Self:
        for path in (directory.centre, directory.floor):
            if path.exists():
                return validate_model(cls, read_toml(path), path)
        raise InputError(f"{directory.path}: not part of a floor; see `feltsight floor --help`")

    def save_to(self, directory: DataDirectory) -> None:
        path = directory.centre if self.kind == "centre" else directory.floor
        write_private_file(path, tomli_w.dumps(self.model_dump(exclude_none=True)).encode())

    def create_engine(self, writer_name: str | None = None) -> Engine:
        return create_postgres_engine(parse_server_url(self.url), writer_name)

    @property
    def archive_path(self) -> Path | None:
        return Path(self.archive) if self.archive else None
