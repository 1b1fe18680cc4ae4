"""The audit log page."""

from PyQt6.QtWidgets import (
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from engine.errors import InputError
from ledger.chain import Event, get_time_ms
from ledger.repository import RoundRepository
from surveillance.time_range import format_timestamp, parse_time_range
from widgets.forms import TextTable, create_label, create_row, run_or_show_error

_HASH_KEYS = "blobs", "fingerprint", "segments", "models", "profile", "rules"


def _format_log_row(event: Event) -> tuple[str, ...]:
    body = {k: v for k, v in event.details.items() if k not in _HASH_KEYS}
    user_name = body.pop("who", None) or ""
    action = body.pop("action", event.kind.replace("_", " "))
    details = ", ".join(f"{key}: {value}" for key, value in body.pop("details", body).items())
    return format_timestamp(event.at_ms), event.station[:8], user_name, action, details[:300]


class AuditLogPage(QWidget):
    def __init__(self, repository: RoundRepository) -> None:
        super().__init__()
        self._repository = repository
        self.time_field = QLineEdit()
        self.error_label = create_label()
        self.time_field.setPlaceholderText("A time or a day; the newest entries if empty")
        self.time_field.returnPressed.connect(self.reload_events)
        self.log_table = TextTable("Time", "PC", "Who", "What", "Details")
        layout = QVBoxLayout(self)
        layout.addLayout(create_row(self.time_field, self.error_label))
        layout.addWidget(self.log_table, 1)

    def showEvent(self, event: object) -> None:
        self.reload_events()

    def reload_events(self) -> None:
        try:
            time_range = parse_time_range(self.time_field.text())
        except InputError as error:
            self.error_label.setText(str(error))
            return
        self.error_label.clear()
        range_ms = time_range.from_ms or 0, time_range.to_ms or get_time_ms()
        run_or_show_error(
            self,
            lambda: list(map(_format_log_row, self._repository.get_audit_log(*range_ms))),
            self.log_table.set_rows,
        )
