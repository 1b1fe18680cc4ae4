"""The seat tiles, on an arc as the dealer sees them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QFont, QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.messages import StatusMessage
from dealer_ui.wager_rows import WagerRow
from engine.rules import MAX_SEATS
from rounds.report import HandReport
from widgets import theme
from widgets.controls import TouchButton, connect_click, draw_card
from widgets.localisation import tr
from widgets.theme import (
    create_painter,
    draw_panel,
    draw_paragraph,
    draw_text,
    fit_font,
    get_subrect,
)

_ARC_HEIGHT_FRACTION = 0.04
_MAX_ROW_HEIGHT_FRACTION = 0.092
# A wager's label is elided to no less than this fraction of its row before the font shrinks.
_MIN_LABEL_WIDTH_FRACTION = 0.22
_MIN_LABEL_SCALE = 0.74


@dataclass(frozen=True)
class TileContent:
    """`hand` is None if the seat has no cards of its own to show."""

    status: StatusMessage
    hand: HandReport | None
    rows: tuple[WagerRow, ...]
    has_alert: bool


class SeatTile(TouchButton):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.setText(tr("Seat {seat}", seat=number))
        self._number, self._is_selected = number, False
        self.content: TileContent | None = None
        self.row_font_px = 0  # as last painted

    def update_view(self, content: TileContent | None, is_selected: bool) -> None:
        """`content` is None if the seat is not in the round."""
        if (content, is_selected) != (self.content, self._is_selected):
            self.content, self._is_selected = content, is_selected
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rect, content = QRectF(self.rect()), self.content
        status = content.status if content else StatusMessage()
        colour = status.colour or theme.TEXT
        needs_attention = status.advice or status.payment_colour == theme.ERROR
        with create_painter(self) as painter:
            border = colour if self._is_selected or needs_attention else theme.PANEL
            fill = theme.RAISED if self._is_selected else theme.PANEL if content else None
            draw_panel(painter, rect, fill, border)
            number_colour = theme.TEXT if content else theme.MUTED.darker(170)
            number_rect = get_subrect(rect, 0.06, 0.025, 0.14, 0.13)
            draw_text(painter, number_rect, str(self._number), number_colour, theme.LEFT)
            if not content:
                return
            if content.has_alert:
                draw_text(painter, get_subrect(rect, 0.18, 0.025, 0.16, 0.13), "⚠", theme.ERROR)
            outcome_rect = get_subrect(rect, 0.35, 0.035, 0.59, 0.11)
            draw_text(painter, outcome_rect, status.outcome, colour, theme.RIGHT)
            # Without cards, a long total such as a refund has room for a second line.
            height = 0.155 if content.hand else 0.24
            total_rect = get_subrect(rect, 0.05, 0.145, 0.9, height)
            draw_paragraph(painter, total_rect, status.total, colour, theme.CENTRE, 0.116 / height)
            if content.hand:
                self._draw_hand(painter, get_subrect(rect, 0.04, 0.3, 0.92, 0.16), content.hand)
            top = 0.465 if content.hand else 0.39
            self._draw_rows(painter, get_subrect(rect, 0.055, top, 0.89, 0.83 - top), content.rows)
            self._draw_footer(painter, get_subrect(rect, 0.04, 0.835, 0.92, 0.14), status)

    def _draw_footer(self, painter: QPainter, rect: QRectF, status: StatusMessage) -> None:
        text = status.advice.cure if status.advice else status.payment
        colour = theme.WARNING if status.advice else status.payment_colour
        if colour:
            if status.advice or colour == theme.ERROR:
                draw_panel(painter, rect, colour)
                colour = theme.BACKGROUND
            draw_paragraph(painter, rect.adjusted(4, 1, -4, -1), text, colour, theme.CENTRE, 0.62)

    def _draw_hand(self, painter: QPainter, rect: QRectF, hand: HandReport) -> None:
        count = len(hand.cards)
        width = min(1 / count, 0.2)
        for index, card in enumerate(hand.cards):
            card_rect = get_subrect(rect, 0.5 + (index - count / 2) * width, 0, width, 1)
            draw_card(painter, card_rect, card.card, index < hand.scoring_card_count, not card.sure)

    def _draw_rows(self, painter: QPainter, rect: QRectF, rows: Sequence[WagerRow]) -> None:
        """Use one font for all numbers. The stakes give way if they would crowd out a label."""
        if not rows:
            return
        height = min(rect.height() / len(rows), self.height() * _MAX_ROW_HEIGHT_FRACTION)
        numbers_rect = QRectF(0, 0, rect.width() * (1 - _MIN_LABEL_WIDTH_FRACTION), height * 0.92)
        metrics = QFontMetricsF(fit_font(painter, numbers_rect, ""))

        def get_widest(texts: Iterable[str]) -> str:
            return max(
                (f" {text}" if text else "" for text in texts), key=metrics.horizontalAdvance
            )

        action, amount = (
            get_widest(r.short_action for r in rows),
            get_widest(r.amount for r in rows),
        )
        label_metrics = QFontMetricsF(fit_font(painter, numbers_rect, "", bold=False))
        label_width = max(label_metrics.horizontalAdvance(r.label) for r in rows) * _MIN_LABEL_SCALE
        is_crowded = label_width + metrics.horizontalAdvance(amount + action) > rect.width()
        shows_amounts = not (is_crowded and all(row.short_action for row in rows))
        font = fit_font(painter, numbers_rect, amount * shows_amounts + action)
        metrics, self.row_font_px = QFontMetricsF(font), font.pixelSize()
        for index, row in enumerate(rows):
            line = QRectF(rect.left(), rect.top() + index * height, rect.width(), height)
            cells = [
                (
                    row.short_action,
                    row.action_colour,
                    action if shows_amounts else f" {row.short_action}",
                )
            ]
            cells += [(row.amount, row.amount_colour, f" {row.amount}")] * shows_amounts
            for text, colour, reserved_text in cells:
                painter.setFont(font)
                painter.setPen(colour)
                painter.drawText(line, theme.RIGHT | Qt.AlignmentFlag.AlignVCenter, text)
                line.setRight(line.right() - metrics.horizontalAdvance(reserved_text))
            self._draw_label(painter, line, row.label, QFont(font))

    def _draw_label(self, painter: QPainter, rect: QRectF, label: str, font: QFont) -> None:
        """Shrink a long label a little, and elide what still does not fit."""
        font.setBold(False)
        scale = rect.width() / max(1, QFontMetricsF(font).horizontalAdvance(label))
        font.setPixelSize(max(1, int(font.pixelSize() * min(1, max(_MIN_LABEL_SCALE, scale)))))
        painter.setFont(font)
        painter.setPen(theme.MUTED)
        text = QFontMetricsF(font).elidedText(label, Qt.TextElideMode.ElideMiddle, rect.width())
        painter.drawText(rect, theme.LEFT | Qt.AlignmentFlag.AlignVCenter, text)


class SeatArc(QWidget):
    """Seat 1 is at the dealer's left, and the middle seats are farthest away."""

    clicked = pyqtSignal(int)

    def __init__(self, numbers: Sequence[int]) -> None:
        super().__init__()
        self.tiles = {n: connect_click(SeatTile(n), partial(self.clicked.emit, n)) for n in numbers}
        for tile in self.tiles.values():
            tile.setParent(self)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        count = len(self.tiles)
        width = 1 / max(count, MAX_SEATS - 1)
        for index, tile in enumerate(self.tiles.values()):
            offset = index - (count - 1) / 2
            top = max(0, _ARC_HEIGHT_FRACTION * (offset**2 - 0.25) / 6)
            left = 0.5 + (offset - 0.5) * width
            rect = get_subrect(QRectF(self.rect()), left, top, width, 1 - _ARC_HEIGHT_FRACTION)
            tile.setGeometry(rect.adjusted(2, 0, -2, 0).toRect())
