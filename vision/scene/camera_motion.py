"""Follows a hand-held or panned camera, so that positions on the felt keep their coordinates."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from vision.geometry import Array, similarity_matrix, transform_points
from vision.video.frame import Frame

_WIDTH_PX = 480
# Lengths below are in pixels of the downscaled image.
_MAX_FEATURE_COUNT, _MIN_FEATURE_COUNT, _FEATURE_SPACING_PX = 80, 8, 22
# Relative to the strongest corner, which is on a card: low, so that the cloth has features too.
_MIN_QUALITY = 1e-4
_MAX_RESIDUAL_PX = 1.0
_MAX_STATIONARY_SHIFT_PX = 0.4
# An arm or a hand of cards moves features too, but not over this fraction of the image.
_MIN_EXTENT = 0.4


def downscale_for_tracking(luma: Array) -> Array:
    step = max(1, max(luma.shape) // (2 * _WIDTH_PX))
    scale = min(1, _WIDTH_PX * step / max(luma.shape))
    return cv2.resize(luma[::step, ::step], None, None, scale, scale, cv2.INTER_AREA)


class CameraMotionTracker:
    """Estimates the homography from each frame to the *reference*, which is the first frame."""

    def __init__(self) -> None:
        self._key_image: Array | None = None
        self._key_points = np.zeros((0, 2), np.float32)
        self._from_key = self._key_to_reference = np.eye(3)

    def update(self, image: Array) -> Array:
        """Return the homography from the downscaled `image` to the downscaled reference."""
        inlier_fraction = 0.0
        if self._key_image is not None and self._key_image.shape == image.shape:
            inlier_fraction = self._track_features(self._key_image, image)
        to_reference = self._key_to_reference @ np.linalg.inv(self._from_key)
        if inlier_fraction < 0.6:
            points = cv2.goodFeaturesToTrack(
                image, _MAX_FEATURE_COUNT, _MIN_QUALITY, _FEATURE_SPACING_PX
            )
            self._key_points = np.array([] if points is None else points, np.float32).reshape(-1, 2)
            self._key_image, self._from_key, self._key_to_reference = image, np.eye(3), to_reference
        return np.asarray(to_reference)

    def _track_features(self, key_image: Array, image: Array) -> float:
        """Update the motion since the key frame, and return the fraction of features that agree."""
        if len(self._key_points) < _MIN_FEATURE_COUNT:
            return 0
        predicted = transform_points(self._from_key, self._key_points).astype(np.float32)
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            key_image, image, self._key_points, predicted.copy(), winSize=(13, 13), maxLevel=3,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )  # fmt: skip
        is_found = status.ravel() > 0
        is_still = is_found & (np.linalg.norm(found - predicted, axis=1) < _MAX_STATIONARY_SHIFT_PX)
        if is_still.mean() > 0.5 or is_found.sum() < _MIN_FEATURE_COUNT:
            return float(is_still.mean())
        before, after = self._key_points[is_found], found[is_found]
        matrix, inliers = cv2.findHomography(before, after, cv2.RANSAC, _MAX_RESIDUAL_PX)
        agreeing = before[inliers.ravel() > 0] if matrix is not None else before[:0]
        if (
            len(agreeing) < max(_MIN_FEATURE_COUNT, 2 * is_still.sum(), len(before) / 3)
            or (np.ptp(agreeing, axis=0) / image.shape[::-1]).min() < _MIN_EXTENT
        ):
            return float(is_still.mean())
        self._from_key = np.asarray(matrix, float)
        return len(agreeing) / len(found)


def rescale_homography(matrix: Array, scale: float) -> Array:
    """The same mapping, between images that are `scale` times as large."""
    return np.asarray(similarity_matrix(scale=scale) @ matrix @ similarity_matrix(scale=1 / scale))


def stabilise_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Warp each frame to the view of the first. A fixed camera's frames pass unchanged."""
    tracker = CameraMotionTracker()
    for frame in frames:
        image = downscale_for_tracking(frame.luma)
        matrix = rescale_homography(tracker.update(image), frame.luma.shape[1] / image.shape[1])
        if np.allclose(matrix, np.eye(3)):
            yield frame
        else:
            size_px = frame.luma.shape[::-1]
            bgr = cv2.warpPerspective(frame.bgr, matrix, size_px, borderMode=cv2.BORDER_REPLICATE)
            yield Frame.from_bgr(frame.camera, frame.time_s, bgr)
