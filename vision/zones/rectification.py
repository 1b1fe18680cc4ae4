"""Rectifies a zone's image: a top-down view for cards, vertical stack axes for chips."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vision.detector import get_photo_scales
from vision.geometry import (
    Array,
    Pinhole,
    compute_jacobian,
    similarity_matrix,
    transform_points,
    vector_length,
)
from vision.profile.schema import Pose, Profile, Zone

_CARD_PX_PER_MM = 2.0
# The camera's native resolution, clamped to this range: downscaling loses thin chip edges.
_CHIP_PX_PER_MM = 1.7, 2.4
_DETECTOR_PX_PER_MM = 1.25
_MAX_STACK_CHIP_COUNT = 20
# A spread may extend past its zone's outline, mostly along it; a toke stands outside its spot.
_CARD_MARGIN_MM = 76, 40
_TOKE_MARGIN_MM = 26
_CHIP_MARGIN_MM = 30
_INTERPOLATION_MARGIN_PX = 2


@dataclass(frozen=True, eq=False)
class ZoneTransform:
    """`from_frame` is the homography from ideal camera pixels to rectified pixels."""

    from_frame: Array
    size_px: tuple[int, int]
    outline_px: Array
    motion_outline_px: Array  # the outline, extended to contain a stack of the maximum height
    px_per_mm: float  # an estimate if the camera has no pose
    pinhole: Pinhole | None = None
    sharpening: float = 0.0
    frame_size_px: tuple[int, int] | None = None

    @cached_property
    def to_frame(self) -> Array:
        return np.linalg.inv(self.from_frame)

    def to_camera_px(self, points_px: ArrayLike) -> Array:
        """Map rectified pixels to camera pixels."""
        ideal = transform_points(self.to_frame, points_px)
        return self.pinhole.distort_points(ideal) if self.pinhole else ideal

    def from_camera_px(self, points_px: ArrayLike) -> Array:
        return transform_points(
            self.from_frame, self.pinhole.undistort_points(points_px) if self.pinhole else points_px
        )

    @cached_property
    def camera(self) -> Pinhole:
        """The virtual camera whose image is the rectified image."""
        assert self.pinhole
        return replace(self.pinhole.ideal, intrinsics=self.from_frame @ self.pinhole.intrinsics)

    @property
    def detector_scales(self) -> list[float]:
        if self.pinhole:
            return [_DETECTOR_PX_PER_MM / self.px_per_mm]
        # A small image is cheap enough to search at finer scale steps.
        return get_photo_scales(self.size_px, 0.8 if max(self.size_px) < 500 else 0.6)

    @cached_property
    def box_px(self) -> tuple[int, int, int, int]:
        """The source region of `rectify_image`: x0, y0, x1 and y1, all even.

        Without a pose the frame size is unknown, so x1 and y1 may lie beyond it.
        """
        corners = np.multiply([(0, 0), (1, 0), (1, 1), (0, 1)], np.subtract(self.size_px, 1))
        border_px = self.to_camera_px(np.linspace(corners, np.roll(corners, 1, 0)).reshape(-1, 2))
        limit = np.divide(self.frame_size_px or (np.inf, np.inf), 2)
        low = np.clip(
            np.floor((border_px.min(0) - _INTERPOLATION_MARGIN_PX) / 2), 0, np.floor(limit) - 1
        )
        high = np.clip(
            np.ceil((border_px.max(0) + _INTERPOLATION_MARGIN_PX) / 2), low + 1, np.floor(limit)
        )
        x0, y0, x1, y1 = (2 * np.append(low, high)).astype(int).tolist()
        return x0, y0, x1, y1

    @cached_property
    def _maps(self) -> tuple[Array, Array]:
        intrinsics = self.pinhole.intrinsics if self.pinhole else np.eye(3)
        distortion = np.array([*(self.pinhole.distortion if self.pinhole else (0, 0)), 0, 0], float)
        to_region = similarity_matrix(np.negative(self.box_px[:2])) @ intrinsics
        rectified = self.from_frame @ intrinsics
        return cv2.initUndistortRectifyMap(
            to_region, distortion, np.eye(3), rectified, self.size_px, cv2.CV_16SC2
        )

    def rectify_image(self, frame: Array) -> Array:
        x0, y0, x1, y1 = self.box_px
        region = frame[y0:y1, x0:x1]
        image = cv2.remap(region, *self._maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        if not self.sharpening:
            return image
        blurred = cv2.GaussianBlur(image, (5, 7), 1.1, sigmaY=1.7)
        return cv2.addWeighted(image, 1 + self.sharpening, blurred, -self.sharpening, 0)


def _build_transform(
    homography: Array,
    outline: Array,
    motion_outline: Array,
    margin_px: float | Array,
    px_per_mm: float,
    pose: Pose | None,
) -> ZoneTransform:
    points = transform_points(homography, motion_outline)
    from_frame = similarity_matrix(np.ceil(margin_px - points.min(0))) @ homography
    width, height = np.ceil(np.ptp(points, axis=0) + 2 * margin_px).astype(int).tolist()
    return ZoneTransform(
        from_frame,
        (width, height),
        transform_points(from_frame, outline),
        transform_points(from_frame, motion_outline),
        px_per_mm,
        pose.to_pinhole() if pose else None,
        frame_size_px=pose.size_px if pose else None,
    )


def create_zone_transform(profile: Profile, zone: Zone) -> ZoneTransform:
    pose, outline = profile.cameras[zone.camera - 1].pose, zone.outline
    if pose is None:
        across_px = min(cv2.minAreaRect(outline.astype(np.float32))[1])
        px_per_mm = across_px / (150 if zone.key.for_cards else 80)
        return _build_transform(np.eye(3), outline, outline, 0.25 * across_px + 16, px_per_mm, None)
    pinhole, centre = pose.to_pinhole().ideal, outline.mean(0)
    on_felt = pinhole.project_points(outline)
    if zone.key.for_cards:
        angle_degrees = (cv2.minAreaRect(outline.astype(np.float32))[2] + 45) % 90 - 45
        homography = similarity_matrix(
            angle_rad=-np.radians(angle_degrees), scale=_CARD_PX_PER_MM
        ) @ np.linalg.inv(pinhole.plane_homography())
        width, height = np.ptp(transform_points(homography, on_felt), axis=0)
        margin_px = np.multiply(_CARD_MARGIN_MM[:: 1 if width >= height else -1], _CARD_PX_PER_MM)
        view = _build_transform(homography, on_felt, on_felt, margin_px, _CARD_PX_PER_MM, pose)
        # Upsampling a foreshortened image blurs the notches that distinguish a club.
        stretch = _CARD_PX_PER_MM / float(
            np.linalg.norm(compute_jacobian(pinhole.plane_homography(), centre), -2)
        )
        return replace(view, sharpening=float(np.clip(2.2 * (stretch - 1), 0, 2)))
    down = pinhole.project_points(centre) - pinhole.project_points(centre, 10)
    native = float(np.linalg.norm(compute_jacobian(pinhole.plane_homography(), centre), 2))
    px_per_mm = float(np.clip(native, *_CHIP_PX_PER_MM))
    homography = similarity_matrix(
        angle_rad=np.arctan2(down[0], down[1]) * (vector_length(down) > 1), scale=px_per_mm / native
    )
    top_outline = pinhole.project_points(
        outline, _MAX_STACK_CHIP_COUNT * profile.sizes.chip_thickness_mm
    )
    expanded_outline = pinhole.project_points(
        outline
        + _TOKE_MARGIN_MM * (outline - centre) / np.linalg.norm(outline - centre, axis=1)[:, None]
    )
    hull = cv2.convexHull(np.vstack([expanded_outline, top_outline]).astype(np.float32))[:, 0]
    return _build_transform(homography, on_felt, hull, _CHIP_MARGIN_MM * px_per_mm, px_per_mm, pose)
