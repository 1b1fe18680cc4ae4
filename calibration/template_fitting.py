"""Scales and places a game's layout template so that it lies on the available felt."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from calibration.coverage import MAX_STACK_HEIGHT_MM
from calibration.layout import create_template_zones
from calibration.solver.orthophoto import Orthophoto
from calibration.solver.rig import CameraRig, is_inside_image
from engine.errors import InputError
from engine.rules import Rules
from rounds.layout_template import DEALER_CENTRE_MM
from rounds.zone_editing import Zones, find_layout_error
from vision.geometry import Array, pixel_grid

CELL_MM = 10
_MARGIN_CELLS = 2
# Zones keep room for a card or a stack; the distances between rows may shrink further.
_ZONE_SCALES = 1.0, 0.92, 0.85, 0.78
_ROW_SPACING_SCALES = 1.0, 0.85, 0.7, 0.55, 0.4, 0.28
_MAX_FELT_COLOUR_DISTANCE = 0.35


@dataclass(frozen=True)
class TemplateOptions:
    rules: Rules
    seat_count: int
    is_hand_shared: bool = False
    has_spots: bool = True

    def create_zones(self, seat_count: int) -> Zones:
        zones = create_template_zones(self.rules, seat_count, self.is_hand_shared)
        return {key: zones[key] for key in zones if self.has_spots or key.for_cards}


def find_visible_felt(orthophoto: Orthophoto) -> Array:
    """Return a 0/1 mask, at `CELL_MM` per cell, of the felt without the rail and the floor."""
    image, is_visible = (
        cv2.resize(plane, None, None, 1 / CELL_MM, 1 / CELL_MM, cv2.INTER_AREA)
        for plane in (orthophoto.image, orthophoto.visibility_mask)
    )
    log_colour = np.log(image + 10.0)
    log_colour -= np.median(log_colour[is_visible > 0], 0)
    # Uneven light changes the brightness, so that counts for less than the hue.
    distance = np.linalg.norm(log_colour - 0.7 * log_colour.mean(2, keepdims=True), axis=2)
    is_felt = ((distance < _MAX_FELT_COLOUR_DISTANCE) & (is_visible > 0)).view(np.uint8)
    is_felt = cv2.morphologyEx(is_felt, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    felt = np.zeros_like(is_felt)
    if len(points := np.argwhere(is_felt)[:, ::-1]):
        # A table is nearly convex, and the hull covers its print and whatever lies on it.
        cv2.fillConvexPoly(felt, cv2.convexHull(points.astype(np.int32)), (1,))
    return np.asarray(felt & is_visible)


def _iterate_candidates(options: TemplateOptions) -> Iterator[Zones]:
    """Yield valid layouts with decreasing seat counts, and for each with decreasing size."""
    scales = sorted(product(_ZONE_SCALES, _ROW_SPACING_SCALES), key=lambda s: -(s[0] ** 2) * s[1])
    for seat_count in range(options.seat_count, 0, -1):
        template = options.create_zones(seat_count)
        for zone_scale, spacing_scale in scales:
            zones = {
                key: zone_scale * (outline - (0, (1 - spacing_scale) * outline[:, 1].mean()))
                for key, outline in template.items()
            }
            if not find_layout_error(zones):
                yield zones


def _find_offsets_mm(zones: Zones, allowed: Array, origin_mm: Array) -> Array:
    """Return every translation on the cell grid that puts `zones` inside the mask `allowed`."""
    corner_mm = np.vstack(list(zones.values())).min(0)
    outlines = [((zone - corner_mm) / CELL_MM).round().astype(np.int32) for zone in zones.values()]
    footprint = np.zeros(np.vstack(outlines).max(0)[::-1] + 1, np.float32)
    if np.any(np.greater(footprint.shape, allowed.shape)):
        return np.empty((0, 2))
    cv2.fillPoly(footprint, outlines, (1,))
    outside = cv2.matchTemplate((allowed == 0).astype(np.float32), footprint, cv2.TM_CCORR)
    return np.asarray(origin_mm + CELL_MM * np.argwhere(outside < 0.5)[:, ::-1] - corner_mm)


def fit_template(
    options: TemplateOptions,
    allowed: Array,
    origin_mm: Array,
    preferred_offset_mm: ArrayLike = (0, 0),
) -> Zones:
    """Return the largest layout inside `allowed`, a mask of `CELL_MM` cells from `origin_mm`.

    Its offset is the nearest to `preferred_offset_mm`. It loses seats only if shrinking fails.
    """
    for zones in _iterate_candidates(options):
        if len(offsets_mm := _find_offsets_mm(zones, allowed, origin_mm)):
            offset_mm = offsets_mm[
                np.linalg.norm(offsets_mm - preferred_offset_mm, axis=1).argmin()
            ]
            return {key: outline + offset_mm for key, outline in zones.items()}
    raise InputError(
        "There is too little felt for even one seat. Widen the cameras' view, or leave out the "
        "bet spots."
    )


def fit_template_to_view(options: TemplateOptions, rig: CameraRig, orthophoto: Orthophoto) -> Zones:
    """Fit the template to the felt on which the cameras see a zone and its tallest stack."""
    felt = find_visible_felt(orthophoto)
    cells_mm = orthophoto.origin_mm + CELL_MM * pixel_grid((felt.shape[1], felt.shape[0]))
    height_mm = MAX_STACK_HEIGHT_MM * options.has_spots
    is_top_visible = np.any(
        [
            is_inside_image(camera.project_points(cells_mm, height_mm), size_px)
            for camera, size_px in zip(rig.cameras, rig.sizes_px, strict=True)
        ],
        axis=0,
    )
    margin = np.ones((2 * _MARGIN_CELLS + 1,) * 2, np.uint8)
    allowed = cv2.erode(felt & is_top_visible, margin, borderValue=(0,))
    # Sheet 1 lay on the dealer's cards, which not every game's template has in the same place.
    offset_mm = np.subtract(DEALER_CENTRE_MM, options.rules.hand_boxes["dealer"].centre_mm)
    return fit_template(options, allowed, orthophoto.origin_mm, offset_mm)
