"""The calibration sheets: ChArUco boards that fit A4 and Letter, each with its own markers."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from vision.geometry import Array

SHEET_COUNT = 6
CELL_MM = 4
_SQUARES = 7, 5
_SQUARE_MM = 8 * CELL_MM
_MARKERS_PER_SHEET = _SQUARES[0] * _SQUARES[1] // 2
BOARD_MM = _SQUARES[0] * _SQUARE_MM, _SQUARES[1] * _SQUARE_MM
_MIN_MARKER_COUNT = 2


@dataclass(frozen=True, eq=False)
class TargetObservation:
    """A planar calibration target detected in an image.

    `shape_mm` is its points about its centre, and `points_px` has NaN for undetected points.
    """

    name: str
    shape_mm: Array
    points_px: Array

    @property
    def detected_mask(self) -> Array:
        return np.asarray(~np.isnan(self.points_px[:, 0]))


def format_sheet_name(number: int) -> str:
    return f"sheet {number}"


@cache
def _load_dictionary() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)


@cache
def _create_board(number: int) -> cv2.aruco.CharucoBoard:
    ids = np.arange(_MARKERS_PER_SHEET, dtype=np.int32) + (number - 1) * _MARKERS_PER_SHEET
    return cv2.aruco.CharucoBoard(
        _SQUARES, _SQUARE_MM, _SQUARE_MM - 2 * CELL_MM, _load_dictionary(), ids
    )


def render_sheet_cells(number: int) -> Array:
    """A sheet's pattern, one pixel to a cell: 0 for ink and 255 for paper. `number` is 1-based."""
    width, height = (4 * side // CELL_MM for side in BOARD_MM)
    return np.ascontiguousarray(_create_board(number).generateImage((width, height))[2::4, 2::4])


def _detect_markers(luma: Array) -> tuple[list[Array], Array]:
    settings = cv2.aruco.DetectorParameters()
    # A wide threshold window suppresses contours in the felt's texture, which dominate the cost.
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 23
    settings.adaptiveThreshConstant = 14
    settings.minMarkerPerimeterRate = 48 / max(luma.shape)
    settings.minMarkerDistanceRate = 0.05
    outlines, ids, _ = cv2.aruco.ArucoDetector(_load_dictionary(), settings).detectMarkers(luma)
    return list(outlines), np.array(ids if outlines else [], np.int32).reshape(-1)


def find_sheets(luma: Array) -> list[TargetObservation]:
    """Return each sheet with at least `_MIN_MARKER_COUNT` markers, and its inner corners."""
    luma = np.ascontiguousarray(luma)
    outlines, ids = _detect_markers(luma)
    observations = []
    for number in range(1, SHEET_COUNT + 1):
        marker_indices = np.flatnonzero(ids // _MARKERS_PER_SHEET == number - 1)
        if len(marker_indices) < _MIN_MARKER_COUNT:
            continue
        board, markers = _create_board(number), [outlines[n] for n in marker_indices]
        shape_mm = np.array(board.getChessboardCorners(), float).reshape(-1, 3)[:, :2]
        points_px = np.full(shape_mm.shape, np.nan)
        corners, corner_ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(
            luma, None, None, markers, ids[marker_indices]
        )
        if corners is not None and len(corners):
            sides = np.array(markers).reshape(-1, 4, 2)
            cell_px = np.median(np.linalg.norm(sides - np.roll(sides, 1, 1), axis=2).min(1)) / 6
            window_radius_px = int(np.clip(round(cell_px), 2, 8))
            criteria = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.005
            refined = cv2.cornerSubPix(
                luma,
                corners.reshape(-1, 1, 2).copy(),
                (window_radius_px, window_radius_px),
                (-1, -1),
                criteria,
            )
            points_px[np.asarray(corner_ids, int).ravel()] = refined.reshape(-1, 2)
        observations.append(
            TargetObservation(format_sheet_name(number), shape_mm - shape_mm.mean(0), points_px)
        )
    return observations
