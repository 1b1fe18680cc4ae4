"""The dialog in which a reviewer corrects a round's cards and wagers."""

from PyQt6.QtWidgets import QDialog, QGridLayout, QLineEdit, QWidget

from engine.errors import InputError
from ledger.repository import StoredRound
from rounds.zone_editing import format_zone_name
from surveillance.annotations import (
    extract_values,
    get_latest_record,
    normalise_values,
    resettle_round,
    sign_annotation,
)
from surveillance.seat_table import SeatTable
from vision.profile.schema import ZoneKey
from widgets import theme
from widgets.application import run_in_background
from widgets.forms import create_button, create_column, create_label, create_row, set_label_text


class CorrectionDialog(QDialog):
    """Settles the round again after each edit. It is not modal, so the video stays usable."""

    def __init__(self, parent: QWidget, stored_round: StoredRound) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Correct {stored_round.title}")
        self._round, self._config = stored_round, stored_round.config
        self._record = get_latest_record(stored_round)
        self._initial_values = extract_values(self._config, self._record)
        self.fields = {key: QLineEdit(text) for key, text in self._initial_values.items()}
        self.seat_table, self.status_label = SeatTable(), create_label()
        self.reason_field = QLineEdit()
        self.reason_field.setPlaceholderText("Reason, such as: the video shows a 9 at 21:40:12")
        signer = stored_round.repository.user.name.replace("&", "&&")
        self.sign_button = create_button(f"Sign as {signer}", self._sign_correction)
        cancel_button = create_button("Cancel", self.reject)
        cancel_button.setAutoDefault(False)
        self.sign_button.setAutoDefault(False)
        layout = create_column(
            self._build_grid(),
            self.status_label,
            self.seat_table,
            create_row(
                self.reason_field, self.sign_button, cancel_button, stretched=self.reason_field
            ),
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(940, 580)
        self._update_preview()

    def _build_grid(self) -> QGridLayout:
        """One row for each seat and for each hand without a seat; one column for each wager."""
        grid, rules = QGridLayout(), self._config.rules
        for column, heading in enumerate(["Cards", *map(rules.get_wager_label, rules.wagers)], 1):
            grid.addWidget(create_label(heading, wrap=False), 0, column)
        rows: dict[str, int] = {}
        for key, field in self.fields.items():
            name = f"Seat {key.seat}" if key.seat else format_zone_name(rules, key)
            if name not in rows:
                rows[name] = len(rows) + 1
                grid.addWidget(create_label(name, wrap=False), rows[name], 0)
            grid.addWidget(
                field, rows[name], 1 if key.for_cards else 2 + rules.wagers.index(key.holds)
            )
            field.setAccessibleName(format_zone_name(rules, key))
            field.textChanged.connect(self._update_preview)
        grid.setColumnStretch(1, 3)
        for column in range(2, grid.columnCount()):
            grid.setColumnStretch(column, 1)
        return grid

    def _get_values(self) -> dict[ZoneKey, str]:
        return {key: field.text() for key, field in self.fields.items()}

    def _update_preview(self) -> None:
        rules = self._config.rules
        try:
            values = normalise_values(rules, self._get_values())
        except InputError as error:
            set_label_text(self.status_label, str(error), theme.WARNING)
            self.seat_table.setEnabled(False)
            self.sign_button.setEnabled(False)
            return
        for key, field in self.fields.items():
            is_changed = values[key] != self._initial_values[key]
            field.setStyleSheet(f"color: {theme.NEUTRAL.name()}; font-weight: bold" * is_changed)
        record = resettle_round(self._config, self._record, values)
        self.seat_table.show_record(rules, self._round.record, record)
        self.seat_table.setEnabled(True)
        self.sign_button.setEnabled(values != self._initial_values)
        set_label_text(
            self.status_label,
            "Type cards as Th Js. The correction is stored beside the original round, "
            "which stays unchanged.",
            theme.MUTED,
        )

    def _sign_correction(self) -> None:
        values, reason = self._get_values(), self.reason_field.text()

        def show_failure(message: str) -> None:
            set_label_text(self.status_label, message, theme.WARNING)
            self.sign_button.setEnabled(True)

        self.sign_button.setEnabled(False)
        run_in_background(
            self,
            lambda: sign_annotation(self._round, values, reason),
            lambda _: self.accept(),
            show_failure,
        )
