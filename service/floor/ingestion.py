"""The centre's service: verifies forwarded events, then adds them to the search tables."""

import itertools
import logging
import re
import threading
import time
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, func, select, true, update
from sqlalchemy.exc import DataError, IntegrityError, ProgrammingError

from ledger import keys, schema
from ledger.chain import AnyRow, ChainHead, Event
from ledger.database import describe_error
from ledger.projection import project_events
from ledger.store import Ledger, parse_signed_head
from ledger.users import UserStore
from service.floor.central_schema import heartbeats, stations
from service.floor.connection import ConnectionSettings
from service.floor.retention import apply_floor_retention
from service.floor.staff_lists import publish_staff_lists

log = logging.getLogger(__name__)
_POLL_INTERVAL_S = 0.15
_MAINTENANCE_INTERVAL_S = 2.0
_RETENTION_INTERVAL_S = 3600.0
_MAX_EVENTS_PER_STATION = 100
# Checking a batch must take far less than the server's limit on an idle transaction.
_MAX_EVENTS_PER_BATCH = 2000
_REVIEW_KINDS = "note", "annotation", "flag", "hold", "reviewed"
_SEGMENT_NAME = re.compile(r"[0-9a-f]{16}(-\d+)?/camera-\d/\d{4}-\d\d-\d\d/\d+\.mp4")
_MALFORMED_EVENT_ERRORS = (
    DataError,
    IntegrityError,
    ProgrammingError,
    LookupError,
    TypeError,
    ValueError,
    ArithmeticError,
    AttributeError,
)
_ACQUIRE_INGESTION_LOCK = select(func.pg_advisory_xact_lock(1))
_NEW_EVENTS = (
    select(schema.events)
    .where(schema.events.c.station == stations.c.id, schema.events.c.seq > stations.c.checked_seq)
    .order_by(schema.events.c.seq)
    .limit(_MAX_EVENTS_PER_STATION)
    .lateral()
)
_SELECT_UNCHECKED = (
    select(_NEW_EVENTS)
    .select_from(stations.join(_NEW_EVENTS, true()))
    .where(stations.c.fault.is_(None))
    .order_by(_NEW_EVENTS.c.seq - stations.c.checked_seq)
    .limit(_MAX_EVENTS_PER_BATCH)
)


def _find_permission_error(event: Event, kind: str) -> str | None:
    """A station writes its own rounds. Only a desk or the centre may mark another's."""
    is_own_recording = (event.reel or event.station).partition("-")[0] == event.station
    if not is_own_recording and (kind == "table" or event.kind not in _REVIEW_KINDS):
        return f"{event} is about another table"
    if event.kind == "segment":
        name = str(event.details.get("name"))
        if not (_SEGMENT_NAME.fullmatch(name) and name.startswith(f"{event.reel}/")):
            return f"{event} names a file outside its own recordings"
    return (
        f"{event} records that its ledger had been cut short" if event.kind == "cut_short" else None
    )


