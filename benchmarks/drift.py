"""Measures the drift detector on simulated play: false alarms and response to rotations."""

import argparse
import time
from collections import Counter

import cv2
import numpy as np

from engine.registry import SHIPPED_RULES, load_rules
from simulator.session import SimulatedSession
from vision.geometry import Array, Pinhole, pixel_grid, transform_points, unit_vector
from vision.monitoring.drift import DriftDetector
from vision.profile.codecs import encode_reference_image
from vision.profile.schema import Profile

_CHECKS_PER_S = 2
_MAX_CHECK_COUNT = 3


def rotation_homography(camera: Pinhole, shift_px: Array, roll_rad: float = 0) -> Array:
    """The homography of ideal pixels for a camera rotation of `shift_px` and `roll_rad`."""
    pan, tilt = np.divide(shift_px, camera.intrinsics[0, 0])
    homography = cv2.Rodrigues(np.array([-tilt, pan, roll_rad]))[0]
    return np.asarray(camera.intrinsics @ homography @ np.linalg.inv(camera.intrinsics))


def warp_frame(luma: Array, camera: Pinhole, homography: Array) -> Array:
    """Warp `luma` by the rotation `homography`. The smooth map is computed at 1/8 scale."""
    height, width = luma.shape
    nodes_px = (pixel_grid((width // 8, height // 8)) + 0.5) * 8 - 0.5
    sources = camera.distort_points(
        transform_points(np.linalg.inv(homography), camera.undistort_points(nodes_px))
    )
    x, y = cv2.split(cv2.resize(sources.astype(np.float32), (width, height)))
    return cv2.remap(luma, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def measure_error_mm(corrected_profile: Profile, camera: Pinhole, homography: Array) -> float:
    """Return the maximum position error over camera 1's zones after pose correction."""
    pose = corrected_profile.cameras[0].pose
    assert pose
    points_mm = np.vstack([zone.outline for zone in corrected_profile.zones if zone.camera == 1])
    observed_px = camera.distort_points(
        transform_points(homography, camera.ideal.project_points(points_mm))
    )
    return float(
        np.linalg.norm(pose.to_pinhole().unproject_to_felt(observed_px) - points_mm, axis=1).max()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(8000, 8012))
    counts, errors_mm, cpu_s = Counter[str](), [], []
    for seed in parser.parse_args().seeds:
        name, rng = list(SHIPPED_RULES)[seed % len(SHIPPED_RULES)], np.random.default_rng(seed)
        session = SimulatedSession(
            load_rules(SHIPPED_RULES[name]), seed, full_table=True, real_lenses=True
        )
        profile_without_reference = Profile.model_validate(session.build_profile_settings(name))
        del session.renderers[1:]
        reference = encode_reference_image(session.renderers[0].render_frame(0, ())[:1080])
        profile = profile_without_reference.with_camera(
            0, profile_without_reference.cameras[0].model_copy(update={"picture": reference})
        )
        lumas = [frame.luma for frame in session.stream_frames(1, _CHECKS_PER_S)]
        # Without a calibration image, the detector starts in the middle of the round.
        for tested_profile, start in ((profile, 0), (profile_without_reference, len(lumas) // 2)):
            detector = DriftDetector(tested_profile, 0)
            for luma in lumas[start:] + lumas[:start]:
                lit, start_s = (
                    cv2.convertScaleAbs(luma, alpha=rng.uniform(0.5, 1.3)),
                    time.process_time(),
                )
                counts.update(checks=1, false_alarms=detector.detect_drift(lit) is not None)
                cpu_s.append(time.process_time() - start_s)
        assert profile.cameras[0].pose
        camera = profile.cameras[0].pose.to_pinhole()
        for size, min_px, max_px in (("small", 3, 18), ("large", 30, 500)) * 4:
            shift_px = np.exp(rng.uniform(*np.log([min_px, max_px]))) * unit_vector(
                rng.uniform(0, 7)
            )
            homography, detector = (
                rotation_homography(camera, shift_px, rng.normal(0, 0.001)),
                DriftDetector(profile, 0),
            )
            start = int(rng.integers(len(lumas) - _MAX_CHECK_COUNT))
            drifts = (
                detector.detect_drift(warp_frame(luma, camera, homography))
                for luma in lumas[start:][:_MAX_CHECK_COUNT]
            )
            drift = next(filter(None, drifts), None)
            counts[
                f"{size}, {'missed' if not drift else 'followed' if drift.profile else 'alarm'}"
            ] += 1
            if drift and drift.profile:
                errors_mm.append(measure_error_mm(drift.profile, camera, homography))
    print(dict(counts))
    print(f"worst zone error after following: {max(errors_mm):.2f} mm")
    print(f"median CPU: {1000 * np.median(cpu_s):.1f} ms a check")


if __name__ == "__main__":
    main()
