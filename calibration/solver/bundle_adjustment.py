"""Bundle adjustment of camera intrinsics, camera poses and target poses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy.optimize import least_squares

from vision.charuco import TargetObservation
from vision.geometry import Array, Pinhole, vector_length

# Camera parameters: log focal length, principal point, k1, k2, rvec, tvec. Target: rvec, tvec.
_CAMERA_PARAMETERS, _TARGET_PARAMETERS = 11, 6
_NOISE_PX = 0.2
_OUTLIER_PX = 0.6
_FLAT_RAD, _FLAT_MM = 2e-4, 0.05
_MAX_ITERATIONS = 80
_POSTERIOR_SAMPLES = 24
PERTURBATION_SCALE = 0.001


@dataclass(frozen=True, eq=False)
class CalibrationTarget:
    """A stationary sheet or card, with its observation by each camera index."""

    observations: dict[int, TargetObservation]
    is_on_felt: bool = True

    @property
    def name(self) -> str:
        return next(iter(self.observations.values())).name


@dataclass(frozen=True, eq=False)
class BundleSolution:
    cameras: list[Pinhole]
    target_poses: Array  # each target's rvec and tvec in the table's frame
    residuals_px: Array  # each target's RMS reprojection error
    perturbed_rigs: list[list[Pinhole]]  # posterior samples, with offsets times PERTURBATION_SCALE


def _pack_camera(camera: Pinhole) -> Array:
    lens = [np.log(camera.intrinsics[0, 0]), *camera.intrinsics[:2, 2], *camera.distortion]
    return np.hstack([lens, cv2.Rodrigues(camera.rotation)[0].ravel(), camera.translation_mm])


def build_intrinsics(focal_px: float, centre_px: Array) -> Array:
    return np.array([[focal_px, 0, centre_px[0]], [0, focal_px, centre_px[1]], [0, 0, 1]])


def _unpack_camera(values: Array) -> Pinhole:
    return Pinhole(
        build_intrinsics(np.exp(values[0]), values[1:3]),
        cv2.Rodrigues(values[5:8])[0],
        values[8:11],
        (float(values[3]), float(values[4])),
    )


def to_object_points(shape_mm: Array) -> Array:
    return np.column_stack([shape_mm, np.zeros(len(shape_mm))])


def _compute_reprojection(
    camera: Array, target_pose: Array, observation: TargetObservation
) -> tuple[Array, Array]:
    """Return the errors in pixels, and their Jacobian by camera and then target parameters."""
    rvec, tvec, *jacobians = cv2.composeRT(
        target_pose[:3], target_pose[3:], camera[5:8], camera[8:]
    )
    focal, visible = np.exp(camera[0]), observation.detected_mask
    points, projection_jacobian = cv2.projectPoints(
        to_object_points(observation.shape_mm[visible]),
        rvec,
        tvec,
        build_intrinsics(focal, camera[1:3]),
        np.array([camera[3], camera[4], 0, 0]),
    )
    poses = projection_jacobian[:, :6] @ np.block([jacobians[:4], jacobians[4:]])
    lens = np.column_stack(
        [
            focal * (projection_jacobian[:, 6] + projection_jacobian[:, 7]),
            projection_jacobian[:, 8:12],
        ]
    )
    errors = points.reshape(-1, 2) - observation.points_px[visible]
    return errors, np.hstack([lens, poses[:, 6:], poses[:, :6]])


def _apply_huber_loss(errors: Array, jacobians: Array) -> tuple[Array, Array]:
    """Scale (n, 2) `errors` so that their squares sum to the Huber loss of their lengths.

    SciPy's own `loss` would treat x and y separately, and would also weaken the priors.
    """
    lengths = np.linalg.norm(errors, axis=1) + 1e-9
    ratio = np.minimum(1, _OUTLIER_PX / lengths)
    gain = np.sqrt(ratio * (2 - ratio))[:, None, None]
    unit = errors / lengths[:, None]
    radial = unit[:, :, None] * unit[:, None, :]
    derivative = gain * (np.eye(2) - radial) + ratio[:, None, None] / gain * radial
    scaled = derivative @ jacobians.reshape(len(errors), 2, -1)
    return (gain[:, 0] * errors).ravel(), scaled.reshape(jacobians.shape)


class _BundleProblem:
    def __init__(
        self,
        sizes_px: Sequence[tuple[int, int]],
        targets: Sequence[CalibrationTarget],
        start: Array,
    ):
        self.targets, self.target_offset = targets, _CAMERA_PARAMETERS * len(sizes_px)
        # Gaussian priors constrain the parameters that a single plane leaves undetermined.
        self.prior_mean, prior_std = start.copy(), np.full(len(start), 1e5)
        for n, size in enumerate(sizes_px):
            lens = slice(_CAMERA_PARAMETERS * n, _CAMERA_PARAMETERS * n + 5)
            corner = (vector_length(size) / 2 / np.exp(start[lens][0])) ** 2
            self.prior_mean[lens][1:] = size[0] / 2, size[1] / 2, 0, 0
            prior_std[lens] = 0.7, 0.015 * size[0], 0.015 * size[0], 0.2 / corner, 0.03 / corner**2
        target_means, target_stds = (
            part[self.target_offset :].reshape(-1, _TARGET_PARAMETERS)
            for part in (self.prior_mean, prior_std)
        )
        flat = np.flatnonzero([target.is_on_felt for target in targets])
        target_means[flat[:, None], [0, 1, 5]] = 0
        target_stds[flat[:, None], [0, 1, 5]] = _FLAT_RAD, _FLAT_RAD, _FLAT_MM
        # The first target on the felt fixes the gauge.
        target_stds[flat[0], 2:5] = _FLAT_RAD, _FLAT_MM, _FLAT_MM
        self.prior_weights = _NOISE_PX / prior_std

    def compute_residuals(self, values: Array) -> tuple[Array, Array, Array]:
        """Return the weighted residuals, their Jacobian, and each target's RMS error in pixels."""
        weighted = [self.prior_weights * (values - self.prior_mean)]
        blocks = [np.diag(self.prior_weights)]
        residuals = []
        for n, target in enumerate(self.targets):
            target_pose = (
                self.target_offset + _TARGET_PARAMETERS * n + np.arange(_TARGET_PARAMETERS)
            )
            squares = []
            for camera_index, observation in target.observations.items():
                camera = _CAMERA_PARAMETERS * camera_index + np.arange(_CAMERA_PARAMETERS)
                errors, jacobians = _compute_reprojection(
                    values[camera], values[target_pose], observation
                )
                squares.append(np.mean(errors**2) * 2)
                errors, jacobians = _apply_huber_loss(errors, jacobians)
                weighted.append(errors)
                blocks.append(np.zeros((len(errors), len(values))))
                blocks[-1][:, np.append(camera, target_pose)] = jacobians
            residuals.append(np.sqrt(max(squares)))
        return np.concatenate(weighted), np.vstack(blocks), np.array(residuals)

    def unpack_cameras(self, values: Array) -> list[Pinhole]:
        return [
            _unpack_camera(row)
            for row in values[: self.target_offset].reshape(-1, _CAMERA_PARAMETERS)
        ]


