"""The service for one table: recognition, recording, storage and recovery after a restart."""

import json
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Self

from filelock import FileLock, Timeout

from engine.errors import InputError
from engine.messages import Message
from engine.round_json import Record
from engine.rules import Rules
from ledger.chain import PendingEvent
from ledger.config_snapshots import build_config_event
from ledger.database import STORE_ERRORS, describe_error
from ledger.disk_forecast import DiskForecast
from ledger.elapsed_time import DAY_MS, get_max_trusted_gap_ms
from ledger.round_writer import RoundWriter
from ledger.settings import get_retention
from ledger.store import Ledger
from ledger.video_recorder import VideoRecorder
from rounds.corrections import RequiredApproval, find_required_approval
from rounds.deck_check import MIN_SPREAD_CARDS, DeckCheck, DeckSpreadDetector, check_deck
from rounds.entries import Entry
from rounds.events import Authorization
from rounds.pipeline import Pipeline
from rounds.report import RoundReport
from rounds.review import Review, ReviewKind
from rounds.session import TableSession
from rounds.state import MIN_ROUND_GAP_S, Phase
from rounds.table_config import TableConfig
from service.table.alarms import AlarmKind, AlarmSet, AlarmSubject
from service.table.clock import MIN_JUMP_MS, ClockMonitor, get_last_dealing_time_ms
from service.table.maintenance import MaintenanceThread
from service.table.notices import list_config_notices
from service.table.recovery import RECENT_ROUND_COUNT, RecoveryState
from service.table.watchdog import Heartbeats
from vision.monitoring.events import CameraEvent, CameraShifted, CameraStatusChanged
from vision.video.decoding import VideoSink
from vision.video.frame import CameraOutage, Frame

log = logging.getLogger(__name__)
# Long enough for the watchdog to restart a table. After that the dealer may have changed.
_MAX_SIGNED_IN_DOWNTIME_MS = 60_000
_RETRY_INTERVAL_S = 1.0
_RECOGNITION_RETRY_S = 0.5
_RECOGNITION_RECOVERY_S = 2.0
_RECOGNITION_LOOP = "recognition"


@dataclass
class TableCounters:
    """Totals since the start, for the metrics."""

    frame_counts: Counter[int] = field(default_factory=Counter)
    processing_s: float = 0.0
    error_count: int = 0
    round_count: int = 0
    unsure_seat_count: int = 0


