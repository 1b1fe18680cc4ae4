"""What a spot's stacks may be hiding: each other, or chips that were not found."""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.chips.colour_sampling import compute_front_arc, sample_pixels
from vision.chips.stack_reading import StackReading
from vision.foreground import subtract_outlines
from vision.geometry import Array, signed_distance, vector_length

MIN_SEPARATION = 0.88  # diameters apart; stacks that touch are 1 apart, within measurement error
_MIN_CONTRAST = 0.45
_MIN_POINT_COUNT = 6
_MIN_VISIBLE_FRACTION = 0.015  # of a chip's face
_FELT_WEIGHT = 0.06  # low, for a chip may be of the felt's colour
_PROBE_MARGIN = 0.08  # in diameters


def is_occluding(front: StackReading, stack: StackReading, is_calibrated: bool) -> bool:
    """Whether `front` covers, or nearly covers, the middle of the bottom edge of `stack`."""
    # With calibration half of an edge is enough, and a single chip is identified by its face.
    clearance = 0.2 if not is_calibrated else 0.03 if len(stack.chips) > 1 else -0.2
    return bool(
        front.base[1] > stack.base[1]
        and signed_distance(front.outline, stack.foot) > -clearance * stack.diameter_px
    )


def measure_separation(a: StackReading, b: StackReading) -> float:
    """The distance between two stacks on the felt, in diameters."""
    return vector_length((b.base - a.base) / (1, a.aspect_ratio)) / a.diameter_px


def get_gap_points(a: StackReading, b: StackReading) -> Array:
    """The two points beside a pair of single chips where a third between them would show."""
    across, down = (b.top - a.top) / measure_separation(a, b)
    offset = 0.36 * np.array([-down / a.aspect_ratio, across * a.aspect_ratio])
    return np.asarray((a.top + b.top) / 2 + [offset, -offset])


def find_missed_chip(
    foreground_mask: Array, change_mask: Array, known: Sequence[Array], chip_px: Array
) -> Array | None:
    """Where a chip of size `chip_px` best explains the foreground outside `known` outlines."""
    unexplained = subtract_outlines(foreground_mask, known, 0.05 * chip_px[0])
    size = 2 * (chip_px / 2).round().astype(int) + 1
    face = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, size.tolist())
    if cv2.countNonZero(unexplained) < _MIN_VISIBLE_FRACTION * face.sum():
        return None
    weights = unexplained - _FELT_WEIGHT * subtract_outlines(1 - change_mask, known, 0).astype(
        np.float32
    )
    _, best, _, position = cv2.minMaxLoc(cv2.filter2D(weights, -1, face))
    return np.array(position, float) if best > 0 else None


def filter_uncovered_points(points_px: Array, stacks: Sequence[StackReading]) -> Array:
    is_uncovered = [
        all(signed_distance(s.outline, point) < -3 for s in stacks) for point in points_px
    ]
    return np.asarray(points_px[is_uncovered])


def detect_partly_hidden_chip(
    stack: StackReading, others: Sequence[StackReading], image: Array, background: Array
) -> bool:
    """Whether something that is neither felt nor another stack shows over a stack's top."""
    rise = stack.aspect_ratio / 2 + _PROBE_MARGIN
    over = stack.top - stack.diameter_px * (
        compute_front_arc(stack.aspect_ratio) + np.array([0, rise])
    )
    points_px = filter_uncovered_points(over, others)
    if len(points_px) < _MIN_POINT_COUNT:
        return False
    observed, felt = (
        sample_pixels(source, points_px[None])[0] + 1 for source in (image, background)
    )
    shade = np.clip(np.median(observed.sum(1) / felt.sum(1)), 0.4, 1.3)
    level = max(float(np.median(background[::16, ::16].max(2))), 1)
    return bool(np.sort(np.abs(observed - shade * felt).max(1))[-2] > _MIN_CONTRAST * level)