def run_bundle_adjustment(
    cameras: Sequence[Pinhole],
    sizes_px: Sequence[tuple[int, int]],
    targets: Sequence[CalibrationTarget],
    target_poses: Array,
) -> BundleSolution:
    """Refine `cameras` and the targets' poses. At least one target must be on the felt."""
    values = np.hstack([*map(_pack_camera, cameras), target_poses.ravel()])
    problem = _BundleProblem(sizes_px, targets, values)
    # SciPy asks for the residuals and the Jacobian separately, at the same point.
    evaluate = lru_cache(1)(lambda packed: problem.compute_residuals(np.frombuffer(packed)))

    def get_residuals(x: Array) -> Array:
        return evaluate(x.tobytes())[0]

    def get_jacobian(x: Array) -> Array:
        return evaluate(x.tobytes())[1]

    values = least_squares(
        get_residuals,
        values,
        get_jacobian,
        method="lm",
        ftol=1e-6,
        x_scale="jac",
        max_nfev=_MAX_ITERATIONS,
    ).x
    _, jacobians, residuals = evaluate(values.tobytes())
    hessian = jacobians.T @ jacobians
    scales = np.sqrt(hessian.diagonal())
    eigenvalues, eigenvectors = np.linalg.eigh(hessian / np.outer(scales, scales))
    draws = np.random.default_rng(0).standard_normal((_POSTERIOR_SAMPLES, len(values)))
    noise_px = max(_NOISE_PX / 2, float(np.median(residuals)))
    offsets = noise_px * (draws / np.sqrt(eigenvalues.clip(1e-14))) @ eigenvectors.T / scales
    # The covariance is a linearisation, so the samples are scaled down to stay in its range.
    return BundleSolution(
        problem.unpack_cameras(values),
        values[problem.target_offset :].reshape(-1, _TARGET_PARAMETERS),
        residuals,
        [problem.unpack_cameras(values + PERTURBATION_SCALE * offset) for offset in offsets],
    )
