"""One camera's video, with zoom, pan and overlays."""

from collections.abc import Sequence

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPaintEvent, QTransform, QWheelEvent
from PyQt6.QtWidgets import QWidget

from surveillance.overlays import OverlayLabel, draw_overlays
from widgets.theme import create_painter

_MAX_ZOOM = 12
_TEXT_HEIGHT_PX = 15


class CameraPane(QWidget):
    """The wheel zooms, a drag pans, and a double click resets the zoom."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.caption, self.overlays = "", list[OverlayLabel]()
        self.zoom, self._centre, self._drag_position = 1.0, QPointF(0.5, 0.5), QPointF()
        self.setMinimumSize(200, 120)

    def update_view(
        self, image: QImage | None, caption: str, overlays: Sequence[OverlayLabel]
    ) -> None:
        self.image, self.overlays = image, list(overlays) if image else []
        self.caption = caption + "   no video" * bool(caption and not image) or "Loading…"
        self.update()

    def _get_transform(self) -> QTransform:
        """Return the transform from image pixels to widget pixels."""
        if not self.image:
            return QTransform()
        width, height = self.image.width(), self.image.height()
        scale = self.zoom * min(self.width() / width, self.height() / height)
        centred = QTransform().translate(self.width() / 2, self.height() / 2).scale(scale, scale)
        return centred.translate(-self._centre.x() * width, -self._centre.y() * height)

    def _zoom_and_pan(self, from_position: QPointF, position: QPointF, zoom: float) -> None:
        """Set `zoom`, and pan so that the image point at `from_position` moves to `position`."""
        if self.image:
            image_point = self._get_transform().inverted()[0].map(from_position)
            self.zoom = min(max(zoom, 1), _MAX_ZOOM)
            offset = image_point - self._get_transform().inverted()[0].map(position)
            max_offset = 0.5 - 0.5 / self.zoom
            x = self._centre.x() + offset.x() / self.image.width()
            y = self._centre.y() + offset.y() / self.image.height()
            self._centre = QPointF(
                *(min(max(fraction, 0.5 - max_offset), 0.5 + max_offset) for fraction in (x, y))
            )
            self.update()

    def zoom_by(self, factor: float, position: QPointF | None = None) -> None:
        position = position or QRectF(self.rect()).center()
        self._zoom_and_pan(position, position, self.zoom * factor)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._drag_position = event.position() if event else self._drag_position

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._zoom_and_pan(self._drag_position, event.position(), self.zoom)
            self._drag_position = event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.zoom_by(4 if self.zoom == 1 else 0, event.position() if event else None)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            painter.fillRect(self.rect(), QColor("black"))
            from_image = self._get_transform()
            if self.image:
                painter.setTransform(from_image)
                painter.drawImage(0, 0, self.image)
                painter.resetTransform()
            draw_overlays(painter, from_image, self.caption, self.overlays, _TEXT_HEIGHT_PX)
