"""The row of alarms, alerts and messages under the dealer window's header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPaintEvent
from PyQt6.QtWidgets import QWidget

from widgets import theme
from widgets.controls import TouchButton, collapse_when_hidden, connect_click, stretch_row
from widgets.theme import create_painter, draw_panel, draw_paragraph

_SLOT_COUNT = 3


@dataclass(frozen=True)
class Notice:
    text: str
    colour: QColor
    on_click: Callable[[], object] | None = field(default=None, compare=False)


class _NoticeButton(TouchButton):
    def __init__(self) -> None:
        super().__init__()
        self.notice: Notice | None = None
        connect_click(self, self._run_action)

    def _run_action(self) -> None:
        if self.notice and self.notice.on_click:
            self.notice.on_click()

    def set_notice(self, notice: Notice | None) -> None:
        has_changed, self.notice = notice != self.notice, notice
        self.setVisible(notice is not None)
        if has_changed:
            self.setText(notice.text if notice else "")
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if notice := self.notice:
            rect = QRectF(self.rect())
            with create_painter(self) as painter:
                draw_panel(painter, rect, notice.colour.darker(520), notice.colour)
                draw_paragraph(painter, rect.adjusted(12, 3, -12, -3), notice.text, theme.TEXT)


class NoticeBar(QWidget):
    """Three notices side by side, and a button that counts the rest and shows them in turn."""

    def __init__(self) -> None:
        super().__init__()
        self.notices: Sequence[Notice] = ()
        self._first_index = 0
        self.buttons = [_NoticeButton() for _ in range(_SLOT_COUNT)]
        self.more_button = _NoticeButton()
        row = stretch_row(*((button, 6) for button in self.buttons), (self.more_button, 1))
        collapse_when_hidden(*self.buttons, self.more_button)
        self.setLayout(row)
        self.set_notices(())

    def set_notices(self, notices: Sequence[Notice]) -> None:
        if list(notices) != list(self.notices) or self._first_index >= len(notices):
            self._first_index = 0
        self.notices = notices
        page = notices[self._first_index : self._first_index + _SLOT_COUNT]
        for index, button in enumerate(self.buttons):
            button.set_notice(page[index] if index < len(page) else None)
        hidden_count = len(notices) - len(page)
        more = Notice(f"+{hidden_count}", theme.WARNING, self._show_next_page)
        self.more_button.set_notice(more if hidden_count else None)

    def _show_next_page(self) -> None:
        self._first_index += _SLOT_COUNT
        self.set_notices(self.notices)
