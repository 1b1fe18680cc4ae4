"""Sends a station's events to the centre and its video to the archive, in the background."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Self

from filelock import FileLock
from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.dialects import postgresql

from engine.errors import InputError
from ledger import schema
from ledger.chain import Body, Event, PendingEvent
from ledger.data_directory import create_private_directory, read_cursor, write_private_file
from ledger.database import describe_error, upsert_rows
from ledger.store import INSERT_EVENT, SELECT_STATION_EVENTS, Ledger, get_chain_head, sign_head
from ledger.users import UserStore
from service.floor.central_schema import SERVER_NOW_MS, heartbeats
from service.floor.connection import ConnectionSettings
from service.floor.staff_lists import fetch_staff_list

log = logging.getLogger(__name__)
_POLL_INTERVAL_S = 0.2
HEARTBEAT_INTERVAL_S = 10.0
_FETCH_INTERVAL_S = 30.0
_RETRY_INTERVAL_S = 1.0
_ARCHIVE_INTERVAL_S = 2.0
_BATCH_SIZE = 200
_SHUTDOWN_TIMEOUT_S = 3.0
_SEQ = schema.events.c.seq
_SELECT_LAST_SEQ = SELECT_STATION_EVENTS.with_only_columns(func.max(_SEQ))
_SELECT_PENDING = (
    SELECT_STATION_EVENTS.where(bindparam("after") < _SEQ).order_by(_SEQ).limit(_BATCH_SIZE)
)
_SELECT_BLOBS = select(schema.blobs).where(
    schema.blobs.c.station == bindparam("station"),
    schema.blobs.c.sha256.in_(bindparam("names", expanding=True)),
)
_INSERT_HEARTBEAT = postgresql.insert(heartbeats).values(at_ms=SERVER_NOW_MS)
_UPSERT_HEARTBEAT = _INSERT_HEARTBEAT.on_conflict_do_update(
    index_elements=["station"],
    set_={name: _INSERT_HEARTBEAT.excluded[name] for name in ("at_ms", "head", "alarms")},
)


class Destination(StrEnum):
    CENTRE = "The centre"
    ARCHIVE = "The archive"


class Forwarder:
    """Resumes from the centre's last sequence number, so each event is stored exactly once."""

    def __init__(self, ledger: Ledger, alarms: Callable[[], Sequence[str]] = list) -> None:
        self._ledger, self._get_alarms, self._settings = (
            ledger,
            alarms,
            ConnectionSettings.load_from(ledger.directory),
        )
        self._engine = self._settings.create_engine("feltsight forwarder")
        self._stop_event, self._head_path = threading.Event(), ledger.directory.head
        self._process_lock = FileLock(ledger.directory.path / "forwarding.lock", 5, 0o600)
        self._sent_state: object = None
        self._has_archived = False
        self._last_heartbeat_s = self._last_fetch_s = -float("inf")
        self.errors: dict[Destination, str] = {}
        jobs = [(self._forward_events, Destination.CENTRE, _POLL_INTERVAL_S)]
        jobs += (
            [(self._archive_segments, Destination.ARCHIVE, _ARCHIVE_INTERVAL_S)]
            if self._settings.archive
            else []
        )
        self._threads = [
            threading.Thread(target=self._run_loop, args=job, daemon=True) for job in jobs
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        for thread in self._threads:
            thread.join(_SHUTDOWN_TIMEOUT_S)
        self._engine.dispose()

    def _run_loop(
        self, job: Callable[[], bool], destination: Destination, interval_s: float
    ) -> None:
        """Call `job` every `interval_s`, or at once if it returns that more work is pending."""
        while True:
            is_final_iteration = self._stop_event.is_set()
            try:
                has_more, wait_s = job(), interval_s
                self.errors.pop(destination, None)
            except Exception as error:
                has_more, wait_s = False, max(interval_s, _RETRY_INTERVAL_S)
                if destination not in self.errors:
                    log.warning("%s cannot be reached: %s", destination, describe_error(error))
                self.errors[destination] = f"{destination} cannot be reached"
            if not has_more:
                if is_final_iteration:
                    return
                self._stop_event.wait(wait_s)

    def _forward_events(self) -> bool:
        now = time.monotonic()
        alarms = [
            *self._get_alarms(),
            *(t for name, t in list(self.errors.items()) if name is not Destination.CENTRE),
        ]
        state = self._head_path.read_bytes(), alarms
        if state == self._sent_state and now - self._last_heartbeat_s < HEARTBEAT_INTERVAL_S:
            return False
        with self._process_lock, self._engine.begin() as central:
            has_more = self._send_batch(central, alarms)
        self._sent_state, self._last_heartbeat_s = None if has_more else state, now
        if now - self._last_fetch_s > _FETCH_INTERVAL_S and self._settings.kind != "centre":
            self.fetch_users_and_marks()
        return has_more

    def _send_batch(self, central: Connection, alarms: Sequence[str]) -> bool:
        own = {"station": self._ledger.station}
        central_seq = central.scalar(_SELECT_LAST_SEQ, own) or 0
        with self._ledger.engine.connect() as local:
            events = list(
                map(Event.from_row, local.execute(_SELECT_PENDING, own | {"after": central_seq}))
            )
            events_with_blobs = (event for event in events if '"blobs"' in event.body)
            if names := {
                name for event in events_with_blobs for name in event.details.get("blobs", ())
            }:
                blobs = local.execute(_SELECT_BLOBS, own | {"names": list(names)}).mappings()
                upsert_rows(central, schema.blobs, map(dict, blobs))
            has_more = len(events) == _BATCH_SIZE
            last = (
                events[-1].head
                if events and not has_more
                else get_chain_head(local, own["station"])
            )
        if events:
            central.execute(INSERT_EVENT, [event.row for event in events])
        # In the events' transaction, so that the central head never lags the central events.
        heartbeat = {"head": sign_head(last, self._ledger.key), "alarms": json.dumps(alarms)}
        central.execute(_UPSERT_HEARTBEAT, own | heartbeat)
        return has_more

    def fetch_users_and_marks(self) -> bool:
        """Copy the floor's flags and holds on this station's rounds, and the staff list.

        Return whether the centre has published a staff list for this station.
        """
        ledger, marks = self._ledger, schema.marks.c
        statement = select(schema.marks).where(marks.on, marks.reel.startswith(ledger.station))
        with self._engine.connect() as central:
            mark_rows = central.execute(statement.order_by(marks.number)).all()
            central_seq = central.scalar(_SELECT_LAST_SEQ, {"station": ledger.station}) or 0
        marked_rounds: Body = {}
        for mark in mark_rows:
            marked_rounds.setdefault(mark.reel, {}).setdefault(mark.kind, []).append(mark.number)
        known = ledger.get_latest_event("floor_marks")
        if marked_rounds != (known.details if known else {}):
            ledger.append_events(PendingEvent("floor_marks", marked_rounds))
        if central_seq != read_cursor(ledger.directory.forwarded):
            write_private_file(ledger.directory.forwarded, str(central_seq).encode())
        self._last_fetch_s = time.monotonic()
        with self._engine.begin() as central:
            user_rows = fetch_staff_list(central, ledger.station)
        UserStore(ledger).store_floor_staff(user_rows)
        return user_rows is not None

    def _archive_segments(self) -> bool:
        directory, columns = self._ledger.directory, schema.segments.c
        archive = self._settings.archive_path
        if not (archive and archive.is_dir()):
            raise InputError(f"{archive}: not mounted")
        pending = select(columns.seq, columns.name, columns.deleted).where(
            columns.station == self._ledger.station, columns.seq > read_cursor(directory.archived)
        )
        with self._ledger.engine.connect() as local:
            segments = local.execute(pending.order_by(columns.seq).limit(20)).all()
        for seq, name, is_deleted in segments:
            if not is_deleted and (content := self._read_segment(name)) is not None:
                day_directory = create_private_directory((archive / name).parent)
                if not self._has_archived:
                    # The previous process may have been killed while it copied this segment.
                    for partial_path in day_directory.glob(".*.partial"):
                        partial_path.unlink()
                    self._has_archived = True
                write_private_file(archive / name, content)
            write_private_file(directory.archived, str(seq).encode())
        return bool(segments)

    def _read_segment(self, name: str) -> bytes | None:
        """An unreadable segment is logged and skipped, so that it does not block later ones."""
        try:
            return (self._ledger.directory.recordings / name).read_bytes()
        except OSError as error:
            log.warning("The recording %s cannot be archived: %s", name, describe_error(error))
            body = {"name": name, "error": describe_error(error)}
            self._ledger.append_events(PendingEvent("unreadable_segment", body))
            return None
