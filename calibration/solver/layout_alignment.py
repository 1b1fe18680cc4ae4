"""Registers zone outlines to the lines printed on the felt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from calibration.solver.orthophoto import Orthophoto
from calibration.solver.rig import CameraRig
from engine.errors import InputError
from rounds.zone_editing import Zones, compute_local_frame, find_overlap, is_round
from vision.geometry import Array, similarity_matrix, transform_points, vector_length
from vision.profile.schema import ZoneKey

_STEP_MM = 6
_COARSE_MM = 8
_SEARCH_RADII_MM = 16, 16, 10, 10, 6, 4, 3, 3
_MIN_LINE_CONTRAST = 12
_INLIER_DISTANCE_MM = 1.5
_MIN_INLIER_FRACTION = 0.6
# Seats on an arc also match when shifted by one seat, with a lower inlier fraction.
FULL_MATCH_FRACTION = 0.94
_MAX_CANDIDATES = 12
_MAX_SHEET_SCALE_ERROR = 0.005
# Shadows bias the detected edge of a card.
_MAX_CARD_SCALE_ERROR = 0.02
_SNAP_MM = 40
# Scales and rotations in degrees: a coarse grid, then a fine one.
_SNAP_SEARCH_GRIDS = (
    (np.geomspace(0.7, 1.4, 15), (-8, -4, 0, 4, 8)),
    (np.linspace(0.96, 1.04, 11), (-2, -1, 0, 1, 2)),
)
_ANCHORED_SEARCH_GRID = list(product(np.arange(-12, 12.1, 1.5), np.arange(0.84, 1.2, 0.02)))
_FULL_ROTATION_GRID = list(product(np.arange(0, 360, 1.5), [1.0]))


@dataclass(frozen=True, eq=False)
class LayoutAlignment:
    """`to_felt` is the similarity transform from the layout to its printed lines."""

    to_felt: Array
    residual_mm: float
    inlier_fraction: float  # of the outlines' length

    @property
    def scale(self) -> float:
        return vector_length(self.to_felt[:2, 0])


def _sample_outlines(outlines: Sequence[Array]) -> tuple[Array, Array]:
    """Return points along `outlines`, and the unit normal at each."""
    points, normals = [], []
    for outline in outlines:
        for start, end in zip(outline, np.roll(outline, -1, 0), strict=True):
            if count := int(np.ceil(vector_length(end - start) / _STEP_MM)):
                points.append(start + ((np.arange(count) + 0.5) / count)[:, None] * (end - start))
                normals += [(end - start)[::-1] * (1, -1) / vector_length(end - start)] * count
    return np.vstack(points), np.array(normals)


def _compute_line_contrast(orthophoto: Orthophoto) -> Array:
    """Return each pixel's absolute difference from its local median."""
    grey = cv2.cvtColor(orthophoto.image, cv2.COLOR_BGR2GRAY)
    inside = cv2.erode(orthophoto.visibility_mask, np.ones((9, 9), np.uint8))
    return np.asarray(cv2.absdiff(grey, cv2.medianBlur(grey, 21)) * inside, np.float32)


def _find_coarse_candidates(
    contrast: Array, points: Array, search_grid: Sequence[tuple[float, float]]
) -> list[Array]:
    """Return the transforms in `search_grid` that correlate best with the printed lines."""
    lines = (contrast > _MIN_LINE_CONTRAST).astype(np.float32)
    coarse = cv2.resize(lines, None, None, 1 / _COARSE_MM, 1 / _COARSE_MM, cv2.INTER_AREA)
    coarse = cv2.GaussianBlur(coarse, (0, 0), 0.8) - cv2.GaussianBlur(coarse, (0, 0), 3)
    shape = [cv2.getOptimalDFTSize(side) for side in coarse.shape]
    spectrum = np.fft.rfft2(coarse, shape)
    best: dict[float, tuple[float, Array]] = {}
    for degrees, scale in search_grid:
        rotation = similarity_matrix((0, 0), np.radians(degrees), scale) @ similarity_matrix(
            -points.mean(0)
        )
        x, y = (
            np.round(transform_points(rotation, points) / _COARSE_MM).astype(int) % shape[::-1]
        ).T
        drawing = np.zeros(shape, np.float32)
        np.add.at(drawing, (y, x), 1)
        correlation = np.fft.irfft2(spectrum * np.fft.rfft2(drawing).conj(), shape)
        _, score, _, position = cv2.minMaxLoc(correlation)
        if degrees not in best or score > best[degrees][0]:
            best[degrees] = score, similarity_matrix(np.add(position, 0.5) * _COARSE_MM) @ rotation
    return [
        placed for _, placed in sorted(best.values(), key=lambda pair: -pair[0])[:_MAX_CANDIDATES]
    ]


