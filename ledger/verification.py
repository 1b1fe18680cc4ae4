"""Verifies a data directory: the chain, what is derived from it, and the recordings."""

import itertools
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from sqlalchemy import Connection, Engine, Table, func, select, text

from engine.errors import InputError
from ledger import keys, schema
from ledger.chain import Body, ChainHead, Event, compute_sha256
from ledger.data_directory import DataDirectory
from ledger.database import STORE_ERRORS, describe_error, get_revision, open_sqlite
from ledger.images import get_deleted_image_id
from ledger.projection import project_events
from ledger.store import parse_signed_head
from ledger.users import compute_fingerprint, select_user_rows
from ledger.video_recorder import hash_file

_MAX_ERRORS = 50
_BATCH_SIZE = 2000
# Recordings follow a clock step when the round under way has ended.
_MAX_REDATING_DELAY_MS = 600_000
VerificationProgress = Callable[[int, int], object]


@dataclass
class VerificationResult:
    """`key` is the signing key. `is_trusted` is true if the caller supplied trusted keys."""

    key: str = ""
    is_trusted: bool = False
    round_count: int = 0
    segment_count: int = 0
    unsealed_count: int = 0
    exported_by_key: str | None = None
    errors: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors

    def to_json_object(self) -> Body:
        """What `verify --json` prints."""
        return {
            "ok": self.ok,
            "key": self.key,
            "trusted": self.is_trusted,
            "rounds": self.round_count,
            "segments": self.segment_count,
            "unsealed": self.unsealed_count,
            "exported_by_key": self.exported_by_key,
            "faults": self.errors,
        }

    def add_error(self, message: str | None) -> None:
        if message and len(self.errors) < _MAX_ERRORS:
            self.errors.append(message)

    def check_key(
        self, key: Ed25519PublicKey, trusted_keys: Sequence[Ed25519PublicKey], subject: str
    ) -> None:
        if trusted_keys and key not in trusted_keys:
            self.add_error(
                f"{subject} is signed by {keys.encode_key_hex(key)}, "
                "which is not a key that was given"
            )


def _describe_row(table: Table, row: Sequence[object]) -> str:
    values = dict(zip(table.c.keys(), row, strict=True))
    return f"round {values['number']}" if "number" in values else f"the recording {values['name']}"


def _compare_tables(actual: Connection, expected: Connection, table: Table) -> Iterator[str]:
    ordered, size = select(table).order_by(*table.primary_key), len(table.primary_key)
    actual_rows, expected_rows = (
        iter(connection.execute(ordered)) for connection in (actual, expected)
    )
    a, b = next(actual_rows, None), next(expected_rows, None)
    while a or b:
        if a and b and a[:size] == b[:size]:
            if a != b:
                yield f"{_describe_row(table, b)} was changed in the table `{table.name}`"
            a, b = next(actual_rows, None), next(expected_rows, None)
        elif b and (not a or b[:size] < a[:size]):
            yield f"{_describe_row(table, b)} was removed from the table `{table.name}`"
            b = next(expected_rows, None)
        elif a:
            yield f"{_describe_row(table, a)} is in the table `{table.name}`, but not in the chain"
            a = next(actual_rows, None)


