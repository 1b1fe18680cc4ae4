"""The search for rounds."""

import re
from collections.abc import Sequence

from PyQt6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QVBoxLayout, QWidget
from sqlalchemy import select

from engine.cards import parse_card
from engine.errors import InputError
from engine.money import format_amount, parse_amount
from engine.rules import MAX_SEATS
from ledger import schema
from ledger.chain import AnyRow
from ledger.repository import MAX_SEARCH_RESULTS, RoundRepository
from ledger.search import ANY_ALERT, NO_DEALER, RoundQuery
from surveillance.round_page import RoundPage
from surveillance.time_range import format_timestamp, parse_time_range
from surveillance.timeline import format_alert_kind
from widgets import theme
from widgets.application import run_in_background
from widgets.forms import TextTable, create_button, create_label, create_row, run_or_show_error


def _set_choices(combo_box: QComboBox, choices: dict[str, object]) -> QComboBox:
    selected = combo_box.currentText()
    if [combo_box.itemText(n) for n in range(combo_box.count())] == ["Any", *choices]:
        return combo_box
    combo_box.clear()
    for text, value in {"Any": None, **choices}.items():
        combo_box.addItem(text, value)
    combo_box.setCurrentText(selected)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo_box.setMinimumContentsLength(3)
    return combo_box


def load_name_choices(
    owner: QWidget, repository: RoundRepository, table_box: QComboBox, dealer_box: QComboBox
) -> None:
    """Fill the two boxes with the tables and dealers on record, in the background."""

    def show_names(names: list[list[str]]) -> None:
        _set_choices(table_box, {name: name for name in names[0]})
        _set_choices(dealer_box, {name: name for name in names[1]} | {"(nobody)": NO_DEALER})

    columns = "table_name", "dealer"
    run_or_show_error(owner, lambda: [*map(repository.list_distinct_values, columns)], show_names)


class SearchPage(QWidget):
    def __init__(self, repository: RoundRepository, round_page: RoundPage) -> None:
        super().__init__()
        self._repository, self._round_page = repository, round_page
        self.result_rows: Sequence[AnyRow] = []
        self._latest_query: RoundQuery | None = None
        self.time_field, self.amount, self.cards = QLineEdit(), QLineEdit(), QLineEdit()
        self.time_field.setPlaceholderText("21:40, 6:10 pm, yesterday, 6 pm to 2 am")
        self.amount.setPlaceholderText("wagered or paid")
        self.cards.setPlaceholderText("Th Js")
        self.table, self.dealer = _set_choices(QComboBox(), {}), _set_choices(QComboBox(), {})
        self.seat = _set_choices(QComboBox(), {str(n): n for n in range(1, MAX_SEATS + 1)})
        self.alert = _set_choices(QComboBox(), {})
        self.marked = _set_choices(QComboBox(), {"Flagged": "flag", "On hold": "hold"})
        self.corrected, self.status_label = QCheckBox("Corrected"), create_label()
        self.results = TextTable("Time", "Table", "Round", "Dealer", "Wagered", "Alerts")
        self.search_button = create_button("Search", self.run_search)
        for field in (self.time_field, self.amount, self.cards):
            field.returnPressed.connect(self.run_search)
        for combo_box in (self.table, self.dealer, self.seat, self.alert, self.marked):
            combo_box.activated.connect(self.run_search)
        self.corrected.clicked.connect(self.run_search)
        self.results.currentItemChanged.connect(self._open_selected_round)
        form = QFormLayout()
        form.addRow("Time", self.time_field)
        form.addRow(
            "Table",
            create_row(self.table, create_label("Seat"), self.seat, stretched=self.table),
        )
        form.addRow("Dealer", self.dealer)
        form.addRow("At least", create_row(self.amount, create_label("Cards"), self.cards))
        form.addRow("Alert", create_row(self.alert, self.corrected, stretched=self.alert))
        form.addRow("Mark", create_row(self.marked, self.search_button, stretched=self.marked))
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.results, 1)
        layout.addWidget(self.status_label)

    def build_query(self) -> RoundQuery:
        time_range, amount = parse_time_range(self.time_field.text()), self.amount.text().strip()
        try:
            cards = tuple(map(parse_card, re.findall(r"[^\s,]+", self.cards.text())))
            min_amount = parse_amount(amount) if amount else None
        except ValueError as error:
            raise InputError(str(error)) from error
        table, dealer, seat = (
            combo_box.currentData() for combo_box in (self.table, self.dealer, self.seat)
        )
        return RoundQuery(
            time_range.from_ms, time_range.to_ms, table, dealer, seat, min_amount, cards,
            self.alert.currentData(), self.corrected.isChecked(), self.marked.currentData(),
        )  # fmt: skip

    def refresh_names(self) -> None:
        """Offer the tables, dealers and alert kinds that are on record."""

        def show_alert_kinds(rows: Sequence[AnyRow]) -> None:
            choices = {format_alert_kind(kind): kind for (kind,) in rows}
            _set_choices(self.alert, {"With any alert": ANY_ALERT} | choices)

        load_name_choices(self, self._repository, self.table, self.dealer)
        kinds = select(schema.alerts.c.kind).distinct().order_by(schema.alerts.c.kind)
        run_or_show_error(self, lambda: self._repository.fetch_rows(kinds), show_alert_kinds)

    def run_search(self) -> None:
        try:
            self._latest_query = query = self.build_query()
        except InputError as error:
            self.status_label.setText(str(error))
            return
        around_ms = parse_time_range(self.time_field.text()).centre_ms

        def show_results(rows: Sequence[AnyRow]) -> None:
            if self._latest_query is not query:
                return
            self.result_rows = rows
            self.results.set_rows(
                (
                    (
                        format_timestamp(r.start_ms),
                        r.table_name,
                        r.number,
                        r.dealer or "nobody",
                        format_amount(r.wagered),
                        r.alerts or "",
                    )
                    for r in rows
                ),
                (theme.WARNING if r.alerts or r.corrections else None for r in rows),
            )
            self.status_label.setText(
                f"The newest {MAX_SEARCH_RESULTS}; narrow the search for more"
                if len(rows) == MAX_SEARCH_RESULTS
                else f"{len(rows)} round(s)"
            )
            if rows and around_ms:
                distances = [max(r.start_ms - around_ms, around_ms - r.end_ms) for r in rows]
                self.results.select_row(distances.index(min(distances)))

        run_in_background(
            self,
            lambda: self._repository.search_rounds(query),
            show_results,
            self.status_label.setText,
        )

    def _open_selected_round(self) -> None:
        if (selected := self.results.selected_row) is not None:
            self._round_page.open_round(
                self.result_rows[selected].reel,
                self.result_rows[selected].number,
                self.seat.currentData(),
            )
