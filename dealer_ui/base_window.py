"""Base classes for a touch window that also works from a keyboard or numeric keypad."""

from PyQt6.QtCore import QEvent, QPoint, QRect, QRectF, Qt
from PyQt6.QtGui import QKeyEvent, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QAbstractButton, QBoxLayout, QWidget

from widgets import theme
from widgets.controls import ScaledButton, ScaledLabel, stretch_column, stretch_row
from widgets.localisation import tr
from widgets.theme import create_painter, draw_panel, get_subrect

ENTER, BACKSPACE = "\n", "←"
_NEXT, _PREVIOUS, _BACK = "+", "-", "/"
_Key = Qt.Key
_KEY_ALIASES: dict[int, str] = {
    **dict.fromkeys((_Key.Key_Right, _Key.Key_Down, _Key.Key_Tab), _NEXT),
    **dict.fromkeys((_Key.Key_Left, _Key.Key_Up, _Key.Key_Backtab), _PREVIOUS),
    **dict.fromkeys((_Key.Key_Return, _Key.Key_Enter), ENTER),
    **dict.fromkeys((_Key.Key_Backspace, _Key.Key_Delete), BACKSPACE),
    _Key.Key_Escape: _BACK,
    _Key.Key_Comma: ".",
}
COMMAND_KEYS = {"*", *_KEY_ALIASES.values()}
# The header and the notices stay visible above a dialog.
_HEADER_FRACTION = 0.14


class OverlayDialog(QWidget):
    """A modal overlay. The widgets beneath it continue to update."""

    def __init__(self, title: str, body: QBoxLayout, width_fraction: float = 0.5) -> None:
        super().__init__()
        self.title, self.close_button = ScaledLabel(title), ScaledButton(tr("Close"))
        self.default_button: QAbstractButton | None = None
        self.keys: dict[str, QAbstractButton] = {}
        self.close_button.clicked.connect(self.hide)
        self._width_fraction, self._panel = width_fraction, QWidget(self)
        centred_title = stretch_column((None, 1), (self.title, 3), (None, 1), spacing=0)
        heading = stretch_row((centred_title, 7), (self.close_button, 2))
        layout = stretch_column((heading, 1), (body, 8), spacing=12)
        layout.setContentsMargins(22, 22, 22, 22)
        self._panel.setLayout(layout)

    @property
    def is_taking_text(self) -> bool:
        """Whether + and - are input, instead of moving the focus frame."""
        return False

    def handle_key(self, key: str) -> None:
        if key in self.keys:
            self.keys[key].click()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        width, top = self._width_fraction, _HEADER_FRACTION
        rect = get_subrect(QRectF(self.rect()), (1 - width) / 2, top, width, 0.98 - top)
        self._panel.setGeometry(rect.toRect())

    def mousePressEvent(self, event: object) -> None:
        """Consume clicks between buttons, so that they do not reach the widgets beneath."""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        shaded = get_subrect(QRectF(self.rect()), 0, _HEADER_FRACTION, 1, 1 - _HEADER_FRACTION)
        with create_painter(self) as painter:
            painter.fillRect(shaded, theme.SHADE)
            draw_panel(painter, QRectF(self._panel.geometry()), theme.BACKGROUND, theme.MUTED)


class _FocusFrame(QWidget):
    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            draw_panel(painter, QRectF(self.rect()), None, theme.NEUTRAL)


class TouchWindow(QWidget):
    """+ and - move the focus frame, Enter clicks, and / or Esc closes the dialog."""

    def __init__(self) -> None:
        super().__init__()
        self._dialog: OverlayDialog | None = None
        self.focused_button: QAbstractButton | None = None
        self._focus_frame = _FocusFrame(self)
        self._focus_frame.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._focus_frame.hide()
        self.setWindowTitle("Feltsight")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.resize(1280, 800)

    @property
    def dialog(self) -> OverlayDialog | None:
        """The open dialog, if any."""
        return self._dialog if self._dialog and not self._dialog.isHidden() else None

    def get_default_button(self) -> QAbstractButton | None:
        return None

    def handle_key(self, key: str) -> None:
        """Handle a key pressed while no dialog is open."""

    def open_dialog(self, dialog: OverlayDialog | None) -> None:
        if self._dialog:
            self._dialog.hide()
            self._dialog.deleteLater()
        self._dialog = dialog
        self._focus_button(None)
        if dialog:
            dialog.setParent(self)
            dialog.setGeometry(self.rect())
            dialog.show()

    def _focus_button(self, button: QAbstractButton | None) -> None:
        self.focused_button = button
        self._focus_frame.setVisible(button is not None)
        if button:
            rect = QRect(button.mapTo(self, QPoint()), button.size())
            self._focus_frame.setGeometry(rect.adjusted(-4, -4, 4, 4))
            self._focus_frame.raise_()

    def event(self, event: QEvent | None) -> bool:
        # Handled here because QWidget.event consumes Tab before keyPressEvent.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if key := _KEY_ALIASES.get(event.key(), event.text()):
                self.receive_key(key)
            return True
        return super().event(event)

    def showEvent(self, event: object) -> None:
        self.setFocus()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._focus_button(None)
        if self._dialog:
            self._dialog.setGeometry(self.rect())

    def receive_key(self, key: str) -> None:
        """Override this to filter keys before `dispatch_key` acts on them."""
        self.dispatch_key(key)

    def _list_buttons(self) -> list[QAbstractButton]:
        """Return the clickable buttons in reading order."""

        def get_order(button: QAbstractButton) -> tuple[int, int]:
            position = button.mapTo(self, QPoint())
            return position.y() * 12 // self.height(), position.x()

        buttons = (self.dialog or self).findChildren(QAbstractButton)
        return sorted((b for b in buttons if b.isVisible() and b.isEnabled()), key=get_order)

    def dispatch_key(self, key: str) -> None:
        dialog, buttons = self.dialog, self._list_buttons()
        focused = self.focused_button if self.focused_button in buttons else None
        if key in (_NEXT, _PREVIOUS) and buttons and not (dialog and dialog.is_taking_text):
            step = 1 if key == _NEXT else -1
            index = buttons.index(focused) + step if focused else min(step, 0)
            self._focus_button(buttons[index % len(buttons)])
        elif key == ENTER:
            target = focused or (dialog.default_button if dialog else self.get_default_button())
            if target and target in buttons:
                target.click()
            if not (self.focused_button and self.focused_button.isVisible()):
                self._focus_button(None)
        elif key == _BACK:
            self.open_dialog(None)
        else:
            self._focus_button(None)
            (dialog or self).handle_key(key)
