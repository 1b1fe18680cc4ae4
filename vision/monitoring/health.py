"""Detects faults that show in a camera's image: dark, covered, frozen, moving, monochrome."""

from collections import deque
from enum import Enum, auto

import cv2
import numpy as np

from engine.messages import Message
from vision.geometry import Array
from vision.normalisation.normalised_frame import NormalisedFrame
from vision.video.frame import Frame

HEALTH_INTERVAL_S = 0.2
_MIN_BRIGHT_LUMA = 45  # minimum luma of the 99th percentile
_GRID_SIZE = 8, 6
_MIN_DETAIL = 0.003  # edge energy of a textured cell, as a fraction of its luma
_LOST_DETAIL_RATIO = 0.35
_COVERED_FRACTION = 0.7
_LEARNING_RATE = 0.01
# The largest difference between a pixel's channels that rounding gives in a grey image.
_MAX_GREY_CHROMA = 4

_EDGE_THRESHOLD = 24
_MIN_CELL_EDGE_FRACTION = 0.01
_MIN_TEXTURED_CELL_COUNT = 8
# A cell moves if this fraction of its edges change; the image, if that of its textured cells move.
_MOVING_EDGE_FRACTION, _MOVING_CELL_FRACTION = 0.4, 0.75
_MOTION_WINDOW_SIZE = 6

_FREEZE_WINDOW_SIZE = 8
# A re-encoded frozen image still changes at each key frame, and in the check after it.
_KEY_FRAME_CHECK_COUNT = 2
# Fractions of the pixels that change at all between checks of a stationary scene.
_MIN_NOISY_FRACTION, _MAX_REPEATED_FRACTION = 0.01, 0.005
_NOISE_HISTORY_SIZE = 100
_MIN_NOISY_HISTORY_FRACTION = 0.95


class CameraFault(Enum):
    DARK = auto()
    COVERED = auto()
    FROZEN = auto()
    BUMPED = auto()
    MOVING = auto()
    FLIPPED = auto()  # the felt is mirrored
    # Under the faults below, zones are still read, but nothing in them is sure.
    MIRRORED = auto()  # the cards are mirrored
    MONOCHROME = auto()
    OBSCURED = auto()
    ILLEGIBLE = auto()

    def describe_camera(self, number: int) -> Message:
        """Return the alarm text for the camera with the 1-based `number`."""
        mirrored = Message(
            "Camera {number} is mirrored; turn off its mirror setting", number=number
        )
        return {
            self.DARK: Message("Camera {number} is dark", number=number),
            self.COVERED: Message("Camera {number} is covered", number=number),
            self.FROZEN: Message("Camera {number} is frozen", number=number),
            self.BUMPED: Message("Camera {number} is bumped", number=number),
            self.MOVING: Message("Camera {number} keeps moving", number=number),
            self.FLIPPED: mirrored,
            self.MIRRORED: mirrored,
            self.MONOCHROME: Message("Camera {number} has no colour (night mode)", number=number),
            self.OBSCURED: Message(
                "Camera {number} cannot read the table: most zones are hidden or never at rest",
                number=number,
            ),
            self.ILLEGIBLE: Message(
                "Camera {number} cannot read the cards: check its focus and the light",
                number=number,
            ),
        }[self]


