"""Plans where to mount a table's cameras and which lenses they need, before any is mounted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

import numpy as np

from calibration.coverage import (
    TARGET_EDGE_PX,
    TARGET_INDEX_PX,
    CoverageGrade,
    ZoneCoverage,
    assess_coverage,
    project_zone,
)
from calibration.solver.bundle_adjustment import build_intrinsics
from calibration.solver.rig import CameraRig
from calibration.template_fitting import CELL_MM, TemplateOptions, fit_template
from engine.errors import InputError
from engine.rules import MAX_SEATS, Rules
from rounds.zone_editing import Zones
from vision.geometry import Array, Pinhole, similarity_matrix, vector_length
from vision.profile.schema import MAX_CAMERAS, Sizes, ZoneKey

DEFAULT_TABLE_HEIGHT_MM = 760
SENSOR_WIDTH_MM = 5.37  # of a 16:9 1/2.8" sensor
_MOUNT_DEPTH_MM = 150
_MIN_CAMERA_HEIGHT_MM = 600
# From higher, an overhanging chip hides the one below it. From lower, stacks hide each other.
_ELEVATIONS_DEG = 45, 42, 48, 39, 36
_AZIMUTHS_DEG = sorted(range(-65, 66, 5), key=abs)
# Of the image, kept free on each side so that a shifted camera can be followed.
_IMAGE_MARGIN = 0.02
# The template's frame has the dealer's edge of the table at this y.
DEALER_EDGE_Y_MM = 820
DEALER_CENTRE_Y_MM = DEALER_EDGE_Y_MM + 100
# A 1.8 m dealer's torso and head as elliptical cylinders, with 50 mm to sway to each side:
# half the width and depth, and the height above the floor.
DEALER_TORSO_MM, _DEALER_HEAD_MM = ((260, 120), 1500), ((130, 110), 1800)


@dataclass(frozen=True)
class CameraSpec:
    """A camera at hand. Its lens can be set to any horizontal angle in `view_range_deg`."""

    size_px: tuple[int, int]
    view_range_deg: tuple[float, float] = 5, 120

    @classmethod
    def parse_text(cls, text: str) -> Self:
        """Parse "1920x1080", with ":78" for a fixed lens or ":15-45" for a zoom lens."""
        pattern = r"(\d{3,4})[x×](\d{3,4})(?::(\d{1,3}(?:\.\d+)?)(?:-(\d{1,3}(?:\.\d+)?))?°?)?"
        if not (match := re.fullmatch(pattern, text.lower().replace(" ", ""))):
            raise InputError(
                f"{text!r} is not a camera: write 1920x1080, and add :78 or :15-45 for the "
                "horizontal angle of its lens in degrees"
            )
        size_px = int(match[1]), int(match[2])
        if min(size_px) < 240:
            raise InputError(f"{text!r}: a camera has a minimum of 240 pixels each way")
        if not match[3]:
            return cls(size_px)
        low, high = sorted((float(match[3]), float(match[4] or match[3])))
        if not 2 <= low <= high <= 150:
            raise InputError(f"{text!r}: a lens's angle must be 2 to 150 degrees")
        return cls(size_px, (low, high))


@dataclass(frozen=True)
class PlanningInput:
    rules: Rules
    table_size_mm: tuple[int, int]  # the felt, along the dealer's edge and away from it
    ceiling_mm: int
    cameras: Sequence[CameraSpec]
    table_height_mm: int = DEFAULT_TABLE_HEIGHT_MM

    def __post_init__(self) -> None:
        width_mm, depth_mm = self.table_size_mm
        if not (500 <= width_mm <= 4000 and 400 <= depth_mm <= 2000):
            raise InputError("the felt must be 500 to 4000 mm wide and 400 to 2000 mm deep")
        if not 0 < len(self.cameras) <= MAX_CAMERAS:
            raise InputError(f"a table has 1 to {MAX_CAMERAS} cameras")
        min_ceiling_mm = self.table_height_mm + _MOUNT_DEPTH_MM + _MIN_CAMERA_HEIGHT_MM
        if not min_ceiling_mm <= self.ceiling_mm <= 15_000:
            raise InputError(f"the ceiling must be {min_ceiling_mm} to 15000 mm above the floor")


@dataclass(frozen=True, eq=False)
class PlannedCamera:
    pinhole: Pinhole
    size_px: tuple[int, int]
    aim_mm: Array

    @property
    def view_deg(self) -> float:
        half_width = self.size_px[0] / 2 / self.pinhole.intrinsics[0, 0]
        return float(np.degrees(2 * np.arctan(half_width)))

    @property
    def focal_length_mm(self) -> float:
        return float(self.pinhole.intrinsics[0, 0] * SENSOR_WIDTH_MM / self.size_px[0])


@dataclass(frozen=True, eq=False)
class RigPlan:
    """`coverage` assumes a dealer in place. Positions are in the template's frame."""

    planning_input: PlanningInput
    zones: Zones
    cameras: list[PlannedCamera]
    coverage: dict[ZoneKey, ZoneCoverage]


