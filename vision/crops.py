"""Crops of a card index and of a chip stack, as the classifiers take them.

A *frame* is a 3x3 affine matrix from an object's own coordinates to pixels. An index's origin is
its centre and its unit is its height; a stack's origin is the centre of its top face and its unit
is the chip's diameter, or a part of it from top to bottom if the frame is zoomed. In both,
y runs down the upright object.
"""

from functools import cache

import cv2
import numpy as np

from vision.geometry import (
    Array,
    rectangle_corners,
    similarity_matrix,
    transform_points,
    vector_length,
)

STACK_ROWS, STACK_COLUMNS = 224, 56
ROWS_PER_DIAMETER, _COLUMNS_PER_DIAMETER = 80, 40
STACK_TOP_ROW = 46
DEFAULT_ASPECT_RATIO = 0.6
MIRROR = np.diag([-1.0, 1, 1])
# A source sharper than this is halved before sampling, so that fine print does not alias.
_MAX_UNIT_PX, _MAX_DIAMETER_PX = 72, 260
# Chips are easiest to count when their edges are about so many rows apart.
_BEST_PITCH_ROWS = 5.6


def _compute_foveated_positions(steps: Array, core: float, growth: float) -> Array:
    """Sample positions, 34 to the unit inside `core` and ever sparser outside it."""
    beyond = np.maximum(np.abs(steps) - core, 0)
    return np.asarray((steps + np.sign(steps) * growth * beyond**2) / 34)


# The index is sampled finely and its surroundings coarsely: the card's edges identify the corner,
# and the nearest large pip is further evidence of the suit.
_INDEX_GRID = np.dstack(
    np.meshgrid(
        _compute_foveated_positions(np.arange(48) - 23.5, 12, 0.17),
        _compute_foveated_positions(np.arange(64) - 28.5, 19, 0.1),
    )
).astype(np.float32)


CARD_CROP_SHAPE = 112, 80
UNIT_CORNERS = rectangle_corners(1, 1)
# The card's own rows and columns, which leave its edges in view.
CARD_SHAPE_IN_CROP = _CARD_ROWS, _CARD_COLUMNS = 92, 64
_CROP_TO_CARD = np.diag([1 / _CARD_COLUMNS, 1 / _CARD_ROWS, 1]) @ similarity_matrix(
    (1 - np.array(CARD_CROP_SHAPE[::-1])) / 2
)


@cache
def _stack_grid(oversampling: int) -> Array:
    """Return x, y and the rise of a round rim at x, with `oversampling` samples a pixel."""
    columns, rows = (
        (np.arange(n * oversampling) + 0.5) / oversampling - 0.5
        for n in (STACK_COLUMNS, STACK_ROWS)
    )
    x, y = np.meshgrid(
        (columns - (STACK_COLUMNS - 1) / 2) / _COLUMNS_PER_DIAMETER,
        (rows - STACK_TOP_ROW) / ROWS_PER_DIAMETER,
    )
    rise = 0.5 - np.sqrt(0.25 - np.minimum(x * x, 0.47**2))
    return np.dstack([x, y, rise]).astype(np.float32)


