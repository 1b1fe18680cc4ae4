"""An image on which zones are selected, moved, resized and rotated."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QWheelEvent,
)
from PyQt6.QtWidgets import QWidget

from rounds.zone_editing import (
    LayoutEditor,
    Zones,
    compute_local_frame,
    is_round,
    transform_zones,
)
from vision.geometry import (
    Array,
    rectangle_corners,
    signed_distance,
    similarity_matrix,
    transform_points,
    vector_length,
)
from vision.profile.schema import ZoneKey
from widgets import theme
from widgets.controls import to_qimage
from widgets.theme import create_painter, draw_panel, draw_text

_ARROW_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1),
}  # fmt: skip
_HANDLE_RADIUS_PX = 8
_ROTATION_HANDLE_OFFSET_PX = 26
_MAX_ZOOM = 6


class ZoneCaption(NamedTuple):
    """The two lines of text inside a zone. `detail` and the outline are drawn in `colour`."""

    name: str
    detail: str
    colour: QColor


def draw_outline(painter: QPainter, points: Array, colour: QColor, alpha: int = 45) -> None:
    painter.setPen(QPen(colour, 1.8))
    painter.setBrush(QColor(colour.red(), colour.green(), colour.blue(), alpha))
    painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))


class ZoneCanvas(QWidget):
    """Zones are in the background image's units. `zones_edited` carries all zones after an edit."""

    zones_edited = pyqtSignal(object)
    selection_changed = pyqtSignal()

    def __init__(
        self, editor: LayoutEditor, get_caption: Callable[[ZoneKey], ZoneCaption], footer: str = ""
    ) -> None:
        super().__init__()
        self.editor, self.selected_keys = editor, list[ZoneKey]()
        self._get_caption, self._footer = get_caption, footer
        self._drag: Callable[[Array], Zones] | None = None
        self._dragged_zones: Zones | None = None
        self._rubber_band: Array | None = None
        self._zoom = np.eye(3)
        self.clear_background()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def clear_background(self) -> None:
        self.set_background(np.zeros((1, 1, 3), np.uint8))

    def set_background(self, image: Array, origin: ArrayLike = (0, 0)) -> None:
        """`origin` is the position of the top left pixel of `image`, which has 1 px per unit."""
        self._image = to_qimage(image)
        self.bounds = np.array([(0, 0), image.shape[1::-1]]) + np.asarray(origin, float)
        self.update()

    def select_zones(self, keys: list[ZoneKey]) -> None:
        self.selected_keys = [key for key in keys if key in self.editor.zones]
        self.selection_changed.emit()
        self.update()

    @property
    def to_screen(self) -> Array:
        """The matrix to widget pixels. At zoom 1 it fits the background and all zones."""
        points = np.vstack([self.bounds, *self.editor.zones.values()])
        viewport = np.array([self.width(), self.height()])
        scale = float((viewport / np.ptp(points, axis=0)).min())
        centre = (points.min(0) + points.max(0)) / 2
        return np.asarray(
            self._zoom @ similarity_matrix(viewport / 2, 0, scale) @ similarity_matrix(-centre)
        )

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """Zoom about the pointer."""
        assert event
        position, before = np.array([event.position().x(), event.position().y()]), self._zoom[0, 0]
        scale = float(np.clip(before * 1.25 ** (event.angleDelta().y() / 120), 1, _MAX_ZOOM))
        shift = position + (self._zoom[:2, 2] - position) * scale / before
        viewport = np.array([self.width(), self.height()])
        self._zoom = similarity_matrix(np.clip(shift, viewport * (1 - scale), 0), 0, scale)
        self.update()

    def get_handles(self) -> tuple[Array, Array]:
        """Return the selection's resize handles and rotation handle, in widget pixels."""
        zones = self._dragged_zones or self.editor.zones
        from_local, size = compute_local_frame(zones[key] for key in self.selected_keys)
        to_screen = self.to_screen @ from_local
        handle_position = 0, -size[1] / 2 - _ROTATION_HANDLE_OFFSET_PX / self.to_screen[0, 0]
        return transform_points(to_screen, rectangle_corners(*size)), transform_points(
            to_screen, handle_position
        )

    def _to_zone_units(self, event: QMouseEvent) -> Array:
        position = event.position()
        return transform_points(np.linalg.inv(self.to_screen), (position.x(), position.y()))

    def _handle_drag(self, start_point: Array) -> Callable[[Array], Zones] | None:
        corners, rotation_handle = self.get_handles()
        position = transform_points(self.to_screen, start_point)
        zones, selected = self.editor.zones, self.selected_keys
        to_local = np.linalg.inv(compute_local_frame(zones[key] for key in selected)[0])
        start = transform_points(to_local, start_point)

        def rotate_selection(point: Array) -> Zones:
            angle_rad = np.angle(complex(*transform_points(to_local, point)) / complex(*start))
            return transform_zones(zones, selected, similarity_matrix(angle_rad=float(angle_rad)))

        def resize_selection(point: Array) -> Zones:
            now = transform_points(to_local, point)
            keep_aspect_ratio = len(selected) > 1 or is_round(zones[selected[0]])
            scales = (
                [vector_length(now) / vector_length(start)] * 2
                if keep_aspect_ratio
                else np.abs(now / start)
            )
            return transform_zones(zones, selected, np.diag([*np.maximum(scales, 0.05), 1]))

        if vector_length(rotation_handle - position) < _HANDLE_RADIUS_PX:
            return rotate_selection
        return (
            resize_selection
            if np.linalg.norm(corners - position, axis=1).min() < _HANDLE_RADIUS_PX
            else None
        )

    def _translate_selection(self, offset: Array) -> Zones:
        return {
            key: z + offset * (key in self.selected_keys) for key, z in self.editor.zones.items()
        }

    def _find_zone_at(self, point: Array) -> ZoneKey | None:
        zones = self.editor.zones
        return next((key for key in zones if signed_distance(zones[key], point) >= 0), None)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        start_point = self._to_zone_units(event)
        self._drag = self._handle_drag(start_point) if self.selected_keys else None
        if self._drag:
            return
        if (key := self._find_zone_at(start_point)) is None:
            self._rubber_band = np.array([start_point, start_point])
            self.select_zones([])
        elif event.modifiers() & (
            Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
        ):
            self.select_zones(
                [k for k in self.editor.zones if (k in self.selected_keys) != (k == key)]
            )
        else:
            self.select_zones(self.selected_keys if key in self.selected_keys else [key])
            self._drag = lambda point: self._translate_selection(point - start_point)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and (key := self._find_zone_at(self._to_zone_units(event))) and key.seat:
            self.select_zones([other for other in self.editor.zones if other.seat == key.seat])

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        if self._drag:
            self._dragged_zones = self._drag(self._to_zone_units(event))
        elif (band := self._rubber_band) is not None:
            band[1] = self._to_zone_units(event)
            centres = {key: outline.mean(0) for key, outline in self.editor.zones.items()}
            self.select_zones(
                [k for k, c in centres.items() if np.all((band.min(0) < c) & (c < band.max(0)))]
            )
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        dragged = self._dragged_zones
        self._drag = None
        self._dragged_zones = None
        self._rubber_band = None
        if dragged:
            self.zones_edited.emit(dragged)
        self.update()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and self.selected_keys and event.key() in _ARROW_DIRECTIONS:
            step = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self.zones_edited.emit(
                self._translate_selection(np.multiply(_ARROW_DIRECTIONS[event.key()], step))
            )
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        to_screen = self.to_screen
        with create_painter(self) as painter:
            draw_panel(painter, QRectF(self.rect()), QColor("black"))
            top_left, bottom_right = transform_points(to_screen, self.bounds)
            painter.setOpacity(0.85)
            painter.drawImage(QRectF(QPointF(*top_left), QPointF(*bottom_right)), self._image)
            painter.setOpacity(1)
            is_invalid = bool(self._dragged_zones and self.editor.find_error(self._dragged_zones))
            for key, outline in (self._dragged_zones or self.editor.zones).items():
                self._paint_zone(painter, key, transform_points(to_screen, outline), is_invalid)
            if self.selected_keys:
                self._paint_handles(painter)
            if (band := self._rubber_band) is not None:
                corners = rectangle_corners(*np.ptp(band, axis=0)) + band.mean(0)
                draw_outline(painter, transform_points(to_screen, corners), theme.NEUTRAL)
            side = QRectF(0, self.height() - 28, self.width(), 18)
            draw_text(painter, side, self._footer, theme.MUTED)

    def _paint_zone(self, painter: QPainter, key: ZoneKey, points: Array, is_invalid: bool) -> None:
        (name, detail, colour), is_selected = self._get_caption(key), key in self.selected_keys
        if is_selected:
            colour = theme.ERROR if is_invalid else theme.NEUTRAL
        draw_outline(painter, points, theme.BACKGROUND, 70)
        draw_outline(painter, points, colour, 70 * is_selected)
        (x, y), width = points.mean(0), 0.86 * np.ptp(points[:, 0])
        line_height = (17 if key.for_cards else 12) * np.sqrt(self._zoom[0, 0])
        rect = QRectF(x - width / 2, y - line_height, width, line_height)
        if key.for_cards and not detail:
            # The name lies over the cards of a video frame.
            margin = max(0, width - 0.5 * line_height * len(name)) / 2
            painter.fillRect(rect.adjusted(margin, 0, -margin, 0), theme.SHADE)
        draw_text(painter, rect, name, theme.TEXT, bold=False)
        draw_text(painter, rect.translated(0, line_height - 1), detail, colour)

    def _paint_handles(self, painter: QPainter) -> None:
        corners, rotation_handle = self.get_handles()
        draw_outline(painter, corners, theme.NEUTRAL, 0)
        painter.drawLine(QPointF(*corners[:2].mean(0)), QPointF(*rotation_handle))
        painter.setPen(QPen(theme.BACKGROUND, 1))
        painter.setBrush(theme.TEXT)
        painter.drawEllipse(QPointF(*rotation_handle), 6, 6)
        for x, y in corners:
            painter.drawRect(QRectF(x - 4, y - 4, 8, 8))
