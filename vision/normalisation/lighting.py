"""Estimates how lighting has changed since a reference: row gains, and a colour transform.

Both estimates are medians over the whole image, so cards, chips and arms are outliers.
"""

import cv2
import numpy as np

from vision.geometry import Array

BLACK_LEVEL = 16
_COLUMN_SAMPLE_COUNT = 40
_GAIN_RANGE = 0.3, 8.0
# A row that differs from the whole image's gain by more than this is occluded, not flickering.
_MAX_BAND_AMPLITUDE = 0.3
_MIN_INLIER_FRACTION = 0.4
# Luma and colour differences up to this many levels are quantisation and codec error.
_TOLERANCE = 2
_COLOUR_SAMPLE_STEP = 5
# The minimum difference from the felt's colour for a sample to measure a channel's slope.
_MIN_CONTRAST = 12
_MIN_CONTRAST_SAMPLE_COUNT = 40


def sample_columns(luma: Array) -> Array:
    """Return evenly spaced columns of `luma`, as floats above the black level."""
    step = max(1, luma.shape[1] // _COLUMN_SAMPLE_COUNT)
    return np.maximum(luma[:, step // 2 :: step].astype(np.float32) - BLACK_LEVEL, 1)


def estimate_row_gains(samples: Array, reference: Array) -> Array | None:
    """Return each row's brightness relative to `reference`, or None if it has not changed.

    Both arguments come from `sample_columns`. A rolling shutter turns flicker into row gains.
    """
    if np.count_nonzero(cv2.absdiff(samples, reference) > _TOLERANCE) < samples.size / 8:
        return None
    medians = np.sort(samples / reference)[:, samples.shape[1] // 2]
    global_gain = np.sort(medians)[len(medians) // 2]
    if not _GAIN_RANGE[0] < global_gain < _GAIN_RANGE[1]:
        return None
    predicted = medians[:, None] * reference
    weights = reference * (np.abs(samples - predicted) < 3 * _TOLERANCE + 0.05 * predicted)
    is_valid = np.abs(medians / global_gain - 1) < _MAX_BAND_AMPLITUDE
    is_valid &= np.count_nonzero(weights, axis=1) > _MIN_INLIER_FRACTION * samples.shape[1]
    if not (rows := np.flatnonzero(is_valid)).size:
        return None
    gains = (weights * samples).sum(1)[rows] / (weights * reference).sum(1)[rows]
    gains = np.interp(np.arange(len(samples)), rows, gains).astype(np.float32)
    return np.asarray(cv2.blur(gains[:, None], (1, 3))[:, 0])


def remove_row_gains(image: Array, gains: Array, black_level: float = 0) -> Array:
    """Divide each row of the 8-bit `image`, above `black_level`, by its gain."""
    factors = (1 / gains).reshape(-1, *[1] * (image.ndim - 1))
    corrected = image * factors
    corrected += black_level * (1 - factors)
    return np.asarray(cv2.convertScaleAbs(np.maximum(corrected, 0, out=corrected)))


def sample_colours(downscaled_bgr: Array) -> Array:
    """Return a grid of blurred pixels, shaped (count, 3). Blurring hides sub-pixel shifts."""
    blurred = cv2.GaussianBlur(downscaled_bgr, (5, 5), 0)
    return blurred[::_COLOUR_SAMPLE_STEP, ::_COLOUR_SAMPLE_STEP].reshape(-1, 3).astype(np.float32)


def _compute_robust_mean(values: Array) -> float:
    """The mean of the middle half: unlike a median, it is not quantised."""
    quarter = len(values) // 4
    return float(np.sort(values)[quarter : len(values) - quarter].mean())


class ColourReference:
    """Fits a gain and an offset for each channel, from the felt, its print and the rail.

    The gain covers dimming and the colour of the lamps; the offset covers glare and glow.
    """

    def __init__(self, samples: Array) -> None:
        self._samples = samples
        distances = np.abs(samples - np.median(samples, axis=0)).max(1)
        self._is_felt = distances <= np.median(distances)
        self._felt = samples[self._is_felt].mean(0)
        self._contrasts = samples - self._felt

    def estimate_correction(self, samples: Array) -> Array | None:
        """Return the 3x4 matrix that restores the reference's colours; None if it is identity."""
        differences = (samples - self._samples)[self._is_felt]
        changes = np.array([_compute_robust_mean(channel) for channel in differences.T])
        if np.abs(changes).max() <= _TOLERANCE:
            return None
        felt = self._felt + changes
        gains = (felt + 1) / (self._felt + 1)
        for channel, contrasts in enumerate(self._contrasts.T):
            is_contrasting = np.abs(contrasts) > _MIN_CONTRAST
            if np.count_nonzero(is_contrasting) >= _MIN_CONTRAST_SAMPLE_COUNT:
                observed = samples[is_contrasting, channel] - felt[channel]
                gains[channel] = _compute_robust_mean(observed / contrasts[is_contrasting])
        gains = gains.clip(*_GAIN_RANGE)
        return np.column_stack([np.diag(1 / gains), self._felt - felt / gains])
