"""The base class of the card and chip zone readers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.tensor_layouts import ObjectClass
from vision.crops import ImagePyramid
from vision.detector import Detection, detect_objects
from vision.foreground import (
    compute_change_mask,
    compute_non_felt_mask,
    count_unexplained_pixels,
    find_blob_at,
    iterate_blobs,
    remove_thin_lines,
    subtract_outlines,
)
from vision.geometry import Array, rectangle_corners, signed_distance
from vision.image_reader import verify_backs
from vision.profile.schema import Profile, Zone
from vision.readings import UnknownObject, ZoneReading
from vision.video.frame import downscale_image
from vision.zones.assignment import ZoneAssigner
from vision.zones.rectification import create_zone_transform

FINGER_WIDTH_MM = 11
MIN_VISIBLE_WIDTH_MM = 6
CONFIDENT_BACK_SCORE = 0.6
_COARSE_PX_PER_MM = 0.5
_MIN_OCCLUSION_MM2 = 350
_OCCLUDED_FRACTION = 0.8
_MIN_BACK_AREA_FRACTION = 0.75  # of a card
# The detector needs this much context around an object.
_CONTEXT_MM = 12
# A card that comes this near its zone is searched for. A spot's motion outline includes its tokes.
_VICINITY_MM = 22


@dataclass(frozen=True, eq=False)
class ZoneImage:
    """A zone's rectified image. The masks have the resolution of `coarse_image`."""

    pyramid: ImagePyramid
    coarse_image: Array
    foreground_mask: Array  # neither the felt's colour nor background
    change_mask: Array | None  # differs from the background; None if there is none yet
    felt_colour: Array


def compute_back_outline(back: Detection) -> Array:
    """Return a square that contains the face-down card `back` at any rotation."""
    return np.asarray(rectangle_corners(1.25 * back.size_px, 1.25 * back.size_px) + back.centre_px)


def _touches_border(mask: Array) -> bool:
    return bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())


