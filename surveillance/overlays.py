"""The timestamp and readings drawn over video, on screen and in exported files."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from ledger.chain import to_local_datetime
from ledger.repository import StoredRound
from surveillance.timeline import format_reading, get_readings_at
from vision.geometry import Array
from vision.profile.scaling import FrameMismatchError, scale_profile
from vision.profile.schema import ZoneKey
from vision.zones.rectification import create_zone_transform
from widgets import theme
from widgets.theme import draw_text

_TEXT_LINES_PER_IMAGE = 40
_MIN_TEXT_HEIGHT_PX = 13


class OverlayLabel(NamedTuple):
    outline_px: Array
    text: str
    is_confident: bool


class RoundOverlays:
    """Looks up what the cameras had read at any time in a stored round."""

    def __init__(self, stored_round: StoredRound) -> None:
        self._round, self._profile = stored_round, stored_round.config.profile
        self._get_outlines = cache(self._project_zones)

    def _project_zones(self, camera_index: int, size_px: tuple[int, int]) -> dict[ZoneKey, Array]:
        """Return the camera's zones in frames of `size_px`; none if those show another view."""
        try:
            profile = scale_profile(self._profile, camera_index, size_px)
        except FrameMismatchError:
            return {}
        zones = (zone for zone in profile.zones if zone.camera == camera_index + 1)
        transforms = {zone.key: create_zone_transform(profile, zone) for zone in zones}
        return {key: t.to_camera_px(t.outline_px) for key, t in transforms.items()}

    def get_labels(self, camera_index: int, time_s: float, image: QImage) -> list[OverlayLabel]:
        outlines_px, labels = self._get_outlines(camera_index, (image.width(), image.height())), []
        for key, reading in get_readings_at(self._round, time_s).items():
            if (outline_px := outlines_px.get(key)) is None:
                continue
            if text := format_reading(reading, self._profile.chip_values):
                labels.append(OverlayLabel(outline_px, text, not reading.is_uncertain))
            labels += [
                OverlayLabel(item.outline_px, "", item.sure)
                for item in reading.objects
                if item.outline_px is not None
            ]
        return labels


def format_caption(camera_index: int, at_ms: int) -> str:
    time = to_local_datetime(at_ms)
    return f"Camera {camera_index + 1}   {time:%Y-%m-%d %H:%M:%S}.{at_ms % 1000:03d} {time:%Z}"


def _draw_label(
    painter: QPainter, position: QPointF, text: str, colour: QColor, height_px: float
) -> None:
    window = QRectF(painter.window())
    width_px = min(window.width(), 0.5 * height_px * (len(text) + 1))
    rect = QRectF(position.x(), position.y(), width_px, height_px)
    if window.contains(position):
        rect.moveRight(min(rect.right(), window.right()))
        rect.moveBottom(min(rect.bottom(), window.bottom()))
    painter.fillRect(rect, theme.SHADE)
    draw_text(painter, rect, text, colour)


def draw_overlays(
    painter: QPainter,
    from_image: QTransform,
    caption: str,
    labels: Sequence[OverlayLabel],
    text_height_px: float,
) -> None:
    """Draw `labels`, whose outlines `from_image` maps to the painter's device, and `caption`."""
    for outline_px, text, is_confident in labels:
        polygon = from_image.map(QPolygonF([QPointF(x, y) for x, y in outline_px]))
        colour = theme.SUCCESS if is_confident else theme.WARNING
        painter.setPen(QPen(colour, text_height_px / 13))
        painter.drawPolygon(polygon)
        if text:
            _draw_label(painter, polygon.boundingRect().bottomLeft(), text, colour, text_height_px)
    _draw_label(painter, QPointF(), caption, theme.TEXT, 1.25 * text_height_px)


def burn_in_overlays(image: QImage, caption: str, labels: Sequence[OverlayLabel]) -> QImage:
    """Draw into `image` itself, and return it. Safe to call off the GUI thread."""
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        text_height_px = max(_MIN_TEXT_HEIGHT_PX, image.height() / _TEXT_LINES_PER_IMAGE)
        draw_overlays(painter, QTransform(), caption, labels, text_height_px)
    return image
