"""Measures why a zone of the test deal was not read right, and names the remedy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.chip_sampling import list_similarity_warnings
from calibration.coverage import (
    TARGET_EDGE_PX,
    TARGET_INDEX_PX,
    CoverageGrade,
    assess_coverage,
    project_zone,
)
from calibration.image_quality import MAX_BLUR_PX, SATURATED_LUMA, estimate_blur_px
from calibration.obstruction import compute_hidden_fraction, detect_obstruction
from calibration.solver.rig import CameraRig
from vision.geometry import Array, Pinhole, unit_vector
from vision.profile.schema import Profile, Zone
from vision.readings import StackObservation, ZoneReading

# These select the advice for a reading that has already failed. They never decide a reading.
_MAX_GLARE_FRACTION = 0.02
_MIN_EDGE_LIGHT_RATIO = 0.6
_MIN_WHITE_LEVEL = 110
_BRIGHT_PERCENTILE = 95


@dataclass(frozen=True)
class _ZoneView:
    """A zone in its camera's image. `luma` is cropped to `points_px`, which include a stack."""

    profile: Profile
    zone: Zone
    camera: Pinhole
    image: Array
    points_px: Array
    luma: Array


def _sample_bright_level(image: Array, points_px: Array) -> float:
    """Return the luma of the brightest of `points_px`: a chip's edge spots, or its inlay."""
    bgr = cv2.remap(image, points_px.astype(np.float32), None, cv2.INTER_LINEAR)
    return float(np.percentile(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), _BRIGHT_PERCENTILE))


def _measure_edge_light(view: _ZoneView, stack: StackObservation) -> float | None:
    """Return the brightness of the stack's visible side relative to its top face."""
    if stack.position_mm is None:
        return None
    sizes, camera = view.profile.sizes, view.camera
    towards_x, towards_y = camera.position_mm[:2] - stack.position_mm
    angles_rad = np.arctan2(towards_y, towards_x) + np.linspace(-1, 1, 40)
    rim_mm = np.array([unit_vector(angle) for angle in angles_rad]) * sizes.chip_diameter_mm / 2
    heights_mm = (np.arange(len(stack.chips)) + 0.5) * sizes.chip_thickness_mm
    top_mm = len(stack.chips) * sizes.chip_thickness_mm
    side_px = [camera.project_points(stack.position_mm + rim_mm, h) for h in heights_mm]
    top_px = [
        camera.project_points(stack.position_mm + fraction * rim_mm, top_mm)
        for fraction in (-0.85, -0.4, 0.4, 0.85)
    ]
    side, top = (_sample_bright_level(view.image, np.array(p)) for p in (side_px, top_px))
    return side / max(top, 1)


def _find_occlusion(view: _ZoneView, reading: ZoneReading) -> Iterator[str]:
    if not reading.is_unobstructed:
        reference = view.profile.cameras[view.zone.camera - 1].reference_image
        mask = detect_obstruction(view.image, view.image, reference)
        size_px = view.image.shape[1], view.image.shape[0]
        fraction = compute_hidden_fraction(mask, size_px, view.points_px)
        amount = f"{fraction:.0%}" if fraction else "part"
        yield f"Hidden: something covers {amount} of the zone. Clear it, and stand aside."
    elif reading.may_occlude:
        elevation_deg = np.degrees(view.camera.elevation_rad(view.zone.outline.mean(0)))
        yield (
            f"Hidden: seen from {elevation_deg:.0f}°, one chip may hide another. "
            "Square the stack, and keep other chips off the spot."
        )
    elif reading.needs_spreading:
        yield "Hidden: a card's index is covered. Spread the cards wider."


def _find_image_faults(view: _ZoneView, reading: ZoneReading) -> Iterator[str]:
    if (glare := float(np.mean(view.luma >= SATURATED_LUMA))) > _MAX_GLARE_FRACTION:
        yield f"Glare: {glare:.0%} of the zone is saturated. Shorten the exposure, or move a lamp."
    blur_px = estimate_blur_px(view.luma)
    if blur_px and blur_px > MAX_BLUR_PX * max(1, view.image.shape[1] / 1920):
        yield f"Blurred: {blur_px:.1f} px here. Focus between the nearest and the farthest zone."
    if reading.cards and (level := np.percentile(view.luma, 98)) < _MIN_WHITE_LEVEL:
        yield f"Dim: the cards are {level / 255:.0%} bright. Add light, or lengthen the exposure."
    ratios = [ratio for stack in reading.stacks if (ratio := _measure_edge_light(view, stack))]
    if ratios and min(ratios) < _MIN_EDGE_LIGHT_RATIO:
        yield (
            f"Dim edges: they are {min(ratios):.0%} as bright as the top chip. "
            f"Add a fill light beside camera {view.zone.camera}."
        )


def _find_similar_chips(profile: Profile, expected: Sequence[str]) -> Iterator[str]:
    for chip in (chip for chip in profile.chips if chip.key in expected):
        for other in profile.chips:
            if other is not chip:
                yield from (
                    f"Chips too alike. {warning}"
                    for warning in list_similarity_warnings([chip, other])
                )


def diagnose_zone(
    profile: Profile, zone: Zone, image: Array, reading: ZoneReading, expected: Sequence[str]
) -> str:
    """Return each measured cause, with its remedy, for `reading` of the BGR camera `image`."""
    poses = [camera.pose for camera in profile.cameras if camera.pose]
    rig = CameraRig([pose.to_pinhole() for pose in poses], [pose.size_px for pose in poses])
    camera, key = rig.cameras[zone.camera - 1], zone.key
    points_px = project_zone(camera, key, zone.outline)
    x, y, width, height = cv2.boundingRect(points_px.clip(0).astype(np.int32))
    luma = cv2.cvtColor(image[y : y + height, x : x + width], cv2.COLOR_BGR2GRAY)
    view = _ZoneView(profile, zone, camera, image, points_px, luma)
    coverage = assess_coverage(rig, key, zone.outline, profile.sizes, (), zone.camera - 1)
    causes = [*_find_occlusion(view, reading)]
    if reading.is_unobstructed:
        causes += [*_find_image_faults(view, reading), *_find_similar_chips(profile, expected)]
    if coverage.grade < CoverageGrade.GOOD:
        target_px = TARGET_INDEX_PX if key.for_cards else TARGET_EDGE_PX
        resolution = coverage.format_resolution(key)
        causes.append(f"Too few pixels: {resolution}, of {target_px:g}. {coverage.advice}")
    if not reading.is_uncertain and reading.objects:
        causes.insert(0, "That reading is sure: check what lies there.")
    remedy = (
        "Lay them apart; if that fails, adapt to the deck."
        if key.for_cards
        else "Square the stack; if that fails, learn the chips again."
    )
    return " ".join(causes) or (
        f"Light, focus and resolution ({coverage.format_resolution(key)}) are adequate. {remedy}"
    )
