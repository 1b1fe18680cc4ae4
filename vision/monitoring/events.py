"""What happens to a camera, besides the readings of its zones."""

from dataclasses import dataclass

from vision.profile.schema import ZoneKey
from vision.zones.tracker import ZoneObservation


@dataclass(frozen=True)
class CameraStatusChanged:
    """`fault` is the alarm text, or None when the camera has recovered.

    `since_s` is the time of the last frame before the fault, which takes a moment to detect.
    `zones` are those whose readings this camera supplied and no other camera can.
    """

    camera: int
    time_s: float
    fault: str | None
    since_s: float | None = None
    zones: tuple[ZoneKey, ...] = ()


@dataclass(frozen=True)
class FrameGap:
    """Frames are missing before `time_s`, so that `zones` went unobserved."""

    camera: int
    time_s: float
    zones: tuple[ZoneKey, ...] = ()


@dataclass(frozen=True)
class CameraShifted:
    """The camera moved by `moved_px`, and its zones were moved to match."""

    camera: int
    time_s: float
    moved_px: float


CameraEvent = ZoneObservation | CameraStatusChanged | FrameGap | CameraShifted
