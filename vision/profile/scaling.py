"""Adapts a profile to a camera that delivers its view at another frame size."""

import numpy as np

from engine.errors import InputError
from vision.profile.schema import Profile

# Scalers round each side to an even number of pixels or to a codec's block size.
_ASPECT_RATIO_TOLERANCE = 0.02


class FrameMismatchError(InputError):
    """A camera's frames cannot be the view that the profile describes."""


def check_aspect_ratio(
    camera_index: int, size_px: tuple[int, int], marked_size_px: tuple[int, int]
) -> None:
    """Raise FrameMismatchError if the aspect ratios differ, for then the views do too."""
    scale, vertical_scale = np.divide(size_px, marked_size_px).tolist()
    if abs(vertical_scale / scale - 1) > _ASPECT_RATIO_TOLERANCE:
        raise FrameMismatchError(
            f"camera {camera_index + 1} gives {size_px[0]}x{size_px[1]} frames, but its zones "
            f"were marked on {marked_size_px[0]}x{marked_size_px[1]}, another aspect ratio"
        )


def scale_profile(
    profile: Profile,
    camera_index: int,
    size_px: tuple[int, int],
    marked_size_px: tuple[int, int] | None = None,
) -> Profile:
    """Return `profile` for frames of `size_px` from the camera at the zero-based `camera_index`.

    The widths give the scale, so rows of padding at the bottom (1088 for 1080) change nothing.
    `marked_size_px` is the frame size that `outline_px` refers to, if the profile has none.
    Raises FrameMismatchError if the aspect ratio differs.
    """
    camera = profile.cameras[camera_index]
    marked_size_px = camera.frame_size_px or marked_size_px or size_px
    if size_px == marked_size_px:
        return profile
    check_aspect_ratio(camera_index, size_px, marked_size_px)
    scale = size_px[0] / marked_size_px[0]

    def scale_point(point_px: tuple[float, float]) -> tuple[float, float]:
        return (point_px[0] + 0.5) * scale - 0.5, (point_px[1] + 0.5) * scale - 0.5

    changes: dict[str, object] = {"size_px": size_px}
    if pose := camera.pose:
        changes |= {"focal_px": pose.focal_px * scale, "centre_px": scale_point(pose.centre_px)}
        changes = {"pose": pose.model_copy(update=changes)}
    zones = tuple(
        zone.model_copy(update={"outline_px": tuple(map(scale_point, zone.outline_px))})
        if zone.camera == camera_index + 1 and zone.outline_px
        else zone
        for zone in profile.zones
    )
    scaled = profile.with_camera(camera_index, camera.model_copy(update=changes))
    return scaled.model_copy(update={"zones": zones})
