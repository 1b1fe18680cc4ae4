"""The table's frame of reference, and a pinhole camera in it.

Table coordinates are millimetres on the felt, x to the right and y down as in an image taken
from above. Heights are millimetres above the felt.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def unit_vector(angle_rad: float) -> Array:
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def vector_length(vector: ArrayLike) -> float:
    return math.hypot(*np.ravel(vector).tolist())


def transform_points(matrix: Array, points: ArrayLike) -> Array:
    """Apply a 3x3 homography to points shaped (..., 2)."""
    mapped = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def compute_jacobian(matrix: Array, point: ArrayLike) -> Array:
    """The 2x2 linear map that a homography applies around one point."""
    here, right, down = transform_points(
        matrix, np.asarray(point) + np.array([[0, 0], [1, 0], [0, 1]])
    )
    return np.column_stack([right - here, down - here])


def similarity_matrix(
    offset: ArrayLike = (0, 0), angle_rad: float = 0.0, scale: float = 1.0
) -> Array:
    """The 3x3 matrix that scales, rotates clockwise (y down), then translates."""
    cos, sin = scale * unit_vector(angle_rad)
    x, y = np.asarray(offset, float)
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


def rectangle_corners(width: float, height: float) -> Array:
    """The corners of a rectangle centred on the origin, clockwise from the top left."""
    return np.asarray(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2])


def signed_distance(outline: Array, point: Array) -> float:
    """Return the signed distance from `point` to `outline`: positive inside the polygon."""
    return cv2.pointPolygonTest(
        outline.astype(np.float32), (float(point[0]), float(point[1])), True
    )


def pixel_grid(size_px: tuple[int, int]) -> Array:
    """The x and y of every pixel, shaped (height, width, 2)."""
    return np.dstack(np.meshgrid(*map(np.arange, size_px))).astype(float)


@dataclass(frozen=True, eq=False)
class Pinhole:
    """A camera in OpenCV's convention; the table's z axis points into the felt.

    *Ideal* pixels are image coordinates without lens distortion.
    `distortion` holds OpenCV's radial k1 and k2.
    """

    intrinsics: Array
    rotation: Array
    translation_mm: Array
    distortion: tuple[float, float] = (0, 0)

    @classmethod
    def from_target(
        cls,
        intrinsics: Array,
        target_mm: ArrayLike,
        distance_mm: float,
        elevation_rad: float,
        roll_rad: float = 0.0,
    ) -> Pinhole:
        """A camera on the +y side of `target_mm`, looking at it."""
        cos, sin = unit_vector(elevation_rad)
        tilt = np.array([[1, 0, 0], [0, sin, cos], [0, -cos, sin]])
        rotation = similarity_matrix(angle_rad=roll_rad) @ tilt
        target = np.append(np.asarray(target_mm, float), 0)
        return cls(intrinsics, rotation, np.array([0, 0, distance_mm]) - rotation @ target)

    @cached_property
    def _projection(self) -> Array:
        return np.asarray(self.intrinsics @ np.column_stack([self.rotation, self.translation_mm]))

    @cached_property
    def position_mm(self) -> Array:
        """x, y and height of the lens."""
        return np.asarray(-self.rotation.T @ self.translation_mm * [1, 1, -1])

    def plane_homography(self, height_mm: float = 0.0) -> Array:
        """The homography from the level plane at `height_mm` to ideal pixels."""
        matrix = self._projection[:, [0, 1, 3]]
        matrix[:, 2] -= height_mm * self._projection[:, 2]
        return matrix

    def project_points(self, points_mm: ArrayLike, height_mm: float = 0.0) -> Array:
        return self.distort_points(transform_points(self.plane_homography(height_mm), points_mm))

    def unproject_to_felt(self, points_px: ArrayLike) -> Array:
        return transform_points(
            np.linalg.inv(self.plane_homography()), self.undistort_points(points_px)
        )

    @cached_property
    def ideal(self) -> Pinhole:
        return replace(self, distortion=(0, 0))

    def change_table_frame(self, to_new_frame: Array) -> Pinhole:
        """Return this camera in the table frame given by the 3x3 rigid transform `to_new_frame`."""
        inverse, rotation = np.linalg.inv(to_new_frame), np.eye(3)
        rotation[:2, :2] = inverse[:2, :2]
        shift_mm = self.rotation[:, :2] @ inverse[:2, 2]
        return replace(
            self, rotation=self.rotation @ rotation, translation_mm=self.translation_mm + shift_mm
        )

    def _compute_radial_factor(self, squared_radius: Array) -> Array:
        k1, k2 = self.distortion
        clamped = np.minimum(squared_radius, self._max_squared_radius)
        return np.asarray(1 + clamped * (k1 + clamped * k2))

    @cached_property
    def _max_squared_radius(self) -> float:
        """The squared radius beyond which the distortion polynomial stops being monotonic."""
        k1, k2 = self.distortion
        squares = np.linspace(0, 2, 201) ** 2
        non_monotonic = squares[1 + squares * (3 * k1 + 5 * k2 * squares) < 0.15]
        return float(non_monotonic.min(initial=squares[-1]))

    @cached_property
    def _radial_factor_table(self) -> tuple[Array, Array]:
        """A lookup table from distorted squared radius to radial distortion factor."""
        ideal = np.linspace(0, np.sqrt(self._max_squared_radius), 2000) ** 2
        return ideal * self._compute_radial_factor(ideal) ** 2, self._compute_radial_factor(ideal)

    def _compute_axis_offsets(self, points_px: ArrayLike) -> tuple[Array, Array]:
        """Offsets from the lens's axis in pixels, and their squared lengths in focal lengths."""
        offsets = np.asarray(points_px, float) - self.intrinsics[:2, 2]
        squares = offsets[..., :1] ** 2 + offsets[..., 1:] ** 2
        return offsets, squares / self.intrinsics[0, 0] ** 2

    def distort_points(self, ideal_px: ArrayLike) -> Array:
        if not any(self.distortion):
            return np.asarray(ideal_px, float)
        offsets, squares = self._compute_axis_offsets(ideal_px)
        return np.asarray(self.intrinsics[:2, 2] + offsets * self._compute_radial_factor(squares))

    def undistort_points(self, points_px: ArrayLike) -> Array:
        if not any(self.distortion):
            return np.asarray(points_px, float)
        offsets, squares = self._compute_axis_offsets(points_px)
        return np.asarray(
            self.intrinsics[:2, 2] + offsets / np.interp(squares, *self._radial_factor_table)
        )

    def elevation_rad(self, point_mm: ArrayLike) -> float:
        """Return the camera's elevation angle as seen from `point_mm` on the felt."""
        return float(
            np.arctan2(self.position_mm[2], vector_length(self.position_mm[:2] - point_mm))
        )
