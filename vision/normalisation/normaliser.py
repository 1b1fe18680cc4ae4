"""Registers one camera's frames to a reference image and matches their lighting to it."""

import cv2
import numpy as np

from vision.geometry import Array, vector_length
from vision.normalisation.lighting import (
    BLACK_LEVEL,
    ColourReference,
    estimate_row_gains,
    remove_row_gains,
    sample_colours,
    sample_columns,
)
from vision.normalisation.normalised_frame import (
    DOWNSCALED_WIDTH_PX,
    MIN_MOTION_THRESHOLD,
    NormalisedFrame,
    shift_luma,
    warp_image,
)
from vision.normalisation.registration import Registration
from vision.video.frame import Frame, downscale_image

# In downscaled pixels. A larger shift changes the perspective, and needs the pose to be corrected.
_MAX_OFFSET_PX = 3.0
# In source pixels: a smaller offset or roll is within the error of the measurement.
_MIN_OFFSET_PX, _MIN_ROLL_PX = 0.3, 0.4
# For this long after the offset has changed, the motion threshold allows for the error that
# registration and resampling leave, in source pixels, at the strongest edge: a card's.
_VIBRATION_HOLD_S, _REGISTRATION_ERROR_PX, _CARD_EDGE_CONTRAST = 1.0, 0.5, 170
_MIN_BAND_AMPLITUDE = 0.025
# The fraction of a band's amplitude, on white, that may remain after its correction.
_BAND_RESIDUAL = 0.5
# Of the difference between two frames. Chance then marks fewer than 1 pixel in 100,000.
_MOTION_SIGMA_COUNT = 4.5
_NOISE_LEARNING_RATE = 0.2
_REFERENCE_INTERVAL_S = 0.5
_FEATURE_INTERVAL_S = 5.0


class FrameNormaliser:
    """The reference starts as `first_frame`, and absorbs objects that come to rest.

    Felt that stays visible is never replaced, so neither position nor lighting accumulates error.
    """

    def __init__(self, first_frame: NormalisedFrame) -> None:
        self._offset_px, self._roll_rad = first_frame.offset_px, first_frame.roll_rad
        self._width_px = first_frame.source.size_px[0]
        self._moved_s = -np.inf
        self._noise = first_frame.noise
        self._reference = first_frame.downscaled_luma.copy()
        self._snapshot = first_frame.downscaled_luma
        self._reference_samples = self._previous_samples = sample_columns(self._reference)
        self._colour_reference = ColourReference(sample_colours(first_frame.downscaled_bgr))
        self._registration = Registration(self._reference)
        self._reference_s = self._features_s = first_frame.time_s

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the downscaled luma that frames must have."""
        return self._reference.shape

    def normalise_frame(self, frame: Frame) -> NormalisedFrame:
        if (width_px := frame.size_px[0]) != self._width_px:
            self._offset_px, self._width_px = self._offset_px * width_px / self._width_px, width_px
        luma, gains = self._downscale_luma(frame)
        scale, lost_fraction = luma.shape[1] / frame.luma.shape[1], 0.0
        if not self._registration.is_aligned(luma, self._noise):
            if self._update_offset(luma, scale):
                luma, gains = self._downscale_luma(frame)
                self._moved_s = frame.time_s
            lost_fraction = self._registration.measure_lost_fraction(luma, self._noise)
        self._update_noise(luma)
        threshold = max(MIN_MOTION_THRESHOLD, _MOTION_SIGMA_COUNT * 2**0.5 * self._noise)
        if is_vibrating := frame.time_s - self._moved_s < _VIBRATION_HOLD_S:
            threshold += _REGISTRATION_ERROR_PX * scale * _CARD_EDGE_CONTRAST
        bands, middle = None, 1.0
        if gains is not None:
            low, middle, high = np.sort(gains)[np.array([1, 5, 9]) * len(gains) // 10]
            if (amplitude := (high - low) / middle / 2) > _MIN_BAND_AMPLITUDE:
                bands, threshold = gains / middle, threshold + 255 * _BAND_RESIDUAL * amplitude
        return NormalisedFrame(
            frame,
            luma,
            offset_px=self._offset_px,
            roll_rad=self._roll_rad,
            band_gains=bands,
            colour_reference=self._colour_reference,
            is_vibrating=bool(is_vibrating),
            brightness=float(middle),
            noise=self._noise,
            motion_threshold=float(threshold),
            lost_edge_fraction=lost_fraction,
        )

    def update_reference(self, frame: NormalisedFrame) -> None:
        """Absorb the stationary changes in `frame`, which must be from a healthy camera."""
        if frame.time_s - self._reference_s < _REFERENCE_INTERVAL_S:
            return
        luma = frame.downscaled_luma
        is_new = cv2.absdiff(luma, self._reference) > frame.motion_threshold
        is_new &= cv2.absdiff(luma, self._snapshot) < frame.motion_threshold / 2
        np.copyto(self._reference, luma, where=is_new)
        self._snapshot, self._reference_s = luma, frame.time_s
        self._reference_samples = sample_columns(self._reference)
        if frame.time_s - self._features_s > _FEATURE_INTERVAL_S:
            self._features_s = frame.time_s
            self._registration.select_features()

    def _downscale_luma(self, frame: Frame) -> tuple[Array, Array | None]:
        """Return the corrected luma and the row gains that were removed from it."""
        # Whole pixels are shifted before downscaling, which leaves the aliasing unchanged.
        luma = downscale_image(shift_luma(frame, self._offset_px), DOWNSCALED_WIDTH_PX)
        fraction_px = self._offset_px - self._offset_px.round()
        luma = warp_image(luma, fraction_px * luma.shape[1] / self._width_px, self._roll_rad)
        gains = estimate_row_gains(sample_columns(luma), self._reference_samples)
        return luma if gains is None else remove_row_gains(luma, gains, BLACK_LEVEL), gains

    def _update_offset(self, luma: Array, scale: float) -> bool:
        """Return whether the offset changed."""
        if (shift := self._registration.measure_shift(luma)) is None:
            return False
        # A roll is measured by how far it moves the image's sides.
        shift_px, radius_px = shift[0] / scale, self._width_px / 2
        if vector_length(shift_px) < _MIN_OFFSET_PX and abs(shift[1]) * radius_px < _MIN_ROLL_PX:
            return False
        offset_px, roll_rad = self._offset_px + shift_px, self._roll_rad + shift[1]
        if max(vector_length(offset_px), abs(roll_rad) * radius_px) * scale > _MAX_OFFSET_PX:
            return False
        self._roll_rad = roll_rad if abs(roll_rad) * radius_px >= _MIN_ROLL_PX / 2 else 0.0
        is_whole = np.abs(offset_px - offset_px.round()) < _MIN_OFFSET_PX / 2
        self._offset_px = np.where(is_whole, offset_px.round(), offset_px)
        return True

    def _update_noise(self, luma: Array) -> None:
        samples = sample_columns(luma)
        differences = cv2.absdiff(samples[::4], self._previous_samples[::4]).ravel()
        self._previous_samples = samples
        # The upper quartile of the absolute difference of two normal variates is 1.63 sigma.
        index = 3 * len(differences) // 4
        noise = float(np.partition(differences, index)[index]) / 1.63
        self._noise += (noise - self._noise) * _NOISE_LEARNING_RATE
