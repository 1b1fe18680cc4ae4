"""An orthophoto of the felt, stitched from all cameras."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.solver.rig import CameraRig, is_inside_image
from vision.geometry import Array, pixel_grid, rectangle_corners, similarity_matrix

_MAX_RADIUS_MM = 1400
_MAP_STEP_PX = 8


@dataclass(frozen=True, eq=False)
class Orthophoto:
    """A BGR image at 1 px/mm. `origin_mm` is its top left pixel."""

    image: Array
    visibility_mask: Array  # 1 where some camera sees the felt
    origin_mm: Array

    @property
    def from_table(self) -> Array:
        return similarity_matrix(-self.origin_mm)


def _compute_extent_mm(rig: CameraRig) -> tuple[Array, Array]:
    """Return the bounding box of the cameras' views, limited to `_MAX_RADIUS_MM`."""
    views, centres = [], []
    for camera, size in zip(rig.cameras, rig.sizes_px, strict=True):
        corners_px = rectangle_corners(*size) + np.divide(size, 2)
        border_px = np.linspace(corners_px, np.roll(corners_px, 1, 0), 9).reshape(-1, 2)
        views.append(camera.unproject_to_felt(border_px))
        centres.append(camera.unproject_to_felt(np.divide(size, 2)))
    centre = np.mean(centres, 0)
    points = np.clip(np.vstack(views), centre - _MAX_RADIUS_MM, centre + _MAX_RADIUS_MM)
    return np.floor(points.min(0)), np.ceil(points.max(0))


def render_orthophoto(rig: CameraRig, images: Sequence[Array]) -> Orthophoto:
    origin_mm, end_mm = _compute_extent_mm(rig)
    columns, rows = np.ceil((end_mm - origin_mm) / _MAP_STEP_PX).astype(int).tolist()
    size = columns * _MAP_STEP_PX, rows * _MAP_STEP_PX
    # An upsampled coarse map is accurate to 0.01 px and much faster to compute.
    nodes_mm = origin_mm + (pixel_grid((columns, rows)) + 0.5) * _MAP_STEP_PX - 0.5
    mosaic, best = np.zeros((*size[::-1], 3), np.uint8), np.zeros((rows, columns))
    for camera, frame_px, image in zip(rig.cameras, rig.sizes_px, images, strict=True):
        nodes_px = camera.project_points(nodes_mm)
        in_front = nodes_mm @ camera.plane_homography()[2, :2] + camera.plane_homography()[2, 2] > 0
        border_px = np.minimum(nodes_px, frame_px - nodes_px).min(2)
        score = np.where(is_inside_image(nodes_px, frame_px) & in_front, border_px, 0)
        x, y = cv2.split(cv2.resize(nodes_px.astype(np.float32), size))
        mask = cv2.resize((score > best).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        smooth = cv2.GaussianBlur(image, (0, 0), 0.6 * max(1, frame_px[0] / 1920))
        cv2.copyTo(
            cv2.remap(smooth, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), mask, mosaic
        )
        best = np.maximum(best, score)
    visibility_mask = cv2.resize((best > 0).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    return Orthophoto(mosaic, visibility_mask, origin_mm)
