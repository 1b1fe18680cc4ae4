"""Writes a `TableSession`'s events and results to the ledger."""

from collections.abc import Iterable, Iterator

from engine.money import format_amount, format_decimal
from engine.round_json import Record
from engine.settlement import Alert
from ledger.chain import Body, PendingEvent, to_local_datetime
from ledger.config_snapshots import build_config_event
from ledger.event_codec import EventEncoder
from ledger.store import Ledger
from rounds.alerts import ImageAlert
from rounds.boundaries import Boundary
from rounds.entries import PayoutApproved
from rounds.events import EntryApplied, RoundEvent, RoundOpened
from rounds.report import HandReport, SeatReport
from rounds.session import TableSession
from rounds.state import Phase
from rounds.table_config import TableConfig
from rounds.tracked_round import TrackedRound

# Readings that change no result are buffered this long: after a crash the zones are read again.
_MAX_FLUSH_DELAY_S = 2.0
_MAX_PENDING_EVENTS = 20_000
_CONFIG_KEYS = "profile", "rules", "models", "release"


def _build_hand_record(hand: HandReport) -> Body:
    return {"name": hand.name, "cards": list(hand.names[: hand.scoring_card_count])}


def _find_notices(tracked: TrackedRound, config: TableConfig) -> Iterator[Alert]:
    """Items for surveillance to review that are not irregularities."""
    for seat in tracked.report.active_seats:
        if seat.result and seat.result.payout > config.rules.payouts.supervisor_above:
            yield Alert(
                "large_payout", seat.seat.number, f"Pay {format_amount(seat.result.payout)}"
            )
    for number, (camera_only_net, entered) in tracked.find_raised_payouts().items():
        old, new = format_decimal(camera_only_net), format_decimal(entered)
        change = f"{old} by the cameras' best guess to {new}"
        yield Alert("raised_payout", number, f"An entry took the seat's net from {change}")
    seats = tracked.report.active_seats
    if tracked.report.void:
        yield Alert("voided", None, "The round was voided" + _describe_refunds(seats))
    for seat in seats:
        if seat.is_dead:
            yield Alert(
                "dead_hand", seat.seat.number, "The hand is dead" + _describe_refunds([seat])
            )


def _describe_refunds(seats: Iterable[SeatReport]) -> str:
    refunds = [seat.refund for seat in seats if seat.refund]
    returned = sum(refund.return_amount for refund in refunds)
    recovered = sum(refund.recover_amount for refund in refunds)
    if not (returned or recovered):
        return ""
    return f": return {format_amount(returned)}, recover {format_amount(recovered)}"


