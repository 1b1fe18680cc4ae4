"""Finds where a person hides the felt from a camera."""

import cv2
import numpy as np

from vision.geometry import Array

_MASK_WIDTH_PX = 480
# Natural logarithms of ratios to the empty table. A shadow darkens all channels alike, by less.
_MAX_COLOUR_CHANGE = 0.15
_MAX_BRIGHTENING, _MAX_DARKENING = 0.35, 0.8
# Of the image. A few cards or a stack of chips cover less.
_MIN_PERSON_FRACTION = 0.015


def _compute_change_mask(image: Array, reference: Array, size_px: tuple[int, int]) -> Array:
    """Return where `image` differs from `reference`; both are BGR, or both are luma."""
    current, empty = (
        np.atleast_3d(cv2.resize(plane, size_px, interpolation=cv2.INTER_AREA)) + 10.0
        for plane in (image, reference)
    )
    log_ratio = np.log(current / empty)
    log_ratio -= np.median(log_ratio, (0, 1))
    brightness = log_ratio.mean(2)
    colour = np.abs(log_ratio - brightness[..., None]).max(2)
    return np.asarray(
        (colour > _MAX_COLOUR_CHANGE)
        | (brightness > _MAX_BRIGHTENING)
        | (brightness < -_MAX_DARKENING)
    )


def detect_obstruction(image: Array, earlier_image: Array, background_luma: Array | None) -> Array:
    """Return a downscaled 0/1 mask of the large objects in the BGR `image`.

    `earlier_image` shows the table before the person stepped in, which finds clothes as bright as
    the felt. `background_luma`, the calibration image, finds a person who was there already.
    """
    size_px = _MASK_WIDTH_PX, round(_MASK_WIDTH_PX * image.shape[0] / image.shape[1])
    is_changed = _compute_change_mask(image, earlier_image, size_px)
    if background_luma is not None:
        luma = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        is_changed |= _compute_change_mask(luma, background_luma, size_px)
    kernel = np.ones((5, 5), np.uint8)
    mask = cv2.morphologyEx(is_changed.view(np.uint8), cv2.MORPH_OPEN, kernel)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    is_large = stats[:, cv2.CC_STAT_AREA] > _MIN_PERSON_FRACTION * mask.size
    return cv2.morphologyEx(mask * is_large[labels.astype(int)], cv2.MORPH_CLOSE, kernel)


def compute_hidden_fraction(mask: Array, size_px: tuple[int, int], points_px: Array) -> float:
    """Return the masked fraction of the convex hull of `points_px`, in an image of `size_px`."""
    hull = cv2.convexHull((points_px * mask.shape[1] / size_px[0]).round().astype(np.int32))
    region = cv2.fillConvexPoly(np.zeros_like(mask), hull, (1,))
    return cv2.countNonZero(region & mask) / max(cv2.countNonZero(region), 1)
