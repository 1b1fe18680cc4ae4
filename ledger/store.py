"""A station's own ledger: append-only, hash-chained and signed."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from filelock import FileLock
from sqlalchemy import Connection, bindparam, insert, select

from engine.errors import InputError
from ledger import keys, schema
from ledger.chain import Body, ChainHead, Event, PendingEvent
from ledger.data_directory import (
    DataDirectory,
    create_private_directory,
    open_private_file,
    write_private_file,
)
from ledger.database import STORE_ERRORS, describe_error, migrate_schema, open_sqlite, upsert_rows
from ledger.projection import project_events

_LOCK_TIMEOUT_S = 5.0
INSERT_EVENT = insert(schema.events)
SELECT_STATION_EVENTS = select(schema.events).where(schema.events.c.station == bindparam("station"))
_SELECT_LAST_EVENT = SELECT_STATION_EVENTS.order_by(schema.events.c.seq.desc()).limit(1)


def _encode_head(chain_head: ChainHead) -> bytes:
    return f"{chain_head.seq:020} {chain_head.digest.hex()}".encode()


def sign_head(chain_head: ChainHead, key: Ed25519PrivateKey) -> bytes:
    return _encode_head(chain_head) + b" " + key.sign(_encode_head(chain_head)).hex().encode()


def parse_signed_head(head: bytes, key: Ed25519PublicKey) -> ChainHead | None:
    """Return the chain head in `head`, or None unless it is validly signed by `key`."""
    try:
        seq, digest, signature = head.decode().split(" ")
        chain_head = ChainHead(int(seq), bytes.fromhex(digest))
        is_canonical = (
            head == _encode_head(chain_head) + b" " + bytes.fromhex(signature).hex().encode()
        )
        return (
            chain_head
            if is_canonical
            and keys.is_signed_by(key, bytes.fromhex(signature), _encode_head(chain_head))
            else None
        )
    except ValueError:
        return None


def get_chain_head(connection: Connection, station: str) -> ChainHead:
    row = connection.execute(_SELECT_LAST_EVENT, {"station": station}).first()
    return Event.from_row(row).head if row else ChainHead()


class Ledger:
    """Safe to open from several threads and processes. Writes are serialized by a lock."""

    def __init__(self, directory: DataDirectory) -> None:
        self.directory = directory
        if not any(create_private_directory(directory.path).iterdir()):
            directory.path.chmod(0o700)
        self._thread_lock = threading.Lock()
        # Older SQLite can corrupt a file that two connections write and checkpoint at once.
        self._process_lock = FileLock(directory.path / "writing.lock", _LOCK_TIMEOUT_S, 0o600)
        try:
            with self._process_lock:
                self._open_database()
        except STORE_ERRORS as error:
            raise InputError(
                f"{directory.path}: the ledger cannot be opened: {describe_error(error)}"
            ) from error

    def _open_database(self) -> None:
        directory = self.directory
        if not directory.private_key.exists():
            if directory.ledger.exists():
                raise InputError(f"{directory.private_key}: missing; restore it from a backup")
            key = Ed25519PrivateKey.generate()
            write_private_file(directory.public_key, keys.encode_public_pem(key.public_key()))
            write_private_file(directory.head, sign_head(ChainHead(), key))
            write_private_file(directory.private_key, keys.encode_private_pem(key))
        self.key = keys.load_private_key(directory.private_key)
        self.station = keys.get_station_id(self.key.public_key())
        if not directory.ledger.exists():
            open_private_file(directory.ledger).close()
        self.engine = open_sqlite(directory.ledger)
        with self.engine.begin() as connection:
            migrate_schema(connection, directory.ledger)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def begin_write(self) -> Iterator[tuple[Connection, Callable[[Sequence[PendingEvent]], None]]]:
        """Yield a transaction and a function that appends events. They are durable on exit."""
        with self._thread_lock, self._process_lock:
            with self.engine.begin() as connection:
                current_head = get_chain_head(connection, self.station)

                def add_events(pending_events: Sequence[PendingEvent]) -> None:
                    nonlocal current_head
                    events = []
                    for pending_event in pending_events:
                        events.append(
                            Event.sign_next(current_head, pending_event, self.station, self.key)
                        )
                        current_head = events[-1].head
                    if events:
                        connection.execute(INSERT_EVENT, [e.compressed_row for e in events])
                    blobs = (
                        {"station": self.station, "sha256": name, "content": content}
                        for pending_event in pending_events
                        for name, content in pending_event.blobs.items()
                    )
                    upsert_rows(connection, schema.blobs, blobs)
                    project_events(connection, events)

                add_events(self._detect_truncation(current_head))
                yield connection, add_events
            # The events are committed, so the caller must not retry. A stale head is still valid.
            with suppress(OSError):
                self._write_head(current_head)

    def _detect_truncation(self, current_head: ChainHead) -> list[PendingEvent]:
        """Return a `cut_short` event if the ledger was truncated, which new events would hide."""
        head = self.directory.head.read_bytes() if self.directory.head.exists() else b""
        if head.startswith(_encode_head(current_head)):
            return []
        chain_head = parse_signed_head(head, self.key.public_key())
        if chain_head and chain_head.seq < current_head.seq:
            return []
        return [
            PendingEvent(
                "cut_short", {"had": chain_head and chain_head.seq, "has": current_head.seq}
            )
        ]

    def _write_head(self, current_head: ChainHead) -> None:
        # In place, within one sector: a crash leaves the old head or the new, both valid.
        descriptor = os.open(self.directory.head, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, sign_head(current_head, self.key))
        finally:
            os.close(descriptor)

    def erase_deleted_content(self) -> None:
        """Empty the write-ahead log, which still holds the old pages of deleted rows."""
        with self._thread_lock, self._process_lock, closing(self.engine.raw_connection()) as driver:
            driver.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def append_events(self, *pending_events: PendingEvent) -> None:
        with self.begin_write() as (_, add_events):
            add_events(pending_events)

    def log_action(self, actor: str, action: str, details: Body | None = None) -> None:
        self.append_events(
            PendingEvent("action", {"who": actor, "action": action, "details": details or {}})
        )

    def get_latest_event(self, kind: str, reel: str | None = None) -> Event | None:
        columns = schema.events.c
        statement = select(schema.events).where(
            columns.kind == kind, columns.station == self.station
        )
        if reel:
            # The concatenation stops the query planner from choosing `events_by_round`.
            statement = statement.where(columns.reel + "" == reel)
        with self.engine.connect() as connection:
            row = connection.execute(statement.order_by(columns.seq.desc()).limit(1)).first()
        return Event.from_row(row) if row else None
