"""One camera's view of a spot, and the chip reader that suits it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.tensor_layouts import ObjectClass
from vision.chips.calibrated_reader import CalibratedStackReader
from vision.chips.colour_classifier import Palette
from vision.chips.projection import StackProjection
from vision.chips.stack_reading import StackReading
from vision.chips.stacks import read_stacks
from vision.crops import ImagePyramid
from vision.detector import Detection, detect_objects
from vision.geometry import Array, signed_distance
from vision.profile.chips import Denomination, parse_hex_colour
from vision.profile.schema import Profile, Zone
from vision.zones.rectification import ZoneTransform, create_zone_transform

# From a higher elevation, edges are too thin to count.
_MAX_ELEVATION_RAD = np.radians(66)


def create_palette(chips: Sequence[Denomination], camera_number: int) -> Palette:
    return {chip.key: [*map(parse_hex_colour, chip.get_colours(camera_number))] for chip in chips}


class SpotView:
    """Images and positions are those of `transform`'s rectified image."""

    def __init__(
        self, profile: Profile, zone: Zone, transform: ZoneTransform | None = None
    ) -> None:
        self.zone, self.transform = zone, transform or create_zone_transform(profile, zone)
        self._sizes_mm = profile.sizes.chip_diameter_mm, profile.sizes.chip_thickness_mm
        pinhole = self.transform.pinhole
        self.is_calibrated = bool(
            pinhole and pinhole.elevation_rad(zone.outline.mean(0)) < _MAX_ELEVATION_RAD
        )

    def get_projection(self, top_px: Array, base_px: Array) -> StackProjection:
        return StackProjection.from_camera(self.transform.camera, top_px, base_px, *self._sizes_mm)

    def is_chip_sized(self, detection: Detection) -> bool:
        """Whether `detection` is a stack, and of about the profile's diameter if that is known."""
        ratio = detection.size_px / self.transform.px_per_mm / self._sizes_mm[0]
        is_stack = detection.object_class == ObjectClass.STACK
        return is_stack and (self.transform.pinhole is None or 0.5 < ratio < 1.7)

    def read_stacks(
        self,
        pyramid: ImagePyramid,
        detections: Sequence[Detection],
        palette: Palette,
        background: Array | None,
    ) -> list[StackReading]:
        if self.is_calibrated:
            proposals = [np.array([each.centre_px, each.keypoints_px[1]]) for each in detections]
            reader = CalibratedStackReader(palette, self.get_projection)
            return reader.read_stacks(pyramid.get_level(0), background, proposals)
        stacks = read_stacks(pyramid, detections, palette, is_on_spot=True)
        return [replace(stack, sure=stack.sure and not self.transform.pinhole) for stack in stacks]

    def read_wager(self, image: Array, palette: Palette) -> list[StackReading]:
        """The stacks inside the spot's outline, from one image with no background."""
        pyramid = ImagePyramid(image)
        detections = [
            *filter(self.is_chip_sized, detect_objects(pyramid, self.transform.detector_scales))
        ]
        # The wager network matches colours that it is given; the stack network names them.
        stacks = (
            self.read_stacks(pyramid, detections, palette, None)
            if all(palette.values())
            else read_stacks(pyramid, detections, palette)
        )
        return [
            stack for stack in stacks if signed_distance(self.transform.outline_px, stack.base) > 0
        ]
