import cv2
import numpy as np
import pytest

from benchmarks.drift import measure_error_mm, rotation_homography, warp_frame
from simulator import calibration_script
from tests.support.rigs import SimulatedTable
from vision.monitoring.drift import DriftDetector
from vision.profile.codecs import encode_reference_image
from vision.profile.schema import Camera, Profile


@pytest.fixture(scope="module")
def table():
    table = SimulatedTable(21)
    del table.session.renderers[1:]
    table.bare = table.frames[0].luma
    table.busy = table.set_items(calibration_script.place_trial_deal(table.zones, table.rng))[
        0
    ].luma
    table.camera = table.profile.cameras[0].pose.to_pinhole()
    pictured = table.profile.cameras[0].model_copy(
        update={"picture": encode_reference_image(table.bare)}
    )
    table.pictured = table.profile.with_camera(0, pictured)
    return table


def run_checks(detector, luma, count=3):
    return [detector.detect_drift(luma) for _ in range(count)]


def test_play_and_lighting_changes_are_not_drift(table):
    lumas = [frame.luma for frame in table.session.stream_frames(1, 1)]
    for profile, start in ((table.pictured, 0), (table.profile, len(lumas) // 2)):
        detector = DriftDetector(profile, 0)
        for luma in lumas[start:] + lumas[:start]:
            lit = cv2.convertScaleAbs(luma, alpha=table.rng.uniform(0.5, 1.3))
            assert run_checks(detector, lit, 2) == [None, None]


@pytest.mark.parametrize("shift_px", [(3, 0), (-9, 7), (2, -16)])
def test_a_small_shift_is_corrected_once(table, shift_px):
    homography, detector = (
        rotation_homography(table.camera, shift_px, 0.001),
        DriftDetector(table.pictured, 0),
    )
    luma = warp_frame(table.busy, table.camera, homography)
    first, drift, third = run_checks(detector, luma)
    assert first is third is None
    assert drift.moved_px == pytest.approx(np.hypot(*shift_px), abs=1.5)
    assert measure_error_mm(drift.profile, table.camera, homography) < 0.6
    assert drift.profile.cameras[1] == table.profile.cameras[1]
    stored = Profile.model_validate(drift.profile.model_dump(mode="json"))
    assert run_checks(DriftDetector(stored, 0), luma) == [None] * 3
    back = run_checks(detector, table.busy)[1]
    assert measure_error_mm(back.profile, table.camera, np.eye(3)) < 0.3


@pytest.mark.parametrize("shift_px", [(35, 0), (-90, 60), (700, -500)])
@pytest.mark.parametrize("kind", ["pictured", "profile"])
def test_a_large_shift_alarms_until_the_pose_is_restored(table, kind, shift_px):
    detector = DriftDetector(getattr(table, kind), 0)
    assert not any(run_checks(detector, table.bare, 5))
    luma = warp_frame(table.busy, table.camera, rotation_homography(table.camera, shift_px))
    assert all(drift and drift.profile is None for drift in run_checks(detector, luma, 4)[1:])
    assert detector.detect_drift(table.busy) is None


def test_a_single_shifted_frame_is_not_drift(table):
    detector = DriftDetector(table.pictured, 0)
    jolted = warp_frame(table.bare, table.camera, rotation_homography(table.camera, (60, 0)))
    assert not any(map(detector.detect_drift, [table.bare, jolted, table.bare, jolted, table.bare]))


def test_a_zoom_is_not_corrected(table):
    zoom = cv2.getRotationMatrix2D((960, 540), 0, 1.012)
    drift = run_checks(
        DriftDetector(table.pictured, 0), cv2.warpAffine(table.bare, zoom, (1920, 1080))
    )[1]
    assert drift.profile is None


def test_any_shift_of_a_camera_without_a_pose_alarms(table):
    zones = [{"holds": "dealer", "outline_px": [[1300, 830], [1850, 830], [1850, 1020]]}]
    profile = Profile(chips=table.profile.chips, cameras=[Camera()], zones=zones)
    detector = DriftDetector(profile, 0)
    assert detector.detect_drift(table.bare) is None
    drifts = run_checks(detector, np.roll(table.bare, 6, 1))
    assert [drift.profile for drift in drifts[1:]] == [None, None]


@pytest.mark.parametrize("shape", [(1080, 1920), (40, 60), (721, 1281)])
def test_an_image_without_landmarks_reports_no_drift(table, shape):
    detector, rng = DriftDetector(table.profile, 0), np.random.default_rng(0)
    assert not any(detector.detect_drift(rng.integers(60, 66, shape, np.uint8)) for _ in range(7))


def render_plain_felt(shift_px=(0, 0)):
    """A felt with no print, between a curved rail and the dealer's straight edge."""
    x, y = shift_px
    luma = np.full((1080, 1920), 40, np.uint8)
    cv2.circle(luma, (1300 + x, 2900 + y), 2780, 85, -1, cv2.LINE_AA)
    luma[1040 + y :] = 40
    return luma + np.random.default_rng(abs(x + y)).integers(0, 5, luma.shape, np.uint8)


@pytest.mark.parametrize("shift_px", [(190, 0), (-150, 0), (0, 60), (40, -170)])
@pytest.mark.parametrize("has_picture", [False, True])
def test_a_slip_on_a_felt_with_no_print_is_detected_by_the_rail(table, shift_px, has_picture):
    luma = render_plain_felt()
    picture = encode_reference_image(luma) if has_picture else None
    camera = table.profile.cameras[0].model_copy(update={"picture": picture})
    detector = DriftDetector(table.profile.with_camera(0, camera), 0)
    occluded = cv2.rectangle(luma.copy(), (500, 0), (1000, 400), 130, -1)
    assert not any(run_checks(detector, luma, 1) + run_checks(detector, occluded))
    first, second = run_checks(detector, render_plain_felt(shift_px), 2)
    assert first is None
    assert (second.profile, second.is_mirrored) == (None, False)
    assert detector.detect_drift(luma) is None
