"""Dialogs for a supervisor's tasks: approving a change, and setting the limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PyQt6.QtWidgets import QBoxLayout

from dealer_ui.base_window import OverlayDialog
from dealer_ui.picker_dialogs import MenuDialog
from engine.messages import Message
from widgets import theme
from widgets.controls import ScaledButton, ScaledLabel, connect_click, stretch_column, stretch_row
from widgets.localisation import format_number, tr, translate_text

# Stored in English, whatever the screen's language.
REASONS = (
    Message("Camera misread"),
    Message("Camera fault"),
    Message("Misdeal"),
    Message("Dealer's error"),
    Message("Player's dispute"),
    Message("Checked on the felt"),
)
_MIN_CHANGE_ROW_COUNT = 3


@dataclass(frozen=True)
class ValueChange:
    """Translated texts. A row that only states a value has no `old_value`."""

    subject: str
    old_value: str
    new_value: str

    def __str__(self) -> str:
        values = " → ".join(filter(None, (self.old_value, self.new_value)))
        return f"{self.subject}: {values}"


def create_change_rows(changes: Sequence[ValueChange]) -> QBoxLayout:
    rows = [(ScaledLabel(str(change), theme.WARNING, theme.CENTRE), 2) for change in changes]
    margin = max(0, _MIN_CHANGE_ROW_COUNT - len(rows))
    return stretch_column((None, margin), *rows, (None, margin))


class ApprovalDialog(MenuDialog):
    """Shows a supervisor the old and new values, and asks for the reason."""

    def __init__(self, changes: Sequence[ValueChange], on_reason: Callable[[str], object]) -> None:
        self.changes = changes
        reasons = {translate_text(reason): partial(on_reason, str(reason)) for reason in REASONS}
        super().__init__(tr("Supervisor: give the reason"), reasons, create_change_rows(changes))


class LimitsDialog(OverlayDialog):
    """`limits` maps each wager to its label, minimum and maximum, in cents.

    `on_edit` receives a wager and the bound to edit: 0 for the minimum, 1 for the maximum.
    """

    def __init__(
        self,
        limits: Mapping[str, tuple[str, int, int]],
        on_edit: Callable[[str, int], object],
        on_save: Callable[[], object] | None,
    ) -> None:
        self.buttons: dict[tuple[str, int], ScaledButton] = {}
        headings = (
            ScaledLabel(t, theme.MUTED, theme.CENTRE) for t in (tr("Minimum"), tr("Maximum"))
        )
        rows = [(stretch_row((None, 1), *((heading, 1) for heading in headings)), 1)]
        is_valid = True
        for wager, (label, *bounds) in limits.items():
            is_ordered = 0 < bounds[0] <= bounds[1]
            is_valid &= is_ordered
            for index, amount in enumerate(bounds):
                button = ScaledButton(
                    format_number(amount), theme.RAISED if is_ordered else theme.ERROR
                )
                self.buttons[wager, index] = connect_click(button, partial(on_edit, wager, index))
            name = stretch_column((None, 1), (ScaledLabel(label), 2), (None, 1), spacing=0)
            cells = name, self.buttons[wager, 0], self.buttons[wager, 1]
            rows.append((stretch_row(*((cell, 1) for cell in cells)), 2))
        self.save_button = ScaledButton(
            tr("Save") if is_valid else tr("A minimum must be above 0 and at most its maximum"),
            theme.SUCCESS,
        )
        self.save_button.setEnabled(is_valid and on_save is not None)
        if on_save:
            connect_click(self.save_button, self.hide, on_save)
        super().__init__(tr("Limits"), stretch_column(*rows, (self.save_button, 2)), 0.62)
        self.default_button = self.save_button
