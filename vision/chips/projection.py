"""The projection of a stack through a calibrated camera, and the networks' crops of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vision.geometry import Array, Pinhole, compute_jacobian, transform_points, vector_length

WAGER_ROWS, WAGER_COLUMNS = 128, 48
ROWS_PER_CHIP = 4
FRONT_ROW = 32  # of the top face
_FACE_ROWS = 24
_COLUMNS_PER_DIAMETER = 32
_MAX_CHIP_COUNT = 22
EDGE_COLUMNS, EDGE_ROWS_PER_CHIP = 56, 5
_EDGE_COLUMNS_PER_DIAMETER = 46


def _compute_front_offsets(columns: int, per_diameter: int) -> tuple[Array, Array]:
    """Across and near, along the front of a rim, for two samples of each column."""
    across = (np.arange(2 * columns) - columns + 0.5) / 2 / per_diameter
    return across, np.sqrt(0.25 - np.minimum(across**2, 0.47**2))


def _create_grid() -> Array:
    """Across, near and down for each sample, so that edges run straight and evenly.

    The top rows cover the top face, and a little beyond it, at any aspect ratio.
    """
    across, rim = _compute_front_offsets(WAGER_COLUMNS, _COLUMNS_PER_DIAMETER)
    rows = np.arange(WAGER_ROWS)[:, None]
    near = rim + 1.05 * np.minimum(rows / _FACE_ROWS - 1, 0)
    down = (np.maximum(rows, _FACE_ROWS) - FRONT_ROW) / ROWS_PER_CHIP
    return np.dstack(np.broadcast_arrays(across, near, down))


_GRID = _create_grid()
_EDGE_FRONT = _compute_front_offsets(EDGE_COLUMNS, _EDGE_COLUMNS_PER_DIAMETER)


@dataclass(frozen=True, eq=False)
class StackProjection:
    """A point and three vectors, in pixels."""

    top: Array  # the centre of the top face
    across: Array  # that face's diameter, perpendicular to the line of sight
    near: Array  # its diameter towards the camera
    down: Array  # one chip's thickness

    @classmethod
    def from_camera(
        cls, camera: Pinhole, top_px: Array, base_px: Array, diameter_mm: float, thickness_mm: float
    ) -> StackProjection:
        """`base_px` need only be roughly right."""
        base_mm = camera.unproject_to_felt(base_px)
        step_px = vector_length(camera.project_points(base_mm, thickness_mm) - base_px)
        height_mm = thickness_mm * min(
            _MAX_CHIP_COUNT, vector_length(base_px - top_px) / max(step_px, 1)
        )
        x, y = towards = camera.position_mm[:2] - base_mm
        face = (
            compute_jacobian(camera.plane_homography(height_mm), base_mm)
            * diameter_mm
            / max(vector_length(towards), 1)
        )
        # Chips look thicker the nearer they are to the lens: this is the pitch halfway up.
        lower, upper = (
            camera.project_points(base_mm, height_mm / 2 + rise) for rise in (0, thickness_mm)
        )
        return cls(top_px, face @ (y, -x), face @ (x, y), lower - upper)

    @property
    def diameter_px(self) -> float:
        return vector_length(self.across)

    @property
    def aspect_ratio(self) -> float:
        """A face's height over its width."""
        return vector_length(self.near) / self.diameter_px

    @cached_property
    def _frame(self) -> Array:
        front = self.top + self.near / 2
        return np.vstack([np.column_stack([self.across, self.down, front]), [0, 0, 1]])

    def to_px(self, points: ArrayLike) -> Array:
        """From diameters across and chips down, counted from the front of the top face."""
        return transform_points(self._frame, points)

    def from_px(self, points_px: ArrayLike) -> Array:
        return transform_points(np.linalg.inv(self._frame), points_px)

    def mirror_horizontally(self) -> StackProjection:
        return replace(self, across=-self.across)

    def scale_pitch(self, pitch: float) -> StackProjection:
        return replace(self, down=self.down * pitch)

    def crop_wager(self, image: Array, background: Array | None) -> Array:
        """Shaped (WAGER_ROWS, WAGER_COLUMNS, 6): the image, then the background or else black."""
        return self._sample_crop(_GRID, image, background)

    def crop_edges(self, image: Array, background: Array | None, downs: Array) -> Array:
        """Like `crop_wager`, but finer, and with a row for each of `downs`, which are in chips."""
        return self._sample_crop(
            np.dstack(np.broadcast_arrays(*_EDGE_FRONT, downs[:, None])), image, background
        )

    def _sample_crop(self, grid: Array, image: Array, background: Array | None) -> Array:
        matrix = np.column_stack([self.across, self.near, self.down, self.top])
        x, y = cv2.split(cv2.transform(grid.astype(np.float32), matrix))

        def sample_image(source: Array) -> Array:
            fine = cv2.remap(source, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            return cv2.resize(fine, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA)

        observed = sample_image(image)
        return cv2.merge(
            [observed, np.zeros_like(observed) if background is None else sample_image(background)]
        )
