"""Pause and scrub controls, shown when the wizard's sources are recordings."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QSlider, QWidget

from calibration.wizard.frame_cache import FrameCache
from widgets.forms import create_button, create_label, create_row

# A seek to the very end would find no frame to show.
_END_MARGIN_MS = 300


def _format_time(time_s: float) -> str:
    return f"{time_s // 60:.0f}:{time_s % 60:04.1f}"


class PlaybackBar(QWidget):
    """Scrubbing pauses the recording, so that a step reads the chosen frame."""

    def __init__(self, get_cache: Callable[[], FrameCache]) -> None:
        super().__init__()
        self._get_cache = get_cache
        self.pause_button = create_button("", self._toggle_pause)
        self.pause_button.setFixedWidth(80)
        self.slider, self._time_label = QSlider(Qt.Orientation.Horizontal), create_label(wrap=False)
        self.slider.setAccessibleName("Position in the recording")
        self.slider.setSingleStep(200)
        self.slider.setPageStep(2000)
        self.slider.valueChanged.connect(self._seek_to_slider)
        self.setLayout(
            create_row(self.pause_button, self.slider, self._time_label, stretched=self.slider)
        )

    def _toggle_pause(self) -> None:
        cache = self._get_cache()
        cache.set_paused(not cache.is_paused)

    def _seek_to_slider(self, position_ms: int) -> None:
        cache = self._get_cache()
        cache.set_paused(True)
        cache.seek_to(position_ms / 1000)

    def update_view(self) -> None:
        cache = self._get_cache()
        self.setVisible(cache.duration_s > 0)
        self.pause_button.setText("Play" if cache.is_paused else "Pause")
        self._time_label.setText(
            f"{_format_time(cache.position_s)} / {_format_time(cache.duration_s)}"
        )
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(max(0, round(1000 * cache.duration_s) - _END_MARGIN_MS))
                self.slider.setValue(round(1000 * cache.position_s))
