"""Decides which zone an object belongs to. An outline assigns objects; it does not crop them."""

import math
from collections.abc import Sequence
from enum import Enum, auto

import cv2
import numpy as np

from vision.geometry import Array, signed_distance
from vision.profile.schema import Profile, Zone
from vision.zones.rectification import ZoneTransform

# The uncertainty of a stack's position, and of an outline that was drawn over the print.
_BOUNDARY_MM = 3
_MAX_TOKE_DISTANCE_MM = 32
# In chip diameters outside the ring: at this distance a seventh of the chip is still inside.
_MAX_WAGER_DISTANCE = 0.3
# The largest gap between a card and the spread that it continues.
_MAX_SPREAD_GAP_MM = 12


class ZoneRole(Enum):
    """What an object is to one zone."""

    MEMBER = auto()  # part of the wager or the hand
    BOUNDARY = auto()  # a stack that could be part of the wager or not
    TOKE = auto()  # a stack beside the spot: a toke or a payout
    STRAY = auto()  # nearest to this zone, but too far from it
    OTHER = auto()  # nearer to another zone


class ZoneAssigner:
    """Positions and outlines are rectified pixels of `transform`, on the felt's plane."""

    def __init__(self, profile: Profile, zone: Zone, transform: ZoneTransform) -> None:
        self._transform = transform
        self._chip_diameter_mm = profile.sizes.chip_diameter_mm
        self._outline = zone.outline
        self._other_outlines = [
            other.outline
            for other in profile.zones
            if other.key != zone.key
            and other.key.for_cards == zone.key.for_cards
            and (other.outline_mm if zone.outline_mm else other.camera == zone.camera)
        ]

    def to_profile_units(self, points_px: Array) -> Array:
        """Convert to the units of the profile's outlines: mm, or camera pixels without a pose."""
        if self._transform.pinhole is None:
            return self._transform.to_camera_px(points_px)
        return self._transform.camera.unproject_to_felt(points_px)

    def measure_depths_mm(self, point_px: Array) -> tuple[float, float]:
        """Return the signed distance into this zone, and into the nearest other of its kind."""
        point = self.to_profile_units(point_px)
        scale = 1.0 if self._transform.pinhole else 1 / self._transform.px_per_mm
        others = (signed_distance(outline, point) for outline in self._other_outlines)
        return scale * signed_distance(self._outline, point), scale * max(others, default=-math.inf)

    def assign_stacks(self, bases_px: Sequence[Array]) -> list[ZoneRole]:
        """A stack that overlaps the ring of an otherwise empty spot is that spot's wager."""
        depths = [self.measure_depths_mm(base_px) for base_px in bases_px]
        is_occupied = any(depth > _BOUNDARY_MM for depth, _ in depths)
        min_depth = -_BOUNDARY_MM if is_occupied else -_MAX_WAGER_DISTANCE * self._chip_diameter_mm
        candidate_count = sum(depth > max(min_depth, other) for depth, other in depths)

        def assign_stack(depth: float, other_depth: float) -> ZoneRole:
            if depth <= other_depth:
                return ZoneRole.OTHER
            if depth > min_depth:
                is_alone = candidate_count == 1 and depth - other_depth > 2 * _BOUNDARY_MM
                return ZoneRole.MEMBER if depth > _BOUNDARY_MM or is_alone else ZoneRole.BOUNDARY
            # Without a pose, the distance is too rough to tell a toke from a player's own chips.
            if self._transform.pinhole is None:
                return ZoneRole.OTHER
            return ZoneRole.TOKE if depth > -_MAX_TOKE_DISTANCE_MM else ZoneRole.STRAY

        return [assign_stack(*pair) for pair in depths]

    def assign_cards(self, outlines_px: Sequence[Array]) -> list[ZoneRole]:
        """A card belongs to the nearest zone that it overlaps, or to the spread that it extends."""
        roles, unclaimed = [], set()
        for index, outline in enumerate(outlines_px):
            depth, other_depth = self.measure_depths_mm(outline.mean(0))
            overlaps = depth >= 0 or _measure_gap(outline, self._transform.outline_px) <= 0
            nearest_role = ZoneRole.MEMBER if overlaps else ZoneRole.STRAY
            roles.append(nearest_role if depth > other_depth or depth >= 0 else ZoneRole.OTHER)
            if roles[-1] != ZoneRole.MEMBER and other_depth < 0:
                unclaimed.add(index)
        members = [index for index, role in enumerate(roles) if role == ZoneRole.MEMBER]
        for member in members:  # grows as the spread is followed
            # Without a pose the zone's scale is a guess, so it is taken from the card's area.
            area_px = cv2.contourArea(outlines_px[member].astype(np.float32))
            max_gap_px = _MAX_SPREAD_GAP_MM * (area_px / (63 * 88)) ** 0.5
            for index in sorted(unclaimed):
                if _measure_gap(outlines_px[member], outlines_px[index]) <= max_gap_px:
                    unclaimed.remove(index)
                    members.append(index)
                    roles[index] = ZoneRole.MEMBER
        return roles


def _measure_gap(convex: Array, polygon: Array) -> float:
    """Return the distance between two polygons, or 0 if their convex hulls overlap."""
    first, second = (cv2.convexHull(points.astype(np.float32)) for points in (convex, polygon))
    if cv2.intersectConvexConvex(first, second)[0] > 0:
        return 0.0
    return min(
        -signed_distance(outline, point)
        for outline, points in ((convex, polygon), (polygon, convex))
        for point in points
    )
