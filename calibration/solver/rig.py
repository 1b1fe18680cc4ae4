"""Solves every camera's lens and pose in one table frame, from targets on the felt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from calibration.solver.bundle_adjustment import (
    PERTURBATION_SCALE,
    BundleSolution,
    CalibrationTarget,
    build_intrinsics,
    run_bundle_adjustment,
    to_object_points,
)
from engine.errors import InputError
from rounds.layout_template import DEALER_CENTRE_MM
from vision.charuco import TargetObservation, format_sheet_name
from vision.geometry import (
    Array,
    Pinhole,
    rectangle_corners,
    similarity_matrix,
    transform_points,
    vector_length,
)
from vision.profile.schema import Pose

_FOCAL_WIDTHS = 0.5, 0.8, 1.3, 2.2, 3.6
_MIN_TARGETS = 3
_MIN_POINTS = 20
_MIN_SPREAD = 0.3
_MAX_RESIDUAL_PX = 1.0


@dataclass(frozen=True, eq=False)
class CameraRig:
    """The calibrated cameras of one table, with their uncertainty."""

    cameras: list[Pinhole]
    sizes_px: list[tuple[int, int]]
    target_outlines_mm: list[Array] = field(default_factory=list)  # in the table's frame
    residual_px: float = 0.0
    is_anchored: bool = False  # sheet 1 set the frame
    perturbed_rigs: list[list[Pinhole]] = field(default_factory=list)
    is_from_cards: bool = False

    @property
    def poses(self) -> list[Pose]:
        return list(map(Pose.from_pinhole, self.cameras, self.sizes_px, strict=False))

    def transform_frame(self, to_new_frame: Array) -> Self:
        """Return the rig in the frame that the similarity `to_new_frame` maps to."""
        scale = vector_length(to_new_frame[:2, 0])
        rigid = to_new_frame @ similarity_matrix(scale=1 / scale)

        def transform_cameras(cameras: list[Pinhole]) -> list[Pinhole]:
            return [
                replace(c, translation_mm=scale * c.translation_mm).change_table_frame(rigid)
                for c in cameras
            ]

        return replace(
            self,
            cameras=transform_cameras(self.cameras),
            target_outlines_mm=[
                transform_points(to_new_frame, outline) for outline in self.target_outlines_mm
            ],
            perturbed_rigs=list(map(transform_cameras, self.perturbed_rigs)),
        )

    @cached_property
    def _aligned_perturbations(self) -> list[list[Pinhole]]:
        """For each camera, its perturbations registered to it on the targets that it sees."""
        target_points_mm, aligned = np.vstack(self.target_outlines_mm), []
        for camera_index, (estimate, size_px) in enumerate(
            zip(self.cameras, self.sizes_px, strict=True)
        ):
            visible_px = estimate.project_points(target_points_mm)
            visible_px = visible_px[is_inside_image(visible_px, size_px)]
            visible_mm = estimate.unproject_to_felt(visible_px)
            perturbations = [perturbed[camera_index] for perturbed in self.perturbed_rigs]
            aligned.append(
                [
                    r.change_table_frame(
                        fit_rigid_transform(r.unproject_to_felt(visible_px), visible_mm)
                    )
                    for r in perturbations
                ]
            )
        return aligned

    def estimate_uncertainty_mm(self, camera: int, points_mm: Array) -> float:
        """Return the maximum standard error of `points_mm`, relative to the camera's targets."""
        if not self.perturbed_rigs:
            return 0.0
        estimate = self.cameras[camera]
        pixels = estimate.project_points(points_mm)
        mapped = np.array(
            [
                perturbed.unproject_to_felt(pixels)
                for perturbed in self._aligned_perturbations[camera]
            ]
        )
        squares = ((mapped - estimate.unproject_to_felt(pixels)) ** 2).sum(2)
        return float(np.sqrt(squares.mean(0).max()) / PERTURBATION_SCALE)


def is_inside_image(points_px: Array, size_px: tuple[int, int]) -> Array:
    return np.asarray(((points_px >= 0) & (points_px < size_px)).all(-1))


def fit_rigid_transform(source: Array, target: Array) -> Array:
    """Return the least-squares rigid transform from `source` to `target`, as a 3x3 matrix."""
    a, b = ((points - points.mean(0)) @ (1, 1j) for points in (source, target))
    angle_rad = float(np.angle(np.vdot(a, b)))
    return np.asarray(
        similarity_matrix(target.mean(0), angle_rad) @ similarity_matrix(-source.mean(0))
    )


def _locate_on_felt(camera: Pinhole, observation: TargetObservation) -> tuple[Array, float]:
    """Return a target's transform to the table if it is on the felt, and the RMS error in mm."""
    shape_mm = observation.shape_mm[observation.detected_mask]
    felt_mm = camera.unproject_to_felt(observation.points_px[observation.detected_mask])
    to_table = fit_rigid_transform(shape_mm, felt_mm)
    return to_table, vector_length(transform_points(to_table, shape_mm) - felt_mm) / np.sqrt(
        len(shape_mm)
    )