class ZoneReader(ABC):
    # `vision.fusion` marks an object sure from this probability.
    min_sure_probability = 0.99
    # How many frames must give a sure reading before it is reported.
    min_read_count = 2

    def __init__(self, profile: Profile, zone: Zone) -> None:
        self.zone, self._sizes = zone, profile.sizes
        self.transform = create_zone_transform(profile, zone)
        self._assigner = ZoneAssigner(profile, zone, self.transform)
        self._coarse_scale = min(1, _COARSE_PX_PER_MM / self.transform.px_per_mm)
        self._zone_mask: Array = self._downscale_image(
            np.zeros(self.transform.size_px[::-1], np.uint8)
        )
        outline = (self.transform.outline_px * self._coarse_scale).round().astype(np.int32)
        cv2.fillPoly(self._zone_mask, [outline], (1,))
        self._vicinity_mask = self._zone_mask.copy()
        vicinity = [(self.transform.motion_outline_px * self._coarse_scale).astype(np.int32)]
        thickness = round(2 * _VICINITY_MM * self.transform.px_per_mm * self._coarse_scale)
        cv2.fillPoly(self._vicinity_mask, vicinity, (1,))
        if zone.key.for_cards:
            cv2.polylines(self._vicinity_mask, vicinity, True, (1,), max(1, thickness))
        self._coarse_background: Array | None = None
        self._background: Array | None = None
        self._cached_detections: tuple[Array, list[Detection]] | None = None

    @property
    def has_background(self) -> bool:
        return self._background is not None

    def update_background(self, frame: Array, felt_colour: Array, accepts_print: bool) -> bool:
        """Store the zone's image in `frame` as its background; return whether it was stored.

        Unless `accepts_print`, an image is rejected if it has foreground as wide as a finger in or
        near the zone: that is an object, however long it has been there.
        """
        zone_image = self._create_zone_image(frame, felt_colour)
        nearby_mask = zone_image.foreground_mask & self._vicinity_mask
        if not (accepts_print or self._is_unobstructed(nearby_mask, [], 0)):
            return False
        self._background = zone_image.pyramid.get_level(0)
        self._coarse_background = zone_image.coarse_image
        return True

    def copy_background(self, other: ZoneReader) -> None:
        """Take the background of a reader of the same zone, with another pose or frame size."""
        if other._background is None:
            return
        old, new = other.transform, self.transform
        points = np.column_stack([old.outline_px, np.ones(len(old.outline_px))])
        affine = np.linalg.lstsq(points, new.outline_px)[0].T
        self._background = cv2.warpAffine(
            other._background, affine, new.size_px, borderMode=cv2.BORDER_REPLICATE
        )
        self._coarse_background = self._downscale_image(self._background)

    def scale_background(self, gains: Array) -> None:
        """Multiply the background's blue, green and red by `gains`."""
        if self._background is not None:
            self._background = cv2.transform(self._background, np.diag(gains))
            self._coarse_background = self._downscale_image(self._background)

    def invalidate_detections(self) -> None:
        """Run the detector on the next frame, even if it is unchanged."""
        self._cached_detections = None

    def _create_zone_image(self, frame: Array, felt_colour: Array) -> ZoneImage:
        coarse_image = self._downscale_image(image := self.transform.rectify_image(frame))
        foreground_mask, change_mask = compute_non_felt_mask(coarse_image, felt_colour), None
        if self._coarse_background is not None:
            change_mask = compute_change_mask(coarse_image, self._coarse_background)
            foreground_mask &= change_mask
        return ZoneImage(
            ImagePyramid(image), coarse_image, foreground_mask, change_mask, felt_colour
        )

    def read_zone(self, frame: Array, felt_colour: Array) -> ZoneReading:
        zone_image = self._create_zone_image(frame, felt_colour)
        image = zone_image.pyramid.get_level(0)
        if self._is_occluded_by_arm(zone_image.foreground_mask):
            return ZoneReading(is_unobstructed=False, image=image)
        reading = self._read_image(zone_image)
        if reading.is_uncertain:
            self.invalidate_detections()
        if reading.stacks and self._background is None and self.transform.pinhole:
            reading = self._remove_printed_stacks(reading, zone_image)
        if not (self.zone.key.for_cards or reading.is_unobstructed):
            outlines = [
                self.transform.from_camera_px(stack.outline_px)
                for stack in (*reading.objects, *reading.strays)
                if stack.outline_px is not None
            ]
            unknown_objects, _ = self._classify_obstructions(zone_image, outlines, 4)
            reading = replace(reading, unknown_objects=unknown_objects)
            if not unknown_objects:
                # The folds of a sleeve can pass for a doubtful stack.
                stacks = tuple(stack for stack in reading.stacks if stack.sure or stack.is_likely)
                reading = replace(reading, stacks=stacks)
        return replace(reading, image=image)

    def _remove_printed_stacks(self, reading: ZoneReading, zone_image: ZoneImage) -> ZoneReading:
        """Until there is a background, a caption can pass for a chip of the felt's colour."""
        mask = zone_image.foreground_mask & self._zone_mask
        is_doubtful = not any(stack.sure or stack.is_likely for stack in reading.stacks)
        is_print = is_doubtful and self._is_unobstructed(mask, [], 0)
        return replace(reading, stacks=()) if is_print else reading

    @abstractmethod
    def _read_image(self, zone_image: ZoneImage) -> ZoneReading: ...

    def _detect_objects(self, zone_image: ZoneImage) -> tuple[list[Detection], list[Detection]]:
        """Return every detection, and those of them that are face-down cards."""
        # An unchanged frame reuses the detections, but is classified again.
        cached = self._cached_detections
        if cached and not compute_change_mask(zone_image.coarse_image, cached[0]).any():
            detections, self._cached_detections = cached[1], None
        else:
            box, scales = self._compute_search_box(zone_image), self.transform.detector_scales
            detections = detect_objects(zone_image.pyramid, scales, box=box) if box else []
            self._cached_detections = zone_image.coarse_image, detections
        backs = [
            detection
            for detection in detections
            if detection.object_class == ObjectClass.BACK
            and self._is_card_back(detection, zone_image)
        ]
        return detections, verify_backs(zone_image.pyramid, backs)

    def _classify_obstructions(
        self, zone_image: ZoneImage, known_outlines: Iterable[Array], tolerance_mm: float
    ) -> tuple[tuple[UnknownObject, ...], bool]:
        """Return the unknown objects in the zone, and whether an arm is over it.

        Both are foreground outside `known_outlines`. An arm extends to the image's border.
        """
        per_mm = self.transform.px_per_mm * self._coarse_scale
        outlines = (outline * self._coarse_scale for outline in known_outlines)
        unexplained = remove_thin_lines(
            subtract_outlines(zone_image.foreground_mask, outlines, tolerance_mm * per_mm),
            FINGER_WIDTH_MM * per_mm,
        )
        min_pixel_count = _MIN_OCCLUSION_MM2 * per_mm**2
        in_zone = cv2.bitwise_and(unexplained, self._zone_mask)
        if cv2.countNonZero(in_zone) < min_pixel_count:
            return (), False
        # A sleeve of the felt's colour still differs from the background.
        changed = zone_image.change_mask
        solid = remove_thin_lines(
            zone_image.foreground_mask if changed is None else changed,
            MIN_VISIBLE_WIDTH_MM * per_mm,
        )
        objects, arm_pixel_count = [], 0
        for blob in iterate_blobs(solid | unexplained, in_zone):
            pixel_count = cv2.countNonZero(cv2.bitwise_and(blob, in_zone))
            if _touches_border(blob):
                arm_pixel_count += pixel_count
            elif pixel_count >= min_pixel_count:
                points = cv2.findNonZero(cv2.bitwise_and(blob, unexplained))
                outline = cv2.boxPoints(cv2.minAreaRect(points)) / self._coarse_scale
                area_mm2 = len(points) / per_mm**2
                objects.append(UnknownObject(self.transform.to_camera_px(outline), area_mm2))
        return tuple(objects), arm_pixel_count >= min_pixel_count or not objects

    def _compute_search_box(self, zone_image: ZoneImage) -> tuple[int, ...] | None:
        """Return the foreground's bounding box (left, top, right, bottom), or None if empty."""
        foreground_mask = zone_image.foreground_mask
        if zone_image.change_mask is not None:
            foreground_mask = zone_image.change_mask
        elif self.transform.pinhole is None or zone_image.felt_colour.min() > 110:
            return 0, 0, *self.transform.size_px
        if self.zone.key.for_cards:
            solid, foreground_mask = remove_thin_lines(foreground_mask, 3), self._zone_mask * 0
            for blob in iterate_blobs(solid, self._vicinity_mask):
                foreground_mask |= blob
        x, y, width, height = cv2.boundingRect(foreground_mask)
        margin = _CONTEXT_MM * self.transform.px_per_mm * np.array([-1, -1, 1, 1])
        box = np.divide([x, y, x + width, y + height], self._coarse_scale) + margin
        return tuple(box.clip(0, self.transform.size_px * 2).astype(int)) if width else None

    def _is_occluded_by_arm(self, foreground_mask: Array) -> bool:
        """Whether one blob that touches the image border covers most of a spot."""
        if self.zone.key.for_cards or not self.transform.pinhole:
            return False
        return foreground_mask[self._zone_mask > 0].mean() > _OCCLUDED_FRACTION and _touches_border(
            self._find_blob(foreground_mask, self.transform.outline_px.mean(0))
        )

    def _find_blob(self, foreground_mask: Array, point_px: Array) -> Array:
        width_px = 3 * FINGER_WIDTH_MM * self.transform.px_per_mm
        return find_blob_at(
            foreground_mask, point_px * self._coarse_scale, width_px * self._coarse_scale
        )

    def _is_card_back(self, back: Detection, zone_image: ZoneImage) -> bool:
        """Reject printed rings (hollow), plaques (small) and sleeves (at the image's border)."""
        if self.transform.pinhole is None:
            return True
        blob = extent = self._find_blob(zone_image.foreground_mask, back.centre_px)
        if zone_image.change_mask is not None:
            extent = self._find_blob(zone_image.change_mask, back.centre_px)
        per_mm = self.transform.px_per_mm * self._coarse_scale
        card_fraction = np.count_nonzero(extent) / per_mm**2 / math.prod(self._sizes.card_mm)
        return (
            0.65 < back.size_px / self.transform.px_per_mm / self._sizes.card_mm[1] < 1.4
            and not 0 < card_fraction < _MIN_BACK_AREA_FRACTION
            and (bool(blob.any()) or back.score > CONFIDENT_BACK_SCORE)
            and not _touches_border(blob)
        )

    def _downscale_image(self, image: Array) -> Array:
        """Halving first averages out noise, and edges that vibration has moved by a fraction."""
        height, width = image.shape[:2]
        size_px = round(width * self._coarse_scale), round(height * self._coarse_scale)
        if self._coarse_scale <= 0.5:
            image = downscale_image(image, width // 2)
        return cv2.resize(image, size_px, interpolation=cv2.INTER_LINEAR)

    def _measure_unexplained_mm2(
        self, mask: Array, known_outlines: Iterable[Array], tolerance_mm: float, min_width_mm: float
    ) -> float:
        per_mm = self.transform.px_per_mm * self._coarse_scale
        outlines = (outline * self._coarse_scale for outline in known_outlines)
        return (
            count_unexplained_pixels(mask, outlines, tolerance_mm * per_mm, min_width_mm * per_mm)
            / per_mm**2
        )

    def _contains_point(self, point_px: Array, tolerance_px: float = 0) -> bool:
        return signed_distance(self.transform.outline_px, point_px) >= -tolerance_px

    def _is_unobstructed(
        self, mask: Array, known_outlines: Iterable[Array], tolerance_mm: float
    ) -> bool:
        return (
            self._measure_unexplained_mm2(mask, known_outlines, tolerance_mm, FINGER_WIDTH_MM)
            < _MIN_OCCLUSION_MM2
        )