class RoundWriter:
    """Buffers events and round records in memory until `flush_events` writes them."""

    def __init__(self, ledger: Ledger, recording_id: str, origin_ms: int) -> None:
        """The session's `time_s` values are relative to the epoch time `origin_ms`."""
        self._ledger, self._recording_id, self.origin_ms = ledger, recording_id, origin_ms
        self._encoder = EventEncoder()
        self._pending_events: list[PendingEvent] = []
        self._encoded_events: list[Body] = []
        self._number = 0
        self._config_digests: Body = {}
        self._finished: list[Record] = []
        self._last_flush_s = 0.0
        self._last_summary: tuple[object, object] = (None, None)
        self._last_report: object = None
        self._is_urgent = False
        self.dealer: str | None = None
        self._dealers: dict[int, str | None] = {}

    @property
    def unstored_records(self) -> list[Record]:
        return list(self._finished)

    @property
    def is_overflowing(self) -> bool:
        return len(self._pending_events) > _MAX_PENDING_EVENTS

    def to_epoch_ms(self, time_s: float) -> int:
        return self.origin_ms + round(time_s * 1000)

    def add_event(self, pending: PendingEvent) -> None:
        self._close_batch()
        self._pending_events.append(pending)
        self._is_urgent = True

    def set_config(self, config: TableConfig) -> None:
        self.add_event(pending := build_config_event(config, self._recording_id))
        self._config_digests = {key: pending.body[key] for key in _CONFIG_KEYS}

    def resume_round(self, number: int, dealer: str | None, config_digests: Body) -> None:
        """Continue round `number`, whose earlier events are stored."""
        self._number, self._dealers[number] = number, dealer
        self._config_digests = {key: config_digests[key] for key in _CONFIG_KEYS}

    def on_event(self, event: RoundEvent) -> None:
        if isinstance(event, RoundOpened):
            self._close_batch()
            self._number, self._encoded_events = event.number, [self._encoder.encode_event(event)]
            self._close_batch("opened", **self._config_digests)
        elif isinstance(event, EntryApplied):
            self._close_batch()
            self._encoded_events, self._is_urgent = [self._encoder.encode_event(event)], True
            self._close_batch(number=event.number)
        else:
            self._encoded_events.append(self._encoder.encode_event(event))

    def _close_batch(
        self, kind: str = "steps", number: int | None = None, **extra_keys: object
    ) -> None:
        if self._encoded_events:
            body = {"origin_ms": self.origin_ms, "steps": self._encoded_events, **extra_keys}
            blobs = self._encoder.take_blobs()
            self._pending_events.append(
                PendingEvent(kind, body, self._recording_id, number or self._number, blobs)
            )
            self._encoded_events = []

    def build_record(self, tracked: TrackedRound, config: TableConfig) -> Record:
        """The round's JSON record as the commands print it, with the table's extra keys."""
        report, record = tracked.report, tracked.report.to_record(config.rules)
        for seat, seat_record in zip(report.active_seats, record["seats"], strict=True):
            seat_record["straight"] = _build_hand_record(seat.hand)
        attributed = [
            (entry, {"at": self._format_time(entry.time_s), **entry.authorization.to_record()})
            for entry in tracked.entries
        ]
        return record | {
            "dealer_straight": _build_hand_record(report.dealer),
            "table": config.profile.name,
            "game": config.rules.name,
            "dealt_by": self._dealers.setdefault(report.number, self.dealer),
            "start": self._format_time(report.start_s),
            "end": self._format_time(report.end_s),
            "corrections": [
                attribution
                | {"what": entry.subject, "old": entry.old_value, "new": entry.new_value}
                for entry, attribution in attributed
                if not (isinstance(entry.entry, PayoutApproved) or entry.authorization.is_automatic)
            ],
        }

    def _format_time(self, time_s: float) -> str:
        return to_local_datetime(self.to_epoch_ms(time_s)).isoformat(timespec="milliseconds")

    def _add_round(
        self, tracked: TrackedRound, config: TableConfig, record: Record, notices: list[Alert]
    ) -> None:
        self._close_batch()
        report = tracked.report
        image_digests = [
            [self._encoder.encode_image(image) for image in (alert.before, alert.after)]
            if isinstance(alert, ImageAlert)
            else []
            for alert in report.alerts
        ]
        body = self._config_digests | {
            "record": record,
            "open": report.phase != Phase.OVER,
            "start_ms": self.to_epoch_ms(report.start_s),
            "end_ms": self.to_epoch_ms(
                report.end_s if report.phase == Phase.OVER else tracked.state.end_s
            ),
            "notices": [notice.to_record() for notice in notices],
            "alert_pictures": image_digests,
        }
        self.add_event(
            PendingEvent(
                "round", body, self._recording_id, report.number, self._encoder.take_blobs()
            )
        )

    def record_changes(self, session: TableSession) -> None:
        """Queue a record of each finished round, and of the open one if its results changed."""
        for report in session.take_finished():
            if tracked := session.get_round(report.number):
                self._finished.append(record := self.build_record(tracked, session.config))
                self._add_round(
                    tracked, session.config, record, list(_find_notices(tracked, session.config))
                )
                self._dealers = {n: d for n, d in self._dealers.items() if n >= report.number}
        tracked = session.current
        if tracked.state.phase == Phase.BETTING or tracked.report is self._last_report:
            return
        self._last_report = report = tracked.report
        if not (report.is_round and tracked.state.is_deal_confirmed):
            return
        notices = list(_find_notices(tracked, session.config))
        sure = [(s.seat, s.result) for s in report.active_seats if s.sure]
        summary = report.number, (sure, report.alerts, notices, len(tracked.entries))
        if summary != self._last_summary:
            self._last_summary = summary
            self._add_round(
                tracked, session.config, self.build_record(tracked, session.config), notices
            )

    def add_unread_round(self, session: TableSession) -> None:
        """Record footage without any round as a round without seats, so it can be reviewed."""
        tracked = session.current
        tracked.state.start_s = 0.0
        tracked.end_round(Boundary())
        self._add_round(tracked, session.config, self.build_record(tracked, session.config), [])

    def is_flush_due(self, time_s: float) -> bool:
        waiting = bool(self._encoded_events or self._pending_events)
        return self._is_urgent or (waiting and time_s - self._last_flush_s >= _MAX_FLUSH_DELAY_S)

    def flush_events(self, time_s: float) -> list[Record]:
        """Write the buffer and return the finished rounds in it. On failure it is kept."""
        self._close_batch()
        self._ledger.append_events(*self._pending_events)
        self._pending_events, self._is_urgent, self._last_flush_s = [], False, time_s
        finished, self._finished = self._finished, []
        return finished
