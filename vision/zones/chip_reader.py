"""Reads a spot that holds a wager, and the tokes beside it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from vision.chips.calibrated_reader import CalibratedStackReader
from vision.chips.confidence import SURE_PROBABILITY
from vision.chips.occlusion import (
    MIN_SEPARATION,
    detect_partly_hidden_chip,
    filter_uncovered_points,
    find_missed_chip,
    get_gap_points,
    is_occluding,
    measure_separation,
)
from vision.chips.stack_reading import StackReading
from vision.detector import Detection
from vision.geometry import Array, signed_distance, vector_length
from vision.profile.schema import Profile, Zone
from vision.readings import StackObservation, ZoneReading
from vision.zones.assignment import ZoneRole
from vision.zones.base_reader import (
    MIN_VISIBLE_WIDTH_MM,
    ZoneImage,
    ZoneReader,
    compute_back_outline,
)
from vision.zones.spot_view import SpotView, create_palette

# A chip of the felt's colour still shows this much of its inlay and spots.
_MIN_INLAY_MM2 = 100
# A toke's maximum distance from its spot, plus the error of a detection's base.
_MAX_DETECTION_DISTANCE_MM = 50
# A chip that is this far inside a spot would be taken for part of its wager.
_MIN_WAGER_DEPTH_MM = 9
_SEARCH_STEP_MM = 3
_MAX_MISSED_CHIP_COUNT = 3
_MAX_ROW_GAP = 1.6  # between two chips that could have a third between them, in diameters
_WAGER_ROLES = ZoneRole.MEMBER, ZoneRole.BOUNDARY


class ChipZoneReader(ZoneReader):
    min_sure_probability = SURE_PROBABILITY

    def __init__(self, profile: Profile, zone: Zone) -> None:
        super().__init__(profile, zone)
        self._view = SpotView(profile, zone, self.transform)
        self._palette = create_palette(profile.chips, zone.camera)
        radius = round(
            self._sizes.chip_diameter_mm * self.transform.px_per_mm * self._coarse_scale / 2
        )
        self._search_mask = cv2.dilate(
            self._zone_mask, np.ones((3, 3), np.uint8), iterations=radius
        )

    def _read_image(self, zone_image: ZoneImage) -> ZoneReading:
        detections, backs = self._detect_objects(zone_image)
        pyramid, mask = zone_image.pyramid, zone_image.foreground_mask & self._zone_mask
        nearby = list(filter(self._is_nearby_stack, detections))
        stacks = self._view.read_stacks(pyramid, nearby, self._palette, self._background)
        if not backs and mask.any():
            stacks = self._add_missed_chips(stacks, zone_image)
        stacks.sort(key=lambda stack: stack.chips)
        backs = [back for back in backs if self._contains_point(back.centre_px, back.size_px / 2)]
        outlines = [*(stack.outline for stack in stacks), *map(compute_back_outline, backs)]
        roles = dict(
            zip(stacks, self._assigner.assign_stacks([s.base for s in stacks]), strict=True)
        )
        has_wager = any(role in _WAGER_ROLES for role in roles.values())
        hiding = {
            stack for stack in stacks if self._may_hide_chip(stack, stacks, pyramid.get_level(0))
        }
        # Another spot's stack stands in front of this one, or something shows that was not read.
        is_incomplete = any(roles[stack] in (ZoneRole.OTHER, ZoneRole.STRAY) for stack in hiding)
        if self._background is not None:
            tolerance_mm, width_mm = (2, 4) if has_wager else (4, MIN_VISIBLE_WIDTH_MM)
            unexplained_mm2 = self._measure_unexplained_mm2(mask, outlines, tolerance_mm, width_mm)
            is_incomplete |= unexplained_mm2 > _MIN_INLAY_MM2
        is_unobstructed = self._is_unobstructed(mask, outlines, 4) and (
            has_wager or not is_incomplete
        )

        def observe_stacks(*selected_roles: ZoneRole) -> tuple[StackObservation, ...]:
            return tuple(
                self._observe_stack(stack, roles, mask, is_incomplete or stack in hiding)
                for stack, role in roles.items()
                if role in selected_roles
            )

        return ZoneReading(
            stacks=observe_stacks(*_WAGER_ROLES),
            tokes=observe_stacks(ZoneRole.TOKE),
            strays=observe_stacks(ZoneRole.STRAY),
            face_down=bool(backs) and is_unobstructed,
            is_unobstructed=is_unobstructed,
        )

    def _is_nearby_stack(self, detection: Detection) -> bool:
        tolerance_px = _MAX_DETECTION_DISTANCE_MM * self.transform.px_per_mm
        # Another spot's stack matters too if its top overlaps this spot in the image.
        return self._view.is_chip_sized(detection) and (
            self.transform.pinhole is None
            or self._contains_point(detection.keypoints_px[1], tolerance_px)
            or self._contains_point(detection.centre_px, detection.size_px / 2)
        )

    def _observe_stack(
        self,
        stack: StackReading,
        roles: Mapping[StackReading, ZoneRole],
        mask: Array,
        may_occlude: bool,
    ) -> StackObservation:
        others, is_calibrated = (
            [other for other in roles if other is not stack],
            self._view.is_calibrated,
        )
        # What a payout hides of the wager leaves only the wager in doubt.
        may_occlude |= any(
            is_occluding(stack, other, is_calibrated)
            and (roles[stack] in _WAGER_ROLES or roles[other] not in _WAGER_ROLES)
            for other in others
            if roles[other] != ZoneRole.OTHER
        )
        is_in_view = not any(
            is_occluding(other, stack, is_calibrated)
            or self._may_be_longer_row(stack, other, others, mask)
            for other in others
        )
        is_on_boundary = roles[stack] == ZoneRole.BOUNDARY
        sure = stack.sure and is_in_view and not (may_occlude or is_on_boundary)
        has_pose = self.transform.pinhole is not None
        return StackObservation(
            stack.chips,
            sure,
            self.transform.to_camera_px(stack.outline),
            may_occlude,
            is_likely=stack.is_likely and is_in_view and not sure,
            is_on_boundary=is_on_boundary,
            hypotheses=stack.hypotheses if is_in_view else (),
            position_mm=self.transform.camera.unproject_to_felt(stack.base) if has_pose else None,
        )

    def _add_missed_chips(
        self, stacks: list[StackReading], zone_image: ZoneImage
    ) -> list[StackReading]:
        """The detector misses chips that are partly covered, or of the felt's colour."""
        if not self._view.is_calibrated or zone_image.change_mask is None:
            return stacks
        centre_px, scale = self.transform.outline_px.mean(0), self._coarse_scale
        projection = self._view.get_projection(centre_px, centre_px)
        chip_px = scale * projection.diameter_px * np.array([1, projection.aspect_ratio])
        reader = CalibratedStackReader(self._palette, self._view.get_projection)
        foreground_mask = zone_image.foreground_mask & self._search_mask
        for _ in range(_MAX_MISSED_CHIP_COUNT):
            outlines = [stack.outline * scale for stack in stacks]
            position = find_missed_chip(foreground_mask, zone_image.change_mask, outlines, chip_px)
            if position is None:
                break
            proposal = (position + 0.5) / scale - 0.5 + np.outer([-0.5, 0.5], projection.down)
            stacks = reader.read_stacks(
                zone_image.pyramid.get_level(0), self._background, [proposal], stacks
            )
            if len(stacks) == len(outlines):
                break
        return stacks

    def _may_be_longer_row(
        self, a: StackReading, b: StackReading, stacks: Sequence[StackReading], mask: Array
    ) -> bool:
        """Whether two stacks may be parts of a longer overlapping row, or stand on each other."""
        separation, are_single = measure_separation(a, b), len(a.chips + b.chips) == 2
        if separation < MIN_SEPARATION:
            return not are_single if self._view.is_calibrated else are_single
        if not are_single or separation > _MAX_ROW_GAP:
            return False
        others = [stack for stack in stacks if stack not in (a, b)]
        points = filter_uncovered_points(get_gap_points(a, b), others) * self._coarse_scale
        x, y = points.round().astype(int).clip(0, np.subtract(mask.shape[::-1], 1)).T
        return bool(mask[y, x].any())

    def _may_hide_chip(
        self, stack: StackReading, stacks: Sequence[StackReading], image: Array
    ) -> bool:
        """Whether the spot has room for a chip behind `stack` that is not seen to be bare felt."""
        pinhole, diameter_mm = self.transform.pinhole, self._sizes.chip_diameter_mm
        if pinhole is None:
            return False
        others = [other for other in stacks if other is not stack]
        base_mm = self.transform.camera.unproject_to_felt(stack.base)
        away = base_mm - pinhole.position_mm[:2]
        away /= max(vector_length(away), 1)
        height_mm = len(stack.chips) * self._sizes.chip_thickness_mm
        hidden_mm = height_mm / np.tan(pinhole.elevation_rad(base_mm)) + MIN_VISIBLE_WIDTH_MM
        occupied_mm = [self.transform.camera.unproject_to_felt(other.base) for other in others]
        for position_mm in base_mm + np.outer(
            np.arange(diameter_mm, hidden_mm, _SEARCH_STEP_MM), away
        ):
            if signed_distance(self.zone.outline, position_mm) > _MIN_WAGER_DEPTH_MM and all(
                vector_length(position_mm - other) > MIN_SEPARATION * diameter_mm
                for other in occupied_mm
            ):
                return True
        return (
            signed_distance(self.zone.outline, base_mm + away * diameter_mm) > _SEARCH_STEP_MM
            and self._background is not None
            and detect_partly_hidden_chip(stack, others, image, self._background)
        )