def is_hidden_by_dealer(camera: Pinhole, points_mm: Array, table_height_mm: float) -> Array:
    """Return whether the line of sight to each of `points_mm` on the felt crosses the dealer."""
    position_mm = camera.position_mm
    fractions = np.linspace(0, 1, 60)[:, None]
    along_mm = points_mm[..., None, :] + fractions * (position_mm[:2] - points_mm[..., None, :])
    offsets_mm = along_mm - (0, DEALER_CENTRE_Y_MM)
    heights_mm = table_height_mm + fractions[:, 0] * position_mm[2]
    hits = [
        (np.linalg.norm(offsets_mm / radii_mm, axis=-1) < 1) & (heights_mm < top_mm)
        for radii_mm, top_mm in (DEALER_TORSO_MM, _DEALER_HEAD_MM)
    ]
    return np.asarray(np.any(hits, axis=(0, -1)))


def _point_camera(position_mm: Array, aim_mm: Array, intrinsics: Array) -> Pinhole:
    """Return a level camera at x, y and height `position_mm` that looks at `aim_mm`."""
    x_mm, y_mm = position_mm[:2] - aim_mm
    elevation_rad = np.arctan2(position_mm[2], np.hypot(x_mm, y_mm))
    distance_mm = vector_length((x_mm, y_mm, position_mm[2]))
    camera = Pinhole.from_target(intrinsics, (0, 0), distance_mm, elevation_rad)
    return camera.change_table_frame(similarity_matrix(aim_mm, np.arctan2(-x_mm, y_mm)))


def _frame_zones(model: CameraSpec, position_mm: Array, zones: Zones) -> PlannedCamera:
    """Aim a camera at `position_mm` at `zones`, with the longest lens that shows them all."""
    aim_mm, size_px = np.vstack(list(zones.values())).mean(0), np.array(model.size_px)
    for _ in range(3):
        camera = _point_camera(position_mm, aim_mm, np.eye(3))
        points = np.vstack([project_zone(camera, key, outline) for key, outline in zones.items()])
        aim_mm = camera.unproject_to_felt((points.min(0) + points.max(0)) / 2)
    focal_px = (size_px * (0.5 - _IMAGE_MARGIN) / np.abs(points).max(0)).min()
    longest_px, shortest_px = size_px[0] / 2 / np.tan(np.radians(model.view_range_deg) / 2)
    intrinsics = build_intrinsics(np.clip(focal_px, shortest_px, longest_px), size_px / 2)
    return PlannedCamera(_point_camera(position_mm, aim_mm, intrinsics), model.size_px, aim_mm)


def _assess_zones(
    cameras: Sequence[PlannedCamera], zones: Zones, table_height_mm: float
) -> dict[ZoneKey, ZoneCoverage]:
    """Return each zone's coverage by the best camera that the dealer does not hide it from."""
    coverage = {}
    for key, outline in zones.items():
        views = []
        for index, camera in enumerate(cameras):
            view = assess_coverage(
                CameraRig([camera.pinhole], [camera.size_px]), key, outline, Sizes()
            )
            hidden = float(is_hidden_by_dealer(camera.pinhole, outline, table_height_mm).mean())
            grade = min(view.grade, CoverageGrade.SHORT) if hidden else view.grade
            views.append(ZoneCoverage(index, view.px, grade, hidden_fraction=hidden))
        coverage[key] = max(views, key=lambda view: (view.grade, -view.hidden_fraction, view.px))
    return coverage