class TableService:
    """Not thread-safe. `on_round` is called for each finished round after it is stored."""

    def __init__(
        self,
        ledger: Ledger,
        config: TableConfig,
        on_round: Callable[[Record], object] = lambda _: None,
        *,
        live: bool = True,
        record_video: bool = True,
    ) -> None:
        self.ledger, self._on_round, self.initial_config = ledger, on_round, config
        self._exit_stack = ExitStack()
        try:
            self._exit_stack.enter_context(
                FileLock(ledger.directory.path / "dealing.lock", 0, 0o600, thread_local=False)
            )
        except Timeout:
            raise InputError(
                f"{ledger.directory.path}: another Feltsight is dealing from this data directory; "
                "stop it, or give this table its own with --data"
            ) from None
        recovery = RecoveryState(ledger)
        self._clock, self._is_live = ClockMonitor(), live
        self.started_monotonic_s = self._clock.started_monotonic_s
        downtime_ms = self._clock.origin_ms - (
            get_last_dealing_time_ms(ledger) or self._clock.origin_ms
        )
        origin_ms = self._clock.origin_ms
        if not live:
            # Files are read faster than real time, so their timestamps can be in the future.
            origin_ms = max(origin_ms, recovery.latest_ms + 1)
        elif downtime_ms < -MIN_JUMP_MS:
            # An open round ends on the clock that it started on.
            origin_ms -= downtime_ms
        self._writer = RoundWriter(ledger, ledger.station, origin_ms)
        self._writer.dealer = recovery.dealer
        self.counters, self.heartbeats = TableCounters(), Heartbeats(_RECOGNITION_LOOP)
        self._last_error_s = -float("inf")
        self.recent_records = deque(recovery.finished_records, RECENT_ROUND_COUNT)
        self._alarm_set = AlarmSet(self._record_alarm)
        self.frames: dict[int, Frame] = {}
        self.is_manual = self.has_received_frame = False
        self.deck_check: DeckCheck | None = None
        self._spread_detector, self._last_failure_s = DeckSpreadDetector(), -float("inf")
        self._unstored: tuple[RoundReport, RoundReport] | None = None
        self._maintenance: MaintenanceThread | None = None
        self._initial_config_hashes = build_config_event(config, ledger.station).body
        chosen = recovery.get_selected_config(
            self._initial_config_hashes["profile"], self._initial_config_hashes["rules"]
        )
        session = self._resume_session(
            recovery,
            replace(config, rules=chosen.rules) if chosen else config,
            is_brief_outage=live and abs(downtime_ms) < MIN_ROUND_GAP_S * 1000,
        )
        self._pipeline = Pipeline(session, self._handle_camera_event, is_live=True)
        camera_count = len(config.profile.cameras)
        self.recorder = (
            VideoRecorder(ledger, ledger.station, camera_count, origin_ms) if record_video else None
        )
        self.shortfall = DiskForecast(ledger, camera_count).shortfall if record_video else None
        if self.recorder:
            self._exit_stack.callback(self.recorder.close)
            self._maintenance = MaintenanceThread(ledger, camera_count)
            self._exit_stack.callback(self._maintenance.close)
        self.notices = list_config_notices(config.profile)
        for notice in self.notices:
            self._writer.add_event(PendingEvent("alarm", {"subject": "setup", "alarm": notice}))
        self.notices += [self.shortfall[0].upper() + self.shortfall[1:]] if self.shortfall else []
        self._check_downtime(downtime_ms)
        self._follow_clock()
        self._flush_events()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Raises InputError if what was dealt cannot be stored."""
        with self._exit_stack:
            self._last_failure_s = -float("inf")
            self._log_action(None, "stopped")
            if message := self.alarms.get(AlarmKind.LEDGER):
                for record in self._writer.unstored_records:
                    log.error("Not stored: %s", json.dumps(record))
                raise InputError(f"{message}. What was dealt since that alarm began is lost")

    def _check_downtime(self, downtime_ms: int) -> None:
        if self.dealer and abs(downtime_ms) > _MAX_SIGNED_IN_DOWNTIME_MS:
            self._writer.dealer = None
            self._writer.add_event(PendingEvent("dealer", {"who": None}, self.ledger.station))
        keep_days = get_retention(self.ledger).keep_days
        if not -MIN_JUMP_MS <= downtime_ms <= get_max_trusted_gap_ms(keep_days):
            self._writer.add_event(PendingEvent("clock", {"downtime_ms": downtime_ms}))
            # A closed weekend is no cause for an alarm. A gap that would expire everything is.
            if not 0 < downtime_ms < keep_days * DAY_MS:
                self._clock.add_jump(downtime_ms)

    def _follow_clock(self) -> None:
        """After a clock step, date from the new time as soon as no round is under way."""
        if step_ms := self._clock.detect_step_ms():
            self._writer.add_event(PendingEvent("clock", {"step_ms": step_ms}))
        self._alarm_set.set_message(AlarmKind.CLOCK, self._clock.alarm)
        is_misdated = self._is_live and self._writer.origin_ms != self._clock.origin_ms
        if is_misdated and self.session.current.state.phase == Phase.BETTING:
            self._writer.record_changes(self.session)
            self._writer.add_event(PendingEvent("clock", {"origin_ms": self._clock.origin_ms}))
            self._writer.origin_ms = self._clock.origin_ms
            self._pipeline.session = self.session.copy_with_config(self.session.config)
            if self.recorder:
                self.recorder.set_origin(self._clock.origin_ms)

    def _resume_session(
        self, recovery: RecoveryState, config: TableConfig, is_brief_outage: bool
    ) -> TableSession:
        config_hashes = build_config_event(config, "").body
        try:
            unfinished = recovery.replay_open_round(self._writer.origin_ms)
        except Exception:
            # Otherwise the table would fail in the same way at every restart.
            log.exception("The open round cannot be resumed")
            self._last_error_s = 0.0
            self._alarm_set.set_message(AlarmKind.RECOGNITION, Message("The open round was lost"))
            self._writer.set_config(config)
            return self._abandon_round(config, recovery.next_number - 1)
        if unfinished:
            session = unfinished.session
            self._writer.resume_round(session.number, unfinished.dealer, unfinished.config_digests)
            session.on_event = self._writer.on_event
            if all(
                unfinished.config_digests[part] == config_hashes[part]
                for part in ("profile", "rules")
            ):
                self._writer.set_config(config)
                if self._is_live and session.time_s > MIN_JUMP_MS / 1000:
                    session.time_s = 0.0  # An earlier round was dated by a clock that was ahead.
                session.interrupt_observation(is_brief=is_brief_outage)
                return session
            # The configuration has changed, so the round ends in its stored state.
            session.finish_round()
            self._writer.record_changes(session)
        self._writer.set_config(config)
        return TableSession(config, recovery.next_number, self._writer.on_event)

    @property
    def session(self) -> TableSession:
        return self._pipeline.session

    @property
    def alarms(self) -> dict[str, str]:
        return self._alarm_set.messages

    @property
    def video_sinks(self) -> Sequence[VideoSink]:
        return self.recorder.writers if self.recorder else ()

    @property
    def dealer(self) -> str | None:
        return self._writer.dealer

    @property
    def report(self) -> RoundReport:
        """The round to display. No seat is sure while the ledger cannot be written."""
        report = self.session.report
        if not self._alarm_set.is_active(AlarmKind.LEDGER):
            return report
        if not (self._unstored and self._unstored[0] is report):
            seats = (
                replace(s, sure=False, review=Review(ReviewKind.NOT_STORED)) if s.sure else s
                for s in report.seats
            )
            self._unstored = report, replace(report, seats=tuple(seats))
        return self._unstored[1]

    def process_frame(self, frame: Frame | CameraOutage) -> None:
        """An exception in recognition raises an alarm, and never ends the stream or recording."""
        if isinstance(frame, Frame):
            self.frames[frame.camera], self.has_received_frame = frame, True
            self.counters.frame_counts[frame.camera] += 1
        else:
            self.frames.pop(frame.camera, None)
        started_s = time.perf_counter()
        if frame.time_s - self._last_error_s >= _RECOGNITION_RETRY_S:
            try:
                self._apply_events(frame.time_s, self._pipeline.detect_events(frame))
            except Exception as error:
                if isinstance(error, InputError) and not self._is_live:
                    raise
                self._recover_recognition(error, frame.time_s)
        self._update_alarms()
        self._store_events()
        self.counters.processing_s += time.perf_counter() - started_s

    def apply_camera_events(self, time_s: float, camera_events: Iterable[CameraEvent]) -> None:
        self._apply_events(time_s, camera_events)
        self._update_alarms()
        self._store_events()

    def _apply_events(self, time_s: float, camera_events: Iterable[CameraEvent]) -> None:
        self._pipeline.apply_events(time_s, camera_events)
        if self._spread_detector.is_check_due(self.session):
            self.check_deck(is_requested=False)
        self._follow_clock()
        self._writer.record_changes(self.session)
        if time_s - self._last_error_s >= _RECOGNITION_RECOVERY_S:
            self._alarm_set.set_message(AlarmKind.RECOGNITION, None)
            self.heartbeats.record_progress(_RECOGNITION_LOOP)

    def _recover_recognition(self, error: Exception, time_s: float) -> None:
        """Start the camera processors afresh. If errors persist, the heartbeat stays silent."""
        if not self._alarm_set.is_active(AlarmKind.RECOGNITION):
            log.error("Recognition failed", exc_info=error)
        self._last_error_s, self.counters.error_count = time_s, self.counters.error_count + 1
        self._alarm_set.set_message(
            AlarmKind.RECOGNITION,
            Message("Recognition failed and is restarting ({error})", error=type(error).__name__),
        )
        session = self.session
        try:
            session.interrupt_observation()
            self._writer.record_changes(session)
        except Exception:
            log.exception("Round %d cannot go on", session.number)
            session = self._abandon_round(session.config, session.number)
        # New processors report each camera's fault again.
        for camera_index in range(len(session.config.profile.cameras)):
            self._alarm_set.set_message(AlarmKind.CAMERA, None, camera_index)
        self._pipeline.session = session
        self._pipeline.reset_cameras()

    def _abandon_round(self, config: TableConfig, number: int) -> TableSession:
        """Leave round `number` in the ledger as it was last stored, and start the next."""
        body = {
            "who": "",
            "action": "abandoned a round after an error",
            "details": {"round": number},
        }
        self._writer.add_event(PendingEvent("action", body))
        return TableSession(config, number + 1, self._writer.on_event)

    def _update_alarms(self) -> None:
        if self.recorder:
            message = None
            if cause := self.recorder.error_message:
                message = Message("Not recording: {cause}", cause=cause)
            elif cause := self.recorder.seal_error_message:
                message = Message("A recording cannot be read: {cause}", cause=cause)
            self._alarm_set.set_message(AlarmKind.RECORDING, message)
        if self._maintenance:
            self._alarm_set.set_message(AlarmKind.DISK, self._maintenance.disk_alarm)

    def report_stream_failure(self, message: str) -> None:
        """Raise an alarm because the frame stream ended. Manual entry remains possible."""
        self.frames = {}
        self._alarm_set.set_message(AlarmKind.STREAM, message)
        self.session.interrupt_observation()
        self._flush_events()

    def finish_round(self) -> None:
        self.session.finish_round()
        self._flush_events()

    def get_required_approval(self, number: int, entry: Entry) -> RequiredApproval | None:
        tracked_round = self.session.get_round(number)
        return (
            find_required_approval(
                tracked_round.report, entry, self.is_manual, tracked_round.manual_zones
            )
            if tracked_round
            else None
        )

    def apply_entry(
        self, number: int, entry: Entry, supervisor: str | None = None, reason: str = ""
    ) -> None:
        if not supervisor and (approval := self.get_required_approval(number, entry)):
            raise InputError(f"{approval}: a supervisor must allow this")
        self.session.apply_entry(number, entry, Authorization(self.dealer, supervisor, reason))
        self._flush_events()

    def set_manual(self, on: bool, supervisor: str | None = None, reason: str = "") -> None:
        if on and not supervisor:
            raise InputError("Start manual entry: a supervisor must allow this")
        self.is_manual = on
        action = "started manual entry" if on else "ended manual entry"
        self._log_action(supervisor or self.dealer, action, reason=reason)

    def sign_in(self, dealer: str | None) -> None:
        self._writer.dealer = dealer
        self._writer.add_event(PendingEvent("dealer", {"who": dealer}, self.ledger.station))
        self._flush_events()

    def change_game(self, rules: Rules) -> None:
        config = replace(self.initial_config, rules=rules)
        if self.session.current.state.phase != Phase.BETTING:
            raise InputError(Message("The game can be changed only between rounds"))
        if error_message := config.find_error():
            raise InputError(f"This table is not laid out for {rules.name}: {error_message}")
        body = build_config_event(config, "").body | {
            "instead_of": self._initial_config_hashes["rules"]
        }
        self._writer.add_event(PendingEvent("game", body, self.ledger.station))
        self._writer.set_config(config)
        is_other_game = rules.name != self.session.config.rules.name
        self._pipeline.session = self.session.copy_with_config(config)
        if is_other_game:
            self._log_action(self.dealer, "changed the game", game=rules.name)
        self._flush_events()

    def check_deck(self, is_requested: bool = True) -> None:
        if any(seat.seat.wagers for seat in self.session.current.report.seats):
            raise InputError(Message("A deck can be checked only with no wager on the table"))
        deck_check = check_deck(self.session.config.profile, self.frames)
        if is_requested or deck_check.card_count >= MIN_SPREAD_CARDS:
            self.deck_check = deck_check
            self._writer.add_event(
                PendingEvent("deck", deck_check.to_record() | {"who": self.dealer or ""})
            )
            self._flush_events()

    def _log_action(self, actor: str | None, action: str, **details: object) -> None:
        self._writer.add_event(
            PendingEvent("action", {"who": actor or "", "action": action, "details": details})
        )
        self._flush_events()

    def _handle_camera_event(self, event: CameraStatusChanged | CameraShifted) -> None:
        if isinstance(event, CameraStatusChanged):
            self._alarm_set.set_message(AlarmKind.CAMERA, event.fault, event.camera)
        else:
            moved = {"camera": event.camera + 1, "moved_px": round(event.moved_px, 1)}
            self._writer.add_event(
                PendingEvent(
                    "action", {"who": "", "action": "followed a camera's shift", "details": moved}
                )
            )

    def _record_alarm(self, subject: AlarmSubject, message: str | None) -> None:
        self._writer.add_event(PendingEvent("alarm", {"subject": str(subject), "alarm": message}))

    def _flush_events(self) -> None:
        self._writer.record_changes(self.session)
        self._store_events()

    def _store_events(self) -> None:
        if (
            not self._writer.is_flush_due(self.session.time_s)
            or time.monotonic() - self._last_failure_s < _RETRY_INTERVAL_S
        ):
            return
        try:
            finished = self._writer.flush_events(self.session.time_s)
        except STORE_ERRORS as error:
            self._last_failure_s = time.monotonic()
            self._alarm_set.set_message(
                AlarmKind.LEDGER,
                Message("Rounds are not being stored: {cause}", cause=describe_error(error)),
            )
            if self._writer.is_overflowing:
                raise InputError(self.alarms[AlarmKind.LEDGER]) from error
            return
        self._alarm_set.set_message(AlarmKind.LEDGER, None)
        for record in finished:
            earlier = [each for each in self.recent_records if each["id"] != record["id"]]
            self.recent_records = deque([*earlier, record], RECENT_ROUND_COUNT)
            self.counters.round_count += 1
            self.counters.unsure_seat_count += sum(not seat["sure"] for seat in record["seats"])
            self._on_round(record)
        if finished and self.is_manual and not self._alarm_set.is_recognition_impaired:
            self.set_manual(False)
