"""Foreground masks, which distinguish an empty zone from an occluded one."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from vision.geometry import Array

# Shadows and uneven lighting scale the felt's brightness within this range, and keep its hue.
_MIN_BRIGHTNESS_RATIO, _MAX_BRIGHTNESS_RATIO = 0.38, 1.8
_MIN_WHITE_LEVEL = 130


def _match_felt_colour(image: Array, felt: Array) -> Array:
    pixels, felt = image.astype(np.float32), felt.astype(np.float32) + 1
    power = felt @ felt
    brightness = pixels @ felt / power
    hue_distance = np.sqrt(
        np.maximum(np.square(pixels) @ np.ones(3, np.float32) - brightness**2 * power, 0)
    )
    return np.asarray(
        (brightness > _MIN_BRIGHTNESS_RATIO)
        & (brightness < _MAX_BRIGHTNESS_RATIO)
        & (hue_distance < 9 + 0.11 * brightness * np.sqrt(power))
    )


def compute_change_mask(image: Array, reference: Array) -> Array:
    """Return a mask of the pixels where `image` differs from `reference` by more than noise."""
    same = cv2.inRange(cv2.absdiff(image, reference), (0, 0, 0), (21, 21, 21))
    return np.asarray(same == 0, np.uint8)


def compute_non_felt_mask(image: Array, felt_colour: Array) -> Array:
    """Return a mask of the pixels whose hue or brightness does not match `felt_colour`."""
    return (~_match_felt_colour(image, felt_colour)).astype(np.uint8)


def subtract_outlines(mask: Array, outlines: Iterable[Array], tolerance_px: float) -> Array:
    """Return `mask` without `outlines`, each dilated by `tolerance_px`."""
    remainder = mask.copy()
    for outline in outlines:
        points = [outline.round().astype(np.int32)]
        cv2.fillPoly(remainder, points, (0,))
        cv2.polylines(remainder, points, True, (0,), max(1, round(2 * tolerance_px)))
    return remainder


def count_unexplained_pixels(
    mask: Array, outlines: Iterable[Array], tolerance_px: float, min_width_px: float
) -> int:
    """Count the pixels of `mask` outside `outlines`, ignoring lines thinner than `min_width_px`."""
    remainder = subtract_outlines(mask, outlines, tolerance_px)
    return cv2.countNonZero(remove_thin_lines(remainder, min_width_px))


def remove_thin_lines(mask: Array, min_width_px: float) -> Array:
    """Return the morphological opening of `mask` by a square of `min_width_px`."""
    side = max(2, round(min_width_px))
    kernel = np.ones((side, side), np.uint8)
    cores = cv2.erode(mask, kernel, anchor=(side // 2,) * 2, borderValue=(0,))
    return cv2.dilate(cores, kernel, anchor=((side - 1) // 2,) * 2)


def iterate_blobs(mask: Array, seed_mask: Array) -> Iterator[Array]:
    """Yield a mask for each connected component of `mask` that overlaps `seed_mask`."""
    _, labels = cv2.connectedComponents(mask)
    for label in np.unique(labels[(seed_mask & mask) > 0]):
        yield (labels == label).astype(np.uint8)


def compute_whiteness(image: Array) -> Array:
    return np.asarray(np.minimum.reduce(cv2.split(image)))


def compute_white_mask(image: Array) -> Array:
    """Return a mask of the pixels that are bright and nearly neutral: paper, but not skin."""
    darkest, brightest = compute_whiteness(image), np.maximum.reduce(cv2.split(image))
    return np.asarray((darkest > _MIN_WHITE_LEVEL) & (darkest > 0.8 * brightest), np.uint8)


def compute_card_stock_mask(image: Array, mask: Array) -> Array:
    """Return the pixels of `mask` that are nearly as white as its whitest (card stock)."""
    white = compute_whiteness(image)
    return np.asarray(mask & (white > 0.72 * np.percentile(white * mask, 95)))


def find_blob_at(mask: Array, point: Array, width_px: float) -> Array:
    """Return the connected component of `mask` at `point`, after an opening of `width_px`."""
    side = max(2, round(width_px))
    wide = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    _, blobs = cv2.connectedComponents(wide)
    x, y = np.clip(point.round().astype(int), 0, np.subtract(mask.shape[::-1], 1))
    return np.asarray((blobs == blobs[y, x]) & (blobs > 0))
