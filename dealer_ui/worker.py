"""Runs the TableService on its own thread, and publishes immutable snapshots of it."""

import gc
import logging
import operator
import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from dealer_ui.view_model import TableView, build_table_view
from engine.errors import InputError
from engine.messages import Message
from engine.round_json import Record
from engine.settlement import Alert
from models.runtime import load_all_models
from rounds.deck_check import DeckCheck
from rounds.evidence import Phase
from rounds.report import RoundReport
from service.table.shift import AlertKey, TableShift
from service.table.table_service import TableService
from vision.video.frame import Frame, FrameStream
from widgets.localisation import get_error_message

log = logging.getLogger(__name__)
ServiceAction = Callable[[TableService], object]
_STOP_TIMEOUT_S = 10.0


@dataclass(frozen=True)
class TableSnapshot:
    """`view` is the round on the felt, or the finished one while `bets_view` has the next."""

    view: TableView
    bets_view: TableView | None
    time_s: float
    frames: Mapping[int, Frame]
    alarms: Sequence[str]
    pending_alerts: dict[AlertKey, Alert]
    dealer: str | None
    is_manual: bool
    is_open: bool
    recent_records: Sequence[Record]
    deck_check: DeckCheck | None

    @property
    def current_round_number(self) -> int:
        return (self.bets_view or self.view).report.number

    @property
    def is_round_under_way(self) -> bool:
        return self.view.report.phase in (Phase.DEALT, Phase.SHOWDOWN)


class TableWorker:
    snapshot: TableSnapshot

    def __init__(self, service: TableService, stream: FrameStream, live: bool = True) -> None:
        """If `live` is false, stopping the worker also ends the current round."""
        self._service, self._stream, self._live = service, stream, live
        self._actions: queue.SimpleQueue[ServiceAction | None] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run_thread, name="pipeline", daemon=True)
        self._viewed_reports: tuple[RoundReport, ...] = ()
        self._bets_view: TableView | None = None
        self.shift, self.startup_notices = TableShift(service), tuple(service.notices)
        self.action_errors: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.stream_ended = threading.Event()
        self.error: Exception | None = None
        self._publish_snapshot()

    def start(self) -> None:
        self._thread.start()

    def submit_action(self, action: ServiceAction) -> None:
        self._actions.put(action)

    def stop(self) -> None:
        self._stopping.set()
        self._actions.put(None)
        self._thread.join(_STOP_TIMEOUT_S)

    def _run_thread(self) -> None:
        try:
            self._process_stream()
        except Exception as error:
            # Whatever stopped the watching, the screen must not go on looking alive.
            self.error = error
            if not isinstance(error, InputError):
                log.exception("the pipeline failed")
            self._service.report_stream_failure(Message("Not watching: {error}", error=str(error)))
            self._publish_snapshot()
        self.stream_ended.set()
        while not (self._stopping.is_set() and self._actions.empty()):
            self._apply_action(self._actions.get())
        if not self._live:
            self._service.finish_round()
        self._publish_snapshot()

    def _process_stream(self) -> None:
        with closing(self._stream):
            # Loading a network, or searching all that was imported for garbage, stalls the window.
            load_all_models()
            gc.freeze()
            for frame in self._stream:
                with suppress(queue.Empty):
                    while True:
                        self._apply_action(self._actions.get_nowait())
                if self._stopping.is_set():
                    return
                self._service.process_frame(frame)
                self._try_publishing()

    def _apply_action(self, action: ServiceAction | None) -> None:
        if action:
            try:
                action(self._service)
            except InputError as error:
                self.action_errors.put(get_error_message(error) or str(error))
            except Exception as error:
                log.exception("an entry failed")
                self.action_errors.put(Message("That could not be done: {error}", error=str(error)))
            self._try_publishing()

    def _try_publishing(self) -> None:
        """An error here must not close the stream, which would also stop the recording."""
        try:
            self._publish_snapshot()
        except Exception as error:
            alarm = Message("The screen is not updating: {error}", error=str(error))
            if alarm not in self.snapshot.alarms:
                log.exception("the snapshot could not be built")
            self._viewed_reports = ()
            self.snapshot = replace(self.snapshot, alarms=(alarm,))

    def _update_views(self) -> None:
        """Rebuild the views if a report has changed, as it does with any zone's reading."""
        session, report = self._service.session, self._service.report
        reports = report, session.current.report
        if self._viewed_reports and all(
            map(operator.is_, reports, self._viewed_reports, strict=True)
        ):
            return
        self._viewed_reports = reports
        self._view = build_table_view(session, session.displayed_round, report)
        self._bets_view = None
        if session.displayed_round is not session.current:
            self._bets_view = build_table_view(session, session.current, session.current.report)
        # A round can end and the next be dealt between two snapshots.
        if previous := session.get_round(session.number - 1):
            self.shift.track_alerts(previous.report)
        self.shift.track_alerts((self._bets_view or self._view).report)

    def _publish_snapshot(self) -> None:
        service = self._service
        self._update_views()
        self.snapshot = TableSnapshot(
            self._view,
            self._bets_view,
            service.session.time_s,
            dict(service.frames),
            tuple(service.alarms.values()),
            self.shift.pending_alerts,
            service.dealer,
            service.is_manual,
            self.shift.is_open,
            service.recent_records,
            service.deck_check,
        )
