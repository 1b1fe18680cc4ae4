"""Queries and annotations on the stored rounds of one table or of a floor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from sqlalchemy import Engine, Executable, func, select, text

from engine.errors import InputError
from engine.round_json import Record
from ledger import schema
from ledger.chain import AnyRow, Body, Event, PendingEvent, get_time_ms
from ledger.config_snapshots import load_stored_config
from ledger.event_codec import decode_event, decode_image
from ledger.retention import POST_ROLL_MS, PRE_ROLL_MS
from ledger.search import RoundQuery
from ledger.store import Ledger
from ledger.users import MAY_REVIEW, User
from rounds.events import RoundEvent
from rounds.table_config import TableConfig
from vision.geometry import Array
from vision.video.file_sources import VideoSegment

MAX_SEARCH_RESULTS = 200
CENTRE_NAME = "Centre"
_MAX_SEGMENT_MS = 600_000
_MAX_SEGMENT_OVERLAP_MS = 1000
_MAX_NOTE_LENGTH = 4000
_AUDIT_LOG_KINDS = (
    "action", "login", "dealer", "people", "settings", "alarm", "setup", "deleted", "cut_short",
    "deck", "clock", "images_deleted", "unreadable_segment",
)  # fmt: skip


@dataclass(frozen=True)
class TableHealth:
    """A station's active alarms, and the verification error of its chain, if any."""

    name: str
    station: str
    alarms: tuple[str, ...]
    chain_error: str | None


@dataclass(frozen=True, eq=False)
class StoredRound:
    """A round with its events, video and alerts. Times in seconds are relative to `start_ms`."""

    repository: RoundRepository
    row: AnyRow
    events: list[Event]  # the round's events and the reviewers' annotations
    segments: Sequence[AnyRow]
    alerts: Sequence[AnyRow]
    marks: set[str]

    @property
    def title(self) -> str:
        return f"{self.row.table_name}, round {self.row.number}"

    @property
    def start_ms(self) -> int:
        return int(self.row.start_ms)

    @property
    def span_s(self) -> tuple[float, float]:
        return -PRE_ROLL_MS / 1000, (self.row.end_ms + POST_ROLL_MS - self.start_ms) / 1000

    @cached_property
    def final_event(self) -> Event:
        return next(
            e for e in self.events if (e.station, e.seq) == (self.row.station, self.row.seq)
        )

    @property
    def record(self) -> Record:
        return dict(self.final_event.details["record"])

    @property
    def notes(self) -> list[Event]:
        return sorted((e for e in self.events if e.kind == "note"), key=lambda e: e.at_ms)

    @cached_property
    def config(self) -> TableConfig:
        return load_stored_config(self.final_event.details, self.read_blob)

    @cached_property
    def round_events(self) -> list[RoundEvent]:
        """The decoded events, without their images."""
        return [
            decode_event(step, shift_s, lambda _: None)
            for step, shift_s in self.iterate_encoded_events()
        ]

    def iterate_encoded_events(self) -> Iterator[tuple[Body, float]]:
        for event in self.events:
            if event.kind in ("opened", "steps") and event.station == self.row.station:
                shift_s = (event.details["origin_ms"] - self.start_ms) / 1000
                yield from ((step, shift_s) for step in event.details["steps"])

    def read_blob(self, name: str) -> bytes:
        return self.repository.read_blob(self.row.station, name)

    def load_image(self, name: str) -> Array | None:
        return decode_image(self.read_blob(name))

    def get_segment_path(self, segment: AnyRow) -> Path:
        return self.repository.recordings_root / str(segment.name)

    def get_video_segments(self) -> list[list[VideoSegment]]:
        """Return the segments of each camera whose files still exist."""
        return [
            [
                VideoSegment(self.get_segment_path(s), (s.start_ms - self.start_ms) / 1000)
                for s in self.segments
                if s.camera == camera and self.get_segment_path(s).exists()
            ]
            for camera in range(len(self.config.profile.cameras))
        ]


