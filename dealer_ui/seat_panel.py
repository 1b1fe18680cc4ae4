"""The large panel for the selected seat: its result, chips to cut, and any question about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.candidate_picker import CandidatePicker
from dealer_ui.hand_widgets import HandStrip, WagerButton, count_card_slots, get_own_hand
from dealer_ui.labels import get_draw_instruction, get_hand_name, get_prompt, get_zone_label
from dealer_ui.messages import Advice, StatusMessage, describe_review, describe_seat
from dealer_ui.view_model import CorrectionHandler, TableView
from dealer_ui.wager_rows import WagerRow, iterate_wager_rows
from rounds.corrections import confirm_hand, confirm_seat
from rounds.entries import Entry
from rounds.report import HandReport, SeatReport
from rounds.table_config import TableConfig
from widgets import theme
from widgets.controls import (
    ScaledButton,
    ScaledLabel,
    collapse_when_hidden,
    connect_click,
    stretch_column,
    stretch_row,
)
from widgets.localisation import capitalise_first, tr
from widgets.theme import create_painter, draw_panel, draw_text, get_subrect


class SeatPanel(QWidget):
    def __init__(self, config: TableConfig, handler: CorrectionHandler) -> None:
        super().__init__()
        self._handler, self._border_colour = handler, theme.PANEL
        self._entries: Sequence[Entry] = ()
        self._seat: SeatReport | None = None
        self.prompt, self._prompt_colour = "", theme.MUTED
        self.title, self.outcome = ScaledLabel(), ScaledLabel(align=theme.RIGHT)
        self.total, self.advice = ScaledLabel(align=theme.CENTRE), ScaledLabel(align=theme.CENTRE)
        self.reason = ScaledLabel(align=theme.CENTRE, bold=False)
        self.candidates = CandidatePicker(handler.submit_entries)
        rules = config.rules
        hand_size = max(rules.hand_sizes[-1], rules.dealer_sizes[-1])
        self.hand = HandStrip(hand_size, handler.pick_card)
        colours = {chip.value: QColor(chip.body or chip.colour) for chip in config.profile.chips}
        # A toke's button follows its wager's.
        self._wager_buttons = {
            (name, is_toke): connect_click(
                WagerButton(colours), partial(self._pick_wager, name, is_toke)
            )
            for name in rules.wagers
            for is_toke in (False, True)
        }
        self.wagers = {name: self._wager_buttons[name, False] for name in rules.wagers}
        self.tokes = {name: self._wager_buttons[name, True] for name in rules.wagers}
        self.confirm_button = ScaledButton("")
        connect_click(self.confirm_button, lambda: handler.submit_entries(*self._entries))
        self._wager_layout = stretch_row(
            *((button, 1) for button in self._wager_buttons.values()), (self.confirm_button, 4)
        )
        lower = stretch_column((self.candidates, 11), (self._wager_layout, 9))
        layout = stretch_column(
            (stretch_row((self.title, 3), (self.advice, 8), (self.outcome, 3), spacing=12), 11),
            (stretch_row((self.total, 6), (self.hand, hand_size + 1), spacing=16), 26),
            (self.reason, 9),
            (lower, 54),
        )
        layout.setContentsMargins(18, 12, 18, 16)
        self.setLayout(layout)
        collapse_when_hidden(
            self.hand, self.candidates, self.confirm_button, *self._wager_buttons.values()
        )

    def _pick_wager(self, name: str, is_toke: bool) -> None:
        if self._seat and (row := self._wager_buttons[name, is_toke].row):
            self._handler.pick_wager(self._seat, row.wager, is_toke)

    def _show_status(self, title: str, status: StatusMessage) -> None:
        self.prompt, self._border_colour = "", status.colour or theme.TEXT
        self.title.set_text(title)
        self.outcome.set_text(status.outcome, self._border_colour)
        self.total.set_text(status.total, self._border_colour)
        if status.advice:
            self.advice.set_text(status.advice.cure, theme.WARNING)
            self.reason.set_text(status.advice.cause, theme.WARNING)
        else:
            self.advice.set_text(status.payment, status.payment_colour or theme.TEXT)
            self.reason.set_text(status.reason, theme.MUTED)

    def _show_hand(self, view: TableView, hand: HandReport | None) -> None:
        slot_count = count_card_slots(view, hand) if hand else 0
        if hand:
            self.hand.update_view(hand, slot_count)
        self.hand.setVisible(bool(hand and (hand.cards or slot_count)))

    def _show_controls(
        self, rows: Sequence[WagerRow], is_asking: bool, entries: Sequence[Entry], action: str = ""
    ) -> None:
        self.candidates.setVisible(is_asking)
        self._entries = entries
        self.confirm_button.set_text(action or tr("Confirm"), theme.WARNING)
        self.confirm_button.setVisible(bool(entries))
        by_key = {(row.wager.zone.holds, row.is_toke): row for row in rows}
        for key, button in self._wager_buttons.items():
            button.set_row(row := by_key.get(key))
            stretch = 4 if row and row.amount else 3
            if row and row.chips:
                stretch += 2 * max(1, len(row.chips.counts))
            self._wager_layout.setStretchFactor(button, stretch)
        self.update()

    def show_prompt(self, view: TableView) -> None:
        report, rules, self._seat = view.report, view.config.rules, None
        self._show_status("", StatusMessage(outcome_colour=theme.PANEL))
        self._show_hand(view, None)
        self._show_controls((), False, ())
        self.prompt = get_prompt(report, rules)
        self._prompt_colour = theme.TEXT if get_draw_instruction(report, rules) else theme.MUTED

    def show_hand(self, view: TableView, hand: HandReport) -> None:
        """Show a hand that belongs to no single seat."""
        rules, self._seat = view.config.rules, None
        advice = describe_review(hand.review, rules) if hand.review else None
        name, colour = capitalise_first(get_hand_name(hand)), theme.WARNING if advice else None
        if hand.has_alert:
            name = get_draw_instruction(view.report, rules) or name
        status = StatusMessage(total=name, advice=advice, outcome_colour=colour)
        self._show_status(get_zone_label(rules, hand.zone), status)
        self._show_hand(view, hand)
        entries = [confirm_hand(hand)] if hand.is_readable and hand.review else []
        self._show_controls((), self.candidates.ask_card(hand), entries)

    def show_seat(self, view: TableView, seat: SeatReport) -> None:
        status, self._seat = describe_seat(seat, view.report, view.config.rules), seat
        rows, approval = list(iterate_wager_rows(view, seat)), view.get_missing_approval(seat)
        if approval:
            status = replace(status, advice=Advice(status.reason, tr("Supervisor signs")))
        self._show_status(tr("Seat {seat}", seat=seat.seat.number), status)
        self._show_hand(view, get_own_hand(view, seat))
        if approval:
            self._show_controls(rows, False, [approval], tr("Sign"))
        else:
            is_asking = self.candidates.ask_card(seat.hand) or self.candidates.ask_wager(view, seat)
            self._show_controls(rows, is_asking, confirm_seat(seat) if seat.review else [])

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.confirm_button.setMaximumSize(self.width() // 3, self.height() // 4)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rect = QRectF(self.rect())
        with create_painter(self) as painter:
            draw_panel(painter, rect, theme.PANEL, self._border_colour)
            draw_text(
                painter, get_subrect(rect, 0.08, 0.37, 0.84, 0.26), self.prompt, self._prompt_colour
            )
