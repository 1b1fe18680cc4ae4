"""Uses long edges, such as the rail and the table's rim, as landmarks where a felt has no print."""

import cv2
import numpy as np

from vision.geometry import Array
from vision.normalisation.registration import compute_gradients
from vision.video.frame import downscale_image

_WIDTH_PX = 240
_MIN_GRADIENT = 3.0  # luma levels a pixel
_CELL_PX = 24
# A cell has one vote if it has this many edge pixels, so that one busy object is outvoted.
_FULL_VOTE_PIXEL_COUNT = 24
_MIN_VOTE_COUNT = 5
_MIN_SPREAD = 0.5  # of the image's width
# The largest shift that pose correction follows, in pixels of `_WIDTH_PX`.
_TOLERANCE_PX = 3
# Fractions of the reference's edges that an alignment recovers.
_MATCHED_SCORE, _LOST_SCORE = 0.5, 0.15
# Occlusion lowers every alignment's score, so only a shift lets another gain this much.
_MIN_SCORE_GAIN = 0.15


def _compute_directions(luma: Array) -> Array:
    """Return unit gradients where there is an edge, which lighting does not change, else zero."""
    smoothed = cv2.GaussianBlur(downscale_image(luma, _WIDTH_PX), (3, 3), 0)
    x, y = compute_gradients(smoothed)
    magnitude = cv2.magnitude(x, y)
    scale = (magnitude > _MIN_GRADIENT) / (magnitude + 1e-3)
    return np.dstack([x * scale, y * scale])


class EdgeLandmarks:
    """`excluded_mask` marks where `reference` may show cards and chips; None for a bare table."""

    def __init__(self, reference: Array, excluded_mask: Array | None) -> None:
        directions = _compute_directions(reference)
        if excluded_mask is not None:
            directions[downscale_image(excluded_mask * 255, _WIDTH_PX) > 0] = 0
        rows, columns = np.nonzero(directions.any(2))
        cells = rows // _CELL_PX * _WIDTH_PX + columns // _CELL_PX
        weights = 1 / np.maximum(np.bincount(cells)[cells], _FULL_VOTE_PIXEL_COUNT)
        self._is_usable = weights.sum() >= _MIN_VOTE_COUNT and bool(
            np.ptp(columns) >= _MIN_SPREAD * directions.shape[1]
        )
        directions[rows, columns] *= (weights / weights.sum())[:, None]
        self._template = directions

    def _measure_score(self, directions: Array) -> float:
        return float(np.vdot(self._template, directions))

    def is_displaced(self, luma: Array) -> bool:
        """Whether the edges fit `luma` far better after a shift or a flip, or have all gone."""
        if not self._is_usable:
            return False
        directions = _compute_directions(luma)
        if self._measure_score(directions) > 1 - _MIN_SCORE_GAIN:
            return False
        y, x = (side // 3 for side in directions.shape[:2])
        padded = cv2.copyMakeBorder(directions, y, y, x, x, cv2.BORDER_CONSTANT)
        scores = cv2.matchTemplate(padded, self._template, cv2.TM_CCORR)
        in_place = cv2.dilate(scores, np.ones((2 * _TOLERANCE_PX + 1,) * 2, np.uint8))[y, x]
        if in_place < _LOST_SCORE or self.is_mirrored(luma):
            return True
        return bool(scores.max() > max(_MATCHED_SCORE, in_place + _MIN_SCORE_GAIN))

    def is_mirrored(self, luma: Array) -> bool:
        """Whether the edges fit `luma` only when it is flipped left to right or top to bottom."""
        unflipped, *flipped = (
            self._measure_score(_compute_directions(image))
            for image in (luma, cv2.flip(luma, 1), cv2.flip(luma, 0))
        )
        return bool(self._is_usable) and max(flipped) > max(_MATCHED_SCORE, unflipped)
