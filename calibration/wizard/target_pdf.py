"""The calibration sheets as a PDF, drawn at true size."""

from pathlib import Path

import numpy as np
from PyQt6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PyQt6.QtGui import QFont, QPageLayout, QPageSize, QPainter, QPainterPath, QPdfWriter

from vision.charuco import BOARD_MM, CELL_MM, SHEET_COUNT, render_sheet_cells

PAPERS = {"A4": QPageSize.PageSizeId.A4, "Letter": QPageSize.PageSizeId.Letter}
BAR_MM = 200
_SIDE_BAR_MM = 150
_DOTS_PER_MM = 100
_BLACK = Qt.GlobalColor.black


def _to_device_rect(x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> QRectF:
    return QRectF(*(_DOTS_PER_MM * mm for mm in (x_mm, y_mm, width_mm, height_mm)))


def _draw_caption(painter: QPainter, y_mm: float, caption: str, height_mm: float) -> None:
    font = QFont()
    font.setPixelSize(round(height_mm * _DOTS_PER_MM))
    painter.setFont(font)
    painter.drawText(_to_device_rect(-130, y_mm - 4, 260, 8), Qt.AlignmentFlag.AlignCenter, caption)


def _draw_scale_bar(painter: QPainter, y_mm: float, length_mm: float, caption: str) -> None:
    painter.fillRect(_to_device_rect(-length_mm / 2, y_mm - 0.2, length_mm, 0.4), _BLACK)
    for end in (-length_mm / 2, length_mm / 2):
        painter.fillRect(_to_device_rect(end - 0.15, y_mm - 2, 0.3, 4), _BLACK)
    _draw_caption(painter, y_mm + 3.5, caption, 3.2)


def _draw_page(painter: QPainter, sheet_number: int) -> None:
    """Draw one sheet. The painter's origin is the centre of the page."""
    left, top = -BOARD_MM[0] / 2, -BOARD_MM[1] / 2
    # Use one path, because separate squares would show seams.
    black_cells = QPainterPath()
    for row, column in np.argwhere(render_sheet_cells(sheet_number) == 0).tolist():
        black_cells.addRect(
            _to_device_rect(left + column * CELL_MM, top + row * CELL_MM, CELL_MM, CELL_MM)
        )
    painter.fillPath(black_cells, _BLACK)
    instruction = (
        "lay it in the middle of the dealer's cards, so that the dealer can read this"
        if sheet_number == 1
        else "lay it flat, anywhere on the felt"
    )
    _draw_caption(
        painter, top - 13, f"Feltsight sheet {sheet_number} of {SHEET_COUNT}: {instruction}", 4.5
    )
    _draw_scale_bar(
        painter,
        11 - top,
        BAR_MM,
        f'Print at 100% ("Actual size"). This bar must measure {BAR_MM} mm.',
    )
    painter.rotate(-90)
    _draw_scale_bar(painter, 11 - left, _SIDE_BAR_MM, f"This bar must measure {_SIDE_BAR_MM} mm.")


def write_sheets(path: Path, paper: str) -> None:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle("Feltsight calibration sheets")
    writer.setResolution(round(25.4 * _DOTS_PER_MM))
    writer.setPageLayout(
        QPageLayout(QPageSize(PAPERS[paper]), QPageLayout.Orientation.Landscape, QMarginsF())
    )
    with QPainter(writer) as painter:
        for sheet_number in range(1, SHEET_COUNT + 1):
            if sheet_number > 1:
                writer.newPage()
            painter.resetTransform()
            painter.translate(writer.width() / 2, writer.height() / 2)
            _draw_page(painter, sheet_number)
    path.write_bytes(buffer.data().data())
