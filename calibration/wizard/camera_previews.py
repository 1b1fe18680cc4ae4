"""Live camera previews with outline overlays."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from vision.geometry import Array
from vision.video.frame import Frame
from widgets import theme
from widgets.controls import to_qimage
from widgets.theme import create_painter, draw_panel, draw_text
from widgets.zone_canvas import draw_outline

_GAP_PX = 6
_LOUPE_PX = 300


@dataclass(frozen=True, eq=False)
class PreviewOutline:
    """A polygon in the pixels of the camera with the zero-based index `camera`."""

    camera: int
    points_px: Array
    colour: QColor
    caption: str = ""


def draw_tag(painter: QPainter, centre: Array, caption: str, colour: QColor) -> None:
    width = 10 + 7.0 * len(caption)
    box = QRectF(centre[0] - width / 2, centre[1] - 9, width, 18)
    draw_panel(painter, box, QColor(0, 0, 0, 185))
    draw_text(painter, box.adjusted(3, 1.5, -3, -1.5), caption, colour)


class CameraPreviews(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.outlines: Sequence[PreviewOutline] = ()
        self._frames: list[Frame | None] = []
        self._images: list[QImage | None] = []
        self._pressed_position: QPointF | None = None
        self.setMinimumSize(240, 160)

    def set_frames(self, frames: Sequence[Frame | None]) -> None:
        if list(frames) != self._frames:
            cached_images = dict(zip(self._frames, self._images, strict=True))
            self._frames = list(frames)
            self._images = [
                cached_images.get(frame)
                or to_qimage(frame.subsample_bgr(2 * max(1, frame.luma.shape[1] // 1920)))
                if frame
                else None
                for frame in frames
            ]
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self._pressed_position = event.position() if event and event.buttons() else None
        self.update()

    mousePressEvent = mouseReleaseEvent = mouseMoveEvent

    def _paint_loupe(self, painter: QPainter, frame: Frame, box: QRectF, position: QPointF) -> None:
        """Draw the pixels around the pointer at 2x magnification, as a focusing aid."""
        offset = (
            np.array([position.x() - box.x(), position.y() - box.y()])
            * frame.luma.shape[1]
            / box.width()
        )
        patch = cv2.getRectSubPix(frame.bgr, (_LOUPE_PX // 2,) * 2, offset.round().tolist())
        loupe = QRectF(0, 0, _LOUPE_PX, _LOUPE_PX)
        loupe.moveCenter(position)
        painter.drawImage(loupe, to_qimage(patch))
        draw_panel(painter, loupe.adjusted(-4, -4, 4, 4), None, theme.NEUTRAL)

    def _compute_cells(self) -> list[QRectF]:
        """Return the grid of cells that gives the largest previews."""
        count = max(1, len(self._frames))

        def compute_cell_size(columns: int) -> tuple[float, float]:
            return self.width() / columns, self.height() / -(-count // columns)

        columns = max(
            range(1, count + 1),
            key=lambda n: min(compute_cell_size(n)[0] / 16, compute_cell_size(n)[1] / 9),
        )
        width, height = compute_cell_size(columns)
        return [
            QRectF(n % columns * width, n // columns * height, width - _GAP_PX, height - _GAP_PX)
            for n in range(count)
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            for camera_index, cell in enumerate(self._compute_cells()):
                frame = self._frames[camera_index] if self._frames else None
                if frame is None or (image := self._images[camera_index]) is None:
                    draw_panel(painter, cell, theme.PANEL)
                    caption = (
                        f"Camera {camera_index + 1}: no image" if self._frames else "No camera yet"
                    )
                    line = QRectF(cell.x(), cell.center().y() - 12, cell.width(), 24)
                    draw_text(painter, line, caption, theme.MUTED)
                    continue
                height, width = frame.luma.shape
                scale = min(cell.width() / width, cell.height() / height)
                box = QRectF(0, 0, scale * width, scale * height)
                box.moveCenter(cell.center())
                painter.setClipRect(box)
                painter.drawImage(box, image)
                corner = np.array([box.x(), box.y()])
                camera_outlines = [
                    outline for outline in self.outlines if outline.camera == camera_index
                ]
                for outline in camera_outlines:
                    draw_outline(painter, corner + scale * outline.points_px, outline.colour)
                for outline in camera_outlines:
                    if outline.caption:
                        points = corner + scale * outline.points_px
                        above = np.array([points[:, 0].mean(), points[:, 1].min() - 8])
                        draw_tag(painter, above, outline.caption, outline.colour)
                draw_tag(painter, corner + (40, 13), f"Camera {camera_index + 1}", theme.TEXT)
                if self._pressed_position is not None and box.contains(self._pressed_position):
                    self._paint_loupe(painter, frame, box, self._pressed_position)
                painter.setClipping(False)
