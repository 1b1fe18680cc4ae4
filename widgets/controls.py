"""Labels, buttons and cards whose content scales with the widget's size."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QAbstractButton, QBoxLayout, QLayout, QSizePolicy, QWidget

from engine.cards import format_card
from vision.geometry import Array
from widgets import theme
from widgets.theme import create_painter, draw_image, draw_panel, draw_text, get_subrect

_CARD_COLOUR, _DIM_CARD_COLOUR = QColor("#ffffff"), QColor("#97a1ab")
_RED_SUIT_COLOUR, _BLACK_SUIT_COLOUR = QColor("#b80f1f"), QColor("#12161a")


def ignore_size_hint(widget: QWidget) -> None:
    """Size `widget` by its layout's stretch factor alone, even while it is hidden."""
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


def collapse_when_hidden(*widgets: QWidget) -> None:
    """Let the neighbours of `widgets`, already in a stretch layout, take their space."""
    for widget in widgets:
        policy = widget.sizePolicy()
        policy.setRetainSizeWhenHidden(False)
        widget.setSizePolicy(policy)


def connect_click[Button: QAbstractButton](
    button: Button, *actions: Callable[[], object]
) -> Button:
    """Call each of `actions` without arguments when `button` is clicked, and return `button`."""
    for action in actions:
        button.clicked.connect(lambda _=False, action=action: action())
    return button


def _create_stretch_layout(
    direction: QBoxLayout.Direction,
    items: tuple[tuple[QWidget | QLayout | None, int], ...],
    spacing: int,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item, stretch in items:
        if isinstance(item, QWidget):
            ignore_size_hint(item)
            layout.addWidget(item, stretch)
        elif item is None:
            layout.addStretch(stretch)
        else:
            layout.addLayout(item, stretch)
    return layout


def stretch_row(*items: tuple[QWidget | QLayout | None, int], spacing: int = 6) -> QBoxLayout:
    """Lay out `(item, stretch)` pairs horizontally. A None item is empty space."""
    return _create_stretch_layout(QBoxLayout.Direction.LeftToRight, items, spacing)


def stretch_column(*items: tuple[QWidget | QLayout | None, int], spacing: int = 6) -> QBoxLayout:
    return _create_stretch_layout(QBoxLayout.Direction.TopToBottom, items, spacing)


def to_qimage(bgr: Array) -> QImage:
    pixels = np.ascontiguousarray(bgr)
    return QImage(
        pixels.tobytes(),
        pixels.shape[1],
        pixels.shape[0],
        pixels.strides[0],
        QImage.Format.Format_BGR888,
    ).copy()


class ScaledLabel(QWidget):
    """One line of plain text, never interpreted as markup."""

    def __init__(
        self,
        text: str = "",
        colour: QColor = theme.TEXT,
        align: Qt.AlignmentFlag = theme.LEFT,
        bold: bool = True,
    ) -> None:
        super().__init__()
        self._align, self._bold = align, bold
        self.text, self._colour = "", colour
        self.set_text(text, colour)

    def set_text(self, text: str, colour: QColor = theme.TEXT) -> None:
        if (text, colour) != (self.text, self._colour):
            self.text, self._colour = text, colour
            self.setAccessibleName(text)
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            draw_text(
                painter, QRectF(self.rect()), self.text, self._colour, self._align, self._bold
            )


class TouchButton(QAbstractButton):
    """A button that never takes keyboard focus from its window."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)


class ScaledButton(TouchButton):
    def __init__(self, text: str, fill: QColor = theme.RAISED) -> None:
        super().__init__()
        self.setText(text)
        self._fill = fill

    def set_text(self, text: str, fill: QColor = theme.RAISED) -> None:
        if (text, fill) != (self.text(), self._fill):
            self._fill = fill
            self.setText(text)
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rect, text_colour = (
            QRectF(self.rect()),
            theme.BACKGROUND if self._fill.lightness() > 128 else theme.TEXT,
        )
        with create_painter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.35)
            draw_panel(painter, rect, self._fill.darker(140) if self.isDown() else self._fill)
            draw_text(painter, get_subrect(rect, 0.08, 0.27, 0.84, 0.46), self.text(), text_colour)


def draw_card(
    painter: QPainter, rect: QRectF, card: str | None, is_counted: bool, is_uncertain: bool
) -> None:
    """Draw a counted card taller and brighter, and an uncertain one with a border and `?`."""
    rect = rect if is_counted else get_subrect(rect, 0, 0.16, 1, 0.84)
    if card is None:
        border_colour = theme.WARNING if is_uncertain else theme.RAISED
        draw_panel(painter, rect, None, border_colour, dashed=True)
        draw_text(painter, get_subrect(rect, 0, 0.2, 1, 0.6), "?" * is_uncertain, border_colour)
        return
    draw_panel(
        painter,
        rect,
        _CARD_COLOUR if is_counted else _DIM_CARD_COLOUR,
        theme.WARNING if is_uncertain else None,
    )
    text_colour, text = (
        _RED_SUIT_COLOUR if card[1] in "dh" else _BLACK_SUIT_COLOUR,
        format_card(card),
    )
    draw_text(painter, get_subrect(rect, 0.08, 0.03, 0.84, 0.54), text[:-1], text_colour)
    draw_text(
        painter,
        get_subrect(rect, 0.08, 0.47, 0.84, 0.5),
        text[-1] + "?" * is_uncertain,
        text_colour,
    )


class CardButton(TouchButton):
    def __init__(self, card: str | None = None) -> None:
        super().__init__()
        self.set_card(card)

    def set_card(
        self, card: str | None, *, is_counted: bool = True, is_uncertain: bool = False
    ) -> None:
        self.card, self.is_counted, self.is_uncertain = card, is_counted, is_uncertain
        self.setText(format_card(card) if card else "")
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            draw_card(painter, QRectF(self.rect()), self.card, self.is_counted, self.is_uncertain)


class ImageView(QWidget):
    """A BGR image, scaled to fit with its aspect ratio kept."""

    def __init__(self, image: Array | None = None) -> None:
        super().__init__()
        self.set_image(image)

    def set_image(self, image: Array | None) -> None:
        self.image = None if image is None else to_qimage(image)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.image:
            with create_painter(self) as painter:
                draw_image(painter, QRectF(self.rect()), self.image)