def _estimate_target_pose(camera: Pinhole, observation: TargetObservation, flat: bool) -> Array:
    if flat:
        to_table = _locate_on_felt(camera, observation)[0]
        return np.array([0, 0, np.arctan2(to_table[1, 0], to_table[0, 0]), *to_table[:2, 2], 0])
    target_to_camera = _solve_planar_poses(observation, camera.intrinsics)[0]
    rotation = camera.rotation.T @ target_to_camera.rotation
    shift = camera.rotation.T @ (target_to_camera.translation_mm - camera.translation_mm)
    return np.append(cv2.Rodrigues(rotation)[0], shift)


def _solve_planar_poses(observation: TargetObservation, intrinsics: Array) -> list[Pinhole]:
    """Return the two camera poses that explain a planar target, the more probable first."""
    _, rvecs, tvecs, _ = cv2.solvePnPGeneric(
        to_object_points(observation.shape_mm[observation.detected_mask]),
        observation.points_px[observation.detected_mask],
        intrinsics,
        np.zeros(4),
        flags=cv2.SOLVEPNP_IPPE,
    )
    return [
        Pinhole(intrinsics, cv2.Rodrigues(rvec)[0], tvec.ravel())
        for rvec, tvec in zip(rvecs, tvecs, strict=True)
        if np.isfinite(rvec).all()
    ]


def _adjust_from_cameras(
    cameras: Sequence[Pinhole],
    sizes_px: Sequence[tuple[int, int]],
    targets: Sequence[CalibrationTarget],
) -> BundleSolution:
    target_poses = []
    for calibration_target in targets:
        camera_index, observation = max(
            calibration_target.observations.items(), key=lambda pair: pair[1].detected_mask.sum()
        )
        target_poses.append(
            _estimate_target_pose(cameras[camera_index], observation, calibration_target.is_on_felt)
        )
    return run_bundle_adjustment(cameras, sizes_px, targets, np.array(target_poses))


def _solve_single_camera(
    camera_index: int, size_px: tuple[int, int], targets: Sequence[CalibrationTarget]
) -> Pinhole:
    """Solve one camera in an arbitrary table frame."""
    camera_targets = [
        CalibrationTarget({0: m.observations[camera_index]}, m.is_on_felt)
        for m in targets
        if camera_index in m.observations
    ]
    points_px = np.vstack(
        [np.zeros((0, 2))] + [m.observations[0].points_px for m in camera_targets]
    )
    points_px = points_px[~np.isnan(points_px[:, 0])]
    if len(camera_targets) < _MIN_TARGETS or len(points_px) < _MIN_POINTS:
        raise InputError(
            f"Camera {camera_index + 1} has too few targets: it needs three sheets or five cards, "
            f"and has seen {len(camera_targets)}. Lay more in its view, or move them."
        )
    if np.any(np.ptp(points_px, axis=0) < _MIN_SPREAD * np.array(size_px)):
        raise InputError(
            f"Camera {camera_index + 1} has targets in only one part of its image. "
            "Move the sheets or cards out towards the edges of the image."
        )
    flat = [
        calibration_target.observations[0]
        for calibration_target in camera_targets
        if calibration_target.is_on_felt
    ]
    guesses = [
        camera
        for observation in sorted(flat, key=lambda observation: -observation.detected_mask.sum())[
            :5
        ]
        for widths in _FOCAL_WIDTHS
        for camera in _solve_planar_poses(
            observation, build_intrinsics(widths * max(size_px), np.divide(size_px, 2))
        )
    ]
    best = min(
        guesses, key=lambda camera: sum(np.log1p(_locate_on_felt(camera, s)[1]) for s in flat)
    )
    return _adjust_from_cameras([best], [size_px], camera_targets).cameras[0]


def _is_card(observation: TargetObservation) -> bool:
    return len(observation.shape_mm) == 4


