"""The audible alarm."""

import tempfile
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject, QTimer, QUrl
from PyQt6.QtWidgets import QApplication

_SAMPLE_RATE_HZ = 48_000
_REPEAT_INTERVAL_MS = 2500


class AlarmSound(QObject):
    """Repeats a two-tone sound while active."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.play_once)
        self._play_effect: Callable[[], object] = tuple
        self._temporary_directory: tempfile.TemporaryDirectory[str] | None = None

    @property
    def is_active(self) -> bool:
        return self._timer.isActive()

    def set_active(self, is_active: bool) -> None:
        if is_active and not self.is_active:
            self._timer.start(_REPEAT_INTERVAL_MS)
            QTimer.singleShot(50, self.play_once)
        elif not is_active:
            self._timer.stop()

    def play_once(self) -> None:
        if self._temporary_directory is None:
            self._temporary_directory = tempfile.TemporaryDirectory()
            self._load_effect(Path(self._temporary_directory.name) / "alarm.wav")
        self._play_effect()
        QApplication.beep()

    def _load_effect(self, path: Path) -> None:
        # Imported lazily: QtMultimedia is slow to load, and most shifts raise no alarm.
        from PyQt6.QtMultimedia import QSoundEffect

        times_s = np.arange(_SAMPLE_RATE_HZ // 5) / _SAMPLE_RATE_HZ
        tones = [np.sin(2 * np.pi * hz * times_s) * np.hanning(len(times_s)) for hz in (880, 660)]
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, _SAMPLE_RATE_HZ, 0, "NONE", ""))
            file.writeframes((np.concatenate(tones) * 24_000).astype("<i2").tobytes())
        effect = QSoundEffect(self)
        effect.setSource(QUrl.fromLocalFile(str(path)))
        self._play_effect = effect.play
