"""Synchronised playback of a table's cameras, forwards and backwards, and still export."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QBuffer, QTimer, pyqtSignal
from PyQt6.QtGui import QImage, QPainter
from PyQt6.QtWidgets import QCheckBox, QComboBox, QWidget

from engine.errors import InputError
from engine.settings_files import write_atomic
from ledger.chain import compute_sha256, to_local_datetime
from ledger.repository import RoundRepository
from surveillance.camera_pane import CameraPane
from surveillance.overlays import RoundOverlays, burn_in_overlays, format_caption
from surveillance.playback_decoder import DecodedFrameSet, PlaybackDecoder
from surveillance.timeline_bar import TimelineBar, TimelineMarker
from vision.video.file_sources import VideoSegment
from widgets.forms import (
    ask_save_path,
    clear_layout,
    create_button,
    create_column,
    create_row,
    run_or_show_error,
)

_SPEEDS = 0.125, 0.25, 0.5, 1, 2, 4, 8
_TICK_MS = 15


@dataclass(frozen=True)
class PlaybackClip:
    """What the player shows. Times are seconds after `origin_ms`."""

    title: str
    origin_ms: int
    range_s: tuple[float, float]
    segments_by_camera: Sequence[Sequence[VideoSegment]]
    recorded_periods_s: Sequence[tuple[float, float]]
    markers: Sequence[TimelineMarker]
    overlays: RoundOverlays | None = None


def _encode_side_by_side(images: Sequence[QImage]) -> bytes:
    """Return `images` in one row as a PNG, each at its full resolution."""
    width, height = sum(map(QImage.width, images)), max(map(QImage.height, images))
    still, left = QImage(width, height, QImage.Format.Format_RGB32), 0
    still.fill(0)
    with QPainter(still) as painter:
        for image in images:
            painter.drawImage(left, 0, image)
            left += image.width()
    still.save(buffer := QBuffer(), "PNG")
    return buffer.data().data()


class VideoPlayer(QWidget):
    """`direction` is 1 while playing, -1 while playing in reverse and 0 while paused."""

    user_navigated = pyqtSignal()
    range_end_reached = pyqtSignal(int)  # the direction of play
    still_saved = pyqtSignal(str)

    def __init__(self, repository: RoundRepository) -> None:
        super().__init__()
        self._repository = repository
        self.clip: PlaybackClip | None = None
        self._decoder: PlaybackDecoder | None = None
        self.frame_set: DecodedFrameSet | None = None
        self.direction, self.position_s, self._last_tick_s = 0, 0.0, 0.0
        self._is_stepping = False  # the decoder then decides the position
        self.panes, self._pane_layout = list[CameraPane](), create_row()
        self.timeline_bar = TimelineBar()
        self.speed_selector, self.camera_selector = QComboBox(), QComboBox()
        self.speed_selector.addItems(f"{speed:g}×" for speed in _SPEEDS)
        self.speed_selector.setCurrentText("1×")
        self.camera_selector.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.overlay_checkbox = QCheckBox("Readings")
        self.overlay_checkbox.setChecked(True)
        self.reverse_button = create_button("", partial(self._toggle_direction, -1))
        self.play_button = create_button("", partial(self._toggle_direction, 1))
        self.previous_frame_button = create_button("|◀", partial(self._step_frame, False))
        self.next_frame_button = create_button("▶|", partial(self._step_frame, True))
        self.zoom_in_button = create_button("+", partial(self._zoom_panes, 2))
        self.zoom_out_button = create_button("-", partial(self._zoom_panes, 0.5))
        self.still_button = create_button("Save still…", self._save_still)
        for button, name in (
            (self.previous_frame_button, "Previous frame"),
            (self.next_frame_button, "Next frame"),
            (self.zoom_in_button, "Zoom in"),
            (self.zoom_out_button, "Zoom out"),
        ):
            button.setToolTip(name)
            button.setAccessibleName(name)
            button.setFixedWidth(40)
        self.overlay_checkbox.toggled.connect(self._update_panes)
        self.camera_selector.currentIndexChanged.connect(self._update_panes)
        self.timeline_bar.seek_requested.connect(self.user_navigated)
        self.timeline_bar.seek_requested.connect(self.seek_to)
        controls = create_row(
            self.reverse_button,
            self.play_button,
            self.previous_frame_button,
            self.next_frame_button,
            self.speed_selector,
            None,
            self.camera_selector,
            self.zoom_in_button,
            self.zoom_out_button,
            self.overlay_checkbox,
            self.still_button,
        )
        layout = create_column(self._pane_layout, self.timeline_bar, controls)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.set_direction(0)
        timer = QTimer(self)
        timer.timeout.connect(self._advance_playback)
        timer.start(_TICK_MS)

    def load_clip(self, clip: PlaybackClip, time_s: float) -> None:
        """Show `clip` at `time_s`, paused. The choice of camera is kept if the count is equal."""
        self.unload_clip()
        self._decoder = PlaybackDecoder(clip.segments_by_camera)
        if len(clip.segments_by_camera) != len(self.panes):
            clear_layout(self._pane_layout)
            self.panes = [CameraPane() for _ in clip.segments_by_camera]
            for pane in self.panes:
                self._pane_layout.addWidget(pane, 1)
            self.camera_selector.clear()
            names = [f"Camera {n}" for n in range(1, len(self.panes) + 1)]
            self.camera_selector.addItems(["All cameras", *names])
        self.overlay_checkbox.setVisible(clip.overlays is not None)
        self._zoom_panes(0)
        self.update_clip(clip)
        self.timeline_bar.show_period(clip.range_s[0], clip.range_s[1] - clip.range_s[0])
        self.seek_to(time_s)

    def update_clip(self, clip: PlaybackClip) -> None:
        """Replace the clip by one with the same origin and cameras, without interrupting play."""
        assert self._decoder
        self._decoder.update_segments(clip.segments_by_camera)
        self.clip, bar = clip, self.timeline_bar
        bar.origin_ms, bar.range_s = clip.origin_ms, clip.range_s
        bar.markers, bar.recorded_periods_s = clip.markers, clip.recorded_periods_s
        bar.update()

    def unload_clip(self) -> None:
        if self._decoder:
            self._decoder.close()
        for pane in self.panes:
            pane.update_view(None, "", ())
        self.set_direction(0)
        self.clip = self._decoder = self.frame_set = None

    def seek_to(self, time_s: float) -> None:
        if self._decoder and self.clip:
            self.position_s = min(max(time_s, self.clip.range_s[0]), self.clip.range_s[1])
            self._is_stepping = False
            self._decoder.seek_to(self.position_s)
            self.timeline_bar.set_position(self.position_s)

    def set_direction(self, direction: int) -> None:
        self.direction, self._last_tick_s = direction, time.monotonic()
        self.play_button.setText("Pause" if direction > 0 else "Play")
        self.reverse_button.setText("Pause" if direction < 0 else "Reverse")

    def hideEvent(self, event: object) -> None:
        self.set_direction(0)

    def _toggle_direction(self, direction: int) -> None:
        self.user_navigated.emit()
        self.set_direction(0 if direction == self.direction else direction)

    def _zoom_panes(self, factor: float) -> None:
        for pane in self.panes:
            pane.zoom_by(factor)

    def _step_frame(self, forward: bool) -> None:
        self.user_navigated.emit()
        self.set_direction(0)
        if self._decoder:
            self._is_stepping = True
            self._decoder.step_frame(forward)

    def _advance_playback(self) -> None:
        if not (self._decoder and self.clip):
            return
        if (frame_set := self._decoder.frame_set) and frame_set is not self.frame_set:
            self.frame_set = frame_set
            self._update_panes()
            if self._is_stepping:
                self.position_s = frame_set.time_s
                self.timeline_bar.set_position(self.position_s)
        if self.direction:
            previous_tick_s, self._last_tick_s = self._last_tick_s, time.monotonic()
            rate = self.direction * _SPEEDS[self.speed_selector.currentIndex()]
            time_s = self.position_s + rate * (self._last_tick_s - previous_tick_s)
            self.seek_to(time_s)
            if self.position_s != time_s:
                self.range_end_reached.emit(self.direction)
                self.set_direction(0)

    def _update_panes(self) -> None:
        if not (self.frame_set and self.clip):
            return
        overlays = self.clip.overlays if self.overlay_checkbox.isChecked() else None
        for index, pane in enumerate(self.panes):
            at_ms = self.clip.origin_ms + round(self.frame_set.frame_times_s[index] * 1000)
            pane.update_view(
                image := self.frame_set.images[index],
                format_caption(index, at_ms),
                overlays.get_labels(index, self.frame_set.time_s, image)
                if overlays and image
                else (),
            )
            pane.setVisible(self.camera_selector.currentIndex() in (0, index + 1))

    def _save_still(self) -> None:
        """Save the displayed cameras as they were at the click, and log the file's hash."""
        if not (clip := self.clip):
            return
        images = [
            burn_in_overlays(pane.image.copy(), f"{clip.title}   {pane.caption}", pane.overlays)
            for pane in self.panes
            if pane.image and not pane.isHidden()
        ]
        captured_at = to_local_datetime(clip.origin_ms + round(self.position_s * 1000))

        def write_still(path: Path) -> str:
            if not images:
                raise InputError("There is no video at this time, so no still was saved.")
            content = _encode_side_by_side(images)
            write_atomic(path, content, owner_only=True)
            self._repository.log_action(
                "exported still",
                video=clip.title,
                time=captured_at.isoformat(timespec="milliseconds"),
                file=path.name,
                sha256=compute_sha256(content),
            )
            return path.name

        name = f"{clip.title} {captured_at:%Y-%m-%d %H.%M.%S}.png".replace(",", "")
        if path := ask_save_path(self, "Save a still", name):
            run_or_show_error(self, partial(write_still, path), self.still_saved.emit)
