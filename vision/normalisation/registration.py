"""Measures the sub-pixel motion between a downscaled luma image and a reference."""

import math

import cv2
import numpy as np

from vision.geometry import Array

_MAX_CORNER_COUNT = 48
_MIN_INLIER_COUNT = 5
_INLIER_THRESHOLD_PX = 0.25
# Inliers must span this fraction of the width, so that one sliding object is not a camera shift.
_MIN_INLIER_SPREAD = 0.3
_MAX_EDGE_SAMPLE_COUNT = 800
_MIN_EDGE_GRADIENT = 8  # luma levels a pixel
# Edge samples count as changed from this displacement, and tracking runs once enough have.
_MIN_DISPLACEMENT_PX = 0.08
_MIN_CHANGED_FRACTION = 0.2
_LOST_DISPLACEMENT_PX = 0.7
_TERMINATION = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02


def compute_gradients(luma: Array) -> tuple[Array, Array]:
    """Return the x and y gradients of `luma`, in levels a pixel."""
    return (
        cv2.Sobel(luma, cv2.CV_32F, 1, 0, scale=1 / 8),
        cv2.Sobel(luma, cv2.CV_32F, 0, 1, scale=1 / 8),
    )


class Registration:
    """`reference` may be modified in place; `select_features` then refreshes the features."""

    def __init__(self, reference: Array) -> None:
        self._reference = reference
        self.select_features()

    def select_features(self) -> None:
        spacing_px = self._reference.shape[1] / 16
        corners = cv2.goodFeaturesToTrack(self._reference, _MAX_CORNER_COUNT, 0.02, spacing_px)
        self._corners = np.zeros((0, 1, 2), np.float32) if corners is None else corners
        magnitude = cv2.magnitude(*compute_gradients(self._reference)).ravel()
        edges = np.flatnonzero(magnitude > _MIN_EDGE_GRADIENT)
        self._edges = edges[:: len(edges) // _MAX_EDGE_SAMPLE_COUNT + 1]
        self._edge_gradients = magnitude[self._edges]

    def _measure_changed_fraction(self, luma: Array, displacement_px: float, noise: float) -> float:
        if not len(self._edges):
            return 0.0
        differences = cv2.absdiff(luma.take(self._edges), self._reference.take(self._edges))
        thresholds = displacement_px * self._edge_gradients + 1 + 2 * noise
        return np.count_nonzero(differences.ravel() > thresholds) / len(self._edges)

    def measure_lost_fraction(self, luma: Array, noise: float) -> float:
        """Return the fraction of the reference's edges that are absent from `luma`."""
        return self._measure_changed_fraction(luma, _LOST_DISPLACEMENT_PX, noise)

    def is_aligned(self, luma: Array, noise: float) -> bool:
        """A fast test that `measure_shift` would return zero."""
        fraction = self._measure_changed_fraction(luma, _MIN_DISPLACEMENT_PX, noise)
        return fraction < _MIN_CHANGED_FRACTION

    def measure_shift(self, luma: Array) -> tuple[Array, float] | None:
        """Return the scene's translation and its roll about the image's centre, in radians.

        Return None if too few corners agree.
        """
        if len(self._corners) < _MIN_INLIER_COUNT:
            return None
        # Thin print is aliased at this size, which would exaggerate a sub-pixel shift.
        tracked, status, _ = cv2.calcOpticalFlowPyrLK(
            cv2.GaussianBlur(self._reference, (5, 5), 0),
            cv2.GaussianBlur(luma, (5, 5), 0),
            self._corners,
            self._corners.copy(),
            winSize=(13, 13),
            maxLevel=1,
            criteria=_TERMINATION,
        )
        corners, tracked = self._corners[status > 0], tracked[status > 0]
        if len(corners) < _MIN_INLIER_COUNT:
            return None
        centre = (np.array(luma.shape[::-1]) - 1) / 2
        matrix, is_inlier = cv2.estimateAffinePartial2D(
            corners - centre, tracked - centre, ransacReprojThreshold=_INLIER_THRESHOLD_PX
        )
        inliers = corners[is_inlier.ravel() > 0]
        if (
            len(inliers) < max(_MIN_INLIER_COUNT, len(corners) / 3)
            or np.ptp(inliers, axis=0).max() < _MIN_INLIER_SPREAD * luma.shape[1]
        ):
            return None
        return np.asarray(matrix[:, 2], float), math.atan2(matrix[1, 0], matrix[0, 0])