class IngestionService:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._settings = ledger, ConnectionSettings.load_from(ledger.directory)
        self.engine = self._settings.create_engine("feltsight centre")

    def run_loop(self, stop_event: threading.Event) -> None:
        maintenance_due_s, retention_due_s, error_message = 0.0, 0.0, ""
        retention_thread: threading.Thread | None = None
        while not stop_event.is_set():
            try:
                busy = self.check_events()
                if time.monotonic() > maintenance_due_s:
                    self.check_heads()
                    self.publish_staff()
                    maintenance_due_s = time.monotonic() + _MAINTENANCE_INTERVAL_S
                if time.monotonic() > retention_due_s and not (
                    retention_thread and retention_thread.is_alive()
                ):
                    (
                        retention_thread := threading.Thread(
                            target=self._apply_retention, daemon=True
                        )
                    ).start()
                    retention_due_s = time.monotonic() + _RETENTION_INTERVAL_S
                error_message = ""
            except Exception as error:
                if not error_message:
                    log.warning("The central ledger cannot be reached: %s", describe_error(error))
                busy, error_message = False, describe_error(error)
            if not busy:
                stop_event.wait(_POLL_INTERVAL_S)
        self.engine.dispose()

    def _apply_retention(self) -> None:
        # Its own engine: it waits for the centre's ledger, and must not count as abandoned.
        engine = self._settings.create_engine()
        try:
            apply_floor_retention(self._ledger, engine, self._settings.archive_path)
        except Exception as error:
            log.warning("Expired video and images were not deleted: %s", describe_error(error))
        finally:
            engine.dispose()

    def check_events(self) -> bool:
        """Ingest one batch per station. Return whether more events are pending."""
        with self.engine.begin() as connection:
            connection.execute(_ACQUIRE_INGESTION_LOCK)
            rows = connection.execute(_SELECT_UNCHECKED)
            arrived = sorted(map(Event.from_row, rows), key=lambda e: (e.station, e.seq))
            batches = {
                name: list(station_events)
                for name, station_events in itertools.groupby(arrived, lambda e: e.station)
            }
            if not batches:
                return False
            senders = select(stations).where(stations.c.id.in_(batches))
            station_rows = {row.id: row for row in connection.execute(senders)}
            valid_events = {
                name: self._get_valid_prefix(connection, station_rows[name], station_events)
                for name, station_events in batches.items()
            }
            if not self._ingest_events(connection, station_rows, valid_events):
                for name, station_events in valid_events.items():
                    if not self._ingest_events(connection, station_rows, {name: station_events}):
                        self._record_chain_error(
                            connection,
                            name,
                            f"an event from {station_events[0].seq} on is malformed",
                        )
        return len(arrived) == _MAX_EVENTS_PER_BATCH or any(
            len(station_events) == _MAX_EVENTS_PER_STATION for station_events in batches.values()
        )

    def _get_valid_prefix(
        self, connection: Connection, station: AnyRow, events: Sequence[Event]
    ) -> list[Event]:
        key, last = keys.decode_key_hex(station.public_key), _get_checked_head(station)
        for n, event in enumerate(events):
            try:
                fault = event.find_chain_error(last, key) or _find_permission_error(
                    event, station.kind
                )
            except _MALFORMED_EVENT_ERRORS:
                fault = f"{event} is malformed"
            if fault:
                self._record_chain_error(connection, station.id, fault)
                return list(events[:n])
            last = event.head
        return list(events)

    def _ingest_events(
        self,
        connection: Connection,
        station_rows: dict[str, AnyRow],
        valid_events: dict[str, list[Event]],
    ) -> bool:
        # A table deletes only its local files. Only the centre deletes from the archive.
        projected_events = [
            e
            for name, station_events in valid_events.items()
            for e in station_events
            if e.kind != "deleted" or station_rows[name].kind == "centre"
        ]
        try:
            with connection.begin_nested():
                project_events(connection, projected_events)
                ends = [
                    {
                        "own": name,
                        "checked_seq": station_events[-1].seq,
                        "checked_digest": station_events[-1].head.digest,
                        "name": _get_station_name(station_rows[name], station_events),
                    }
                    for name, station_events in valid_events.items()
                    if station_events
                ]
                if ends:
                    connection.execute(
                        update(stations).where(stations.c.id == bindparam("own")), ends
                    )
        except _MALFORMED_EVENT_ERRORS:
            return False
        return True

    def _record_chain_error(self, connection: Connection, station: str, fault: str) -> None:
        log.warning("Station %s: %s", station, fault)
        connection.execute(update(stations).where(stations.c.id == station).values(fault=fault))

    def check_heads(self) -> None:
        """Compare each station's signed chain head with its ingested events."""
        statement = select(stations, heartbeats.c.head).join(
            heartbeats, heartbeats.c.station == stations.c.id
        )
        with self.engine.begin() as connection:
            for station in connection.execute(statement.where(stations.c.fault.is_(None))).all():
                head, checked = (
                    parse_signed_head(station.head or b"", keys.decode_key_hex(station.public_key)),
                    _get_checked_head(station),
                )
                if head is None:
                    self._record_chain_error(
                        connection, station.id, "its heartbeat is not signed by its key"
                    )
                elif head.seq < checked.seq:
                    fault = f"its ledger was cut short, from {checked.seq} events to {head.seq}"
                    self._record_chain_error(connection, station.id, fault)
                elif head.seq == checked.seq and head != checked:
                    self._record_chain_error(
                        connection, station.id, f"its events up to {head.seq} were rewritten"
                    )

    def publish_staff(self) -> None:
        user_rows = UserStore(self._ledger).get_rows()
        with self.engine.begin() as connection:
            publish_staff_lists(connection, user_rows)


def _get_checked_head(station: AnyRow) -> ChainHead:
    return (
        ChainHead(station.checked_seq, station.checked_digest)
        if station.checked_seq
        else ChainHead()
    )


def _get_station_name(station: AnyRow, events: Sequence[Event]) -> str | None:
    names = [str(e.details["table"]) for e in events if e.kind == "setup" and e.reel == e.station]
    return names[-1] if names else station.name
