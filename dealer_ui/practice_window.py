"""`feltsight practice`: the dealer's screen on a virtual table, for play and drills."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QAbstractButton, QLayout, QWidget

from dealer_ui.base_window import BACKSPACE, TouchWindow
from dealer_ui.drill import Drill
from dealer_ui.labels import get_zone_label
from dealer_ui.picker_dialogs import (
    AmountPicker,
    MenuDialog,
    create_button_grid,
    create_keypad,
    edit_text,
    localise_digits,
    parse_typed_amount,
)
from dealer_ui.table_widget import TableWidget
from dealer_ui.view_model import TableView
from engine.errors import InputError
from engine.rules import Rules
from rounds.entries import Entry
from rounds.practice_table import INITIAL_BANKROLL, VirtualTable
from rounds.report import HandReport, SeatReport, WagerReport
from widgets import theme
from widgets.controls import ScaledButton, ScaledLabel, connect_click, stretch_column, stretch_row
from widgets.localisation import format_currency, get_error_message, tr, translate_text

_DEFAULT_BET = 1000


class _AnswerPad(QWidget):
    """A question and the buttons that answer it, by their keys."""

    def __init__(self) -> None:
        super().__init__()
        self.question, self._button_layout = ScaledLabel(), stretch_column(spacing=0)
        self.keys: dict[str, QAbstractButton] = {}
        self._grid: QWidget | None = None
        self.setLayout(stretch_column((self.question, 1), (self._button_layout, 6)))

    def set_buttons(
        self, question: str, keys: dict[str, QAbstractButton], column_count: int
    ) -> None:
        if self._grid:
            self._grid.hide()
            self._grid.deleteLater()
        self.question.set_text(question)
        self.keys, self._grid = keys, QWidget()
        self._grid.setLayout(create_button_grid(list(keys.values()), column_count, 2))
        self._button_layout.addWidget(self._grid)
        self._grid.show()

    def set_choices(self, question: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """Choices of one or two characters are their own keys. Longer ones are numbered."""
        is_numbered = len(choices) > 1 and max(map(len, choices)) > 2
        keys: dict[str, QAbstractButton] = {}
        for number, (text, action) in enumerate(choices.items(), 1):
            button = ScaledButton(f"{number}  {text}" if is_numbered else text)
            keys[str(number) if is_numbered else text] = connect_click(button, action)
        self.set_buttons(question, keys, min(len(keys), 4 if len(keys) <= 8 else 5))


class PracticeWindow(TouchWindow):
    def __init__(self, games: Sequence[Rules]) -> None:
        super().__init__()
        self._games, self.table = games, VirtualTable(games[0])
        self.drill: Drill | None = None
        self._typed = ""
        self.name, self.notice = ScaledLabel(bold=False), ScaledLabel()
        self.balance_label = ScaledLabel(align=theme.RIGHT)
        self.menu_button = connect_click(ScaledButton(tr("Menu")), self._open_menu)
        labels = stretch_row((self.name, 2), (self.balance_label, 3), spacing=20)
        centred = stretch_column((None, 1), (labels, 4), (None, 1), spacing=0)
        header = stretch_row((centred, 37), (self.menu_button, 4), spacing=16)
        self._layout = stretch_column((header, 46), (self.notice, 36), spacing=4)
        self._layout.setContentsMargins(10, 6, 10, 8)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        self._create_table_widget()

    def _create_table_widget(self) -> None:
        self.pad = _AnswerPad()
        self.table_widget = TableWidget(self._build_view(), self, stretch_row((self.pad, 1)))
        self._layout.addLayout(stretch_row((self.table_widget, 1)), 696)
        self.table_widget.show()
        self._ask_seat() if self.drill else self._start_round()

    def _build_view(self) -> TableView:
        session = self.table.session
        # No chips move on a virtual table, so there is no payment to monitor.
        seats = tuple(replace(seat, payment=None) for seat in session.report.seats)
        approvals = session.displayed_round.approved_payouts
        view = TableView(session.config, replace(session.report, seats=seats), approvals=approvals)
        return self.drill.hide_answers(view) if self.drill else view

    def _update_view(
        self, seat: int | None, notice: str = "", colour: QColor = theme.WARNING
    ) -> None:
        self.table_widget.update_view(self._build_view())
        self.table_widget.select_seat(seat)
        self.name.set_text(f"{tr('PRACTICE')}  ·  {self.table.config.rules.name}", theme.NEUTRAL)
        balance = tr("Play money {amount}", amount=format_currency(self.table.bankroll))
        self.balance_label.set_text(self.drill.format_score() if self.drill else balance)
        self.notice.set_text(notice, colour)

    def _start_round(self) -> None:
        self.table.start_round()
        deal = partial(self._run_action, self.table.deal_cards)
        self.pad.set_choices(tr("Tap a seat and a wager to bet"), {tr("Deal"): deal})
        self._update_view(self.table_widget.selection or 1)

    def _run_action(self, action: Callable[[], object]) -> None:
        table = self.table
        try:
            action()
        except InputError as error:
            message = translate_text(get_error_message(error) or str(error))
            self._update_view(self.table_widget.selection, message)
            return
        if table.undecided:
            labels = map(translate_text, table.config.rules.decision_labels)
            choices = {
                label: partial(self._run_action, partial(table.apply_decision, is_playing))
                for label, is_playing in zip(labels, (True, False), strict=True)
            }
            self.pad.set_choices(tr("Seat {seat}", seat=table.undecided[0]), choices)
            self._update_view(table.undecided[0])
        elif table.next_draw:
            self.pad.set_choices(
                "", {tr("Draw a card"): partial(self._run_action, table.draw_card)}
            )
            self._update_view(None)
        elif table.is_betting:
            self._update_view(self.table_widget.selection)
        else:
            self.pad.set_choices("", {tr("New round"): self._start_round})
            self._update_view(table.session.report.active_seats[-1].seat.number)

    def _ask_seat(self) -> None:
        assert self.drill
        self.drill.start_seat()
        self._ask_question()

    def _ask_question(self, previous_answer: str | None = None) -> None:
        assert self.drill
        if previous_answer:
            self.drill.answer_question(previous_answer)
        self._update_view(self.drill.pending_seats[-1])
        if question := self.drill.question:
            choices = {
                translate_text(choice): partial(self._ask_question, choice)
                for choice in question.choices
            }
            self.pad.set_choices(translate_text(question.text), choices)
        else:
            self._typed, keys = "", create_keypad(self._append_key, f"789{BACKSPACE}456.1230")
            keys["OK"] = connect_click(ScaledButton(tr("OK"), theme.SUCCESS), self._submit_payout)
            self.pad.set_buttons(tr("Pay how much in all?"), keys, 4)

    def _append_key(self, key: str) -> None:
        self._typed = edit_text(self._typed, key)
        self.pad.question.set_text(tr("Pay {amount}", amount=localise_digits(self._typed)))

    def _submit_payout(self) -> None:
        assert self.drill
        if (amount := parse_typed_amount(self._typed or "0")) is None:
            text = tr("{text} is not an amount", text=localise_digits(self._typed))
            self.pad.question.set_text(text, theme.ERROR)
            return
        seat = self.drill.pending_seats[-1]
        is_correct, feedback = self.drill.answer_payout(amount)
        self._update_view(seat, feedback, theme.SUCCESS if is_correct else theme.ERROR)
        self.pad.set_choices("", {tr("Next"): self._ask_seat})

    def _switch_mode(self, rules: Rules, is_drill: bool, bankroll: int) -> None:
        self.table = VirtualTable(rules, bankroll)
        self.drill = Drill(self.table) if is_drill else None
        self._layout.takeAt(2)
        self.table_widget.hide()
        self.table_widget.deleteLater()
        self._create_table_widget()

    def _open_menu(self) -> None:
        rules, is_drill, bankroll = self.table.config.rules, bool(self.drill), self.table.bankroll
        other_mode = tr("Free play") if is_drill else tr("Drill")
        items = {
            other_mode: partial(self._switch_mode, rules, not is_drill, bankroll),
            tr("New play money"): partial(self._switch_mode, rules, is_drill, INITIAL_BANKROLL),
            **{g.name: partial(self._switch_mode, g, is_drill, bankroll) for g in self._games},
        }
        self.open_dialog(MenuDialog(tr("Menu"), items))

    def get_default_button(self) -> QAbstractButton | None:
        keys = self.pad.keys
        return next(iter(keys.values())) if len(keys) == 1 else keys.get("OK")

    def handle_key(self, key: str) -> None:
        keys = self.pad.keys
        if key in ("*", "m", "M"):
            self._open_menu()
        elif len(keys) > 1:
            # A ten is chosen with T or 1.
            if button := keys.get(key.upper()) or (key in "1tT" and keys.get("10")):
                button.click()
        elif key.isdecimal() and int(key) in self.table.config.seats:
            self.table_widget.select_seat(int(key))

    def pick_card(self, hand: HandReport, index: int) -> None:
        """Do nothing: virtual cards cannot be misread."""

    def pick_wager(self, seat: SeatReport, wager: WagerReport, is_toke: bool = False) -> None:
        def place_bet(amount: int) -> None:
            self._run_action(partial(self.table.place_bet, wager.zone, amount))

        if self.table.is_betting:
            title = get_zone_label(self.table.config.rules, wager.zone)
            extras = {tr("None"): partial(place_bet, 0)}
            self.open_dialog(
                AmountPicker(title, wager.amount or _DEFAULT_BET, place_bet, None, extras)
            )

    def submit_entries(self, *entries: Entry) -> None:
        """Do nothing: virtual readings need no correction."""