def _register_cameras(
    cameras: Sequence[Pinhole], targets: Sequence[CalibrationTarget]
) -> list[Pinhole]:
    """Return `cameras` in the first camera's frame, registered by their shared targets."""
    registered = {0: cameras[0]}
    for _ in cameras:
        for camera_index in sorted(set(range(len(cameras))) - set(registered)):
            pairs: list[list[Array]] = []
            for calibration_target in targets:
                other = next((n for n in calibration_target.observations if n in registered), None)
                if camera_index in calibration_target.observations and other is not None:
                    both = (
                        (cameras[camera_index], calibration_target.observations[camera_index]),
                        (registered[other], calibration_target.observations[other]),
                    )
                    # A card is symmetric under a half turn, so only its centre is used here.
                    shape_mm = np.zeros((1, 2)) if _is_card(both[0][1]) else both[0][1].shape_mm
                    pairs.append(
                        [transform_points(_locate_on_felt(*view)[0], shape_mm) for view in both]
                    )
            if sum(len(pair[0]) for pair in pairs) > 1:
                source, target = (np.vstack(side) for side in zip(*pairs, strict=True))
                registered[camera_index] = cameras[camera_index].change_table_frame(
                    fit_rigid_transform(source, target)
                )
    if unregistered := sorted(set(range(len(cameras))) - set(registered)):
        raise InputError(
            f"Camera {unregistered[0] + 1} shares no target with camera 1. Lay a sheet, "
            "or two cards, where it and another camera both see them."
        )
    return [registered[camera_index] for camera_index in range(len(cameras))]


def _unify_corner_order(
    calibration_target: CalibrationTarget, cameras: Sequence[Pinhole]
) -> CalibrationTarget:
    """Return the target with a card's corners in the same order for every camera."""
    directions = {
        n: _locate_on_felt(cameras[n], observation)[0][:2, 0]
        for n, observation in calibration_target.observations.items()
    }
    first = next(iter(directions.values()))
    observations = {
        n: replace(view, points_px=np.roll(view.points_px, 2, 0))
        if _is_card(view) and directions[n] @ first < 0
        else view
        for n, view in calibration_target.observations.items()
    }
    return replace(calibration_target, observations=observations)


def solve_rig(
    sizes_px: Sequence[tuple[int, int]], targets: Sequence[CalibrationTarget]
) -> CameraRig:
    """Raise InputError with a remedy if `targets` are too few or inconsistent.

    The first position of sheet 1 is taken as the centre of the dealer's cards.
    """
    cameras = _register_cameras(
        [_solve_single_camera(n, size, targets) for n, size in enumerate(sizes_px)], targets
    )
    targets = [_unify_corner_order(calibration_target, cameras) for calibration_target in targets]
    result = _adjust_from_cameras(cameras, sizes_px, targets)
    # An outlier is first allowed to leave the felt's plane, and dropped if it still is one.
    for _ in range(len(targets) // 2):
        worst = int(result.residuals_px.argmax())
        calibration_target, limit_px = targets[worst], max(0.4, 3 * np.median(result.residuals_px))
        if result.residuals_px[worst] < limit_px or (
            calibration_target.is_on_felt and sum(m.is_on_felt for m in targets) < 2
        ):
            break
        is_lifted = calibration_target.is_on_felt and not _is_card(
            next(iter(calibration_target.observations.values()))
        )
        targets[worst : worst + 1] = [replace(calibration_target, is_on_felt=False)] * is_lifted
        result = _adjust_from_cameras(result.cameras, sizes_px, targets)
    residual_px = float(np.sqrt(np.mean(result.residuals_px**2)))
    if not residual_px < _MAX_RESIDUAL_PX * max(1, max(map(max, sizes_px)) / 1920) or any(
        not camera.position_mm[2] > 100 or max(map(abs, camera.distortion)) > 100
        for camera in result.cameras
    ):
        raise InputError(
            f"The sheets or cards do not agree with each other (by {residual_px:.1f} pixels). See "
            "that they lie flat, that the printer did not stretch them, and that no camera "
            "moved; then start again."
        )
    # This raises if a dropped target was the only one that two cameras shared.
    _register_cameras(result.cameras, targets)
    transforms = [
        (calibration_target, similarity_matrix(target_pose[3:5], target_pose[2]))
        for calibration_target, target_pose in zip(targets, result.target_poses, strict=True)
        if calibration_target.is_on_felt
    ]
    outlines = [
        transform_points(
            to_table,
            rectangle_corners(
                *np.ptp(next(iter(calibration_target.observations.values())).shape_mm, axis=0)
            ),
        )
        for calibration_target, to_table in transforms
    ]
    anchor = next(
        (
            to_table
            for calibration_target, to_table in transforms
            if calibration_target.name == format_sheet_name(1)
        ),
        None,
    )
    rig = CameraRig(
        result.cameras,
        list(sizes_px),
        outlines,
        residual_px,
        anchor is not None,
        result.perturbed_rigs,
        is_from_cards=_is_card(next(iter(targets[0].observations.values()))),
    )
    if anchor is not None:
        return rig.transform_frame(similarity_matrix(DEALER_CENTRE_MM) @ np.linalg.inv(anchor))
    # Keep the first camera's image upright, and centre the table on the targets.
    right = result.cameras[0].rotation[0]
    centroid_mm = np.vstack(outlines).mean(0)
    return rig.transform_frame(
        similarity_matrix((0, 350), -np.arctan2(right[1], right[0]))
        @ similarity_matrix(-centroid_mm)
    )