def _measure_line_offsets(
    contrast: Array, points: Array, normals: Array, radius_mm: float
) -> Array:
    """Return the distance along each normal to the nearest strong line, or NaN if none."""
    across = np.arange(-radius_mm, radius_mm + 0.1, 0.5)
    x, y = cv2.split((points[:, None] + across[:, None] * normals[:, None]).astype(np.float32))
    profiles = cv2.remap(contrast, x, y, cv2.INTER_LINEAR)
    peaks = across[(profiles * (1 - 0.5 * np.abs(across) / radius_mm)).argmax(1)]
    tops = profiles.max(1, keepdims=True)
    weights = np.maximum(profiles - 0.3 * tops, 0) * (np.abs(across - peaks[:, None]) <= 3) + 1e-9
    return np.asarray(
        np.where(tops[:, 0] > _MIN_LINE_CONTRAST, weights @ across / weights.sum(1), np.nan)
    )


def _refine_transform(
    contrast: Array,
    points: Array,
    normals: Array,
    to_px: Array,
    radii_mm: Sequence[float] = _SEARCH_RADII_MM,
) -> tuple[Array, Array]:
    """Return the refined `to_px` and the residual offsets."""
    for radius_mm in radii_mm:
        position = transform_points(to_px, points)
        across = normals @ to_px[:2, :2].T / vector_length(to_px[:2, 0])
        offsets = _measure_line_offsets(contrast, position, across, radius_mm)
        centroid = position.mean(0)
        centred = position - centroid
        jacobian = np.column_stack(
            [across, (centred * across).sum(1), (centred[:, ::-1] * (-1, 1) * across).sum(1)]
        )
        weights = np.nan_to_num(1 / np.hypot(1, 3 * offsets / radius_mm))
        jacobian *= weights[:, None]
        # A circle does not constrain rotation, so rotation and scale are regularised.
        x, y, scale_change, rotation = np.linalg.solve(
            jacobian.T @ jacobian + np.diag([1e-3, 1e-3, 1e3, 1e3]),
            jacobian.T @ (np.nan_to_num(offsets) * weights),
        )
        to_px = (
            similarity_matrix(centroid + (x, y), rotation, 1 + scale_change)
            @ similarity_matrix(-centroid)
            @ to_px
        )
    return to_px, offsets


def align_layout(orthophoto: Orthophoto, outlines_mm: Sequence[Array]) -> LayoutAlignment | None:
    """Return None if under `_MIN_INLIER_FRACTION` of the outlines match printed lines."""
    contrast, (points, normals) = _compute_line_contrast(orthophoto), _sample_outlines(outlines_mm)
    candidates = []
    for search_grid in (_ANCHORED_SEARCH_GRID, _FULL_ROTATION_GRID):
        for coarse_transform in _find_coarse_candidates(contrast, points, search_grid):
            to_px, offsets = _refine_transform(contrast, points, normals, coarse_transform)
            inliers = offsets[np.abs(offsets) < _INLIER_DISTANCE_MM]
            if (inlier_fraction := len(inliers) / len(offsets)) > _MIN_INLIER_FRACTION:
                residual_mm = float(np.sqrt(np.mean(inliers**2)))
                candidates.append(
                    LayoutAlignment(
                        similarity_matrix(orthophoto.origin_mm) @ to_px,
                        residual_mm,
                        inlier_fraction,
                    )
                )
            if inlier_fraction > FULL_MATCH_FRACTION:
                return candidates[-1]
    return max(candidates, key=lambda alignment: alignment.inlier_fraction, default=None)


