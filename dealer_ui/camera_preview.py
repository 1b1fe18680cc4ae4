"""A camera's live image. Only stationary zones are sharp, so a held card is never legible."""

from collections.abc import Mapping

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from vision.geometry import Array, similarity_matrix, transform_points
from vision.profile.scaling import FrameMismatchError, scale_profile
from vision.profile.schema import Profile, ZoneKey
from vision.readings import ZoneReading
from vision.video.frame import Frame
from vision.zones.rectification import create_zone_transform
from widgets import theme
from widgets.controls import to_qimage
from widgets.localisation import tr
from widgets.theme import create_painter, draw_panel, draw_text, get_subrect

_BLURRED_WIDTH_PX = 48
_BLUR_TINT = np.array([[0.62], [0.55], [0.45]])


def blur_outside_outlines(
    frame: Frame, to_image: Array, size: tuple[int, int], sharp_outlines: list[Array]
) -> Array:
    """Return `frame` at `size`, blurred and clipped to median luma outside `sharp_outlines`."""
    step = max(1, frame.luma.shape[1] // (8 * _BLURRED_WIDTH_PX))
    luma = np.ascontiguousarray(frame.luma[::step, ::step])
    coarse = cv2.resize(luma, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    coarse = cv2.transform(np.minimum(coarse, np.uint8(np.median(coarse)))[..., None], _BLUR_TINT)
    blurred_to_image = to_image @ similarity_matrix((4 * step,) * 2, scale=8 * step)
    image = cv2.warpAffine(coarse, blurred_to_image[:2], size, borderMode=cv2.BORDER_REPLICATE)
    if sharp_outlines:
        skip = 2 * max(1, int(0.5 / to_image[0, 0]))
        colour = cv2.warpAffine(
            frame.subsample_bgr(skip), (to_image @ similarity_matrix(scale=skip))[:2], size
        )
        mask = np.zeros(size[::-1], np.uint8)
        for outline in sharp_outlines:
            cv2.fillPoly(mask, [transform_points(to_image, outline).round().astype(np.int32)], (1,))
        cv2.copyTo(colour, mask, image)
    return image


class CameraPreview(QWidget):
    def __init__(self, profile: Profile, camera_index: int) -> None:
        super().__init__()
        self._profile, self._camera_index = profile, camera_index
        self._placeholder = tr("Camera {number}: no image", number=camera_index + 1)
        self._zones: dict[ZoneKey, Array] = {}
        self._size_px: tuple[int, int] | None = None
        self._frame: Frame | None = None
        self._readings: Mapping[ZoneKey, ZoneReading] = {}

    def _project_zones(self, size_px: tuple[int, int]) -> dict[ZoneKey, Array]:
        """Return this camera's zone outlines in a frame of `size_px`; none if it does not fit."""
        try:
            profile = scale_profile(self._profile, self._camera_index, size_px)
        except FrameMismatchError:
            return {}
        zones = (zone for zone in profile.zones if zone.camera == self._camera_index + 1)
        transforms = {zone.key: create_zone_transform(profile, zone) for zone in zones}
        return {key: each.to_camera_px(each.outline_px) for key, each in transforms.items()}

    def set_frame(self, frame: Frame | None, readings: Mapping[ZoneKey, ZoneReading]) -> None:
        if frame and frame.size_px != self._size_px:
            self._size_px, self._zones = frame.size_px, self._project_zones(frame.size_px)
        self._frame = frame
        self._readings = {zone: readings[zone] for zone in self._zones if zone in readings}
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rect = QRectF(self.rect())
        with create_painter(self) as painter:
            if self._frame is None:
                draw_panel(painter, rect, theme.PANEL)
                draw_text(
                    painter,
                    get_subrect(rect, 0.1, 0.44, 0.8, 0.12),
                    self._placeholder,
                    theme.MUTED,
                )
                return
            points = np.vstack(
                list(self._zones.values()) or [np.diag(self._frame.luma.shape[::-1])]
            )
            size = self.width(), self.height()
            scale = (size / (1.08 * np.ptp(points, axis=0))).min()
            centre = (points.min(0) + points.max(0)) / 2
            to_widget = similarity_matrix(np.divide(size, 2), 0, scale) @ similarity_matrix(-centre)
            observations = [
                t for r in self._readings.values() for t in r.objects if t.outline_px is not None
            ]
            sharp_outlines = [self._zones[zone] for zone in self._readings]
            sharp_outlines += [
                observation.outline_px
                for observation in observations
                if observation.outline_px is not None
            ]
            painter.drawImage(
                0, 0, to_qimage(blur_outside_outlines(self._frame, to_widget, size, sharp_outlines))
            )
            for outline in self._zones.values():
                self._draw_outline(
                    painter, transform_points(to_widget, outline), QColor(255, 255, 255, 50)
                )
            for observation in observations:
                if not observation.sure and observation.outline_px is not None:
                    self._draw_outline(
                        painter, transform_points(to_widget, observation.outline_px), theme.WARNING
                    )

    def _draw_outline(self, painter: QPainter, outline: Array, colour: QColor) -> None:
        painter.setPen(QPen(colour, max(1.0, self.height() / 220)))
        painter.setBrush(QColor(0, 0, 0, 0))
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in outline]))
