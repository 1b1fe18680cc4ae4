"""Detects camera movement by matching landmark patches against the calibration image.

Each patch is searched for near its last position. Arms, cards and chips occlude some, so a shift
is accepted only if its inliers are numerous and spread across the image. Long edges are checked
too, since a felt with no print has no patches.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.geometry import Array, Pinhole, transform_points
from vision.monitoring.edge_landmarks import EdgeLandmarks
from vision.profile.codecs import downscale_reference, encode_reference_image
from vision.profile.scaling import scale_profile
from vision.profile.schema import Pose, Profile
from vision.video.camera_assignment import is_mirrored_view
from vision.zones.rectification import create_zone_transform

# Sizes are in pixels of the reference image, which is at most 960 px wide.
_PATCH_RADIUS_PX = 12
_SEARCH_RADIUS_PX = 12
_SHIFT_TOLERANCE_PX = 0.75
_SHIFT_TOLERANCE_WITHOUT_POSE_PX = 1.5
_INLIER_THRESHOLD_PX = 1.0
_GRID_SIZE = 10, 6
_MIN_CORRELATION = 0.8
_MIN_CORNER_RESPONSE = 2.5e-4
_MIN_PATCH_COUNT = 6
_MIN_MATCHED_FRACTION = 0.15
_MIN_INLIER_SPREAD = 0.3
_MIN_STABLE_MATCH_COUNT = 4
_COARSE_DOWNSCALE_FACTOR = 4
# A camera that is somewhere else at each of this many checks is not corrected.
_MAX_PENDING_CHECK_COUNT = 4


@dataclass(frozen=True)
class Drift:
    """`profile` has the camera's pose corrected; it is None if the shift is not correctable.

    `moved_px` is in camera pixels, and is a lower bound if the shift exceeds the search radius.
    """

    moved_px: float
    profile: Profile | None
    is_mirrored: bool = False


def _select_landmarks(image: Array) -> Array:
    """Return the strongest corner in each grid cell, in integer pixels."""
    corner_response = cv2.cornerMinEigenVal(
        cv2.GaussianBlur(image, (0, 0), 1), _PATCH_RADIUS_PX + 1
    )
    margin_px = _PATCH_RADIUS_PX + _SEARCH_RADIUS_PX
    xs, ys = (
        np.linspace(margin_px, side - margin_px - 1, cells + 1).astype(int)
        for side, cells in zip(image.shape[::-1], _GRID_SIZE, strict=True)
    )
    points: list[Array] = []
    for column, row in np.ndindex(_GRID_SIZE):
        cell = corner_response[ys[row] : ys[row + 1], xs[column] : xs[column + 1]]
        if cell.size and cell.max() > _MIN_CORNER_RESPONSE:
            points.append(np.add(cv2.minMaxLoc(cell)[3], (xs[column], ys[row])))
    return np.array(points, int).reshape(-1, 2)


def _crop_patch(image: Array, point: Array, radius_px: int) -> Array:
    x, y = point
    return image[
        max(y - radius_px, 0) : max(y + radius_px + 1, 0),
        max(x - radius_px, 0) : max(x + radius_px + 1, 0),
    ]


def _match_patch(patch: Array, image: Array, predicted_px: Array) -> Array:
    """Return the sub-pixel position of `patch`, or NaN if there is no match."""
    window = _crop_patch(image, predicted_px, _PATCH_RADIUS_PX + _SEARCH_RADIUS_PX)
    if min(window.shape) > 2 * (_PATCH_RADIUS_PX + _SEARCH_RADIUS_PX):
        correlation = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(correlation)
        if best > _MIN_CORRELATION and min(x, y) > 0 and max(x, y) < 2 * _SEARCH_RADIUS_PX:
            before = np.array([correlation[y, x - 1], correlation[y - 1, x]])
            after = np.array([correlation[y, x + 1], correlation[y + 1, x]])
            subpixel_offset = (after - before) / (2 * (2 * best - before - after) + 1e-9)
            return np.asarray(predicted_px - _SEARCH_RADIUS_PX + np.array([x, y]) + subpixel_offset)
    return np.full(2, np.nan)


def _fit_rotation(camera: Pinhole, before_px: Array, after_px: Array) -> tuple[Pinhole, Array]:
    """Return `camera` rotated to map `before_px` to `after_px`, and the ideal-pixel homography."""
    rays = [
        np.column_stack([camera.undistort_points(points), np.ones(len(points))])
        @ np.linalg.inv(camera.intrinsics).T
        for points in (before_px, after_px)
    ]
    left, _, right = np.linalg.svd(rays[1].T @ rays[0])
    rotation = left @ right
    moved = Pinhole(
        camera.intrinsics,
        rotation @ camera.rotation,
        rotation @ camera.translation_mm,
        camera.distortion,
    )
    return moved, camera.intrinsics @ rotation @ np.linalg.inv(camera.intrinsics)


class DriftDetector:
    """`camera` is a zero-based index."""

    def __init__(self, profile: Profile, camera: int) -> None:
        self._profile, self._camera_index, self._camera = profile, camera, profile.cameras[camera]
        self._reference: Array | None = None
        self._points = self._expected = np.zeros((0, 2))
        self._match_counts = np.zeros(0)
        self._scale = 1.0
        self._pending_points: Array | None = None
        self._uncorrected_drift: Drift | None = None
        self._edges: EdgeLandmarks | None = None
        self._are_edges_displaced = False
        self._pending_check_count = 0

    def change_frame_size(self, size_px: tuple[int, int], marked_size_px: tuple[int, int]) -> None:
        """Keep the reference, for frames of `size_px`. The arguments are `scale_profile`'s."""
        self._profile = scale_profile(self._profile, self._camera_index, size_px, marked_size_px)
        self._camera = self._profile.cameras[self._camera_index]

    @property
    def is_pending(self) -> bool:
        """Whether the last check measured a shift, which the next must confirm."""
        return self._pending_check_count > 0

    def detect_drift(self, luma: Array) -> Drift | None:
        """Return None unless two consecutive checks measure a shift from the last known pose."""
        image = downscale_reference(luma)
        if self._reference is None:
            self._initialise_reference(image, luma.shape[1] / image.shape[1])
        assert self._reference is not None
        assert self._edges
        if image.shape != self._reference.shape:
            image = cv2.resize(image, self._reference.shape[::-1])
        self._scale = luma.shape[1] / image.shape[1]
        drift = self._match_patches(image, luma)
        was_displaced = self._are_edges_displaced
        self._are_edges_displaced = drift is None and self._edges.is_displaced(image)
        is_pending = self._are_edges_displaced or self._pending_points is not None
        self._pending_check_count = (self._pending_check_count + 1) * (is_pending and not drift)
        if (was_displaced and self._are_edges_displaced) or (
            self._pending_check_count >= _MAX_PENDING_CHECK_COUNT
        ):
            drift = Drift(_SEARCH_RADIUS_PX * self._scale, None)
        if drift and not drift.profile:
            return replace(drift, is_mirrored=self._edges.is_mirrored(image))
        return drift

    def _match_patches(self, image: Array, luma: Array) -> Drift | None:
        if len(self._points) < _MIN_PATCH_COUNT:
            return None
        current_px = self._locate_landmarks(image, self._expected)
        tolerance_px = (
            _SHIFT_TOLERANCE_PX if self._camera.pose else _SHIFT_TOLERANCE_WITHOUT_POSE_PX
        )
        if current_px is not None and _max_distance(current_px, self._expected) < tolerance_px:
            self._pending_points = self._uncorrected_drift = None
            return None
        needs_coarse_search = current_px is None
        if needs_coarse_search:
            current_px = self._locate_landmarks(
                image, self._points + self._estimate_coarse_shift(image)
            )
        if (
            current_px is None
            and (self._match_counts >= _MIN_STABLE_MATCH_COUNT).sum() < _MIN_PATCH_COUNT
        ):
            self._pending_points = None
            return self._uncorrected_drift
        pending_points, self._pending_points = (
            self._pending_points,
            self._points if current_px is None else current_px,
        )
        if pending_points is None:
            return self._uncorrected_drift
        moved_px = (
            _SEARCH_RADIUS_PX if current_px is None else _max_distance(current_px, self._expected)
        )
        if current_px is not None and moved_px < tolerance_px:
            self._pending_points = self._uncorrected_drift = None
            return None
        if (
            current_px is not None
            and not needs_coarse_search
            and (corrected_profile := self._correct_pose(current_px, luma))
        ):
            if _max_distance(current_px, pending_points) > _SHIFT_TOLERANCE_PX:
                return self._uncorrected_drift
            self._expected, self._pending_points, self._uncorrected_drift = current_px, None, None
            return Drift(moved_px * self._scale, corrected_profile)
        self._uncorrected_drift = Drift(moved_px * self._scale, None)
        return self._uncorrected_drift

    def _initialise_reference(self, first: Array, scale: float) -> None:
        stored = self._camera.reference_image
        if stored is None and is_mirrored_view(self._profile, self._camera_index, first):
            first = cv2.flip(first, 1)
        self._reference, zones = first.copy() if stored is None else stored, None
        self._points = self._expected = _select_landmarks(self._reference)
        self._match_counts = np.full(len(self._points), 0.0 if stored is None else np.inf)
        if stored is None:
            # A landmark inside a zone of the first frame may be a card or a chip.
            zones = np.zeros(first.shape, np.uint8)
            for zone in self._profile.zones:
                if zone.camera == self._camera_index + 1:
                    view = create_zone_transform(self._profile, zone)
                    outline = view.to_camera_px(view.motion_outline_px) / scale
                    cv2.fillPoly(zones, [outline.round().astype(np.int32)], (1,))
            is_in_zone = [
                _crop_patch(zones, point, _PATCH_RADIUS_PX).any() for point in self._points
            ]
            self._match_counts[np.array(is_in_zone, bool)] = -np.inf
        self._edges = EdgeLandmarks(self._reference, zones)

    def _locate_landmarks(self, image: Array, predicted_px: Array) -> Array | None:
        """Return every landmark's position, if enough matches fit one similarity transform."""
        assert self._reference is not None
        found = np.array(
            [
                _match_patch(_crop_patch(self._reference, point, _PATCH_RADIUS_PX), image, estimate)
                for point, estimate in zip(
                    self._points, predicted_px.round().astype(int), strict=True
                )
            ]
        )
        matched = np.flatnonzero(~np.isnan(found[:, 0]))
        min_match_count = max(_MIN_PATCH_COUNT, _MIN_MATCHED_FRACTION * len(found))
        stationary = matched[
            np.linalg.norm((found - self._expected)[matched], axis=1) < _SHIFT_TOLERANCE_PX / 2
        ]
        self._match_counts[stationary] += 1
        if len(stationary) >= max(_MIN_PATCH_COUNT / 2, 0.7 * len(matched)):
            return self._expected
        if len(matched) < min_match_count:
            return None
        shift, inliers = cv2.estimateAffinePartial2D(
            self._points[matched].astype(float),
            found[matched],
            ransacReprojThreshold=_INLIER_THRESHOLD_PX,
        )
        inlier_points = self._points[matched[inliers.ravel() > 0]]
        if (
            len(inlier_points) < max(min_match_count, len(matched) / 2)
            or np.ptp(inlier_points, axis=0).max() < _MIN_INLIER_SPREAD * image.shape[1]
        ):
            return None
        return np.asarray(self._points @ shift[:, :2].T + shift[:, 2])

    def _estimate_coarse_shift(self, current_image: Array) -> Array:
        assert self._reference is not None
        before, after = (
            cv2.resize(
                image,
                None,
                None,
                1 / _COARSE_DOWNSCALE_FACTOR,
                1 / _COARSE_DOWNSCALE_FACTOR,
                cv2.INTER_AREA,
            ).astype(np.float32)
            for image in (self._reference, current_image)
        )
        window = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
        return np.asarray(
            np.nan_to_num(
                np.multiply(cv2.phaseCorrelate(before, after, window)[0], _COARSE_DOWNSCALE_FACTOR)
            )
        )

    def _correct_pose(self, current_px: Array, luma: Array) -> Profile | None:
        """Return the corrected profile, if a small rotation fits and every zone stays in view."""
        pose, height_and_width = self._camera.pose, luma.shape
        if pose is None or _max_distance(current_px, self._points) > _SEARCH_RADIUS_PX:
            return None
        camera = pose.to_pinhole()
        before_px, after_px = ((p + 0.5) * self._scale - 0.5 for p in (self._points, current_px))
        moved, rotation = _fit_rotation(camera, before_px, after_px)
        explained_px = camera.distort_points(
            transform_points(rotation, camera.undistort_points(before_px))
        )
        outlines = [z.outline for z in self._profile.zones if z.camera == self._camera_index + 1]
        corners_px = moved.project_points(np.vstack([np.zeros((0, 2)), *outlines]))
        if _max_distance(explained_px, after_px) > _INLIER_THRESHOLD_PX * self._scale or np.any(
            (corners_px < 0) | (corners_px > height_and_width[::-1])
        ):
            return None
        changes: dict[str, object] = {"pose": Pose.from_pinhole(moved, pose.size_px)}
        if self._camera.picture and self._reference is not None:
            # Warp the stored image with the pose, or the shift would be corrected twice.
            shift = cv2.estimateAffinePartial2D(self._points.astype(float), current_px)[0]
            size = self._reference.shape[::-1]
            changes["picture"] = encode_reference_image(
                cv2.warpAffine(self._reference, shift, size, borderMode=cv2.BORDER_REPLICATE)
            )
        return self._profile.with_camera(
            self._camera_index, self._camera.model_copy(update=changes)
        )


def _max_distance(a: Array, b: Array) -> float:
    return float(np.linalg.norm(a - b, axis=1).max())
