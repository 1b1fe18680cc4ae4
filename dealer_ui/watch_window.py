"""The window of `feltsight watch`: the image, with each hand's result drawn over it."""

import cv2
import numpy as np
from PyQt6.QtCore import QRectF, Qt, QTimer
from PyQt6.QtGui import QImage, QKeyEvent, QMouseEvent, QPaintEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.watch_overlay import describe_round, draw_round
from dealer_ui.watch_worker import WatchWorker
from vision.geometry import Array, similarity_matrix, transform_points
from vision.video.frame import Frame
from widgets import theme
from widgets.controls import to_qimage

_POLL_MS = 10
_STATUS_FRACTION = 0.09


class WatchWindow(QWidget):
    def __init__(self, worker: WatchWorker) -> None:
        super().__init__()
        self._worker = worker
        self._painted: tuple[object, ...] = ()
        self._frame_to_widget: Array = np.eye(3)
        self.status = ""
        self.setWindowTitle(f"Feltsight: {worker.rules.name}")
        self.resize(1280, 792)
        timer = QTimer(self)
        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._poll_worker)
        timer.start(_POLL_MS)

    def _poll_worker(self) -> None:
        worker = self._worker
        if (state := (worker.frame, worker.view.round, worker.error_message)) != self._painted:
            self._painted = state
            self.update()

    def to_widget_px(self, reference_px: Array) -> Array:
        return transform_points(self._frame_to_widget @ self._worker.view.to_frame, reference_px)

    def _scale_frame(self, frame: Frame, area: QRectF) -> tuple[QRectF, QImage]:
        """Fit `frame` into `area`. OpenCV scales faster than Qt's raster engine."""
        height, width = frame.luma.shape
        scale = min(area.width() / width, area.height() / height)
        target = QRectF(0, 0, max(1, round(width * scale)), max(1, round(height * scale)))
        target.moveTo((area.center() - target.center()).toPoint().toPointF())
        self._frame_to_widget = similarity_matrix((target.x(), target.y()), scale=scale)
        return target, to_qimage(cv2.resize(frame.bgr, (int(target.width()), int(target.height()))))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        worker, bounds = self._worker, QRectF(self.rect())
        frame, round_, painter = worker.frame, worker.view.round, theme.create_painter(self)
        area = theme.get_subrect(bounds, 0, _STATUS_FRACTION, 1, 1 - _STATUS_FRACTION)
        if frame:
            painter.drawImage(*self._scale_frame(frame, area))
        self.status, colour = describe_round(worker.rules, round_)
        if worker.error_message:
            self.status, colour = worker.error_message, theme.ERROR
            painter.fillRect(area, theme.SHADE)
        elif round_:
            draw_round(painter, area, self.to_widget_px, worker.rules, round_)
        status_rect = theme.get_subrect(bounds, 0.02, 0.008, 0.96, _STATUS_FRACTION - 0.016)
        theme.draw_text(painter, status_rect, self.status, colour)
        painter.end()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            point = event.position().x(), event.position().y()
            self._worker.choose_dealer(
                transform_points(np.linalg.inv(self._frame_to_widget), point)
            )

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() == Qt.Key.Key_Escape:
            self.close()
