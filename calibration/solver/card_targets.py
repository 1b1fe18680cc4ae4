"""Detects separate face-up playing cards as calibration targets.

The card reader gives each card's name and approximate outline, whatever is printed around it. The
outline is then fitted to the card's edges to a fraction of a pixel.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.tensor_layouts import ObjectClass
from vision.charuco import TargetObservation
from vision.geometry import Array, rectangle_corners, vector_length
from vision.image_reader import read_image

# Fractions of a side's length. The ends are skipped, because a card's corners are rounded.
_SAMPLE_POSITIONS = np.linspace(0.12, 0.88, 40)
_PROFILE_OFFSETS_PX = np.linspace(-3.5, 3.5, 29)
# The reader's outline can be off by this fraction of the card's diagonal.
_SEARCH_FRACTION = 0.12
# Of the diagonal: a width of about 5 mm, which has no ink along most of each side.
_MARGIN_FRACTION = 0.05
_STEP_WIDTH_PX = 3
_INLIER_DISTANCE_PX = 0.5


def _sample_across(
    plane: Array, start: Array, end: Array, offsets_px: Array
) -> tuple[Array, Array, Array]:
    """Return points on the clockwise side, its outward normal, and a profile across each point."""
    along = (end - start) / vector_length(end - start)
    outward = np.array([along[1], -along[0]])
    points = start + _SAMPLE_POSITIONS[:, None] * (end - start)
    x, y = cv2.split((points[:, None] + offsets_px[:, None] * outward).astype(np.float32))
    return points, outward, cv2.remap(plane, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)


def _search_edge(whiteness: Array, start: Array, end: Array, diagonal_px: float) -> Array:
    """Return two points on the line near `start`-`end` with the largest step from paper to felt."""
    margin_px = max(_STEP_WIDTH_PX, round(_MARGIN_FRACTION * diagonal_px))
    radius_px = round(_SEARCH_FRACTION * diagonal_px)
    offsets_px = np.arange(-radius_px - margin_px, radius_px + _STEP_WIDTH_PX + 1)
    points, outward, profiles = _sample_across(whiteness, start, end, offsets_px)
    # The card's margin is white throughout. A printed line beside the card is narrower.
    inside = sliding_window_view(profiles, margin_px, axis=1).min(2)[:, : 2 * radius_px + 1]
    outside = sliding_window_view(profiles, _STEP_WIDTH_PX, axis=1).mean(2)[:, margin_px + 1 :]
    steps, offsets_px = inside - outside, offsets_px[margin_px:-_STEP_WIDTH_PX]
    ends = np.indices((len(offsets_px),) * 2).reshape(2, -1)
    lines = np.linspace(ends[0], ends[1], len(points)).round().astype(int)
    best = np.take_along_axis(steps, lines, 1).sum(0).argmax()
    return np.asarray(points[[0, -1]] + offsets_px[ends[:, best], None] * outward)


def _fit_edge(luma: Array, start: Array, end: Array) -> Array:
    """Return two points on the edge near `start`-`end`, or NaN if under half of it is straight."""
    points, outward, profiles = _sample_across(luma, start, end, _PROFILE_OFFSETS_PX)
    drops = np.maximum(-np.diff(profiles, axis=1), 1e-3) ** 2
    centres_px = (_PROFILE_OFFSETS_PX[1:] + _PROFILE_OFFSETS_PX[:-1]) / 2
    points = points + (drops @ centres_px / drops.sum(1))[:, None] * outward
    # Print beside the card lowers the contrast and displaces the edge, so use the darker half.
    outside = profiles[:, _PROFILE_OFFSETS_PX > 1].max(1)
    points = points[outside <= np.median(outside) + 0.1 * np.ptp(np.median(profiles, 0))]
    line = cv2.fitLine(points.astype(np.float32), cv2.DIST_HUBER, 0.3, 0.01, 0.001)
    direction, origin = line.reshape(2, 2).astype(float)
    distances_px = np.abs((points - origin) @ (direction[1], -direction[0]))
    if np.median(distances_px) > _INLIER_DISTANCE_PX:
        return np.full((2, 2), np.nan)
    return np.array([origin, origin + direction])


def _intersect_sides(sides: list[Array]) -> Array:
    """Return the corners of four `sides`, each given by two points."""
    lines = np.array([np.cross(*np.column_stack([side, np.ones(2)])) for side in sides])
    corners = np.cross(np.roll(lines, 1, 0), lines)
    return np.asarray(corners[:, :2] / corners[:, 2:])


def _refine_corners(whiteness: Array, luma: Array, corners: Array) -> Array | None:
    """Return the clockwise `corners` fitted to the card's edges, or None if an edge is hidden."""
    diagonal_px = vector_length(corners[0] - corners[2])
    corners = _intersect_sides(
        [_search_edge(whiteness, corners[n], corners[(n + 1) % 4], diagonal_px) for n in range(4)]
    )
    for _ in range(2):
        corners = _intersect_sides(
            [_fit_edge(luma, corners[n], corners[(n + 1) % 4]) for n in range(4)]
        )
        if not np.all((corners > 4) & (corners < np.subtract(luma.shape[::-1], 5))):
            return None
    return corners


def _make_clockwise(outline: Array) -> Array:
    is_clockwise = cv2.contourArea(outline.astype(np.float32), oriented=True) > 0
    return outline if is_clockwise else outline[[1, 0, 3, 2]]


def _normalise_start(corners: Array) -> Array:
    """Start at the same short side in every frame, whichever index the reader went by."""
    diagonal = corners[2] - corners[0]
    return corners if diagonal[np.abs(diagonal).argmax()] > 0 else np.roll(corners, 2, 0)


def find_card_targets(image: Array, card_mm: tuple[float, float]) -> list[TargetObservation]:
    """Each observation is named after its card. Its corners start at either short side."""
    cards = read_image(
        image, detection_filter=lambda detection: detection.object_class != ObjectClass.STACK
    ).cards
    names = [card.card for card in cards]
    whiteness = cv2.min(cv2.min(image[..., 0], image[..., 1]), image[..., 2]).astype(np.float32)
    luma = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    observations = []
    for card in cards:
        if card.card and card.is_confident and names.count(card.card) == 1:
            corners = _refine_corners(whiteness, luma, _make_clockwise(card.outline))
            if corners is not None:
                observations.append(
                    TargetObservation(
                        card.card, rectangle_corners(*card_mm), _normalise_start(corners)
                    )
                )
    return observations
