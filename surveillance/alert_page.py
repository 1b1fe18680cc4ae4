"""The queue of alerts that await a reviewer."""

from collections.abc import Sequence

from PyQt6.QtWidgets import QVBoxLayout, QWidget

from ledger.chain import AnyRow
from ledger.repository import RoundRepository
from surveillance.round_page import RoundPage
from surveillance.time_range import format_timestamp
from surveillance.timeline import format_alert_kind
from widgets.forms import TextTable, create_button, create_row, run_or_show_error


def _get_alert_key(alert: AnyRow) -> tuple[object, ...]:
    return alert.reel, alert.number, alert.kind, alert.seat


class AlertQueuePage(QWidget):
    """Alerts that nobody has reviewed. Acknowledging one dismisses it; confirming upholds it."""

    def __init__(self, repository: RoundRepository, round_page: RoundPage) -> None:
        super().__init__()
        self._repository, self._round_page = repository, round_page
        self.alerts: list[AnyRow] = []
        # On a floor, a verdict reaches the central database after a delay.
        self._reviewed_keys: set[object] = set()
        self.alert_table = TextTable("Time", "Table", "Round", "Seat", "Alert", "Detail")
        self.acknowledge_button = create_button(
            "Acknowledge", lambda: self._submit_verdict("acknowledged")
        )
        self.confirm_button = create_button("Confirm", lambda: self._submit_verdict("confirmed"))
        self.alert_table.currentItemChanged.connect(self._open_selected_round)
        layout = QVBoxLayout(self)
        layout.addWidget(self.alert_table, 1)
        layout.addLayout(create_row(self.acknowledge_button, self.confirm_button))

    def update_view(self, pending_alerts: Sequence[AnyRow]) -> bool:
        """Show the unreviewed alerts. Return whether any of them is new."""
        self._reviewed_keys &= set(map(_get_alert_key, pending_alerts))
        previous_keys = list(map(_get_alert_key, self.alerts))
        selected = self.alert_table.selected_row
        self.alerts = [
            alert for alert in pending_alerts if _get_alert_key(alert) not in self._reviewed_keys
        ]
        if (keys := list(map(_get_alert_key, self.alerts))) != previous_keys:
            self.alert_table.set_rows(
                (
                    format_timestamp(a.at_ms)[5:],
                    a.table_name,
                    a.number,
                    a.seat or "",
                    format_alert_kind(a.kind),
                    a.detail,
                )
                for a in self.alerts
            )
            if selected is not None and previous_keys[selected] in keys:
                self.alert_table.select_row(keys.index(previous_keys[selected]), block_signals=True)
        return not set(keys) <= set(previous_keys)

    def _open_selected_round(self) -> None:
        if (selected := self.alert_table.selected_row) is not None:
            alert = self.alerts[selected]
            self._round_page.open_round(
                alert.reel, alert.number, alert.seat or None, format_alert_kind(alert.kind)
            )

    def _submit_verdict(self, verdict: str) -> None:
        if (selected := self.alert_table.selected_row) is not None:
            alert = self.alerts[selected]

            def remove_alert(_: None) -> None:
                self._reviewed_keys.add(_get_alert_key(alert))
                self.update_view(list(self.alerts))

            run_or_show_error(
                self, lambda: self._repository.review_alert(alert, verdict), remove_alert
            )