class _LedgerVerifier:
    def __init__(
        self, directory: DataDirectory, key: Ed25519PublicKey, result: VerificationResult
    ) -> None:
        self._directory, self._key, self._result = directory, key, result
        self._users_fingerprint = compute_fingerprint([])
        # A missing image is an error unless a later event logs its deletion.
        self._missing_blobs: dict[str, str] = {}
        self._unreadable_names: set[str] = set()
        self._clock_jump_ms: int | None = None
        self._last_seq = 0

    def check_chain(
        self, actual: Connection, expected: Connection, head: bytes, progress: VerificationProgress
    ) -> None:
        columns, last, add = schema.events.c, ChainHead(), self._result.add_error
        total, end = (
            actual.scalar(select(func.max(columns.seq))) or 0,
            parse_signed_head(head, self._key),
        )
        add(None if end else "the file `head` is missing or was changed")
        rows = actual.execute(select(schema.events).order_by(columns.station, columns.seq))
        for batch in rows.partitions(_BATCH_SIZE):
            valid_events = []
            for event in map(Event.from_row, batch):
                message = event.find_chain_error(last, self._key)
                add(message)
                if message and not event.is_signed(self._key):
                    last = ChainHead(last.seq + 1)
                    continue
                valid_events.append(event)
                last = event.head
                if end and end.seq == last.seq and end != last:
                    add(f"{event} does not match the file `head`")
                if event.kind == "cut_short":
                    add(f"{event} records that the ledger had been cut short, or `head` lost")
                elif event.kind == "people":
                    self._users_fingerprint = event.details["fingerprint"]
                elif event.kind == "unreadable_segment":
                    self._unreadable_names.add(event.details["name"])
                elif event.kind == "clock":
                    self._clock_jump_ms = event.at_ms
            project_events(expected, valid_events)
            self._check_blobs(actual, valid_events)
            progress(last.seq, total)
        self._last_seq = last.seq
        for description in dict.fromkeys(self._missing_blobs.values()):
            add(f"an image or setting of {description} is missing")
        if end and end.seq > last.seq:
            add(f"events {last.seq + 1} to {end.seq} are missing from the end of the ledger")

    def _check_blobs(self, actual: Connection, events: Sequence[Event]) -> None:
        columns = schema.blobs.c
        unverified = {name: event for event in events for name in event.details.get("blobs", ())}
        names = iter(list(unverified))
        while batch_names := list(itertools.islice(names, 500)):
            stored = select(columns.sha256, columns.content).where(
                columns.station == keys.get_station_id(self._key), columns.sha256.in_(batch_names)
            )
            for name, content in actual.execute(stored):
                event = unverified.pop(name)
                if not (isinstance(content, bytes) and compute_sha256(content) == name):
                    self._result.add_error(f"an image or setting of {event} was changed")
        for event in events:
            for name in unverified.keys() & event.details.get("blobs", ()):
                self._missing_blobs[get_deleted_image_id(name)] = str(event)
            if event.kind == "images_deleted":
                for image_id in event.details["images"]:
                    self._missing_blobs.pop(image_id, None)

    def check_tables(self, actual: Connection, expected: Connection) -> None:
        for table in schema.DERIVED_TABLES:
            for message in itertools.islice(_compare_tables(actual, expected, table), _MAX_ERRORS):
                self._result.add_error(message)
        if compute_fingerprint(select_user_rows(actual)) != self._users_fingerprint:
            self._result.add_error("the people, their roles or their passwords were changed")
        finished = select(func.count()).where(~schema.rounds.c.open)
        self._result.round_count = expected.scalar(finished) or 0

    def check_recordings(
        self,
        actual: Connection,
        expected: Connection,
        files: set[str],
        progress: VerificationProgress,
    ) -> None:
        # Hashing takes long, and an open transaction would keep a running table's journal growing.
        actual.rollback()
        root, newest = self._directory.recordings, dict[str, int]()
        total = expected.scalar(select(func.count()).select_from(schema.segments)) or 0
        for done, segment in enumerate(
            expected.execute(select(schema.segments).order_by("seq")), 1
        ):
            files.discard(segment.name)
            camera = segment.name.rsplit("/", 2)[0]
            newest[camera] = segment.start_ms
            if not segment.deleted:
                self._result.segment_count += 1
                problem = _find_file_problem(root / segment.name, segment.sha256)
                if problem and not self._has_expired_meanwhile(actual, segment.name):
                    self._result.add_error(f"the recording {segment.name} {problem}")
            progress(done, total)
        for name in sorted(files):
            if self._may_be_unsealed(name, newest.get(name.rsplit("/", 2)[0], 0)):
                self._result.unsealed_count += 1
            else:
                self._result.add_error(f"the recording {name} is not in the ledger")

    def _has_expired_meanwhile(self, actual: Connection, name: str) -> bool:
        """Whether a running table has logged the deletion of `name` since the chain was read."""
        columns = schema.events.c
        statement = select(schema.events).where(
            columns.kind == "deleted", columns.seq > self._last_seq
        )
        events = list(map(Event.from_row, actual.execute(statement)))
        actual.rollback()
        return any(e.is_signed(self._key) and name in e.details["names"] for e in events)

    def _may_be_unsealed(self, name: str, last_sealed_ms: int) -> bool:
        """An open segment is newer than the last sealed one, unless the clock was just set back."""
        if not (stem := Path(name).stem).isdecimal():
            return False
        jump_ms = self._clock_jump_ms
        follows_jump = jump_ms is not None and abs(int(stem) - jump_ms) < _MAX_REDATING_DELAY_MS
        return int(stem) > last_sealed_ms or follows_jump or name in self._unreadable_names


