"""The administration page: users and video retention."""

from PyQt6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QSpinBox,
    QWidget,
)

from ledger.repository import RoundRepository
from ledger.settings import get_retention, set_retention
from ledger.users import UserStore
from widgets.forms import create_button, create_label, run_or_show_error
from widgets.login import UserEditor


class AdminPage(QWidget):
    def __init__(self, repository: RoundRepository) -> None:
        super().__init__()
        self._repository, days = repository, get_retention(repository.ledger)
        self.user_editor = UserEditor(UserStore(repository.ledger), repository.user)
        self.status_label = create_label()
        self.keep_days_field, self.flagged_days_field = QSpinBox(), QSpinBox()
        for spin_box, value in (
            (self.keep_days_field, days.keep_days),
            (self.flagged_days_field, days.flagged_days),
        ):
            spin_box.setRange(1, 3660)
            spin_box.setValue(value)
        self.save_button = create_button("Save", self._save_retention)
        form = QFormLayout()
        form.addRow("Days to keep video", self.keep_days_field)
        form.addRow("For flagged rounds", self.flagged_days_field)
        form.addRow(self.save_button)
        form.addRow(self.status_label)
        layout = QHBoxLayout(self)
        layout.addWidget(self.user_editor, 2)
        layout.addLayout(form, 1)

    def _save_retention(self) -> None:
        days = {
            "keep_days": self.keep_days_field.value(),
            "flagged_days": self.flagged_days_field.value(),
        }
        repository = self._repository
        run_or_show_error(
            self,
            lambda: set_retention(repository.ledger, repository.user.name, **days),
            lambda _: self.status_label.setText("Saved."),
        )