def _drop_misdated(segments: Sequence[AnyRow], round_seq: int) -> list[AnyRow]:
    """After a clock was set back, two recordings have the same times. Keep the round's own.

    `segments` are in the order of the chain, and the result is in the order of time.
    """
    retained: list[AnyRow] = []
    for camera in {segment.camera for segment in segments}:
        runs: list[list[AnyRow]] = []
        for segment in (s for s in segments if s.camera == camera):
            if not runs or segment.start_ms < runs[-1][-1].end_ms - _MAX_SEGMENT_OVERLAP_MS:
                runs.append([])
            runs[-1].append(segment)
        own: list[AnyRow] = []
        for run in sorted(runs, key=lambda run: min(abs(s.seq - round_seq) for s in run)):
            own += [
                segment
                for segment in run
                if not any(
                    min(segment.end_ms, other.end_ms) - max(segment.start_ms, other.start_ms)
                    > _MAX_SEGMENT_OVERLAP_MS
                    for other in own
                )
            ]
        retained += own
    return sorted(retained, key=lambda segment: segment.start_ms)


class RoundRepository:
    """Reads from `engine`, and logs the views and annotations of `user` in the local `ledger`."""

    is_floor = False

    def __init__(
        self, ledger: Ledger, user: User, engine: Engine | None = None, root: Path | None = None
    ) -> None:
        user.require_role(MAY_REVIEW, "review")
        self.ledger, self.user = ledger, user
        self.engine, self.recordings_root = (
            engine or ledger.engine,
            root or ledger.directory.recordings,
        )

    def fetch_rows(self, statement: Executable) -> Sequence[AnyRow]:
        with self.engine.connect() as connection:
            return connection.execute(statement).all()

    def get_table_health(self) -> list[TableHealth]:
        return []

    def get_table_key(self, station: str) -> Ed25519PublicKey:
        return self.ledger.key.public_key()

    def log_action(self, action: str, **details: object) -> None:
        self.ledger.log_action(self.user.name, action, details)

    def search_rounds(self, query: RoundQuery, limit: int = MAX_SEARCH_RESULTS) -> Sequence[AnyRow]:
        return self.fetch_rows(query.select_newest(limit, has_hand_index=self.is_floor))

    def iterate_records(self, query: RoundQuery) -> Iterator[Record]:
        """Yield the record of every round that matches `query`, oldest first."""
        rounds, events = schema.rounds.c, schema.events.c
        statement = (
            select(schema.events)
            .join(schema.rounds, (events.station == rounds.station) & (events.seq == rounds.seq))
            .where(*query.build_conditions())
            .order_by(rounds.start_ms)
        )
        with self.engine.connect() as connection:
            for row in connection.execution_options(yield_per=500).execute(statement):
                yield Event.from_row(row).details["record"]

    def list_distinct_values(self, column: str) -> list[str]:
        """Return the distinct values of `column` in `rounds`, by a loose index scan."""
        value_column = schema.rounds.c[column]

        def select_next_value(name: Any) -> Any:
            return select(func.min(value_column)).where(value_column > name).scalar_subquery()

        values = select(select_next_value("").label("name")).cte(recursive=True)
        values = values.union_all(
            select(select_next_value(values.c.name)).where(values.c.name.is_not(None))
        )
        return [name for (name,) in self.fetch_rows(select(values)) if name]

    def get_unreviewed_alerts(self) -> Sequence[AnyRow]:
        """Return the unreviewed alerts, newest first."""
        queue = select(schema.alerts).where(text("reviewer IS NULL"))
        return self.fetch_rows(
            queue.order_by(schema.alerts.c.at_ms.desc()).limit(MAX_SEARCH_RESULTS)
        )

    def get_audit_log(self, from_ms: int, to_ms: int) -> list[Event]:
        columns = schema.events.c
        statement = select(schema.events).where(
            columns.kind.in_(_AUDIT_LOG_KINDS), columns.at_ms.between(from_ms, to_ms)
        )
        return [
            Event.from_row(r)
            for r in self.fetch_rows(statement.order_by(columns.at_ms.desc()).limit(2000))
        ]

    def read_blob(self, station: str, name: str) -> bytes:
        columns = schema.blobs.c
        rows = self.fetch_rows(
            select(columns.content).where(columns.station == station, columns.sha256 == name)
        )
        return bytes(rows[0].content) if rows else b""

    def get_events(self, station: str, *conditions: Any) -> list[Event]:
        statement = select(schema.events).where(schema.events.c.station == station, *conditions)
        return [
            Event.from_row(row) for row in self.fetch_rows(statement.order_by(schema.events.c.seq))
        ]

    def load_round(self, reel: str, number: int) -> StoredRound:
        def select_for_round(table: Any) -> Any:
            return select(table).where(table.c.reel == reel, table.c.number == number)

        if not (rows := self.fetch_rows(select_for_round(schema.rounds))):
            raise InputError(f"round {number} is not in this ledger")
        row, segments = rows[0], schema.segments.c
        events = map(Event.from_row, self.fetch_rows(select_for_round(schema.events)))
        overlapping = select(schema.segments).where(
            segments.reel == reel,
            segments.start_ms.between(
                row.start_ms - PRE_ROLL_MS - _MAX_SEGMENT_MS, row.end_ms + POST_ROLL_MS
            ),
            segments.end_ms >= row.start_ms - PRE_ROLL_MS,
        )
        marks = select_for_round(schema.marks).where(schema.marks.c.kind.in_(("flag", "hold")))
        return StoredRound(
            self,
            row,
            sorted(events, key=lambda event: (event.station, event.seq)),
            _drop_misdated(self.fetch_rows(overlapping.order_by(segments.seq)), row.seq),
            self.fetch_rows(select_for_round(schema.alerts)),
            {mark.kind for mark in self.fetch_rows(marks) if mark.on},
        )

    def view_round(self, reel: str, number: int) -> StoredRound:
        stored_round = self.load_round(reel, number)
        self.log_action("viewed", round=stored_round.title, reel=reel)
        return stored_round

    def _append_annotation(self, kind: str, row: AnyRow, **body: object) -> None:
        self.ledger.append_events(
            PendingEvent(kind, {"who": self.user.name} | body, row.reel, row.number)
        )

    def add_note(self, stored_round: StoredRound, note_text: str) -> None:
        if not 0 < len(note_text.strip()) <= _MAX_NOTE_LENGTH:
            raise InputError(f"a note is 1 to {_MAX_NOTE_LENGTH:,} characters")
        self._append_annotation("note", stored_round.row, text=note_text.strip())

    def add_annotation(self, stored_round: StoredRound, **body: object) -> None:
        """Store a reviewer's correction beside the round, and flag it to keep its video."""
        self._append_annotation("annotation", stored_round.row, **body)
        self.set_mark(stored_round, "flag", True)

    def set_mark(self, stored_round: StoredRound, kind: str, on: bool) -> None:
        """Set or clear a "flag" (longer retention) or a "hold" (indefinite retention)."""
        row = stored_round.row
        previous = select(schema.marks.c.at_ms).filter_by(
            kind=kind, reel=row.reel, number=row.number
        )
        # The latest mark wins, so this one must follow any that a wrong clock dated later.
        order_ms = max([get_time_ms(), *(mark.at_ms + 1 for mark in self.fetch_rows(previous))])
        self._append_annotation(kind, row, on=on, order_ms=order_ms)

    def review_alert(self, alert: AnyRow, verdict: str) -> None:
        alert_fields = {name: getattr(alert, name) for name in ("kind", "seat", "detail")}
        body = alert_fields | {
            "table": alert.table_name,
            "raised_ms": alert.at_ms,
            "verdict": verdict,
        }
        self.ledger.append_events(
            PendingEvent("reviewed", {"who": self.user.name} | body, alert.reel, alert.number)
        )
