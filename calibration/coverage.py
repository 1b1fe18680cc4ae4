"""The resolution of each zone in its best camera, with advice where it is insufficient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from calibration.obstruction import compute_hidden_fraction
from calibration.solver.rig import CameraRig
from vision.geometry import Array, Pinhole, compute_jacobian, vector_length
from vision.profile.schema import Sizes, ZoneKey

_INDEX_MM = 20
TARGET_INDEX_PX, TARGET_EDGE_PX = 18, 4.0
_FAIR_FRACTION = 0.85
_MIN_ELEVATION_DEG, _MAX_CHIP_ELEVATION_DEG = 25, 58
MAX_STACK_HEIGHT_MM = 66
_MAX_UNCERTAINTY_MM = 1.5
_MAX_HIDDEN_FRACTION = 0.03


class CoverageGrade(IntEnum):
    UNSEEN = 0
    SHORT = 1
    FAIR = 2
    GOOD = 3


@dataclass(frozen=True)
class ZoneCoverage:
    """`px` is the height of a card's index or a chip's edge. `camera` is a zero-based index."""

    camera: int
    px: float
    grade: CoverageGrade
    advice: str = ""
    hidden_fraction: float = 0.0  # behind a person in the dealer's place

    def format_resolution(self, key: ZoneKey) -> str:
        if self.grade == CoverageGrade.UNSEEN:
            return "out of view"
        return f"{self.px:.0f} px an index" if key.for_cards else f"{self.px:.1f} px a chip edge"


def project_zone(camera: Pinhole, key: ZoneKey, outline_mm: Array) -> Array:
    """Return the pixels of a zone's outline on the felt and, for a spot, atop its tallest stack."""
    heights_mm = [0] if key.for_cards else [0, MAX_STACK_HEIGHT_MM]
    return np.vstack([camera.project_points(outline_mm, height) for height in heights_mm])


def _compute_overhang_px(
    rig: CameraRig, camera_index: int, key: ZoneKey, outline_mm: Array
) -> Array:
    """Return how far a zone and its tallest stack exceed the image: left, top, right, bottom."""
    points_px = project_zone(rig.cameras[camera_index], key, outline_mm)
    return np.append(-points_px.min(0), points_px.max(0) - rig.sizes_px[camera_index])


def _assess_camera(
    rig: CameraRig, camera_index: int, key: ZoneKey, outline_mm: Array, sizes: Sizes
) -> ZoneCoverage:
    camera = rig.cameras[camera_index]
    centre = outline_mm.mean(0)
    name = f"camera {camera_index + 1}"
    overhang_px = _compute_overhang_px(rig, camera_index, key, outline_mm)
    if overhang_px.max() > 0 or camera.plane_homography()[2] @ (*centre, 1) <= 0:
        direction = ("left", "up", "right", "down")[overhang_px.argmax()]
        degrees = np.ceil(np.degrees(np.arctan((overhang_px.max() + 20) / camera.intrinsics[0, 0])))
        advice = f"Turn {name} {direction} by about {degrees:.0f}°, or widen its view."
        return ZoneCoverage(camera_index, -overhang_px.max(), CoverageGrade.UNSEEN, advice)
    if key.for_cards:
        distorted_step = np.diff(
            camera.distort_points(camera.ideal.project_points(centre) + np.array([[0, 0], [0, 1]])),
            axis=0,
        )
        px = (
            _INDEX_MM
            * vector_length(distorted_step)
            * float(np.linalg.norm(compute_jacobian(camera.plane_homography(), centre), -2))
        )
    else:
        px = vector_length(
            camera.project_points(centre, sizes.chip_thickness_mm) - camera.project_points(centre)
        )
    fraction = px / (TARGET_INDEX_PX if key.for_cards else TARGET_EDGE_PX)
    grade = (
        CoverageGrade.GOOD
        if fraction >= 0.99
        else CoverageGrade.FAIR
        if fraction >= _FAIR_FRACTION
        else CoverageGrade.SHORT
    )
    degrees = np.degrees(camera.elevation_rad(centre))
    if degrees < _MIN_ELEVATION_DEG:
        advice = f"Raise {name}: it is {degrees:.0f}° above this zone, and should be about 45°."
        return ZoneCoverage(camera_index, px, CoverageGrade.SHORT, advice)
    if grade == CoverageGrade.GOOD:
        return ZoneCoverage(camera_index, px, grade)
    if degrees > _MAX_CHIP_ELEVATION_DEG and not key.for_cards:
        advice = (
            f"Lower {name}, or move it back from the table: it is {degrees:.0f}° above this spot, "
            "and sees chips' edges best from about 45°."
        )
    else:
        distance_mm = vector_length(camera.position_mm - (*centre, 0))
        advice = (
            f"Move {name} about {np.ceil((1 - fraction) * distance_mm / 50) * 5:.0f} cm closer, "
            f"zoom in by {np.ceil(100 / fraction - 100):.0f}%, or use more pixels."
        )
    return ZoneCoverage(camera_index, px, grade, advice)


def _apply_obstruction(
    rig: CameraRig, view: ZoneCoverage, key: ZoneKey, outline_mm: Array, mask: Array
) -> ZoneCoverage:
    if view.grade == CoverageGrade.UNSEEN:
        return view
    points_px = project_zone(rig.cameras[view.camera], key, outline_mm)
    fraction = compute_hidden_fraction(mask, rig.sizes_px[view.camera], points_px)
    if fraction <= _MAX_HIDDEN_FRACTION:
        return view
    advice = (
        f"The dealer hides {fraction:.0%} of it from camera {view.camera + 1}. "
        "Move that camera farther to the side."
    )
    return replace(view, grade=CoverageGrade.SHORT, advice=advice, hidden_fraction=fraction)


def assess_coverage(
    rig: CameraRig,
    key: ZoneKey,
    outline_mm: Array,
    sizes: Sizes,
    obstruction_masks: Sequence[Array] = (),
    preferred_camera_index: int | None = None,
) -> ZoneCoverage:
    """Return the coverage of the zone `key` by its best camera, or by an adequate preferred one."""
    views = [_assess_camera(rig, n, key, outline_mm, sizes) for n in range(len(rig.cameras))]
    for n, mask in enumerate(obstruction_masks):
        views[n] = _apply_obstruction(rig, views[n], key, outline_mm, mask)

    def score_coverage(view: ZoneCoverage) -> tuple[bool, CoverageGrade, float, float]:
        # At equal resolution, prefer the camera whose image margin lets it follow a shift.
        margin = (
            -_compute_overhang_px(rig, view.camera, key, outline_mm).max()
            / rig.sizes_px[view.camera][0]
        )
        is_preferred = view.camera == preferred_camera_index and view.grade >= CoverageGrade.FAIR
        resolution = view.px * (1 + max(0, min(margin, 0.1)))
        return is_preferred, view.grade, -view.hidden_fraction, resolution

    best = max(views, key=score_coverage)
    if (
        best.grade > CoverageGrade.SHORT
        and (uncertainty_mm := rig.estimate_uncertainty_mm(best.camera, outline_mm))
        > _MAX_UNCERTAINTY_MM
    ):
        advice = f"Positions here are uncertain by {uncertainty_mm:.0f} mm. Lay a target here."
        return ZoneCoverage(best.camera, best.px, CoverageGrade.FAIR, advice)
    return best
