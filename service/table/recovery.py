"""Reads a table's state after a restart: recent rounds, selected game and any open round."""

from dataclasses import dataclass
from functools import cache

from sqlalchemy import Executable, select

from engine.round_json import Record
from ledger import schema
from ledger.chain import Body, Event
from ledger.config_snapshots import load_stored_config
from ledger.event_codec import decode_event, decode_image
from ledger.store import Ledger
from rounds.session import TableSession
from rounds.table_config import TableConfig
from vision.geometry import Array

RECENT_ROUND_COUNT = 10


@dataclass(frozen=True)
class OpenRound:
    session: TableSession
    config_digests: Body
    dealer: str | None


class RecoveryState:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        rounds, events = schema.rounds.c, schema.events.c
        newest = (
            select(schema.events)
            .join(schema.rounds, (events.station == rounds.station) & (events.seq == rounds.seq))
            .where(rounds.reel == ledger.station)
            .order_by(rounds.number.desc())
        )
        self._rounds = [
            e.details for e in self._query_events(newest.limit(RECENT_ROUND_COUNT + 1))
        ][::-1]
        self._opened = self._get_latest_event("opened")
        self._batches = []
        if self._opened:
            statement = select(schema.events).where(
                events.reel == ledger.station, events.number == self._opened.number
            )
            since = sorted(self._query_events(statement), key=lambda event: event.seq)
            self._batches = [e for e in since if "steps" in e.details and e.seq >= self._opened.seq]

    def _query_events(self, statement: Executable) -> list[Event]:
        with self._ledger.engine.connect() as connection:
            return [Event.from_row(row) for row in connection.execute(statement)]

    def _get_latest_event(self, kind: str) -> Event | None:
        return self._ledger.get_latest_event(kind, self._ledger.station)

    def _load_blob(self, name: str) -> bytes:
        columns = schema.blobs.c
        statement = select(columns.content).where(
            columns.station == self._ledger.station, columns.sha256 == name
        )
        with self._ledger.engine.connect() as connection:
            return bytes(connection.scalar(statement) or b"")

    @property
    def finished_records(self) -> list[Record]:
        return [body["record"] for body in self._rounds if not body["open"]][-RECENT_ROUND_COUNT:]

    @property
    def next_number(self) -> int:
        return int(self._rounds[-1]["record"]["id"]) + 1 if self._rounds else 1

    @property
    def latest_ms(self) -> int:
        """The latest stored timestamp of this table, in epoch milliseconds."""
        segment = self._get_latest_event("segment")
        times = [segment.details["end_ms"] if segment else 0] + [r["end_ms"] for r in self._rounds]
        for event in self._batches[-1:]:
            times.append(event.details["origin_ms"] + 1000 * event.details["steps"][-1].get("t", 0))
        return int(max(times))

    @property
    def dealer(self) -> str | None:
        event = self._get_latest_event("dealer")
        return event.details["who"] if event else None

    def get_selected_config(self, profile: str, rules: str) -> TableConfig | None:
        """The game selected at the table, if the `profile` and `rules` digests are unchanged."""
        event = self._get_latest_event("game")
        if event and (event.details["profile"], event.details["instead_of"]) == (profile, rules):
            return load_stored_config(event.details, self._load_blob)
        return None

    def replay_open_round(self, origin_ms: int) -> OpenRound | None:
        """Replay the open round, if any, with its times relative to `origin_ms`."""
        last = self._rounds[-1] if self._rounds else None
        if not (self._opened and last and last["open"]):
            return None
        session = TableSession(load_stored_config(self._opened.details, self._load_blob))

        @cache
        def load_image(name: str) -> Array | None:
            return decode_image(self._load_blob(name))

        for event in self._batches:
            offset_s = (event.details["origin_ms"] - origin_ms) / 1000
            for body in event.details["steps"]:
                session.replay_event(decode_event(body, offset_s, load_image))
        if session.number != last["record"]["id"]:
            return None
        session.time_s = (self.latest_ms - origin_ms) / 1000
        return OpenRound(session, self._opened.details, last["record"]["dealt_by"])