def compute_resolution_ratio(key: ZoneKey, coverage: ZoneCoverage) -> float:
    """Return the zone's resolution relative to its target, or 0 if it is unseen or hidden."""
    is_visible = coverage.grade > CoverageGrade.UNSEEN and not coverage.hidden_fraction
    return is_visible * coverage.px / (TARGET_INDEX_PX if key.for_cards else TARGET_EDGE_PX)


def _iterate_positions(planning_input: PlanningInput, centre_mm: Array) -> Iterator[Array]:
    """Yield mounts on the ceiling, then on ever longer poles, on the dealer's side."""
    top_mm = planning_input.ceiling_mm - planning_input.table_height_mm - _MOUNT_DEPTH_MM
    heights_mm = [top_mm, *(h for h in (2500, 1900, 1400) if h < top_mm - 200)]
    for height_mm, elevation_deg, azimuth_deg in product(
        heights_mm, _ELEVATIONS_DEG, _AZIMUTHS_DEG
    ):
        azimuth_rad = np.radians(azimuth_deg)
        range_mm = height_mm / np.tan(np.radians(elevation_deg))
        offset_mm = range_mm * np.array([np.sin(azimuth_rad), np.cos(azimuth_rad)])
        yield np.append(centre_mm + offset_mm, height_mm)


def _plan_camera(planning_input: PlanningInput, model: CameraSpec, zones: Zones) -> PlannedCamera:
    # Every fourth point of a spot's outline is enough to compare positions.
    zones = {key: outline[:: max(1, len(outline) // 8)] for key, outline in zones.items()}
    points_mm, table_height_mm = np.vstack(list(zones.values())), planning_input.table_height_mm
    best_camera, best_score = None, (-np.inf, -np.inf)
    for position_mm in _iterate_positions(planning_input, points_mm.mean(0)):
        camera = _point_camera(position_mm, points_mm.mean(0), np.eye(3))
        if best_camera and is_hidden_by_dealer(camera, points_mm, table_height_mm).any():
            continue
        planned = _frame_zones(model, position_mm, zones)
        coverage = _assess_zones([planned], zones, table_height_mm)
        ratios = np.array([compute_resolution_ratio(*item) for item in coverage.items()])
        score = float(np.count_nonzero(ratios)), float(min(ratios[ratios > 0], default=0))
        # Positions come in order of convenience, so a later one must be clearly better.
        if score > (best_score[0], 1.03 * best_score[1]):
            best_camera, best_score = planned, score
    assert best_camera
    return best_camera


def _split_zones(zones: Zones, models: Sequence[CameraSpec]) -> list[Zones]:
    """Divide the seats' zones from left to right in proportion to each camera's width in pixels.

    Every camera also sees the dealer's cards, where a shared target can register them.
    """
    centres_mm = {key: outline[:, 0].mean() for key, outline in zones.items() if key.seat}
    fractions = np.cumsum([0, *(model.size_px[0] for model in models)])
    keys = sorted(centres_mm, key=centres_mm.__getitem__)
    bounds = np.round(len(keys) * fractions / fractions[-1]).astype(int)
    groups = [
        keys[min(start, len(keys) - 1) : max(end, start + 1)] for start, end in pairwise(bounds)
    ]
    return [{key: zones[key] for key in zones if key in group or not key.seat} for group in groups]


def plan_rig(planning_input: PlanningInput) -> RigPlan:
    """Lay the game's template on the table, and give each camera a strip of it."""
    width_mm, depth_mm = planning_input.table_size_mm
    felt = np.ones((depth_mm // CELL_MM, width_mm // CELL_MM), np.uint8)
    origin_mm = np.array([-width_mm / 2, DEALER_EDGE_Y_MM - depth_mm])
    zones = fit_template(TemplateOptions(planning_input.rules, MAX_SEATS), felt, origin_mm)
    models = planning_input.cameras
    cameras = [
        _plan_camera(planning_input, model, strip)
        for model, strip in zip(models, _split_zones(zones, models), strict=True)
    ]
    coverage = _assess_zones(cameras, zones, planning_input.table_height_mm)
    return RigPlan(planning_input, zones, cameras, coverage)