def _find_file_problem(path: Path, sha256: str) -> str | None:
    try:
        return None if hash_file(path) == sha256 else "was changed"
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read: {describe_error(error)}"


def _open_for_reading(path: Path, scratch_directory: Path) -> Engine:
    """SQLite creates two files beside a database to read it, which a read-only backup forbids."""
    wal_path, index_path = (path.with_name(f"{path.name}-{suffix}") for suffix in ("wal", "shm"))
    if os.access(path.parent, os.W_OK) or (wal_path.exists() and index_path.exists()):
        return open_sqlite(path, read_only=True)
    if not wal_path.exists():
        return open_sqlite(path, read_only=True, immutable=True)
    for source in (path, wal_path):
        shutil.copyfile(source, scratch_directory / source.name)
    return open_sqlite(scratch_directory / path.name, read_only=True)


def verify_directory(
    path: Path,
    trusted_keys: Sequence[Ed25519PublicKey] = (),
    progress: VerificationProgress = lambda *_: None,
) -> VerificationResult:
    """Verify the data directory at `path` without modifying it. The table may be running."""
    directory, result = DataDirectory(path), VerificationResult(is_trusted=bool(trusted_keys))
    if not (directory.ledger.exists() or directory.public_key.exists()):
        raise InputError(f"{path}: not a data directory: there is no {directory.ledger.name} in it")
    try:
        key = keys.load_public_key(directory.public_key)
        result.key = keys.encode_key_hex(key)
        result.check_key(key, trusted_keys, "this directory")
        if directory.public_key.read_bytes() != keys.encode_public_pem(key):
            result.add_error(f"{directory.public_key.name} was changed")
        if (
            directory.private_key.exists()
            and keys.load_private_key(directory.private_key).public_key() != key
        ):
            result.add_error(
                f"{directory.private_key.name} does not match {directory.public_key.name}"
            )
        _verify_ledger(directory, _LedgerVerifier(directory, key, result), key, result, progress)
    except InputError as error:
        result.add_error(str(error))
    except (*STORE_ERRORS, TypeError, ValueError) as error:
        result.add_error(f"the ledger is damaged, or cannot be read: {describe_error(error)}")
    return result


def _verify_ledger(
    directory: DataDirectory,
    verifier: _LedgerVerifier,
    key: Ed25519PublicKey,
    result: VerificationResult,
    progress: VerificationProgress,
) -> None:
    # A running table only appends, so the head and files are read before the database.
    head = directory.head.read_bytes() if directory.head.exists() else b""
    files = {
        p.relative_to(directory.recordings).as_posix() for p in directory.recordings.rglob("*.*")
    }
    if parse_signed_head(head, key) == ChainHead() and not directory.ledger.exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        sqlite3.connect(Path(scratch) / "rebuilt.sqlite").close()
        stored, rebuilt = (
            _open_for_reading(directory.ledger, Path(scratch)),
            open_sqlite(Path(scratch) / "rebuilt.sqlite"),
        )
        try:
            with stored.connect() as actual, rebuilt.connect() as expected:
                if (version := get_revision(actual)) is None and parse_signed_head(
                    head, key
                ) == ChainHead():
                    return
                # What is verified has not changed since the first format.
                if not (version and version <= schema.REVISION):
                    raise InputError(f"the ledger's format is {version}, not {schema.REVISION}")
                for (line,) in actual.execute(text("PRAGMA integrity_check(5)")):
                    result.add_error(
                        None if line == "ok" else f"the ledger's file is damaged: {line}"
                    )
                schema.metadata.create_all(expected, schema.DERIVED_TABLES)
                verifier.check_chain(actual, expected, head, progress)
                verifier.check_tables(actual, expected)
                verifier.check_recordings(actual, expected, files, progress)
        finally:
            stored.dispose()
            rebuilt.dispose()
