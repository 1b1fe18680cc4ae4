"""The dealer's window: displays the worker's latest snapshot and submits entries to it."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QAbstractButton, QLayout

from dealer_ui.badge_reader import BadgeKeyFilter
from dealer_ui.base_window import TouchWindow
from dealer_ui.camera_preview import CameraPreview
from dealer_ui.entry_controller import EntryController
from dealer_ui.info_dialogs import AlertDialog, DeckCheckDialog, RoundHistoryDialog
from dealer_ui.labels import get_prompt
from dealer_ui.menus import open_main_menu
from dealer_ui.messages import format_alert
from dealer_ui.notice_bar import Notice, NoticeBar
from dealer_ui.picker_dialogs import AmountPicker, CardPicker
from dealer_ui.pin_dialog import SignInDialog
from dealer_ui.shift_controller import ShiftController
from dealer_ui.shift_dialogs import ApprovalDialog
from dealer_ui.table_widget import DEALER_POSITION, TableWidget
from dealer_ui.view_model import RoundSelector, TableView, has_bet_problem
from dealer_ui.worker import TableSnapshot, TableWorker
from engine.rules import Rules
from ledger.users import UserStore
from rounds.entries import RoundEnded, RoundStarted
from rounds.evidence import Phase
from service.table.shift import AlertKey
from widgets import theme
from widgets.alarm_sound import AlarmSound
from widgets.controls import (
    ScaledButton,
    ScaledLabel,
    collapse_when_hidden,
    connect_click,
    stretch_column,
    stretch_row,
)
from widgets.localisation import capitalise_first, tr, translate_text

_POLL_INTERVAL_MS = 10
_PREVIEW_INTERVAL_MS = 200
_MESSAGE_DURATION_S = 8.0


class DealerWindow(TouchWindow):
    def __init__(
        self, worker: TableWorker, users: UserStore | None, games: Sequence[Rules]
    ) -> None:
        """`games` are the rules that the zones support. If `users` is None, no PIN is needed."""
        super().__init__()
        self.worker, self.users, self.games = worker, users, games
        self.snapshot = self._previewed_snapshot = worker.snapshot
        self.selector, self.alarm_sound = RoundSelector(), AlarmSound(self)
        self.shift = ShiftController(self, worker, users, self.show_message)
        self.entries = EntryController(self, worker, self.shift, lambda: self.view)
        self.badge_filter = BadgeKeyFilter(self, self.dispatch_key, self._handle_badge)
        self._message, self._message_expiry_s, self._silenced_alarms = "", 0.0, set[str]()
        self.name, self.status = ScaledLabel(bold=False), ScaledLabel(align=theme.CENTRE)
        self.notice_bar, self._startup_notices = NoticeBar(), list(worker.startup_notices)
        self.step_button = connect_click(ScaledButton(""), self._step_manual_round)
        self.view_button = connect_click(ScaledButton(""), self._toggle_view)
        self.dealer_button = connect_click(ScaledButton(""), self.shift.change_dealer)
        self.menu_button = connect_click(ScaledButton(tr("Menu")), self._open_menu)
        labels = stretch_row((self.name, 4), (self.status, 6), spacing=20)
        header = stretch_row(
            (stretch_column((None, 1), (labels, 4), (None, 1), spacing=0), 25),
            (self.step_button, 6),
            (self.view_button, 6),
            (self.dealer_button, 6),
            (self.menu_button, 4),
        )
        collapse_when_hidden(self.step_button)
        self._layout = stretch_column((header, 46), (self.notice_bar, 50), spacing=4)
        self._layout.setContentsMargins(10, 6, 10, 8)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        self._create_table_widget(self.snapshot.view)
        self.poll_snapshot()
        self._start_timer(_POLL_INTERVAL_MS, self.poll_snapshot)
        self._start_timer(_PREVIEW_INTERVAL_MS, self.update_previews)

    def _start_timer(self, interval_ms: int, callback: Callable[[], None]) -> None:
        timer = QTimer(self)
        timer.timeout.connect(callback)
        timer.start(interval_ms)

    def _create_table_widget(self, view: TableView) -> None:
        profile = view.config.profile
        self.previews = [CameraPreview(profile, n) for n in range(len(profile.cameras))]
        corner = stretch_column(*((preview, 1) for preview in self.previews), spacing=2)
        self.table_widget = TableWidget(view, self.entries, corner)
        self._layout.addLayout(stretch_row((self.table_widget, 1)), 682)
        self.table_widget.lower()
        self.table_widget.seats.clicked.connect(self._keep_view)

    @property
    def view(self) -> TableView:
        """The displayed round."""
        return self.table_widget.view

    def _select_view(self, is_in_use: bool) -> TableView:
        snapshot = self.snapshot
        return self.selector.select_view(
            snapshot.view, snapshot.bets_view, snapshot.time_s, is_in_use
        )

    def _keep_view(self) -> None:
        self._select_view(is_in_use=True)

    def _toggle_view(self) -> None:
        self.open_dialog(None)
        self.show_bets(not self.selector.shows_bets)

    def show_bets(self, shows_bets: bool) -> None:
        """Between rounds, display the next round's bets or else the finished round."""
        self.selector.pin_view(shows_bets)
        self.poll_snapshot()

    def poll_snapshot(self) -> None:
        previous, previous_view, self.snapshot = self.snapshot, self.view, self.worker.snapshot
        view = self._select_view(isinstance(self.dialog, CardPicker | AmountPicker))
        if view.config is not previous_view.config:
            self._layout.takeAt(2)
            self.table_widget.hide()
            self.table_widget.deleteLater()
            self._create_table_widget(view)
        elif view is not previous_view:
            self.table_widget.update_view(view)
        self._update_dialog(previous, previous_view)
        if not self.worker.action_errors.empty():
            self.show_message(capitalise_first(translate_text(self.worker.action_errors.get())))
        self._update_header()
        self._silenced_alarms &= set(self.snapshot.alarms)
        self.alarm_sound.set_active(bool(set(self.snapshot.alarms) - self._silenced_alarms))
        self.notice_bar.set_notices(list(self._iterate_notices()))

    def _update_dialog(self, previous: TableSnapshot, previous_view: TableView) -> None:
        report, before, deck_check = (
            self.view.report,
            previous_view.report,
            self.snapshot.deck_check,
        )
        if deck_check and deck_check is not previous.deck_check:
            self.open_dialog(DeckCheckDialog(deck_check))
        elif isinstance(self.dialog, CardPicker | AmountPicker):
            if report.number != before.number:
                self.open_dialog(None)
        elif isinstance(self.dialog, DeckCheckDialog | RoundHistoryDialog) and (
            report.phase == Phase.SHOWDOWN != before.phase
        ):
            self.open_dialog(None)

    def update_previews(self) -> None:
        if (snapshot := self.snapshot) is not self._previewed_snapshot:
            self._previewed_snapshot = snapshot
            for camera_index, preview in enumerate(self.previews):
                preview.set_frame(snapshot.frames.get(camera_index), snapshot.view.readings)

    def show_message(self, message: str) -> None:
        self._message, self._message_expiry_s = message, time.monotonic() + _MESSAGE_DURATION_S

    def _update_header(self) -> None:
        snapshot, report, config = self.snapshot, self.view.report, self.view.config
        state = tr("Finished") if report.phase == Phase.OVER else get_prompt(report, config.rules)
        self.name.set_text(f"{config.profile.name}  ·  {config.rules.name}", theme.MUTED)
        round_label = tr("Round {number}", number=report.number)
        self.status.set_text(f"{round_label}  ·  {tr('VOID') if report.void else state}")
        step = tr("End round") if snapshot.is_round_under_way else tr("Deal by hand")
        self.step_button.set_text(step, theme.WARNING)
        self.step_button.setVisible(snapshot.is_manual)
        self.view_button.setVisible(snapshot.bets_view is not None)
        if snapshot.bets_view:
            if self.selector.shows_bets:
                text, is_urgent = (
                    tr("◀ Last round"),
                    any(s.review for s in snapshot.view.report.active_seats),
                )
            else:
                wagers = (w for seat in snapshot.bets_view.report.seats for w in seat.wagers)
                text, is_urgent = tr("Bets ▶"), any(map(has_bet_problem, wagers))
            self.view_button.set_text(text, theme.WARNING if is_urgent else theme.RAISED)
        name = snapshot.dealer or (None if self.users else tr("Demo"))
        self.dealer_button.set_text(name or tr("Sign in"), theme.RAISED if name else theme.WARNING)

    def _iterate_notices(self) -> Iterator[Notice]:
        """Yield the notices in order of urgency, with the newest alert first."""
        snapshot = self.snapshot
        if time.monotonic() < self._message_expiry_s:
            yield Notice(self._message, theme.WARNING)
        for alarm in snapshot.alarms:
            text = f"⚠ {translate_text(alarm)}"
            if alarm in self._silenced_alarms:
                yield Notice(text, theme.ERROR)
            else:
                yield Notice(
                    tr("{alarm} · Tap to silence", alarm=text), theme.ERROR, self._silence_alarms
                )
        if not snapshot.is_open:
            colour = theme.ERROR if snapshot.is_round_under_way else theme.NEUTRAL
            yield Notice(tr("The table is closed · Tap to open it"), colour, self.shift.open_table)
        for key, alert in reversed(snapshot.pending_alerts.items()):
            text = format_alert(alert)
            if key.round_number != self.view.report.number:
                text = f"{tr('Round {number}', number=key.round_number)} · {text}"
            yield Notice(f"⚠ {text}", theme.ERROR, partial(self._open_alert, key))
        for notice in self._startup_notices:
            text = tr("{notice} · Tap to dismiss", notice=translate_text(notice))
            yield Notice(text, theme.WARNING, partial(self._startup_notices.remove, notice))
        if snapshot.is_manual:
            yield Notice(tr("Manual entry"), theme.WARNING)

    def _silence_alarms(self) -> None:
        self._silenced_alarms = set(self.snapshot.alarms)

    def _open_alert(self, key: AlertKey) -> None:
        def acknowledge_alert() -> None:
            self.worker.submit_action(lambda _: self.worker.shift.acknowledge_alert(key))

        if alert := self.snapshot.pending_alerts.get(key):
            self.open_dialog(AlertDialog(key.round_number, alert, acknowledge_alert))

    def _step_manual_round(self) -> None:
        self.entries.submit_entries(
            RoundEnded() if self.snapshot.is_round_under_way else RoundStarted()
        )

    def _open_menu(self) -> None:
        open_main_menu(self)

    def get_default_button(self) -> QAbstractButton | None:
        buttons = self.table_widget.seat_panel.confirm_button, self.step_button
        return next((button for button in buttons if button.isVisible()), None)

    def receive_key(self, key: str) -> None:
        if not self.users or isinstance(self.dialog, SignInDialog | AmountPicker | CardPicker):
            self.dispatch_key(key)
        else:
            self.badge_filter.add_key(key)

    def _handle_badge(self, badge: str) -> None:
        if isinstance(self.dialog, ApprovalDialog):
            self.show_message(tr("Choose the reason, then use the badge"))
        else:
            self.shift.sign_in_with_badge(badge)

    def handle_key(self, key: str) -> None:
        if key in ("*", "m", "M"):
            self._open_menu()
        elif key.isdecimal() and int(key) in (DEALER_POSITION, *self.view.config.seats):
            self.table_widget.select_seat(int(key))
            self._keep_view()
        elif key == "." and (
            action := next((n.on_click for n in self.notice_bar.notices if n.on_click), None)
        ):
            action()
