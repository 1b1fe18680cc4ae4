"""Draws the chips to cut for one wager."""

from collections.abc import Mapping

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from dealer_ui.chip_breakdown import ChipBreakdown
from widgets import theme
from widgets.localisation import format_number, tr
from widgets.theme import draw_text, get_subrect

# The width of a count and its chip, in chip diameters.
_CELL_ASPECT_RATIO = 2.0


def _draw_chip(painter: QPainter, rect: QRectF, value: int, colour: QColor) -> None:
    rim_colour = theme.MUTED if colour.lightness() > 240 else theme.TEXT
    painter.setBrush(colour)
    painter.setPen(QPen(rim_colour, rect.width() / 14, Qt.PenStyle.DashLine))
    painter.drawEllipse(rect)
    text_colour = theme.BACKGROUND if colour.lightness() > 140 else theme.TEXT
    draw_text(painter, get_subrect(rect, 0.12, 0.2, 0.76, 0.6), format_number(value), text_colour)


def draw_chip_breakdown(
    painter: QPainter, rect: QRectF, breakdown: ChipBreakdown, colours: Mapping[int, QColor]
) -> None:
    """Use the grid that makes the chips largest. `colours` is keyed by chip value."""
    if breakdown.remainder:
        text = tr("+ {amount} (no chip)", amount=format_number(breakdown.remainder))
        draw_text(painter, get_subrect(rect, 0, 0.76, 1, 0.24), text, theme.WARNING)
        rect = get_subrect(rect, 0, 0, 1, 0.76)
    if not (cell_count := len(breakdown.counts)):
        return
    diameter, column_count = max(
        (min(rect.width() / n / _CELL_ASPECT_RATIO, rect.height() / -(-cell_count // n)), n)
        for n in range(1, cell_count + 1)
    )
    cell_width, row_count = diameter * _CELL_ASPECT_RATIO, -(-cell_count // column_count)
    left = rect.center().x() - cell_width * column_count / 2
    top = rect.center().y() - diameter * row_count / 2
    for index, (value, count) in enumerate(breakdown.counts.items()):
        row, column = divmod(index, column_count)
        cell = QRectF(left + column * cell_width, top + row * diameter, cell_width, diameter)
        draw_text(
            painter, get_subrect(cell, 0.02, 0.14, 0.47, 0.72), f"{count}×", theme.TEXT, theme.RIGHT
        )
        _draw_chip(painter, get_subrect(cell, 0.525, 0.05, 0.45, 0.9), value, colours[value])
