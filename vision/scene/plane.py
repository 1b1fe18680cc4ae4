"""Estimates a camera's pose over the felt from the outlines of cards, whose size is known."""

import numpy as np

from vision.geometry import Array, Pinhole

_MAX_CARD_COUNT = 300
# Cards alone fix the focal length only weakly, so it has a log-normal prior, in image widths.
_USUAL_FOCAL_LENGTH, _FOCAL_LOG_DEVIATION = 1.3, 0.5
_OUTLINE_DEVIATION_MM = 2.5


def estimate_camera(
    outlines_px: Array, size_px: tuple[int, int], card_mm: tuple[float, float]
) -> Pinhole:
    """The camera in whose view `outlines_px`, shaped (count, 4, 2), are cards lying flat."""
    from scipy.optimize import least_squares

    outlines_px = outlines_px[:: len(outlines_px) // _MAX_CARD_COUNT + 1]
    usual_focal_px = _USUAL_FOCAL_LENGTH * max(size_px)
    px_per_mm = (
        np.median(np.linalg.norm(outlines_px[:, 1] - outlines_px[:, 0], axis=1)) / card_mm[0]
    )
    # Both ends, both sides and both diagonals.
    starts, ends = [0, 3, 0, 1, 0, 1], [1, 2, 3, 2, 2, 3]
    expected_mm = np.repeat([*card_mm, np.hypot(*card_mm)], 2)

    def build_camera(parameters: Array) -> Pinhole:
        elevation_rad, roll_rad, log_scale, log_zoom = parameters
        focal_px = usual_focal_px * np.exp(log_zoom)
        intrinsics = np.diag([focal_px, focal_px, 1.0])
        intrinsics[:2, 2] = np.divide(size_px, 2)
        distance_mm = focal_px / px_per_mm / np.exp(log_scale)
        return Pinhole.from_target(intrinsics, (0, 0), distance_mm, elevation_rad, roll_rad)

    def compute_residuals(parameters: Array) -> Array:
        corners_mm = build_camera(parameters).unproject_to_felt(outlines_px)
        lengths_mm = np.linalg.norm(corners_mm[:, starts] - corners_mm[:, ends], axis=2)
        errors = (lengths_mm - expected_mm).ravel() / _OUTLINE_DEVIATION_MM
        # The errors of one reader are correlated, so many cards count as no more than a few.
        priors = parameters[3] / _FOCAL_LOG_DEVIATION, parameters[1] / np.pi
        return np.append(errors * min(1, np.sqrt(10 / len(outlines_px))), priors)

    bounds = [0.2, -np.inf, -2, -1.5], [np.pi / 2, np.inf, 2, 1.5]
    solutions = [
        least_squares(compute_residuals, [1.0, roll_rad, 0, 0], bounds=bounds, loss="soft_l1")
        for roll_rad in (0, np.pi / 2, -np.pi / 2)
    ]
    return build_camera(min(solutions, key=lambda solution: solution.cost).x)