def _search_best_placement(
    contrast: Array, outline_px: Array, scales: Array, degrees: Sequence[float]
) -> tuple[Array, float]:
    """Return `outline_px` shifted, rotated and scaled onto the print, and its match score."""
    to_px, size = compute_local_frame([outline_px])
    shape = transform_points(np.linalg.inv(to_px), outline_px)
    if is_round(shape):
        search_grid = [(scale, scale, 0) for scale in scales]
    else:
        search_grid = list(product(scales, scales, np.radians(degrees)))
    # Search at half resolution, in the zone's local frame.
    template_size = np.ceil(0.8 * size / 2).astype(int) * 2 + 16
    patch_size = template_size + _SNAP_MM
    to_patch = similarity_matrix(patch_size / 2, 0, 0.5) @ np.linalg.inv(to_px)
    lines = cv2.warpAffine(
        (contrast > _MIN_LINE_CONTRAST).astype(np.float32), to_patch[:2], patch_size.tolist()
    )
    lines = cv2.GaussianBlur(lines, (0, 0), 1.2) - cv2.GaussianBlur(lines, (0, 0), 4)
    windows = np.lib.stride_tricks.sliding_window_view(lines, (_SNAP_MM + 1,) * 2)
    (points, normals), best, placed = _sample_outlines([shape]), -np.inf, outline_px
    # Three sides of a box can lie on its print with the fourth anywhere, so the worst side counts.
    facing = np.round(np.arctan2(normals[:, 1], normals[:, 0]) / (np.pi / 2)) % 4
    sides = [facing == direction for direction in np.unique(facing)]
    for across, down, rotation in search_grid:
        change = similarity_matrix(angle_rad=rotation) @ np.diag([across, down, 1])
        x, y = (
            np.round(transform_points(change, points) / 2 + template_size / 2)
            .astype(int)
            .clip(0, template_size - 1)
            .T
        )
        side_scores = np.array([windows[y[side], x[side]].mean(0) for side in sides])
        _, score, _, position = cv2.minMaxLoc((side_scores.min(0) + side_scores.mean(0)) / 2)
        if score > best:
            shift = similarity_matrix(2 * np.array(position) - _SNAP_MM)
            best, placed = score, transform_points(to_px @ shift @ change, shape)
    return placed, best


def _snap_outline(contrast: Array, outline_px: Array) -> Array | None:
    """Return the nearby printed outline of the same shape, or None."""
    placed = outline_px
    for search_grid in _SNAP_SEARCH_GRIDS:
        placed, best = _search_best_placement(contrast, placed, *search_grid)
    change, offsets = _refine_transform(
        contrast, *_sample_outlines([placed]), np.eye(3), _SEARCH_RADII_MM[-4:]
    )
    inliers = np.abs(offsets) < 2 * _INLIER_DISTANCE_MM
    return transform_points(change, placed) if inliers.mean() > 0.85 and best > 0.1 else None


def snap_zones(
    orthophoto: Orthophoto, zones: Zones, selected_keys: Iterable[ZoneKey]
) -> dict[ZoneKey, Array]:
    """Return the zones of `selected_keys` that match a printed outline without overlapping."""
    contrast, snapped = _compute_line_contrast(orthophoto), {}
    for key in selected_keys:
        if (outline_px := _snap_outline(contrast, zones[key] - orthophoto.origin_mm)) is not None:
            snapped[key] = outline_px + orthophoto.origin_mm
    while overlapping := [
        key for key in find_overlap({**zones, **snapped}) or () if key in snapped
    ]:
        del snapped[overlapping[0]]
    return snapped


def transform_to_layout_frame(rig: CameraRig, alignment: LayoutAlignment) -> CameraRig:
    """Return `rig` in the layout's frame. Raise InputError if their scales differ."""
    error, percentage = abs(alignment.scale - 1), f"{1 / alignment.scale:.1%}"
    if rig.is_from_cards and error > _MAX_CARD_SCALE_ERROR:
        raise InputError(
            f"Beside the felt's print, the cards are {percentage} of their stated size. "
            "Measure one, and correct the card size. If it is right, the layout is not this "
            "felt's size."
        )
    if not rig.is_from_cards and error > _MAX_SHEET_SCALE_ERROR:
        raise InputError(
            f"Beside the felt's print, the sheets are {percentage} of their proper size. "
            'Check the bar with a ruler, and print them again at 100% ("Actual size"). '
            "If the bar is right, the layout is not this felt's size."
        )
    return rig.transform_frame(np.linalg.inv(alignment.to_felt))
