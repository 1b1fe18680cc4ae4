"""`calibrate --auto` on simulated rigs, and the lens solver on real photos of a chessboard."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.rounds import score_rounds
from calibration.solver.bundle_adjustment import CalibrationTarget, to_object_points
from calibration.solver.card_targets import find_card_targets
from calibration.solver.rig import solve_rig
from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import Record
from rounds.pipeline import iterate_rounds
from rounds.table_config import TableConfig
from simulator.session import SimulatedSession
from vision.charuco import TargetObservation
from vision.geometry import Array, Pinhole, pixel_grid
from vision.profile.io import load_profile
from vision.profile.schema import Profile
from vision.video.frame import load_photo

_CHESSBOARD, _SQUARE_MM = (9, 6), 25


def compute_felt_errors_mm(found: Profile, true: Profile, height_mm: float = 0) -> Array:
    """Return the position error of each zone's corners when mapped with the `found` poses."""
    errors = []
    for zone in found.zones:
        estimated, real = (profile.cameras[zone.camera - 1].pose for profile in (found, true))
        assert estimated
        assert real
        pixels = real.to_pinhole().project_points(zone.outline, height_mm)
        ideal = estimated.to_pinhole().undistort_points(pixels)
        mapped = cv2.perspectiveTransform(
            ideal[None], np.linalg.inv(estimated.to_pinhole().plane_homography(height_mm))
        )
        corners = np.linalg.norm(mapped[0] - zone.outline, axis=1)
        errors.append(corners[:: max(1, len(corners) // 4)])
    return np.concatenate(errors)


def _compute_rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _get_child_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_rig(seed: int, rounds: int, fps: int) -> Record:
    name = list(SHIPPED_RULES)[seed % len(SHIPPED_RULES)]
    rules = load_rules(SHIPPED_RULES[name])
    session = SimulatedSession(rules, seed, real_lenses=True)
    true = Profile.model_validate(session.build_profile_settings(name))
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        session.write_setup_recording(directory, name)
        command = [sys.executable, "-m", "feltsight", "calibrate", "--auto", "--json"]
        command += map(str, sorted(directory.glob("setup-*.mp4")))
        command += [
            f"--layout={directory}/layout.toml",
            f"--data={directory}/data",
            f"-o{directory}/t.toml",
        ]
        start_s, start_cpu_s = time.monotonic(), _get_child_cpu_s()
        process = subprocess.run(command, check=True, stdout=subprocess.PIPE)
        wall_s = time.monotonic() - start_s
        cpu_s = _get_child_cpu_s() - start_cpu_s
        found = load_profile(directory / "t.toml")
    errors = compute_felt_errors_mm(found, true)
    result: Record = {
        "seed": seed,
        "rms_mm": _compute_rms(errors),
        "worst_mm": errors.max(),
        "stack_top_rms_mm": _compute_rms(compute_felt_errors_mm(found, true, 66)),
        "wall_s": wall_s,
        "cpu_s": cpu_s,
        "warnings": json.loads(process.stdout)["warnings"],
    }
    for label, profile in (("true", true), ("found", found)) if rounds else ():
        truths = list[Record]()
        stream = SimulatedSession(rules, seed, real_lenses=True).stream_frames(
            rounds, fps, truths.append
        )
        reports = [
            report.to_record(rules)
            for report in iterate_rounds(TableConfig(profile, rules), stream)
        ]
        result[label] = score_rounds(truths, reports)
    return result


def measure_rigs(first_seed: int, count: int, rounds: int, fps: int) -> None:
    results = []
    for seed in range(first_seed, first_seed + count):
        results.append(measure_rig(seed, rounds, fps))
        print(json.dumps(results[-1]), flush=True)
    for key in ("rms_mm", "worst_mm", "stack_top_rms_mm", "wall_s", "cpu_s"):
        values = [result[key] for result in results]
        print(f"{key}: median {np.median(values):.2f}, maximum {max(values):.2f}")
    for label in ("true", "found") if rounds else ():
        print(label, dict(sum((result[label] for result in results), Counter[str]())))


def _detect_chessboard(path: Path) -> tuple[TargetObservation, tuple[int, int]]:
    luma = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    assert luma is not None
    corners = cv2.findChessboardCorners(luma, _CHESSBOARD)[1]
    stop = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.005
    points_px = cv2.cornerSubPix(luma, corners, (5, 5), (-1, -1), stop).reshape(-1, 2)
    shape_mm = pixel_grid(_CHESSBOARD).reshape(-1, 2) * _SQUARE_MM
    size_px = luma.shape[1], luma.shape[0]
    return TargetObservation(
        path.stem, shape_mm - shape_mm.mean(0), points_px.astype(float)
    ), size_px


def _compute_board_error_mm(
    board: TargetObservation, intrinsics: Array, distortion: tuple[float, float]
) -> float:
    """Return the RMS distance on the board between its mapped corners and the true grid."""
    _, rvec, tvec = cv2.solvePnP(
        to_object_points(board.shape_mm), board.points_px, intrinsics, np.array([*distortion, 0, 0])
    )
    camera = Pinhole(intrinsics, cv2.Rodrigues(rvec)[0], tvec.ravel(), distortion)
    return _compute_rms(
        np.linalg.norm(camera.unproject_to_felt(board.points_px) - board.shape_mm, axis=1)
    )


def measure_chessboard_photos(directory: Path) -> None:
    """Leave-one-out cross-validation of the lens solver."""
    for side in ("left", "right"):
        boards, sizes = zip(
            *map(_detect_chessboard, sorted(directory.glob(f"{side}[0-9][0-9].jpg"))), strict=True
        )
        errors: dict[str, list[float]] = {"Feltsight": [], "OpenCV": [], "no distortion": []}
        focals: dict[str, list[float]] = {solver: [] for solver in errors}
        for held_out in boards:
            training_boards = [board for board in boards if board is not held_out]
            targets = [
                CalibrationTarget({0: board}, is_on_felt=not n)
                for n, board in enumerate(training_boards)
            ]
            camera = solve_rig(sizes[:1], targets).cameras[0]
            lenses = {"Feltsight": (camera.intrinsics, camera.distortion)}
            same_model = cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_ASPECT_RATIO
            straight = same_model | cv2.CALIB_FIX_K1 | cv2.CALIB_FIX_K2
            for solver, flags in (("OpenCV", same_model), ("no distortion", straight)):
                _, intrinsics, distortion, *_ = cv2.calibrateCamera(
                    [
                        to_object_points(board.shape_mm).astype(np.float32)
                        for board in training_boards
                    ],
                    [board.points_px.astype(np.float32) for board in training_boards],
                    sizes[0],
                    np.eye(3),
                    np.zeros(5),
                    flags=flags,
                )
                lenses[solver] = intrinsics, (float(distortion.flat[0]), float(distortion.flat[1]))
            for solver, lens in lenses.items():
                errors[solver].append(_compute_board_error_mm(held_out, *lens))
                focals[solver].append(lens[0][0, 0])
        for solver, values in errors.items():
            print(
                f"{side}, {len(boards)} photos, {solver}: "
                f"{_compute_rms(np.array(values)):.3f} mm RMS, "
                f"focal length {np.median(focals[solver]):.1f} px"
            )


def measure_card_photos(paths: list[Path]) -> None:
    """Solve a camera from each photo of separate cards."""
    for path in paths:
        image = load_photo(path)
        targets = [CalibrationTarget({0: card}) for card in find_card_targets(image, (63, 88))]
        rig = solve_rig([(image.shape[1], image.shape[0])], targets)
        print(
            f"{path.name}: {len(targets)} cards, {rig.residual_px:.2f} px, "
            f"focal length {rig.poses[0].focal_px:.0f} px"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", type=int, default=50)
    parser.add_argument("--seed", type=int, default=7000, help="the first rig's")
    parser.add_argument("--rounds", type=int, default=0, help="to read with each rig's profiles")
    parser.add_argument("--fps", type=int, default=10)
    parser.add_argument("--photos", type=Path, help="OpenCV's samples: left01.jpg and the rest")
    parser.add_argument("--cards", type=Path, nargs="+", help="photos of cards lying apart")
    options = parser.parse_args()
    if options.photos:
        measure_chessboard_photos(options.photos)
    elif options.cards:
        measure_card_photos(options.cards)
    else:
        measure_rigs(options.seed, options.rigs, options.rounds, options.fps)


if __name__ == "__main__":
    main()
