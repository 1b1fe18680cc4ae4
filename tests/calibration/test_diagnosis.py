from dataclasses import replace

import cv2
import numpy as np
import pytest

from calibration.diagnosis import diagnose_zone
from vision.geometry import Pinhole, unit_vector
from vision.profile.schema import Pose, Profile
from vision.readings import StackObservation, ZoneReading

SIZE_PX = 320, 320
CIRCLE = np.array([unit_vector(angle) for angle in np.radians(np.arange(0, 360, 12))])
STACK = StackObservation(("red",) * 4, False, position_mm=np.zeros(2))


def diagnose_stack(
    focal_px=4800,
    edge_level=200,
    top_level=220,
    blur_px=0.6,
    other_body="#2040c0",
    **reading_changes,
):
    """Paint a stack of four chips at the origin, and diagnose an unsure reading of it."""
    intrinsics = np.array([[focal_px, 0, 160], [0, focal_px, 200], [0, 0, 1]])
    camera = Pinhole.from_target(intrinsics, (0, 0), 2400, np.radians(45))
    chips = [
        {"colour": "red", "value": 5, "body": "#c02020"},
        {"colour": "blue", "value": 10, "body": other_body},
    ]
    profile = Profile(
        chips=chips,
        cameras=[{"pose": Pose.from_pinhole(camera, SIZE_PX)}],
        zones=[{"holds": "wager", "seat": 1, "outline_mm": (37 * CIRCLE).tolist()}],
    )
    image = np.full((*SIZE_PX, 3), (60, 110, 30), np.uint8)
    for height_mm in np.linspace(0, 13.2, 30):
        outline_px = camera.project_points(19.5 * CIRCLE, height_mm).round().astype(np.int32)
        cv2.fillConvexPoly(image, outline_px, [top_level if height_mm > 13 else edge_level] * 3)
    image = cv2.GaussianBlur(image, (0, 0), blur_px)
    reading = replace(ZoneReading(stacks=(STACK,)), **reading_changes)
    return diagnose_zone(profile, profile.zones[0], image, reading, STACK.chips)


@pytest.mark.parametrize(
    ("changes", "expected_start", "expected_remedy"),
    [
        ({}, "Light, focus and resolution (4.7 px a chip edge) are adequate", "Square the stack"),
        ({"focal_px": 3000}, "Too few pixels: 2.9 px a chip edge", "cm closer"),
        ({"edge_level": 77}, "Dim edges: they are 36%", "fill light beside camera 1"),
        ({"top_level": 255}, "Glare: ", "Shorten the exposure"),
        ({"blur_px": 2.2}, "Blurred: 2.", "Focus"),
        ({"other_body": "#c42822"}, "Chips too alike", "change one chip"),
        ({"is_unobstructed": False}, "Hidden: something covers", "stand aside"),
        ({"stacks": (replace(STACK, may_occlude=True),)}, "Hidden: seen from 45°", "Square"),
    ],
)
def test_each_cause_is_measured_and_has_a_remedy(changes, expected_start, expected_remedy):
    diagnosis = diagnose_stack(**changes)
    assert diagnosis.startswith(expected_start)
    assert expected_remedy in diagnosis