class ImagePyramid:
    """A BGR image and its successive halvings, computed on first use."""

    def __init__(self, image: Array) -> None:
        self._levels = [image]

    def get_level(self, halvings: int) -> Array:
        while len(self._levels) <= halvings:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[halvings]

    def crop_index(self, frame: Array) -> Array:
        """Shaped (64, 48, 3)."""
        return self._sample_grid(frame[:2], _INDEX_GRID, vector_length(frame[:2, 1]) / _MAX_UNIT_PX)

    def crop_card(self, frame: Array) -> Array:
        """Return a whole card shaped (*CARD_CROP_SHAPE, 3), grey beyond the image."""
        sides = np.diff(transform_points(frame, UNIT_CORNERS[:3]), axis=0)
        excess = (
            min(vector_length(sides[0]) / _CARD_COLUMNS, vector_length(sides[1]) / _CARD_ROWS) / 1.5
        )
        halvings = max(0, int(np.ceil(np.log2(excess + 1e-9))))
        return cv2.warpPerspective(
            self.get_level(halvings),
            similarity_matrix(scale=0.5**halvings) @ frame @ _CROP_TO_CARD,
            CARD_CROP_SHAPE[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(96, 96, 96),
        )

    def crop_stack(self, frame: Array, aspect_ratio: float) -> Array:
        """Shaped (STACK_ROWS, STACK_COLUMNS, 3), and bent so that the chips' edges run straight.

        `aspect_ratio` is a top face's height over its width, as far as it is known.
        """
        oversampling = min(int(vector_length(frame[:2, 0]) / (1.1 * ROWS_PER_DIAMETER)) + 1, 3)
        bent = np.column_stack(
            [frame[:2, :2], -aspect_ratio * get_zoom(frame) * frame[:2, 1], frame[:2, 2]]
        )
        crop = self._sample_grid(
            bent, _stack_grid(oversampling), vector_length(frame[:2, 0]) / _MAX_DIAMETER_PX
        )
        return cv2.resize(crop, (STACK_COLUMNS, STACK_ROWS), interpolation=cv2.INTER_AREA)

    def _sample_grid(self, matrix: Array, grid: Array, excess: float) -> Array:
        halvings = max(0, int(np.ceil(np.log2(excess))))
        x, y = cv2.split(cv2.transform(grid, matrix / 2**halvings))
        return cv2.remap(
            self.get_level(halvings), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )


def make_index_frame(top: Array, bottom: Array, across: Array | None = None) -> Array:
    """The frame of an index; `across` is its x axis where the view is known to be skewed."""
    down = bottom - top
    if across is None:
        across = np.array([down[1], -down[0]])
    return np.vstack([np.column_stack([across, down, (top + bottom) / 2]), [0, 0, 1]])


def make_card_frame(corners_px: Array) -> Array:
    """Return the homography that maps UNIT_CORNERS to a card's corners, short side first."""
    return cv2.getPerspectiveTransform(UNIT_CORNERS.astype("f"), corners_px.astype("f"))


def make_stack_frame(top: Array, to_base: Array, diameter_px: float) -> Array:
    """A low stack hardly shows which way is down, so it is taken to be upright in the image."""
    angle = np.arctan2(-to_base[0], to_base[1] + 0.2 * diameter_px)
    return similarity_matrix(top, float(angle), diameter_px)


def get_zoom(frame: Array) -> float:
    """How much a stack's frame stretches it from top to bottom."""
    return vector_length(frame[:2, 0]) / vector_length(frame[:2, 1])


def choose_zoom(pitch: float, aspect_ratio: float, height: float) -> float:
    """Return a zoom that resolves the edges and keeps the base in view. Units are diameters."""
    max_zoom = (
        (STACK_ROWS - STACK_TOP_ROW - 8)
        / ROWS_PER_DIAMETER
        / (1.1 * height + aspect_ratio / 2 + 0.05)
    )
    target_zoom = 1 if aspect_ratio > 0.9 else max(1, _BEST_PITCH_ROWS / ROWS_PER_DIAMETER / pitch)
    return max(0.85, min(target_zoom, max_zoom, 2))


def make_zoomed_frame(
    top: Array, base: Array, diameter_px: float, pitch: float, aspect_ratio: float
) -> Array:
    """A stack's frame at its best zoom."""
    zoom = choose_zoom(pitch, aspect_ratio, vector_length(base - top) / diameter_px)
    return np.asarray(make_stack_frame(top, base - top, diameter_px) @ np.diag([1, 1 / zoom, 1]))


def to_frame_coordinates(frame: Array, points_px: Array) -> Array:
    return transform_points(np.linalg.inv(frame), points_px)