def _average_cells(image: Array) -> Array:
    height, width = image.shape
    columns, rows = min(_GRID_SIZE[0], width), min(_GRID_SIZE[1], height)
    whole_cells = image[: height - height % rows, : width - width % columns]
    sums = cv2.integral(whole_cells)[:: height // rows, :: width // columns]
    return np.diff(np.diff(sums, axis=0), axis=1) / (whole_cells.size / rows / columns)


def _measure_detail(downscaled_luma: Array) -> Array:
    """Return each grid cell's edge energy divided by its mean luma."""
    smoothed = cv2.pyrDown(downscaled_luma)
    edges = cv2.subtract(cv2.absdiff(smoothed, cv2.blur(smoothed, (5, 5))), 2.0)  # type: ignore[call-overload]
    return np.asarray(_average_cells(edges) / (_average_cells(smoothed) + 10))


def is_monochrome(frame: Frame) -> bool:
    """Whether `frame` has no colour anywhere, as from a camera in night mode."""
    blue, green, red = cv2.split(frame.subsample_bgr(2 * max(1, frame.size_px[0] // 160)))
    chroma = cv2.max(cv2.absdiff(blue, green), cv2.absdiff(red, green))
    return bool(np.count_nonzero(chroma > _MAX_GREY_CHROMA) < chroma.size / 500)


class FreezeDetector:
    """Tells a frozen stream from a stationary scene by its sensor noise.

    An encoder at a low bit rate discards that noise and repeats frames too. So recorded footage is
    frozen only if its noise was visible before, or if `confirm_freeze` supplies other evidence.
    """

    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        # The time and the changed fraction of each recent check that had no motion.
        self._window = deque[tuple[float, float]](maxlen=_FREEZE_WINDOW_SIZE)
        self._was_noisy = deque[bool](maxlen=_NOISE_HISTORY_SIZE)
        self.is_frozen = False
        self.last_change_s = 0.0

    @property
    def is_repeating(self) -> bool:
        """Whether the stream has shown neither motion nor noise for a whole window."""
        repeat_count = sum(fraction < _MAX_REPEATED_FRACTION for _, fraction in self._window)
        return (
            len(self._window) == _FREEZE_WINDOW_SIZE
            and repeat_count >= _FREEZE_WINDOW_SIZE - _KEY_FRAME_CHECK_COUNT
        )

    def confirm_freeze(self) -> None:
        self.is_frozen = True

    def add_difference(self, time_s: float, difference: Array, has_motion: bool) -> None:
        """`difference` is the absolute difference of the luma from the previous check's."""
        fraction = cv2.countNonZero(difference) / difference.size
        expired = len(self._window) if has_motion else len(self._window) // _FREEZE_WINDOW_SIZE
        for _ in range(expired):
            _, old_fraction = self._window.popleft()
            if not self.is_frozen:
                self._was_noisy.append(old_fraction > _MIN_NOISY_FRACTION)
        if not has_motion:
            self._window.append((time_s, fraction))
        recent = [fraction for _, fraction in self._window][-_KEY_FRAME_CHECK_COUNT - 1 :]
        if has_motion or min(recent) >= _MAX_REPEATED_FRACTION:
            self.is_frozen, self.last_change_s = False, time_s
        elif self.is_repeating:
            had_noise = len(self._was_noisy) >= _FREEZE_WINDOW_SIZE // 2 and (
                np.mean(self._was_noisy) >= _MIN_NOISY_HISTORY_FRACTION
            )
            is_identical = not any(fraction for _, fraction in self._window)
            self.is_frozen |= bool(had_noise or (self._is_live and is_identical))


class HealthMonitor:
    """`detect_fault` expects a frame every `HEALTH_INTERVAL_S`."""

    def __init__(self, is_live: bool) -> None:
        self.freeze_detector = FreezeDetector(is_live)
        self._baseline_detail: Array | None = None
        self._previous_luma = np.zeros(0, np.uint8)
        self._global_motion = deque[bool](maxlen=_MOTION_WINDOW_SIZE)
        self._is_moving = False

    def detect_fault(self, frame: NormalisedFrame) -> CameraFault | None:
        luma = frame.downscaled_luma
        if np.count_nonzero(luma > _MIN_BRIGHT_LUMA) < luma.size / 100:
            return CameraFault.DARK
        if self._is_covered(luma):
            return CameraFault.COVERED
        previous, self._previous_luma = self._previous_luma, luma
        if previous.shape != luma.shape:
            return None
        difference = cv2.absdiff(luma, previous)
        changed_count = np.count_nonzero(difference > frame.motion_threshold)
        has_motion = bool(changed_count > luma.size / 10_000)
        self.freeze_detector.add_difference(frame.time_s, difference, has_motion)
        if self.freeze_detector.is_frozen:
            return CameraFault.FROZEN
        self._global_motion.append(has_motion and _has_global_motion(previous, difference, frame))
        # With hysteresis, so that a pause of a hand-held camera does not end the alarm.
        min_count = _MOTION_WINDOW_SIZE * (1 if self._is_moving else 2) // 3
        self._is_moving = sum(self._global_motion) >= min_count
        return CameraFault.MOVING if self._is_moving else None

    def _is_covered(self, luma: Array) -> bool:
        detail = _measure_detail(luma)
        baseline = detail if self._baseline_detail is None else self._baseline_detail
        is_textured = baseline > _MIN_DETAIL
        is_lost = detail[is_textured] < _LOST_DETAIL_RATIO * baseline[is_textured]
        if detail.max() < _MIN_DETAIL or is_lost.sum() > _COVERED_FRACTION * is_lost.size:
            return True
        # Objects add detail temporarily, so the baseline falls five times faster than it rises.
        rate = np.where(detail < baseline, 5, 1) * _LEARNING_RATE
        self._baseline_detail = baseline + (detail - baseline) * rate
        return False


def _has_global_motion(previous_luma: Array, difference: Array, frame: NormalisedFrame) -> bool:
    """Whether edges have moved all over the image, and not only where people are."""
    gradient = cv2.morphologyEx(previous_luma, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_edge = cv2.threshold(gradient, _EDGE_THRESHOLD + 4 * frame.noise, 1, cv2.THRESH_BINARY)[1]
    is_changed = cv2.threshold(difference, 0.75 * frame.motion_threshold, 1, cv2.THRESH_BINARY)[1]
    edge_fractions, changed_fractions = (
        _average_cells(is_edge),
        _average_cells(is_edge & is_changed),
    )
    is_textured = edge_fractions > _MIN_CELL_EDGE_FRACTION
    is_moving = (changed_fractions > _MOVING_EDGE_FRACTION * edge_fractions)[is_textured]
    return bool(
        is_moving.size >= _MIN_TEXTURED_CELL_COUNT and is_moving.mean() >= _MOVING_CELL_FRACTION
    )
