"""A seek bar with clock times, recorded periods, rounds and alerts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PyQt6.QtWidgets import QWidget

from ledger.chain import to_local_datetime
from widgets import theme
from widgets.theme import create_painter, draw_text

_TICK_INTERVALS_S = 1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600
_MIN_TICK_SPACING_PX = 75
_MIN_VISIBLE_S = 10
_HIT_RADIUS_PX = 4
_TRACK_TOP_PX, _TRACK_HEIGHT_PX = 11, 20
_KEY_STEPS_S: dict[int, float] = {
    Qt.Key.Key_Left: -0.5, Qt.Key.Key_Right: 0.5, Qt.Key.Key_PageDown: -5, Qt.Key.Key_PageUp: 5,
}  # fmt: skip


@dataclass(frozen=True)
class TimelineMarker:
    """A round, or an alert if `is_alert`. `label` is drawn on it, and `text` is its tooltip."""

    start_s: float
    end_s: float
    text: str
    label: str = ""
    is_alert: bool = False


class TimelineBar(QWidget):
    """Click or drag to seek, and scroll to zoom. Times are seconds after `origin_ms`."""

    seek_requested = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.origin_ms, self.position_s = 0, 0.0
        self.range_s = self.visible_s = 0.0, 1.0
        self.markers: Sequence[TimelineMarker] = ()
        self.recorded_periods_s: Sequence[tuple[float, float]] = ()
        self.setFixedHeight(50)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")

    def show_period(self, start_s: float, duration_s: float) -> None:
        """Set the visible period, clamped to `range_s`."""
        first_s, last_s = self.range_s
        duration_s = min(max(duration_s, _MIN_VISIBLE_S), last_s - first_s)
        start_s = min(max(start_s, first_s), last_s - duration_s)
        self.visible_s = start_s, start_s + duration_s
        self.update()

    def set_position(self, time_s: float) -> None:
        """Move the cursor, and scroll if it leaves the visible period."""
        start_s, end_s = self.visible_s
        if time_s != self.position_s and not start_s <= time_s <= end_s:
            self.show_period(time_s - (end_s - start_s) / 2, end_s - start_s)
        self.position_s = time_s
        self.update()

    def to_x(self, time_s: float) -> float:
        start_s, end_s = self.visible_s
        return (time_s - start_s) / (end_s - start_s) * self.width()

    def _to_time_s(self, x: float) -> float:
        start_s, end_s = self.visible_s
        return start_s + min(max(x / self.width(), 0), 1) * (end_s - start_s)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x = event.position().x()
        if event.buttons():
            self.seek_requested.emit(self._to_time_s(x))
        texts = (
            escape(marker.text)
            for marker in self.markers
            if self.to_x(marker.start_s) - _HIT_RADIUS_PX <= x
            and x <= self.to_x(marker.end_s) + _HIT_RADIUS_PX
        )
        self.setToolTip("".join(f"<div>{text}</div>" for text in texts))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        (start_s, end_s), anchor_s = self.visible_s, self._to_time_s(event.position().x())
        factor = 0.7 ** (event.angleDelta().y() / 120)
        self.show_period(anchor_s - factor * (anchor_s - start_s), factor * (end_s - start_s))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in _KEY_STEPS_S:
            self.seek_requested.emit(self.position_s + _KEY_STEPS_S[event.key()])
        else:
            super().keyPressEvent(event)

    def _get_track_rect(self, start_s: float, end_s: float) -> QRectF:
        left, right = max(self.to_x(start_s), -5), min(self.to_x(end_s), self.width() + 5)
        return QRectF(left, _TRACK_TOP_PX, max(right - left, 1), _TRACK_HEIGHT_PX)

    def _paint_ticks(self, painter: QPainter) -> None:
        start_s, end_s = self.visible_s
        min_interval_s = _MIN_TICK_SPACING_PX * (end_s - start_s) / self.width()
        interval_s = next((s for s in _TICK_INTERVALS_S if s >= min_interval_s), 86_400)
        origin_s, bottom = self.origin_ms / 1000, _TRACK_TOP_PX + _TRACK_HEIGHT_PX
        first_tick_s = math.ceil((origin_s + start_s) / interval_s) * interval_s
        for tick_s in range(first_tick_s, int(origin_s + end_s) + 1, interval_s):
            x, time = self.to_x(tick_s - origin_s), to_local_datetime(tick_s * 1000)
            painter.setPen(theme.MUTED)
            painter.drawLine(QPointF(x, bottom), QPointF(x, bottom + 4))
            if 25 < x < self.width() - 25:
                text = f"{time:%H:%M:%S}" if interval_s < 60 else f"{time:%H:%M}"
                draw_text(
                    painter, QRectF(x - 35, bottom + 4, 70, 15), text, theme.MUTED, bold=False
                )

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with create_painter(self) as painter:
            painter.fillRect(self._get_track_rect(*self.visible_s), theme.PANEL)
            for period_s in self.recorded_periods_s:
                painter.fillRect(self._get_track_rect(*period_s), theme.RAISED.lighter(140))
            for marker in self.markers:
                rect = self._get_track_rect(marker.start_s, marker.end_s)
                if marker.is_alert:
                    painter.fillRect(rect.adjusted(-2, -_TRACK_TOP_PX, 1, 0), theme.WARNING)
                    continue
                painter.fillRect(rect := rect.adjusted(0, 3, 0, -3), theme.NEUTRAL)
                if rect.width() > 8 * len(marker.label):
                    draw_text(painter, rect, marker.label, theme.BACKGROUND)
            if self.isEnabled():
                self._paint_ticks(painter)
                painter.setPen(QPen(theme.TEXT, 2))
                x = self.to_x(self.position_s)
                painter.drawLine(QPointF(x, 3), QPointF(x, _TRACK_TOP_PX + _TRACK_HEIGHT_PX + 4))
